package webhook

import (
	"cmp"
	"crypto/ed25519"
	"crypto/hmac"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// maxSignatures bounds the work that an unsigned request can cause: each
// ed25519 check hashes the whole body. A rotation needs two.
const maxSignatures = 16

// NewStandard returns a verifier of Standard Webhooks, under the webhook- or
// the svix- header names. A whsec_ secret checks v1 signatures; a whpk_ or
// whsk_ key checks v1a.
func NewStandard(secret string) (*Verifier, error) {
	f, err := parseStandard(secret)
	if err != nil {
		return nil, err
	}
	return newVerifier(f), nil
}

// NewStandardSigner returns a signer of Standard Webhooks for a whsec_ secret
// or a whsk_ key.
func NewStandardSigner(secret string) (*Signer, error) {
	if strings.HasPrefix(secret, PublicKeyPrefix) {
		return nil, errCannotSign
	}
	f, err := parseStandard(secret)
	if err != nil {
		return nil, err
	}
	return &Signer{f}, nil
}

// standard holds either an HMAC secret or ed25519 keys.
type standard struct {
	secret  []byte
	public  ed25519.PublicKey
	private ed25519.PrivateKey
}

func parseStandard(secret string) (s standard, err error) {
	switch {
	case strings.HasPrefix(secret, PublicKeyPrefix):
		s.public, err = ParsePublicKey(secret)
	case strings.HasPrefix(secret, SigningKeyPrefix):
		s.private, err = ParseSigningKey(secret)
		if err == nil {
			s.public = ed25519.PublicKey(s.private[ed25519.SeedSize:])
		}
	default:
		s.secret, err = ParseSecret(secret)
	}
	return s, err
}

func (s standard) sign(header http.Header, id, timestamp string, body []byte) {
	message := append([]byte(id+"."+timestamp+"."), body...)
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", timestamp)
	if s.private != nil {
		header.Set("Webhook-Signature", "v1a,"+base64.StdEncoding.EncodeToString(ed25519.Sign(s.private, message)))
	} else {
		header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(hmacSHA256(s.secret, message)))
	}
}

func (s standard) verify(header http.Header, body []byte) (time.Time, error) {
	var values [3]string
	for i, name := range [...]string{"id", "timestamp", "signature"} {
		values[i] = cmp.Or(header.Get("webhook-"+name), header.Get("svix-"+name))
		if values[i] == "" {
			return time.Time{}, fmt.Errorf("%w: webhook-%s", ErrMissingHeader, name)
		}
	}
	id := values[0]
	timestamp := values[1]
	signatures := strings.Fields(values[2])
	at, err := parseTimestamp(timestamp)
	if err != nil {
		return at, err
	}
	if len(signatures) > maxSignatures {
		return at, fmt.Errorf("%w: more than %d signatures", ErrMalformedHeader, maxSignatures)
	}

	prefix, matches := s.matcher(append([]byte(id+"."+timestamp+"."), body...))
	for _, signature := range signatures {
		if encoded, ok := strings.CutPrefix(signature, prefix); ok {
			if got, err := base64.StdEncoding.DecodeString(encoded); err == nil && matches(got) {
				return at, nil
			}
		}
	}
	return at, ErrBadSignature
}

// matcher returns the prefix of the signatures that the key can check, and the check.
func (s standard) matcher(message []byte) (string, func(signature []byte) bool) {
	if s.public != nil {
		return "v1a,", func(got []byte) bool { return ed25519.Verify(s.public, message, got) }
	}
	want := hmacSHA256(s.secret, message)
	return "v1,", func(got []byte) bool { return hmac.Equal(got, want) }
}
