package contract

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"time"
)

const maxTimeout = 5 * time.Minute

// Compile builds a contract from what [Contract.Source] returned, in this
// version of Ringback or an earlier one.
func Compile(source []byte) (*Contract, error) {
	s, err := decodeSpec(source)
	if err != nil {
		return nil, err
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(source)
	c := &Contract{
		Name:              s.Lineage[0],
		Description:       s.Description,
		Lineage:           s.Lineage,
		Audience:          s.Audience,
		Secret:            s.Secret.Owner,
		SignsWithPrevious: s.Secret.Rotation == "both",
		HTTPSOnly:         s.HTTPSOnly,
		ConnectTimeout:    time.Duration(s.Timeouts.Connect),
		AnswerTimeout:     time.Duration(s.Timeouts.Answer),
		source:            bytes.Clone(source),
		id:                max(int64(binary.BigEndian.Uint64(sum[:])>>1), 1),
		secretForm:        s.Secret.Form,
	}
	c.Retry, err = compileRetry(s.Retry)
	if err != nil {
		return nil, err
	}
	c.events, err = compileEvents(&s.Events)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(c.compileBody(s), c.compileSignatures(s), c.compileHeaders(s)); err != nil {
		return nil, err
	}
	return c, nil
}

// check returns the first mistake among the plain settings.
func (s *spec) check() error {
	if len(s.Lineage) == 0 {
		return errors.New("lineage: is missing, so this is not the source of a contract")
	}
	if s.Secret.Owner == SecretOfCaller && s.Audience != CallbackOnly {
		return fmt.Errorf("secret.owner: only a callback has a caller's secret; set audience = %q", CallbackOnly)
	}
	for _, name := range sortedKeys(s.Maps) {
		if _, taken := formats[name]; taken {
			return fmt.Errorf("%s: is the name of a format; give the map another", join("maps", name))
		}
	}
	return cmp.Or(
		choose("audience", s.Audience, CallbackAndEndpoints, CallbackOnly, CallbackElseEndpoints),
		choose("secret.owner", s.Secret.Owner, SecretOfDestination, SecretOfCaller, SecretOfAccount),
		choose("secret.form", s.Secret.Form, formText, formWhsec),
		choose("secret.rotation", s.Secret.Rotation, "new", "both"),
		checkTimeout("timeouts.connect", s.Timeouts.Connect),
		checkTimeout("timeouts.answer", s.Timeouts.Answer),
		checkTable("events", &s.Events),
		checkTable("body_for", &s.BodyFor),
		checkTable("headers", &s.Headers),
	)
}

func checkTimeout(key string, d duration) error {
	if d <= 0 || time.Duration(d) > maxTimeout {
		return fmt.Errorf(`%s: must be more than "0s" and at most "5m"`, key)
	}
	return nil
}

func checkTable(key string, n *node) error {
	if n.kind != kindTable {
		return fmt.Errorf("%s: must be a table", key)
	}
	return nil
}
