package endpoint

import (
	"cmp"
	"context"
	"encoding/pem"
	"maps"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/sender/webhook"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const (
	maxTypes     = 500
	maxHeaders   = 32
	maxPEMBytes  = 32 << 10
	minRateLimit = 0.001
	maxRateLimit = 1_000_000
	// maxPrivateKeyBytes admits RSA of 8192 bits. A handshake's CPU grows with the cube of a key's size.
	maxPrivateKeyBytes = 5000
)

// checkAlone refuses the fields that are wrong whatever the endpoint's other
// settings are. It runs ahead of the write, since compiling a filter or parsing a key takes time.
func (s *Service) checkAlone(ctx context.Context, account string, c *wire.EndpointChange, stored *settings) error {
	if source := strings.TrimSpace(c.Filter.Value); source != "" {
		if err := s.Filters.Check(ctx, account, source); err != nil {
			return cmp.Or(ctx.Err(), problem.Invalid("filter", "%v", err))
		}
	}
	if given := c.ClientCertificate.Value; given != nil {
		checked, err := checkCertificate(*given, stored.ClientCertificate)
		if err != nil {
			return err
		}
		c.ClientCertificate.Value = checked
	}
	if name := strings.TrimSpace(c.Contract.Value); name != "" {
		if _, err := s.Contracts.Choose(name); err != nil {
			return err
		}
	}
	if r := c.RateLimit.Value; r != 0 && (r < minRateLimit || r > maxRateLimit) {
		return problem.Invalid("rate_limit", "must be from %g to %d a second, or null for none", minRateLimit, maxRateLimit)
	}
	return cmp.Or(problem.CheckLine("description", c.Description.Value, 1024), checkTypes("types", c.Types.Value))
}

// checkCertificate returns a certificate with the stored key in place of a masked one.
func checkCertificate(given wire.ClientCertificate, stored *wire.ClientCertificate) (*wire.ClientCertificate, error) {
	if stored != nil {
		given.Key = unmask(given.Key, stored.Key)
	}
	if len(given.Certificate)+len(given.Key) > maxPEMBytes {
		return nil, problem.Invalid("client_certificate", "longer than %d bytes", maxPEMBytes)
	}
	block, rest := pem.Decode([]byte(strings.TrimSpace(given.Key)))
	for block != nil {
		if strings.HasSuffix(block.Type, "PRIVATE KEY") && len(block.Bytes) > maxPrivateKeyBytes {
			return nil, problem.Invalid("client_certificate", "its key is too large; use an EC key, or RSA of up to 8192 bits")
		}
		block, rest = pem.Decode(rest)
	}
	if _, err := egress.NewIdentity(given.Certificate, given.Key); err != nil {
		return nil, problem.Invalid("client_certificate", "%v", err)
	}
	return &given, nil
}

// checkTypes refuses a list of event type patterns that holds one which no type could match.
func checkTypes(field string, patterns []string) error {
	if len(patterns) > maxTypes {
		return problem.Invalid(field, "more than %d patterns", maxTypes)
	}
	for _, p := range patterns {
		if problem.CheckName(field, strings.ReplaceAll(strings.TrimSpace(p), "*", "x")) != nil {
			return problem.Invalid(field, `%.140q is not an event type or a pattern such as "invoice.*"; give each as its own string`, p)
		}
	}
	return nil
}

