// Package seal owns encryption at rest.
package seal

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"golang.org/x/crypto/chacha20poly1305"

	"github.com/ringback-dev/ringback/wire"
)

// ErrWrongKey means that a value was sealed under another key, or has been changed.
var ErrWrongKey = errors.New("a stored secret does not open with this encryption key")

// Box seals values under the installation's encryption key. Its nonces are
// long enough to be random for any number of values.
type Box struct{ aead cipher.AEAD }

// New returns the Box of an encryption key.
func New(encryptionKey string) (*Box, error) {
	key, err := hkdf.Key(sha256.New, []byte(encryptionKey), nil, "ringback secrets at rest", chacha20poly1305.KeySize)
	if err != nil {
		return nil, fmt.Errorf("derive the encryption key: %w", err)
	}
	aead, err := chacha20poly1305.NewX(key)
	if err != nil {
		return nil, fmt.Errorf("use the encryption key: %w", err)
	}
	return &Box{aead}, nil
}

// Value encrypts the JSON form of v.
func Value[T any](b *Box, v T) ([]byte, error) {
	plain, err := json.Marshal(v, wire.Options)
	if err != nil {
		return nil, fmt.Errorf("seal a %T: %w", v, err)
	}
	return b.seal(plain), nil
}

func (b *Box) seal(plain []byte) []byte {
	nonce := make([]byte, b.aead.NonceSize(), b.aead.NonceSize()+len(plain)+b.aead.Overhead())
	_, _ = rand.Read(nonce) // documented never to fail
	return b.aead.Seal(nonce, nonce, plain, nil)
}

func (b *Box) open(sealed []byte) ([]byte, error) {
	n := b.aead.NonceSize()
	if len(sealed) < n {
		return nil, ErrWrongKey
	}
	plain, err := b.aead.Open(nil, sealed[:n], sealed[n:], nil)
	if err != nil {
		return nil, ErrWrongKey
	}
	return plain, nil
}

// Reseal returns a value that one Box has sealed as another would have sealed it.
func Reseal(from, to *Box, sealed []byte) ([]byte, error) {
	plain, err := from.open(sealed)
	if err != nil {
		return nil, err
	}
	return to.seal(plain), nil
}

// Open returns what [Value] sealed.
func Open[T any](b *Box, sealed []byte) (T, error) {
	var v T
	plain, err := b.open(sealed)
	if err != nil {
		return v, err
	}
	if err := json.Unmarshal(plain, &v, wire.Options); err != nil {
		return v, fmt.Errorf("open a sealed %T: %w", v, err)
	}
	return v, nil
}
