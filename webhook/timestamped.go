package webhook

import (
	"crypto/hmac"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// NewTimestamped returns a verifier of the named header, which has the form
// "t=UNIX,v1=HEX": the HMAC-SHA256 of "t.body" under the secret's own bytes.
// Any one of several v1 parts may match.
func NewTimestamped(headerName, secret string) (*Verifier, error) {
	if secret == "" {
		return nil, errEmptySecret
	}
	return newVerifier(timestamped{headerName, []byte(secret)}), nil
}

// NewTimestampedSigner returns a signer of what [NewTimestamped] verifies.
func NewTimestampedSigner(headerName, secret string) (*Signer, error) {
	if secret == "" {
		return nil, errEmptySecret
	}
	return &Signer{timestamped{headerName, []byte(secret)}}, nil
}

type timestamped struct {
	name   string
	secret []byte
}

func (t timestamped) mac(timestamp string, body []byte) []byte {
	return hmacSHA256(t.secret, append([]byte(timestamp+"."), body...))
}

func (t timestamped) sign(header http.Header, _, timestamp string, body []byte) {
	header.Set(t.name, "t="+timestamp+",v1="+hex.EncodeToString(t.mac(timestamp, body)))
}

func (t timestamped) verify(header http.Header, body []byte) (time.Time, error) {
	value := header.Get(t.name)
	if value == "" {
		return time.Time{}, fmt.Errorf("%w: %s", ErrMissingHeader, t.name)
	}
	var timestamp string
	var signatures []string
	for part := range strings.SplitSeq(value, ",") {
		name, text, _ := strings.Cut(strings.TrimSpace(part), "=")
		switch name {
		case "t":
			timestamp = text
		case "v1":
			signatures = append(signatures, text)
		}
	}
	if timestamp == "" || len(signatures) == 0 {
		return time.Time{}, fmt.Errorf("%w: %s must have the form t=UNIX,v1=HEX", ErrMalformedHeader, t.name)
	}
	at, err := parseTimestamp(timestamp)
	if err != nil {
		return at, err
	}
	want := t.mac(timestamp, body)
	for _, signature := range signatures {
		if got, err := hex.DecodeString(signature); err == nil && hmac.Equal(got, want) {
			return at, nil
		}
	}
	return at, ErrBadSignature
}