// checkTogether refuses settings that do not suit each other or the contract.
// It looks only at what has changed, so that a pause never fails on an old URL.
func (s *Service) checkTogether(set *settings, oldSecret string, changed wire.EndpointChange, c *contract.Contract) error {
	newSecret := set.Secrets.Current != oldSecret
	if newSecret {
		if err := account.CheckNewSecret(set.Secrets.Current, c); err != nil {
			return err
		}
	}
	if changed.URL.Given || changed.Contract.Given {
		if strings.TrimSpace(set.URL) == "" {
			return problem.Invalid("url", "required")
		}
		u, err := s.Egress.Check(set.URL, c.HTTPSOnly)
		if err != nil {
			return problem.Invalid("url", "%v", err)
		}
		set.URL = u.Raw()
		if u.HasMask() {
			return problem.Invalid("url", "its password is masked; give the real one with a new URL")
		}
	}
	if !newSecret && (changed.Secret.Given || changed.Contract.Given) {
		if err := account.CheckSecret("secret", set.Secrets.Current, c); err != nil {
			return err
		}
	}
	if changed.Headers.Given || changed.Contract.Given {
		if err := checkHeaders(set.Headers, c); err != nil {
			return err
		}
	}
	if changed.OAuth2.Value != nil {
		if err := s.checkOAuth2(set.OAuth2); err != nil {
			return err
		}
	}
	return set.checkOneAuthorization()
}

func checkHeaders(headers map[string]string, c *contract.Contract) error {
	if len(headers) > maxHeaders {
		return problem.Invalid("headers", "more than %d", maxHeaders)
	}
	size := 0
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		value := headers[name]
		err := egress.CheckHeader(name, value)
		switch {
		case err != nil:
			return problem.Invalid("headers", "%v", err)
		case c.SetsHeader(name):
			return problem.Invalid("headers", "%s is set by the contract %s and cannot be overridden", name, c.Name)
		case seen[strings.ToLower(name)]:
			return problem.Invalid("headers", "%s is given twice", name)
		case value == wire.Masked:
			return problem.Invalid("headers", "%s has no stored value for the mask to stand for; give the value", name)
		case strings.Contains(value, wire.Masked):
			return problem.Invalid("headers", "the mask stands for the whole value of %s; leave it alone, or give the whole new value", name)
		}
		seen[strings.ToLower(name)] = true
		size += len(name) + len(value)
	}
	if size > webhook.MaxHeaderBytes {
		return problem.Invalid("headers", "longer than %d bytes together", webhook.MaxHeaderBytes)
	}
	return nil
}

func (s *Service) checkOAuth2(o *wire.OAuth2) error {
	u, err := s.Egress.Check(o.TokenURL, false)
	switch {
	case err != nil:
		return problem.Invalid("oauth2.token_url", "%v", err)
	case u.HasCredentials():
		return problem.Invalid("oauth2.token_url", "holds credentials; give them as client_id and client_secret")
	case o.ClientID == "":
		return problem.Invalid("oauth2.client_id", "required")
	case o.ClientSecret == "" || o.ClientSecret == wire.Masked:
		return problem.Invalid("oauth2.client_secret", "required")
	case strings.Contains(o.ClientSecret, wire.Masked):
		return problem.Invalid("oauth2.client_secret", "the mask stands for the whole secret; leave it alone, or give the whole new one")
	}
	o.TokenURL = u.Raw()
	return cmp.Or(
		problem.CheckLine("oauth2.client_id", o.ClientID, 1024), problem.CheckLine("oauth2.client_secret", o.ClientSecret, 4096),
		problem.CheckLine("oauth2.scopes", strings.Join(o.Scopes, " "), 4096), problem.CheckLine("oauth2.audience", o.Audience, 1024),
	)
}

// checkOneAuthorization refuses two sources of the Authorization header, since one would be dropped unseen.
func (set *settings) checkOneAuthorization() error {
	u, err := egress.Parse(set.URL, false)
	if err != nil {
		return err
	}
	inHeaders := slices.ContainsFunc(slices.Collect(maps.Keys(set.Headers)), func(name string) bool { return strings.EqualFold(name, "Authorization") })
	switch {
	case inHeaders && u.HasCredentials():
		return problem.Invalid("headers", "Authorization clashes with the credentials in the URL; use one of them")
	case set.OAuth2 != nil && (inHeaders || u.HasCredentials()):
		return problem.Invalid("oauth2", "clashes with an Authorization header or credentials in the URL; use one of them")
	}
	return nil
}
