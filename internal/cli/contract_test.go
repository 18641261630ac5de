package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/contract/guide"
)

const exampleContracts = "../../examples/contracts"

func TestEveryContractsSampleRequestVerifies(t *testing.T) {
	_, listed, _ := run(t, "contract", "list", "--json", "--contracts", exampleContracts)
	all := decode[[]summary](t, listed)
	if len(all) < 8 {
		t.Fatalf("the contracts are %s", listed)
	}
	for _, c := range all {
		for _, command := range []string{"show", "check", "docs"} {
			_, out, _ := run(t, "contract", command, c.Name, "--contracts", exampleContracts)
			_, request, _ := strings.Cut(out, "POST /webhooks")
			request = strings.TrimSuffix(request, "```\n")
			if code, _, stderr := run(t, "verify", save(t, "request", request), "--secret", guide.SampleSecret, "--tolerance", "0", "--contracts", exampleContracts); code != 0 {
				t.Errorf("contract %s %s: %s", command, c.Name, stderr)
			}
		}
	}
}

func TestContractDocsFollowTheContract(t *testing.T) {
	_, page, _ := run(t, "contract", "docs", exampleContracts+"/acme.toml")
	for _, want := range []string{
		"| `document.failed` | The job has failed. Or: The job was canceled.", `"state": "ready"`, "| `Acme-Attempt` | `<attempt number>` |",
		"| 6 | 6h | 7h11m10s |\n\n", "Remember the body's `id`", "### Node", "### Python", "### Java", "### Go",
	} {
		if !strings.Contains(page, want) || strings.Contains(page, "job.queued") {
			t.Errorf("the page lacks %q:\n%s", want, page)
		}
	}
	_, page, _ = run(t, "contract", "docs", save(t, "bare.toml", "body = \"{data}\"\nretry.delays = []\nheaders.X-A = \"a|`b`\""))
	wantMatch(t, page, "(?s)`` a\\\\\\|`b` `` \\|.*one attempt.*carry no signature")
}

func TestContractCheckNamesAMistakesPlace(t *testing.T) {
	for want, text := range map[string]string{
		`acme.toml: retry.delay: unknown key.*\(line 4\)`:         "\ufeffextends = \"standard\"\r\n\r\n[retry]\r\ndelay = [\"1s\"]\r\n",
		`acme.toml: body.a.b: \{event.nmae\}.*\(line 3\)`:         "[body]\nid = 1\na.b = \"{event.nmae}\"",
		`acme.toml: signatures.x.algorithm: is missing.*line 2`:   "body = 1\n[signatures.x]\nsigned = \"{body}\"",
		`acme.toml: extends: there is no contract "nope".*line 1`: `extends = "nope"`,
		`acme.toml: line 2, column `:                              "body = 1\n[retry",
	} {
		path := save(t, "acme.toml", text)
		for _, target := range []string{path, filepath.Dir(path)} {
			code, stdout, stderr := run(t, "contract", "check", target)
			if wantMatch(t, stderr, "^ringback: .*"+want+".*\n$"); code != 1 || stdout != "" {
				t.Errorf("exit code %d and %q", code, stdout)
			}
		}
	}
}

func TestContractCheckOfAFileReadsOnlyWhatItExtends(t *testing.T) {
	path := save(t, "child.toml", `extends = "parent"`)
	for name, text := range map[string]string{
		"ringback.toml": `listen = ":80"`,
		"parent.toml":   "body = \"{data}\"\nheaders.X-Mac = \"{signatures.a}\"\n[signatures.a]\nsigned = \"{event.id}{body}\"\nalgorithm = \"hmac-sha256\"\nencoding = \"hex\"",
	} {
		if err := os.WriteFile(filepath.Join(filepath.Dir(path), name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_, stdout, stderr := run(t, "contract", "check", path, "--type", "a.b", "--data", `{"n":1}`)
	wantMatch(t, stdout+stderr, `(?s)extends +parent\n.*warning +.*no header sends.*X-Mac: \w{64}\n\n\{"n":1\}\n`)
}
