// Package idempotency gives a repeated request its first answer again.
package idempotency

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"io"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/wire"
)

// Header carries the key.
const Header = "Idempotency-Key"

const (
	lifetime    = 24 * time.Hour
	maxKeyBytes = 255
)

// Request is a key and the content that it came with. The zero Request has no key.
type Request struct {
	key string
	// stored is the key as its record has it.
	stored      string
	fingerprint []byte
	size        int
}

// operatorPrefix keeps the operator's keys apart from the customer's in the same account. No key can hold a tab.
const operatorPrefix = "operator\t"

// New returns the Request of an operation's content. key may be empty. role is that of whoever sent it.
func New[C any](role wire.Role, key, operation string, content C) (Request, error) {
	if key == "" {
		return Request{}, nil
	}
	if err := problem.CheckLine(Header, key, maxKeyBytes); err != nil {
		return Request{}, err
	}
	hash := sha256.New()
	hash.Write([]byte(operation))
	var size counter
	err := jsonv2.MarshalWrite(io.MultiWriter(hash, &size), content, wire.Options, jsonv2.Deterministic(true))
	r := Request{key: key, stored: key, fingerprint: hash.Sum(nil), size: int(size)}
	if role != wire.RoleAccount {
		r.stored = operatorPrefix + key
	}
	return r, err
}

// Of returns the request as that of one of an account's guests, whose keys are apart from all others.
func (r Request) Of(guest string) Request {
	if guest != "" {
		r.stored = guest + "\t" + r.key
	}
	return r
}

// counter counts what is written to it.
type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// Size is the bytes of the request's content, or 0 if it has no key.
func (r Request) Size() int { return r.size }

// Scope is that of a write which gives the request to [Do] for an account.
func (r Request) Scope(account string) store.Scope {
	scope := store.Of(account)
	if r.key != "" {
		scope.Receipts = []store.ReceiptKey{{Account: account, Key: r.stored}}
	}
	return scope
}

// receipt is sealed, since an answer may hold a secret.
type receipt struct {
	Fingerprint []byte          `json:"fingerprint"`
	Answer      json.RawMessage `json:"answer"`
}

// Do runs decide unless the account has used the key already. The answer is
// stored in the same commit as what decide wrote.
func Do[T any](tx *store.Tx, box *seal.Box, account string, r Request, decide func() (T, error)) (answer T, err error) {
	if r.key == "" {
		return decide()
	}
	if row, ok := tx.Receipt(account, r.stored); ok {
		first, err := seal.Open[receipt](box, row.Answer)
		if err != nil {
			return answer, err
		}
		if !bytes.Equal(first.Fingerprint, r.fingerprint) {
			return answer, problem.Invalid(Header, "%q was used in the last 24 hours for a request with other content; use a new key", r.key)
		}
		err = jsonv2.Unmarshal(first.Answer, &answer, wire.Options)
		return answer, err
	}
	answer, err = decide()
	if err != nil {
		return answer, err
	}
	encoded, err := jsonv2.Marshal(answer, wire.Options)
	if err != nil {
		return answer, err
	}
	sealed, err := seal.Value(box, receipt{r.fingerprint, encoded})
	tx.PutReceipt(store.Receipt{Account: account, Key: r.stored, Expires: tx.Now().Add(lifetime), Answer: sealed})
	return answer, err
}

// Write is [Do] as a whole write of one account.
func Write[T any](s *store.Store, box *seal.Box, account string, r Request, decide func(*store.Tx) (T, error)) (T, error) {
	return store.Decide(s, r.Scope(account), func(tx *store.Tx) (T, error) {
		return Do(tx, box, account, r, func() (T, error) { return decide(tx) })
	})
}
