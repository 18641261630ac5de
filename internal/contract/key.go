package contract

import (
	"crypto"
	"crypto/ed25519"
	"crypto/hmac"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/ringback-dev/ringback/webhook"
)

// secretForm says how a secret becomes an HMAC key.
type secretForm string

const (
	formText  secretForm = "text"  // its own bytes
	formWhsec secretForm = "whsec" // the base64 after whsec_, decoded
)

// Key is a parsed secret. It is safe for concurrent use.
type Key struct {
	secret  []byte
	private ed25519.PrivateKey // instead of secret

	// Setting up an HMAC allocates, so one is kept. A signer that finds it
	// taken makes its own.
	spare atomic.Pointer[keyedHash]
}

type keyedHash struct {
	hash.Hash
	algorithm crypto.Hash
}

// NewSecret returns a random whsec_ secret, which every contract accepts.
func NewSecret() string { return webhook.NewSecret() }

// NewSigningKey returns a random whsk_ ed25519 key.
func NewSigningKey() string { return webhook.NewSigningKey() }

// Key parses a secret, exactly as given, into the form that this contract
// signs with. An error never repeats the secret.
func (c *Contract) Key(secret string) (*Key, error) {
	isSigningKey := strings.HasPrefix(secret, webhook.SigningKeyPrefix)
	switch {
	case isSigningKey && c.allowsEd25519():
		private, err := webhook.ParseSigningKey(secret)
		if err != nil {
			return nil, err
		}
		return &Key{private: private}, nil
	case c.secretForm == formText && secret == "":
		return nil, errors.New("the secret is empty; any text will do, such as the output of: openssl rand -hex 32")
	case c.secretForm == formText:
		return &Key{secret: []byte(secret)}, nil
	case isSigningKey:
		return nil, fmt.Errorf(`the contract %s does not sign with ed25519, so the secret must be whsec_ followed by base64; make one with: echo "whsec_$(openssl rand -base64 32)"`, c.Name)
	}
	decoded, err := webhook.ParseSecret(secret)
	if err != nil {
		return nil, err
	}
	return &Key{secret: decoded}, nil
}

// minWhsecBytes is the least that Standard Webhooks allows. Its most, 64, is not enforced:
// Svix gives out longer ones, and HMAC takes any length.
const minWhsecBytes = 24

// CheckStrength refuses a key that is too short to be taken on. One that is
// stored already still signs, as the official libraries verify with any.
func (c *Contract) CheckStrength(k *Key) error {
	if c.secretForm == formWhsec && k.private == nil && len(k.secret) < minWhsecBytes {
		return fmt.Errorf(`the secret must be whsec_ followed by the base64 of %d bytes or more; make one with: echo "whsec_$(openssl rand -base64 32)"`, minWhsecBytes)
	}
	return nil
}

// minTextBytes is the length of the shortest text secret that an account or an endpoint may be given.
const minTextBytes = 8

// CheckNewText refuses a text secret that is too short to keep, or that would not verify as it is shown.
func (c *Contract) CheckNewText(secret string) error {
	switch {
	case c.secretForm != formText:
		return nil
	case strings.TrimSpace(secret) != secret:
		return errors.New("the secret begins or ends with a line end or a space, which would be part of the key; remove it")
	case strings.ContainsFunc(secret, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) }):
		return errors.New("the secret holds a line end or another invisible character, which would be part of the key; remove it")
	case len(secret) < minTextBytes:
		return fmt.Errorf("the secret needs %d characters or more; make one with: openssl rand -hex 32", minTextBytes)
	}
	return nil
}

func (c *Contract) allowsEd25519() bool {
	return !slices.ContainsFunc(c.signatures, func(s signature) bool { return s.ed25519Prefix == nil })
}

// Public returns the whpk_ key that verifies k, if k is an ed25519 key.
func (k *Key) Public() (string, bool) {
	if k.private == nil {
		return "", false
	}
	return webhook.PublicKey(k.private), true
}

// String keeps the secret out of anything that prints a key.
func (k *Key) String() string { return "(secret)" }

func (k *Key) appendHMAC(dst []byte, algorithm crypto.Hash, message []byte) []byte {
	mac := k.spare.Swap(nil)
	if mac == nil || mac.algorithm != algorithm {
		mac = &keyedHash{hmac.New(algorithm.New, k.secret), algorithm}
	}
	mac.Write(message)
	dst = mac.Sum(dst)
	mac.Reset()
	k.spare.Store(mac)
	return dst
}
