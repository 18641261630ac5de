package contract

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/egress"
)

func loadFiles(t *testing.T, files map[string]string) (*Set, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(dir)
}

func compileTOML(t *testing.T, text string) *Contract {
	t.Helper()
	set, err := loadFiles(t, map[string]string{"acme.toml": text})
	if err != nil {
		t.Fatal(err)
	}
	return must(set.Get("acme"))
}

func TestExtendingChangesOnlyWhatIsNamed(t *testing.T) {
	set := must(loadFiles(t, map[string]string{
		"a.toml":     "extends='b'\n[retry]\njitter=[0, 0]",
		"b.toml":     "extends='svix'\n[retry]\ndelays=['1s', '1m', '1h']",
		"._b.toml":   "\x00",
		"README.txt": "not a contract",
	}))
	c, svix := must(set.Get("a")), must(set.Get("svix"))
	if !slices.Equal(c.Lineage, []string{"a", "b", "svix", "standard"}) || c.Description != "" {
		t.Errorf("lineage %q, description %q", c.Lineage, c.Description)
	}
	if d, _ := c.Retry.Delay(3, 0.9); d != time.Hour || len(c.Retry.Delays) != 3 || !c.Retry.GoneDisables {
		t.Errorf("retry %+v", c.Retry)
	}
	body, headers := render(svix, message("a", "1"), secret)
	expect(t, c, message("a", "1"), []string{secret}, body, headers...)

	if _, err := set.Get("c"); err == nil || !strings.Contains(err.Error(), "a, accessful, accessful-2026-06-05, b, extract, standard or svix") {
		t.Errorf("got %v", err)
	}
}

func TestHowAFileIsSavedDoesNotChangeTheContract(t *testing.T) {
	const clean = "extends = 'standard'\nbody.note = '''a\nb'''\n"
	var utf16 strings.Builder
	for _, c := range []byte(clean) {
		utf16.Write([]byte{c, 0})
	}
	want := compileTOML(t, clean).ID()
	for _, saved := range []string{strings.ReplaceAll(clean, "\n", "\r\n"), "\ufeff" + clean, "\xff\xfe" + utf16.String(), "# note\n" + clean} {
		if compileTOML(t, saved).ID() != want {
			t.Errorf("%q has another id", saved)
		}
	}
	for _, saved := range []string{"# caf\xe9\n" + clean, utf16.String()} {
		if err := must(newLoader()).add("a", "a.toml", []byte(saved)); err == nil || !strings.Contains(err.Error(), "line 1 is not UTF-8") {
			t.Errorf("%q gives %v", saved, err)
		}
	}
	if compileTOML(t, clean+"body.more = 1").ID() == want {
		t.Error("an edit kept the id")
	}
}

// Databases hold sources like this one. If the test fails, change the code.
func TestAStoredSourceKeepsItsMeaning(t *testing.T) {
	const stored = `{"lineage":["standard"],"audience":"callback-and-endpoints","https_only":false,"events":{"*":true},` +
		`"secret":{"owner":"destination","form":"whsec","rotation":"both"},"timeouts":{"connect":"5s","answer":"15s"},` +
		`"retry":{"delays":["5s","5m","30m","2h","5h","10h","14h","20h","24h"],"jitter":[-0.1,0.1],"max_retry_after":"24h","gone_disables":true},` +
		`"description":"The Standard Webhooks specification",` +
		`"body":{"id":"{event.id}","type":"{event.name}","timestamp":"{event.time}","data":"{data}"},` +
		`"headers":{"webhook-id":"{event.id}","webhook-timestamp":"{attempt.time | unix}","webhook-signature":"{signatures.main}"},` +
		`"signatures":{"main":{"signed":"{event.id}.{attempt.time | unix}.{body}","algorithm":"hmac-sha256","encoding":"base64",` +
		`"prefix":"v1,","ed25519_prefix":"v1a,","separator":" "}}}`
	c, standard := must(Compile([]byte(stored))), must(builtin.Get(Default))
	if c.ID() != 7249672033485078750 || standard.ID() != c.ID() {
		t.Errorf("id %d; the built-in's source is now %s", c.ID(), standard.Source())
	}
	body, headers := render(standard, message("a", "1"), secret)
	expect(t, c, message("a", "1"), []string{secret}, body, headers...)

	for _, bad := range []string{"", "null", "[]", "{}", stored[:100]} {
		if _, err := Compile([]byte(bad)); err == nil {
			t.Errorf("%q compiled", bad)
		}
	}
}

