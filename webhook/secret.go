package webhook

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strings"
)

// The prefixes that Standard Webhooks gives its three kinds of key.
const (
	SecretPrefix     = "whsec_" // an HMAC secret that both sides have
	SigningKeyPrefix = "whsk_"  // the sender's ed25519 private key
	PublicKeyPrefix  = "whpk_"  // the receiver's ed25519 public key
)

// These errors name the form that is needed and never repeat the secret.
var (
	errSecret      = errors.New(`the secret must be whsec_ followed by base64; make one with: echo "whsec_$(openssl rand -base64 32)"`)
	errSigningKey  = errors.New(`an ed25519 signing key must be whsk_ followed by the base64 of a 32-byte seed, or of the seed and its public key; make one with: echo "whsk_$(openssl rand -base64 32)"`)
	errPublicKey   = errors.New("an ed25519 public key must be whpk_ followed by the base64 of 32 bytes")
	errCannotSign  = errors.New("a whpk_ public key verifies but cannot sign; use its whsk_ signing key")
	errEmptySecret = errors.New("the secret is empty")
)

// NewSecret returns a random whsec_ secret of 32 bytes.
func NewSecret() string {
	return SecretPrefix + base64.StdEncoding.EncodeToString(random32())
}

// NewSigningKey returns a random whsk_ ed25519 key.
func NewSigningKey() string {
	return SigningKeyPrefix + base64.StdEncoding.EncodeToString(ed25519.NewKeyFromSeed(random32()))
}

// PublicKey returns the whpk_ key that verifies what key signs.
func PublicKey(key ed25519.PrivateKey) string {
	return PublicKeyPrefix + base64.StdEncoding.EncodeToString(key[ed25519.SeedSize:])
}

// ParseSecret returns the HMAC key in a whsec_ secret, whose padding is
// optional. Like the official libraries it also takes bare base64.
func ParseSecret(secret string) ([]byte, error) {
	if strings.HasPrefix(secret, PublicKeyPrefix) {
		return nil, errCannotSign
	}
	key, ok := decodeKey(secret, SecretPrefix)
	if !ok {
		// Padding is required here, or most passwords would pass for base64.
		var err error
		key, err = base64.StdEncoding.DecodeString(secret)
		if err != nil {
			return nil, errSecret
		}
	}
	if len(key) == 0 {
		return nil, errSecret
	}
	return key, nil
}

// ParseSigningKey returns the private key in a whsk_ key, which holds a seed
// alone or a seed and its public key.
func ParseSigningKey(secret string) (ed25519.PrivateKey, error) {
	b, ok := decodeKey(secret, SigningKeyPrefix)
	if !ok || len(b) < ed25519.SeedSize {
		return nil, errSigningKey
	}
	key := ed25519.NewKeyFromSeed(b[:ed25519.SeedSize])
	if len(b) > ed25519.SeedSize && !key.Equal(ed25519.PrivateKey(b)) {
		return nil, errSigningKey
	}
	return key, nil
}

// ParsePublicKey returns the public key in a whpk_ key.
func ParsePublicKey(key string) (ed25519.PublicKey, error) {
	b, ok := decodeKey(key, PublicKeyPrefix)
	if !ok || len(b) != ed25519.PublicKeySize {
		return nil, errPublicKey
	}
	return b, nil
}

func decodeKey(s, prefix string) ([]byte, bool) {
	s, ok := strings.CutPrefix(s, prefix)
	if !ok {
		return nil, false
	}
	b, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(s, "=\r\n"))
	return b, err == nil
}

func random32() []byte {
	b := make([]byte, 32)
	_, _ = rand.Read(b) // documented never to fail
	return b
}
