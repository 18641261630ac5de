package cli

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/webhook"
)

func TestVerifySaysWhyASignatureFails(t *testing.T) {
	const (
		key  = "a key of more than 24 bytes!"
		body = `{"id":"1","type":"a.b","timestamp":"2027-01-02T03:04:05.000Z","data":{"name":"é/x"}}`
	)
	secret, pair := "whsec_"+base64.StdEncoding.EncodeToString([]byte(key)), webhook.NewSigningKey()
	private, _ := webhook.ParseSigningKey(pair)
	head := func(signer *webhook.Signer, age time.Duration) string {
		header, lines := http.Header{}, new(strings.Builder)
		signer.Sign(header, "1", time.Now().Add(-age), []byte(body))
		_ = header.Write(lines)
		return "POST /hooks HTTP/1.1\n" + strings.ReplaceAll(lines.String(), "\r", "") + "\n"
	}
	standard := func(secret string, age time.Duration) string {
		signer, _ := webhook.NewStandardSigner(secret)
		return head(signer, age)
	}
	extract := func(secret string) string {
		signer, _ := webhook.NewTimestampedSigner("extract-signature", secret)
		return head(signer, 0)
	}
	fresh := standard(secret, 0)
	var utf16 strings.Builder
	for _, r := range "\ufeff" + fresh + body {
		utf16.Write([]byte{byte(r), byte(r >> 8)})
	}

	for i, c := range []struct{ want, secret, request string }{
		{"verified under the contract standard\n", secret, fresh + body},
		{"verified under the contract extract\n", key, extract(key) + body},
		{"verified", webhook.PublicKey(private), standard(pair, 0) + body},
		{"verified", secret, "\ufeff" + strings.ReplaceAll(fresh+body+"\n", "\n", "\r\n")},
		{"verified", secret, utf16.String()},

		{"timestamp is 10m", secret, standard(secret, 10*time.Minute) + body},
		{"in the future", secret, standard(secret, -time.Hour) + body},

		{"re-serialised with other white space", secret, fresh + strings.NewReplacer(`":`, `": `, `,`, ",\n  ").Replace(body)},
		{"re-serialised with other escapes", secret, fresh + strings.NewReplacer("é", `\u00e9`, "/", `\/`, `,`, `, `).Replace(body)},
		{"re-serialised, since its fields", secret, fresh + `{"data":{"name":"é/x"},"id":"1","timestamp":"2027-01-02T03:04:05.000Z","type":"a.b"}`},
		{"as a JSON string", secret, fresh + fmt.Sprintf("%q", body)},

		{"wrong form: it matches without the quotes", `"` + secret + `"`, fresh + body},
		{"wrong form: its text is the key", key, fresh + body},
		{"wrong form: it matches once decoded", secret, extract(key) + body},
		{"wrong form: it matches with whsec_", secret[6:], extract(secret) + body},
		{"wrong form: it matches without the whsec_", "whsec_" + key, extract(key) + body},
		{"wrong form: it has been encoded again", base64.StdEncoding.EncodeToString([]byte(secret)), fresh + body},
		{"wrong form: this is an API key", "rb_account_abc", fresh + body},
		{"wrong form: the signature is ed25519", secret, standard(pair, 0) + body},
		{"wrong form: this is an ed25519 key", webhook.PublicKey(private), fresh + body},
		{"wrong form: under the contract standard", "hunter2", fresh + body},

		{"no signature matches", webhook.NewSecret(), fresh + body},
		{"no signature matches", secret, fresh + strings.Replace(body, "a.b", "a.c", 1)},
		{"webhook-id is missing", secret, strings.Replace(fresh, "Webhook-Id", "Other", 1) + body},
		{"extract-signature is malformed", key, "extract-signature: v1=abc\n\n" + body},
		{"give the request's headers too", secret, body},
	} {
		code, stdout, stderr := run(t, "verify", "--secret", c.secret, save(t, "request", c.request))
		said := stdout + stderr
		if (code == 0) != strings.HasPrefix(c.want, "verified") || !strings.Contains(said, c.want) || strings.Count(said, "\n") != 1 || strings.Contains(said, c.secret) {
			t.Errorf("case %d: exit code %d and %q, want one line with %q", i, code, said, c.want)
		}
	}

	headers := strings.Split(strings.TrimSpace(standard(secret, time.Hour)), "\n")[1:]
	t.Setenv("RINGBACK_SECRET", secret)
	code, _, stderr := run(t, "verify", save(t, "body.json", body+"\n"), "--tolerance", "0", "-H", headers[0], "--headers", save(t, "headers", strings.Join(headers[1:], "\r\n")))
	if code != 0 {
		t.Errorf("with the body alone: %s", stderr)
	}
}
