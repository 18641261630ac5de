package contract

import (
	"cmp"
	"crypto"
	"crypto/ed25519"
	_ "crypto/sha1" // for inherited formats; HMAC does not rest on the collision resistance that SHA-1 has lost
	_ "crypto/sha256"
	_ "crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
)

var algorithms = map[string]crypto.Hash{
	"hmac-sha1":   crypto.SHA1,
	"hmac-sha256": crypto.SHA256,
	"hmac-sha512": crypto.SHA512,
}

var encodings = map[string]func(dst, src []byte) []byte{
	"hex":       hex.AppendEncode,
	"base64":    base64.StdEncoding.AppendEncode,
	"base64url": base64.RawURLEncoding.AppendEncode,
}

type signature struct {
	signed        template
	hash          crypto.Hash
	encoding      string
	encode        func(dst, src []byte) []byte
	prefix        string
	ed25519Prefix *string // nil: HMAC only
	separator     string  // empty: only the current key signs
}

// sign makes each signature once, however many headers carry it.
func (s *scope) sign(keys []*Key) {
	for i := range s.contract.signatures {
		if i == len(s.signatures) {
			s.signatures = append(s.signatures, nil)
		}
		s.signatures[i] = s.appendSignature(s.signatures[i][:0], &s.contract.signatures[i], keys)
	}
}

func (s *scope) appendSignature(dst []byte, sig *signature, keys []*Key) []byte {
	if !s.contract.SignsWithPrevious || sig.separator == "" {
		keys = keys[:min(len(keys), 1)]
	}
	s.text, _ = s.appendText(s.text[:0], sig.signed)
	for _, key := range keys {
		if key.private != nil && sig.ed25519Prefix == nil {
			continue // a key that another contract parsed
		}
		if len(dst) > 0 {
			dst = append(dst, sig.separator...)
		}
		if key.private != nil {
			dst = sig.encode(append(dst, *sig.ed25519Prefix...), ed25519.Sign(key.private, s.text))
		} else {
			s.sum = key.appendHMAC(s.sum[:0], sig.hash, s.text)
			dst = sig.encode(append(dst, sig.prefix...), s.sum)
		}
	}
	return dst
}

func (c *Contract) compileSignatures(s *spec) error {
	p := templateParser{s, inSigned, &c.headerPaths}
	for _, name := range sortedKeys(s.Signatures) {
		key := join("signatures", name)
		given := s.Signatures[name]
		signed, err := p.parse(key+".signed", given.Signed)
		err = cmp.Or(err,
			choose(key+".algorithm", given.Algorithm, sortedKeys(algorithms)...),
			choose(key+".encoding", given.Encoding, sortedKeys(encodings)...),
		)
		if err != nil {
			return err
		}
		if !signed.uses(fromBody, 0) {
			return fmt.Errorf("%s.signed: must include {body}, or the signature would vouch for any body", key)
		}
		c.signatures = append(c.signatures, signature{
			signed:        signed,
			hash:          algorithms[given.Algorithm],
			encoding:      given.Encoding,
			encode:        encodings[given.Encoding],
			prefix:        given.Prefix,
			ed25519Prefix: given.Ed25519Prefix,
			separator:     given.Separator,
		})
	}
	if c.SignsWithPrevious && !slices.ContainsFunc(c.signatures, func(s signature) bool { return s.separator != "" }) {
		return errors.New(`secret.rotation: "both" needs a signature with a separator to put between the two; add one, or use "new"`)
	}
	return nil
}
