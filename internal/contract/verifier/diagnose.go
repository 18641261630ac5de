package verifier

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/webhook"
)

const rawBodyAdvice = "verify the bytes as they arrived, before any JSON parsing"

// Check returns nil if secret signed body. Otherwise it tries the usual
// mistakes, and names the one whose undoing makes the signature match.
func (c *Claim) Check(secret string, body []byte) error {
	if c.SignedBy(secret, body) {
		return nil
	}
	if how := c.changeTo(body, secret); how != "" {
		return fmt.Errorf("the secret is right, but the body was %s; %s", how, rawBodyAdvice)
	}
	if err := c.checkForm(secret, body); err != nil {
		return err
	}
	if c.reordered(body) {
		return fmt.Errorf("the body was re-serialised, since its fields are not in the order in which they are sent; %s", rawBodyAdvice)
	}
	return errors.New("no signature matches: the secret is not the one that signed (an endpoint has its own, and a rotation replaces it), or the body was changed")
}

// changeTo says what was done to the body that secret signed, if it can be undone.
func (c *Claim) changeTo(body []byte, secret string) string {
	format := func(options ...jsontext.Options) []byte {
		value, _ := jsontext.AppendFormat(nil, body, append(options, jsontext.AllowDuplicateNames(true))...) // what is no JSON stays as it is
		return value
	}
	for _, undo := range []struct {
		how      string
		original []byte
	}{
		{"given a line break or spaces at its ends", bytes.TrimSpace(body)},
		{"given CRLF line ends", bytes.ReplaceAll(bytes.TrimSpace(body), []byte("\r\n"), []byte("\n"))},
		{"re-serialised with other white space", format(jsontext.PreserveRawStrings(true))},
		{`re-serialised with other escapes, such as \u00e9 or \/`, format()},
		{"re-serialised without its escapes for <, > and &", format(jsontext.EscapeForHTML(true))},
		{"serialised again, as a JSON string", unquoted(body)},
	} {
		if c.SignedBy(secret, undo.original) {
			return undo.how
		}
	}
	return ""
}

func unquoted(body []byte) []byte {
	text, _ := jsontext.AppendUnquote(nil, bytes.TrimSpace(body)) // anything but a string gives nothing
	return text
}

// checkForm looks for a secret that is right but written, or used, in the wrong form.
func (c *Claim) checkForm(secret string, body []byte) error {
	wrongForm := func(format string, args ...any) error {
		return fmt.Errorf("the secret is in the wrong form: "+format, args...)
	}
	decoded, undecodable := webhook.ParseSecret(secret)
	fromHex, _ := hex.DecodeString(secret) // of other text, a useless start
	isPublic := publicKey(secret) != nil
	signedEd25519 := c.proof.Ed25519 && slices.ContainsFunc(c.signatures, func(s string) bool { return strings.HasPrefix(s, c.proof.Ed25519Prefix) })
	name := c.Contract.Name
	switch {
	case c.SignedBy(strings.Trim(secret, " \t\r\n\"'"), body):
		return wrongForm("it matches without the quotes or white space around it; remove them")
	case c.SignedBy(webhook.SecretPrefix+secret, body):
		return wrongForm("it matches with whsec_ in front; keep that prefix")
	case c.SignedBy(strings.TrimPrefix(secret, webhook.SecretPrefix), body):
		return wrongForm("it matches without the whsec_ in front; remove that prefix")
	case c.proof.DecodesSecret && c.keyedBy([]byte(secret), body):
		return wrongForm("its text is the key of this signature, but under the contract %s a secret is whsec_ and the key in base64", name)
	case !c.proof.DecodesSecret && (c.keyedBy(decoded, body) || c.keyedBy(fromHex, body)):
		return wrongForm("it matches once decoded, but under the contract %s the key is the secret's text, not its base64 or hex", name)
	case c.SignedBy(string(decoded), body), c.SignedBy(webhook.SecretPrefix+base64.StdEncoding.EncodeToString(fromHex), body):
		return wrongForm("it has been encoded again; use it as it was given")
	case strings.HasPrefix(secret, "rb_"):
		return wrongForm(`this is an API key; "ringback endpoints secret" and "ringback accounts secret" show the signing secrets`)
	case signedEd25519 && !isPublic:
		return wrongForm("the signature is ed25519, which takes the whpk_ public key")
	case isPublic && !signedEd25519:
		return wrongForm("this is an ed25519 key, but the signature is an HMAC, which takes the shared secret")
	case c.proof.DecodesSecret && !isPublic && undecodable != nil:
		return wrongForm("under the contract %s it is whsec_ followed by base64", name)
	}
	return nil
}

// reordered reports whether body has the fields that the contract sends, in another order.
func (c *Claim) reordered(body []byte) bool {
	got := fieldsOf(body)
	want := fieldsOf(c.Contract.AppendBody(nil, &contract.Message{Type: "any", Data: []byte("{}")}))
	got = slices.DeleteFunc(got, func(name string) bool { return !slices.Contains(want, name) })
	return len(got) == len(want) && !slices.Equal(got, want)
}

// fieldsOf returns the names of a JSON object's fields, as far as it is one.
func fieldsOf(object []byte) (names []string) {
	dec := jsontext.NewDecoder(bytes.NewReader(object))
	if open, err := dec.ReadToken(); err != nil || open.Kind() != '{' {
		return nil
	}
	for dec.PeekKind() == '"' {
		name, err := dec.ReadToken()
		if err != nil {
			break
		}
		names = append(names, name.String())
		if dec.SkipValue() != nil {
			break
		}
	}
	return names
}
