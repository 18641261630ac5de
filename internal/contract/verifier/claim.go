package verifier

import (
	"crypto/ed25519"
	"crypto/hmac"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/webhook"
)

// maxSignatures bounds the work that an unsigned request can cause.
const maxSignatures = 16

// Claim is what a request's headers say about its body.
type Claim struct {
	Contract *contract.Contract

	proof      *contract.Proof
	values     map[string]string
	signatures []string
	sent       time.Time // zero if the contract signs no time
}

// Read takes apart the headers of a webhook under the first of contracts that they fit.
func Read(header http.Header, contracts ...*contract.Contract) (*Claim, error) {
	failure := errors.New("no header holds a signature of a known contract; give the request's headers too, or name the contract")
	for _, c := range contracts {
		proof, err := c.Proof()
		if err == nil {
			claim := &Claim{Contract: c, proof: proof, values: map[string]string{}}
			err = claim.read(header)
			if err == nil {
				return claim, nil
			}
		}
		if len(contracts) == 1 || proof != nil && slices.ContainsFunc(proof.Headers, func(h contract.Carrier) bool { return header.Get(h.Name) != "" }) {
			failure = err
		}
	}
	return nil, failure
}

func (c *Claim) read(header http.Header) (err error) {
	for _, h := range c.proof.Headers {
		value := header.Get(h.Name)
		match := regexp.MustCompile(h.Pattern).FindStringSubmatch(value)
		if value == "" {
			return fmt.Errorf("the header %s is missing; see whether a proxy drops it", h.Name)
		} else if match == nil {
			return fmt.Errorf("the header %s is malformed: %.80q does not match %s", h.Name, value, h.Pattern)
		}
		for i, name := range h.Values {
			c.values[name] = match[i+1]
		}
	}
	c.signatures = []string{c.values[contract.ValueSignature]}
	if c.proof.Separator != "" {
		c.signatures = strings.SplitN(c.signatures[0], c.proof.Separator, maxSignatures)
	}
	timestamp := c.values[contract.ValueTimestamp]
	n, _ := strconv.ParseInt(timestamp, 10, 64)
	switch c.proof.TimeFormat { // the pattern has checked the digits
	case "unix":
		c.sent = time.Unix(n, 0)
	case "unix_ms":
		c.sent = time.UnixMilli(n)
	case "rfc3339":
		c.sent, err = time.Parse(time.RFC3339, timestamp)
		if err != nil {
			return fmt.Errorf("the timestamp %s is malformed", timestamp)
		}
	}
	return nil
}

// CheckTime says why the signed time is too far from now, if it is. A tolerance of zero takes any time.
func (c *Claim) CheckTime(now time.Time, tolerance time.Duration) error {
	age := now.Sub(c.sent)
	switch {
	case c.sent.IsZero() || tolerance == 0 || age.Abs() <= tolerance:
		return nil
	case age > 0:
		return fmt.Errorf("the signature is right, but its timestamp is %s old and %s is allowed; verify a webhook when it arrives, and check the receiver's clock", age.Round(time.Second), tolerance)
	default:
		return fmt.Errorf("the signature is right, but its timestamp is %s in the future and %s is allowed; check the receiver's clock", age.Abs().Round(time.Second), tolerance)
	}
}

// SignedBy reports whether secret signed body. For ed25519 it takes either key of the pair.
func (c *Claim) SignedBy(secret string, body []byte) bool {
	if public := publicKey(secret); c.proof.Ed25519 && public != nil {
		return slices.ContainsFunc(c.signatures, func(s string) bool {
			encoded, ok := strings.CutPrefix(s, c.proof.Ed25519Prefix)
			signature, err := decoders[c.proof.Encoding](encoded)
			return ok && err == nil && ed25519.Verify(public, c.signed(body), signature)
		})
	}
	if !c.proof.DecodesSecret {
		return c.keyedBy([]byte(secret), body)
	}
	key, err := webhook.ParseSecret(secret)
	return err == nil && c.keyedBy(key, body)
}

var decoders = map[string]func(string) ([]byte, error){
	"hex": hex.DecodeString, "base64": base64.StdEncoding.DecodeString, "base64url": base64.RawURLEncoding.DecodeString,
}

func publicKey(secret string) ed25519.PublicKey {
	if private, err := webhook.ParseSigningKey(secret); err == nil {
		secret = webhook.PublicKey(private)
	}
	public, _ := webhook.ParsePublicKey(secret) // any other secret gives nil
	return public
}

func (c *Claim) keyedBy(key, body []byte) bool {
	mac := hmac.New(c.proof.Hash.New, key)
	mac.Write(c.signed(body))
	want := []byte(c.proof.Prefix + c.proof.Encode(mac.Sum(nil)))
	return len(key) > 0 && slices.ContainsFunc(c.signatures, func(s string) bool { return hmac.Equal([]byte(s), want) })
}

func (c *Claim) signed(body []byte) (text []byte) {
	for _, piece := range c.proof.Signed {
		if piece == (contract.Piece{}) {
			text = append(text, body...)
		}
		text = append(append(text, piece.Literal...), c.values[piece.Value]...)
	}
	return text
}