// mistakes maps a line added to a contract that extends standard to its error.
var mistakes = map[string]string{
	"retyr.delays = []":                      "retyr: unknown key; use extends, drop, description,",
	"retry.delay = []":                       "retry.delay: unknown key; use delays, jitter, max_retry_after or gone_disables",
	"signatures.main.algo = 'x'":             "signatures.main.algo: unknown key; use signed,",
	"lineage = ['x']":                        "lineage: unknown key",
	"retry.delays = ['1s', '1y']":            `retry.delays.1: "1y" is not a duration`,
	"retry.delays = ['-1s']":                 `retry.delays.0: "-1s" is not a duration`,
	"retry.delays = [5]":                     "retry.delays.0: must be a duration in quotes",
	"retry.delays = '5s'":                    "retry.delays: must be a list",
	"retry.jitter = [0.1, -0.1]":             "retry.jitter: must be two numbers",
	"retry.jitter = ['a']":                   "retry.jitter.0: must be a number",
	"retry = 3":                              "retry: must be a table",
	"headers = 3":                            "headers: must be a table",
	"https_only = 'yes'":                     "https_only: must be true or false",
	"timeouts.answer = '0s'":                 "timeouts.answer: must be more than",
	"audience = 'all'":                       `audience: "all" is unknown; use callback-and-endpoints,`,
	"secret.owner = 'caller'":                "secret.owner: only a callback",
	"signatures.main.separator = ''":         `secret.rotation: "both" needs`,
	"signatures.main.algorithm = 'md5'":      `signatures.main.algorithm: "md5" is unknown`,
	"signatures.main.signed = 'body'":        "signatures.main.signed: must include {body}",
	"signatures.b.signed = '{body}'":         "signatures.b.algorithm: is missing",
	"headers.webhook-signature = 'x'":        "signatures.main: no header sends it",
	"events.job.queued = 'a'":                "events.job: must be the name to send, true or false; put quotes",
	"maps.m.job.queued = 'a'":                "maps.m.job: must be text in quotes; put quotes",
	"maps.unix.a = 'b'":                      "maps.unix: is the name of a format",
	"events.'*.paid' = true":                 `events."*.paid": a star may only end`,
	"body_for.'job.*'.a = 1":                 `body_for."job.*": must name one event type`,
	"body_for.'a.b'.x = '{no}'":              `body_for."a.b".x: {no}: unknown reference`,
	"body.a = ['{attempt.number}']":          "body.a.0: {attempt.number}: a body is the same at every attempt",
	"body.a = '{signatures.main}'":           "body.a: {signatures.main}: only a header",
	"body.a = '{body}'":                      "body.a: {body}: only a signature's",
	"body.a = '{data..x}'":                   "body.a: {data..x}: a key in the path is empty",
	"body.a = '{data'":                       "body.a: a { is not closed",
	"body.a = 'data}'":                       "body.a: a } closes nothing",
	"body.a = '{data.x | no}'":               "body.a: {data.x | no}: there is no table [maps.no]",
	"body.a = '{event.id | unix}'":           "body.a: {event.id | unix}: unix is a format for times",
	"body.a = 2026-06-05":                    "body.a: JSON has no dates or times; put quotes around 2026-06-05",
	"body.a = nan":                           "body.a: JSON has no number nan",
	"headers.A = '{signatures.no}'":          "headers.A: {signatures.no}: there is no table [signatures.no]",
	"headers.A = false":                      "headers.A: must be text in quotes",
	`headers.A = "a\nb"`:                     "headers.A: the value of A holds a line break",
	"headers.Host = 'x'":                     "headers.Host: Host describes the request",
	"headers.Webhook-Id = 'x'":               "headers.Webhook-Id: is already set in another case",
	"drop = ['body.none']":                   `drop: the contract inherits no key "body.none"`,
	"drop = 'body'":                          "drop: must be a list",
	"drop = ['body']":                        "body: is missing",
	"body.a = oops":                          "line 2, column 10: ",
	"[headers]\nA = 'first'\nA = 'second'\n": "line 4, column 1: ",
}

func TestAMistakeNamesTheFileTheKeyAndTheCause(t *testing.T) {
	for line, want := range mistakes {
		_, err := loadFiles(t, map[string]string{"a.toml": "extends = 'bad'", "bad.toml": "extends = 'standard'\n" + line})
		if err == nil || !strings.Contains(err.Error(), "bad.toml: "+want) {
			t.Errorf("%s:\n got %v\nwant %s", line, err, want)
		}
	}
	for want, files := range map[string]map[string]string{
		`a.toml: extends: there is no contract "b"`:     {"a.toml": "extends='b'"},
		"a.toml: extends: b leads back":                 {"a.toml": "extends='b'", "b.toml": "extends='a'"},
		"svix.toml: svix is a built-in contract":        {"svix.toml": "body=1"},
		"a copy.toml: a contract takes its file's name": {"a copy.toml": "body=1"},
	} {
		if _, err := loadFiles(t, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	missing := filepath.Join(t.TempDir(), "none")
	if _, err := Load(missing); err == nil || !strings.HasPrefix(err.Error(), missing+": cannot read") {
		t.Errorf("got %v", err)
	}
}

// FuzzContract holds that a file either is refused or gives valid JSON and
// legal headers for any event.
func FuzzContract(f *testing.F) {
	for _, path := range append(must(filepath.Glob("builtin/*.toml")), must(filepath.Glob(examplesDir+"/*.toml"))...) {
		f.Add(must(os.ReadFile(path)), "job.failed", []byte(job("failed", "")))
	}
	for line := range mistakes {
		f.Add([]byte("extends='standard'\n"+line), "\"\r\n", []byte(` [null, "\ud800"] `))
	}
	f.Fuzz(func(t *testing.T, text []byte, eventType string, data []byte) {
		l := must(newLoader())
		if l.add("fuzz", "fuzz.toml", text) != nil || l.resolve("fuzz") != nil {
			return
		}
		c, m := l.files["fuzz"].contract, message(eventType, string(data))
		body := c.AppendBody(nil, m)
		if json.Valid(data) && !json.Valid(body) {
			t.Errorf("invalid body %s", body)
		}
		if again := must(Compile(c.Source())).AppendBody(nil, m); !bytes.Equal(again, body) {
			t.Errorf("the source renders %s, the file %s", again, body)
		}
		for _, h := range c.AppendHeaders(nil, m, body, attempt(c, time.Now(), secret, secret)) {
			if err := egress.CheckHeader(h.Name, h.Value); err != nil {
				t.Error(err)
			}
		}
	})
}
