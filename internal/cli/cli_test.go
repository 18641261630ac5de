package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/config"
)

func configFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ringback.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func run(t *testing.T, args ...string) (code int, stdout, stderr string) {
	var out, err strings.Builder
	code = Run(t.Context(), args, strings.NewReader(""), &out, &err)
	return code, out.String(), err.String()
}

func parse(t *testing.T, args ...string) (*commands, settings) {
	t.Helper()
	var c commands
	parsed, err := newParser(&c).Parse(args)
	if err != nil {
		t.Fatal(err)
	}
	given, err := applySettings(parsed)
	if err != nil {
		t.Fatal(err)
	}
	return &c, given
}

func TestFlagBeatsVariableBeatsFile(t *testing.T) {
	t.Setenv("RINGBACK_CONFIG", configFile(t, `
		lease = "1s"
		job_timeout = "1m"
		job-runs = 5
		allow_http = true
		max-file-size = 1000000000
		allow-network = ["10.0.0.0/8"]
		url = "http://a-key-of-another-command"`))
	t.Setenv("RINGBACK_LEASE", "not even a duration")
	t.Setenv("RINGBACK_JOB_TIMEOUT", "2m")
	t.Setenv("RINGBACK_JOB_RUNS", "")
	t.Setenv("RINGBACK_ALLOW_NETWORK", "192.168.0.0/16,fd00::/8")
	c, _ := parse(t, "serve", "--lease", "3s")

	got := c.Serve.Server
	if got.Lease != 3*time.Second || got.JobTimeout != 2*time.Minute || got.JobRuns != 5 || !got.AllowHTTP ||
		got.Limits.MaxFileSize != 1e9 || got.Retention != config.Default().Retention ||
		!slices.Equal(got.AllowNetwork, []string{"192.168.0.0/16", "fd00::/8"}) {
		t.Errorf("got %+v", got)
	}
}

func TestCommandIsTakenAsGiven(t *testing.T) {
	command := []string{"prog", "--workers", "a,b", "", "-", "--", "-h"}
	c, _ := parse(t, append([]string{"serve", "--"}, command...)...)
	if !slices.Equal(c.Serve.Command, command) {
		t.Errorf("got %q", c.Serve.Command)
	}
}

func TestWorkChoosesQueues(t *testing.T) {
	path := configFile(t, fmt.Sprintf(`
		workers = 2
		[queues.a]
		command = [%q]
		workers = 3
		[queues.b]
		command = [%[1]q]
		[queues.remote]`, os.Args[0]))
	for want, args := range map[string][]string{
		"map[a:3 b:2]":   nil,
		"map[a:3]":       {"--queue", "a"},
		"map[a:4]":       {"--queue", "a", "--workers", "4"},
		"map[default:2]": {"--", os.Args[0]},
	} {
		c, given := parse(t, append([]string{"work", "--config", path}, args...)...)
		queues, err := c.Work.queues(given)
		workers := map[string]int{}
		for name, q := range queues {
			workers[name] = q.Workers
		}
		if got := fmt.Sprint(workers); got != want || err != nil {
			t.Errorf("%q: got %s, %v; want %s", args, got, err, want)
		}
	}
}

func TestMistakesStopTheStartWithOneLine(t *testing.T) {
	t.Chdir(t.TempDir())
	for want, args := range map[string][]string{
		`did you mean "--listen"`:       {"serve", "--lisen", ":80"},
		`did you mean "serve"`:          {"srve"},
		"ringback work --help":          {"work", "--workers", "many"},
		"not a size such as":            {"serve", "--max-file-size", "big"},
		"--admin-key":                   {"serve", "--admin-key", "short"},
		"no-such-program was not found": {"serve", "--", "no-such-program"},
		"--error":                       {"serve", "--error", "Damaged."},
		"missing.toml":                  {"serve", "--config", "missing.toml"},
		"unknown key job_timeot":        {"serve", "--config", configFile(t, `job_timeot = "1m"`)},
		"ringback.toml: lease: ":        {"serve", "--config", configFile(t, `lease = 30`)},
		"listen: give one value":        {"serve", "--config", configFile(t, `listen = [":80"]`)},
		"neither text nor json":         {"serve", "--config", configFile(t, `log-format = "xml"`)},
		"there is no command":           {"work", "--key", "k"},
		"RINGBACK_KEY":                  {"work", "--", os.Args[0]},
		"not a server's URL":            {"work", "--url", "localhost:8470", "--key", "k", "--", os.Args[0]},
		"RINGBACK_LEASE":                {"progress", "--percent", "5"},
		"there is no file":              {"dev", "--file", "missing.pdf"},
	} {
		code, stdout, stderr := run(t, args...)
		if code == 0 || stdout != "" || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, want) {
			t.Errorf("%q: exit code %d and %q, want one line with %q", args, code, stderr, want)
		}
	}
	if made, _ := os.ReadDir("."); len(made) > 0 {
		t.Errorf("a start that failed made %v", made)
	}

	t.Setenv("RINGBACK_WORKERS", "many")
	if _, _, stderr := run(t, "serve"); !strings.Contains(stderr, "RINGBACK_WORKERS") {
		t.Errorf("a bad variable gives %q", stderr)
	}
}

func TestHelpAndVersion(t *testing.T) {
	for want, args := range map[string][]string{
		"Commands:":       nil,
		"--max-file-size": {"help", "serve"},
		"--new-iteration": {"progress", "-h"},
		"ringback (devel": {"--version"},
	} {
		if code, stdout, stderr := run(t, args...); code != 0 || stderr != "" || !strings.Contains(stdout, want) {
			t.Errorf("%q: exit code %d, %q and %q", args, code, stdout, stderr)
		}
	}
}

func TestEverySettingIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for name := range fileKeys(newParser(&commands{}).Model) {
		if !strings.Contains(string(manual), "`--"+name+"`") {
			t.Errorf("docs/configuration.md lacks --%s", name)
		}
	}
}
