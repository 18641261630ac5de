package egress

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

const mask = "***"

// minTokenBytes tells a segment of a path that may be a token from a word such as "webhooks".
const minTokenBytes = 16

// URL is a parsed http or https URL. It is immutable.
type URL struct {
	raw           string
	target        target
	origin        string
	authority     string
	path          string
	requestURI    string
	authorization string // from the URL's credentials, if any
	httpsOnly     bool
}

// Check parses a URL as it is given, and refuses what the URL itself shows to
// be out of reach. It does no DNS: where a name leads is settled at each dial.
// Its errors never repeat the password or the query.
func (c *Client) Check(raw string, httpsOnly bool) (*URL, error) {
	if n := len(strings.TrimSpace(raw)); n > c.maxURLBytes {
		return nil, fmt.Errorf("the URL is %d bytes long and the limit is %d (--max-url-size)", n, c.maxURLBytes)
	}
	u, err := Parse(raw, httpsOnly)
	if err != nil {
		return nil, err
	}
	if err := c.guard.checkUnresolved(u.target); err != nil {
		return nil, err
	}
	return u, nil
}

// Parse parses a stored URL with no regard to what may be reached, which the
// dial enforces. With httpsOnly, [Options.AllowHTTP] does not apply to it.
func Parse(raw string, httpsOnly bool) (*URL, error) {
	raw = strings.TrimSpace(raw)
	if raw == "" {
		return nil, errors.New("the URL is empty")
	}
	if !utf8.ValidString(raw) || strings.ContainsFunc(raw, unicode.IsControl) {
		return nil, errors.New("the URL holds a line break or another character that is not text; remove or percent-encode it")
	}
	parsed, err := url.Parse(raw)
	if err != nil {
		// The parser's error quotes the URL, or a piece of a password.
		return nil, errors.New("the URL is malformed; write it as https://example.com/path, and percent-encode any % and any / ? # in a password")
	}
	t, err := parseTarget(parsed, httpsOnly)
	if err != nil {
		return nil, err
	}
	return &URL{
		raw:           raw,
		target:        t,
		origin:        parsed.Scheme + "://" + t.authority(),
		authority:     t.authority(),
		path:          parsed.Path,
		requestURI:    requestURI(parsed),
		authorization: basicAuth(parsed.User),
		httpsOnly:     httpsOnly,
	}, nil
}

// Raw returns the URL as it was given, trimmed.
func (u *URL) Raw() string { return u.raw }

// Masked returns the URL with its password masked, to show to its owner.
func (u *URL) Masked() string { return maskPassword(u.raw) }

// Redacted returns the URL with its password and query values masked, for its owner's delivery log.
func (u *URL) Redacted() string { return redact(u.raw) }

// String is [URL.Redacted] with the path masked too, since many services put a token there.
// It is the form for whatever is stored in clear or leaves the account.
func (u *URL) String() string {
	path, query, hasQuery := strings.Cut(u.requestURI, "?")
	if path != "/" {
		path = "/" + mask
	}
	if !hasQuery {
		return u.origin + path
	}
	return redact(u.origin + path + "?" + query)
}

// Secrets returns what a request to the URL tells its receiver and nobody else:
// the credentials, the path and the query's values, as they are sent and decoded.
func (u *URL) Secrets() (secrets []string) {
	if encoded, ok := strings.CutPrefix(u.authorization, "Basic "); ok {
		decoded, _ := base64.StdEncoding.DecodeString(encoded) // basicAuth made it
		user, password, _ := strings.Cut(string(decoded), ":")
		secrets = append(secrets, encoded, cmp.Or(password, user))
	}
	sentPath, query, hasQuery := strings.Cut(u.requestURI, "?")
	secrets = append(secrets, strings.Trim(sentPath, "/"), strings.Trim(u.path, "/"))
	for segment := range strings.SplitSeq(sentPath, "/") {
		if len(segment) >= minTokenBytes {
			secrets = append(secrets, segment)
		}
	}
	if hasQuery {
		for pair := range strings.SplitSeq(query, "&") {
			_, value := splitPair(pair)
			decoded, _ := url.QueryUnescape(value) // what cannot be decoded cannot come back so
			secrets = append(secrets, value, decoded)
		}
	}
	return secrets
}

// Origin returns the scheme, host and port in one canonical spelling.
func (u *URL) Origin() string { return u.origin }

// Path returns the path with its percent-encoding undone.
func (u *URL) Path() string { return u.path }

// HasCredentials reports whether the URL has a user name or a password.
func (u *URL) HasCredentials() bool { return u.authorization != "" }

// HasMask reports whether the URL has the mask of [URL.Masked] in place of its password.
func (u *URL) HasMask() bool { return u.HasCredentials() && u.Masked() == u.raw }

// requestURI keeps the path and query as written, since signed URLs depend on
// it, and encodes only what cannot stand in a request line.
func requestURI(u *url.URL) string {
	uri := cmp.Or(u.RawPath, u.EscapedPath(), "/")
	if u.RawQuery != "" || u.ForceQuery {
		uri += "?" + u.RawQuery
	}
	var b []byte
	for _, c := range []byte(uri) {
		if c <= ' ' || c > '~' || c == '"' || c == '<' || c == '>' {
			b = fmt.Appendf(b, "%%%02X", c)
		} else {
			b = append(b, c)
		}
	}
	return string(b)
}

func basicAuth(user *url.Userinfo) string {
	password, _ := user.Password()
	if user.Username() == "" && password == "" {
		return ""
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))
}

// maskPassword works on the text, so the rest stays as its owner wrote it.
func maskPassword(raw string) string {
	scheme, rest, _ := strings.Cut(raw, "//")
	at := strings.LastIndexByte(rest[:strings.IndexAny(rest+"/", "/?#")], '@')
	if at <= 0 {
		return raw
	}
	if user, password, _ := strings.Cut(rest[:at], ":"); password != "" {
		return scheme + "//" + user + ":" + mask + rest[at:]
	}
	return scheme + "//" + mask + rest[at:] // a name with no password is a token
}

func redact(raw string) string {
	raw, _, _ = strings.Cut(maskPassword(raw), "#")
	base, query, _ := strings.Cut(raw, "?")
	if query == "" {
		return raw
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		label, _ := splitPair(pair)
		pairs[i] = label + mask
	}
	return base + "?" + strings.Join(pairs, "&")
}

// splitPair cuts a query's pair after its "=". With no value, or only base64 padding, the name is itself the token.
func splitPair(pair string) (label, secret string) {
	if name, value, _ := strings.Cut(pair, "="); strings.Trim(value, "=") != "" {
		return pair[:len(name)+1], value
	}
	return "", pair
}
