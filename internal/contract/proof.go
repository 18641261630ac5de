package contract

import (
	"cmp"
	"crypto"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Proof is one of a contract's signatures as a receiver sees it: which headers
// to take apart, and what to compute from them.
type Proof struct {
	Headers []Carrier
	Signed  []Piece

	Hash          crypto.Hash
	Encoding      string // hex, base64 or base64url
	Prefix        string
	Ed25519       bool // a whsk_ key signs too, after Ed25519Prefix
	Ed25519Prefix string
	Separator     string // between several signatures; empty if there is only one
	DecodesSecret bool   // the key is the base64 after whsec_, not the secret's text
	TimeFormat    string // unix, unix_ms or rfc3339; empty if no attempt's time is signed
}

// The values that every [Proof] names alike.
const (
	ValueSignature = "signature"
	ValueTimestamp = "timestamp"
)

// Carrier is a header that holds values of a [Proof].
type Carrier struct {
	Name string
	// Pattern matches the whole header, with a group for each of Values. It
	// keeps to the syntax that the common regular expression engines share.
	Pattern string
	Values  []string
}

// Piece is a part of the signed text: a literal, a carrier's value, or with neither the body.
type Piece struct{ Literal, Value string }

// Encode writes a signature's bytes as the header has them, without the prefix.
func (p *Proof) Encode(signature []byte) string { return string(encodings[p.Encoding](nil, signature)) }

// Proof returns the strongest signature that a receiver can check from a
// request alone, or the reason why there is none.
func (c *Contract) Proof() (*Proof, error) {
	var proofs []*Proof
	failure := errors.New("it has no signature")
	for i := range c.signatures {
		if p, err := c.proofOf(i); err != nil {
			failure = err
		} else {
			proofs = append(proofs, p)
		}
	}
	if proofs == nil {
		return nil, fmt.Errorf("webhooks of the contract %s cannot be verified: %w", c.Name, failure)
	}
	return slices.MaxFunc(proofs, func(a, b *Proof) int {
		return cmp.Or(cmp.Compare(min(len(a.TimeFormat), 1), min(len(b.TimeFormat), 1)), cmp.Compare(a.Hash.Size(), b.Hash.Size()))
	}), nil
}

// A wanted value is one that a proof must find in some header.
type wanted struct {
	name  string
	ref   part
	found bool
}

func (c *Contract) proofOf(index int) (*Proof, error) {
	sig := c.signatures[index]
	p := &Proof{Hash: sig.hash, Encoding: sig.encoding, Prefix: sig.prefix, Separator: sig.separator, DecodesSecret: c.secretForm == formWhsec}
	p.Ed25519 = c.allowsEd25519()
	if p.Ed25519 {
		p.Ed25519Prefix = *sig.ed25519Prefix
	}
	values := []wanted{{name: ValueSignature, ref: part{origin: fromSignature, index: index}}}
	for _, ref := range sig.signed {
		piece := Piece{Literal: ref.literal}
		if ref.origin != fromLiteral && ref.origin != fromBody {
			i := slices.IndexFunc(values, func(w wanted) bool { return w.ref.equal(ref) })
			if i < 0 {
				i = len(values)
				values = append(values, wanted{name: p.name(ref, len(values)), ref: ref})
			}
			piece.Value = values[i].name
		}
		p.Signed = append(p.Signed, piece)
	}
	for _, h := range c.headers {
		if carrier := carrierOf(h, values); carrier.Values != nil {
			p.Headers = append(p.Headers, carrier)
		}
	}
	if slices.ContainsFunc(values, func(w wanted) bool { return !w.found }) {
		return nil, errors.New("its signed text has a reference that no header sends in the same format")
	}
	return p, nil
}

// name chooses what the nth value is called, and notes the timestamp's format.
func (p *Proof) name(ref part, n int) string {
	switch {
	case ref.origin == fromAttemptTime && ref.mapping == nil && p.TimeFormat == "":
		p.TimeFormat = cmp.Or(map[format]string{asUnix: "unix", asUnixMilli: "unix_ms"}[ref.format], "rfc3339")
		return ValueTimestamp
	case (ref.origin == fromEventID || ref.origin == fromDeliveryID) && !slices.Contains(p.Signed, Piece{Value: "id"}):
		return "id"
	}
	return fmt.Sprint("value", n)
}

// carrierOf takes from a header those of the values that are still to be found.
func carrierOf(h header, values []wanted) Carrier {
	carrier := Carrier{Name: h.name}
	var pattern strings.Builder
	for _, ref := range h.value {
		if i := slices.IndexFunc(values, func(w wanted) bool { return !w.found && w.ref.equal(ref) }); i >= 0 {
			values[i].found = true
			carrier.Values = append(carrier.Values, values[i].name)
			pattern.WriteString("(" + ref.pattern() + ")")
		} else {
			pattern.WriteString(ref.pattern())
		}
	}
	carrier.Pattern = "^" + pattern.String() + "$"
	return carrier
}

func (p part) equal(q part) bool {
	return p.origin == q.origin && p.index == q.index && p.format == q.format && slices.Equal(p.mapping, q.mapping)
}

func (p part) pattern() string {
	switch {
	case p.origin == fromLiteral:
		return regexp.QuoteMeta(string(makeLegal([]byte(p.literal), 0)))
	case p.format == asUnix, p.format == asUnixMilli:
		return "[0-9]{1,15}" // which every language reads without overflow
	case p.origin == fromAttemptTime && p.mapping == nil:
		return "[0-9-]{10}T[0-9:.]{8,12}Z"
	}
	return ".+"
}
