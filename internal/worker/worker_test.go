//go:build unix

package worker

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/wire"
)

func sh(script string, args ...string) config.Queue {
	return config.Queue{Command: append([]string{"sh", "-c", script, "sh"}, args...)}
}

func runJob(t *testing.T, settings config.Queue, job wire.Job, content string) end {
	t.Helper()
	q := newQueue(t, job, content)
	q.start(t, settings)
	return q.runOnce()
}

func TestSuccess(t *testing.T) {
	big := strings.Repeat("x", 3*spoolInMemory)
	for name, c := range map[string]struct {
		queue        config.Queue
		content      string
		output       *output
		result, logs string
		units        *int64
	}{
		"standard streams":       {queue: sh("tr a-z A-Z; echo note >&2"), content: "abc", output: &output{"", "ABC"}, logs: "note\n"},
		"large standard output":  {queue: sh("cat"), content: big, output: &output{"", big}},
		"no standard output":     {queue: sh("true"), content: "unread"},
		"paths":                  {queue: sh(`cp "$1" "$2"; echo done`, "{input}", "{output}.tar.gz"), content: "abc", output: &output{".tar.gz", "abc"}, logs: "done\n"},
		"an empty output file":   {queue: sh(": > {output}"), output: &output{}},
		"an output's stem":       {queue: sh(`echo a > "$1.txt"; test -s "$2"`, "{output}", "{output}.txt"), output: &output{".txt", "a\n"}},
		"an input's extension":   {queue: sh(`basename "$1"; cat "$1"`, "{input}.odt"), content: "abc", output: &output{"", "input.odt\nabc"}},
		"a result as written":    {queue: sh(`printf '\357\273\277{"z":1.10, "a":"\\u00e9"}\r\n' > {result}`), result: `{"z":1.10, "a":"\u00e9"}`},
		"a result and no output": {queue: sh(`echo 1 > "$2"`, "{output}", "{result}"), result: "1"},
		"units":                  {queue: sh("echo ' 12' > {units}"), units: new(int64(12))},
		"a script's own braces":  {queue: sh(`input=a; echo "${input}" | awk '{print}'; echo "$1"`, "{{input}}"), output: &output{"", "a\n{input}\n"}},
		"logs cut inside a €":    {queue: sh("cat >&2"), content: strings.Repeat("€", 50_000), logs: strings.Repeat("€", logsKept/3)},
		"the end of the logs":    {queue: sh("cat >&2; echo end >&2"), content: big, logs: big[:logsKept-4] + "end\n"},
	} {
		t.Run(name, func(t *testing.T) {
			got := runJob(t, c.queue, wire.Job{FileName: "a.txt"}, c.content)
			if got.success == nil {
				t.Fatalf("failed: %+v", got.failure)
			}
			if !reflect.DeepEqual(got.output, c.output) {
				t.Errorf("output %.80q, want %.80q", got.output, c.output)
			}
			if s := got.success; string(s.Result) != c.result || s.Logs != c.logs || !reflect.DeepEqual(s.Units, c.units) {
				t.Errorf("result %s, units %v, logs %.80q", s.Result, s.Units, s.Logs)
			}
		})
	}
}

func TestFailure(t *testing.T) {
	for script, want := range map[string]wire.Failure{
		"echo /srv/secret >&2; echo part; exit 1": {Message: defaultMessage, Logs: "/srv/secret\nringback: the command ended with exit status 1"},
		"exit 3": {Message: "Configured."},
		`printf '\357\273\277Written.\r\n' > {error}; exit 3`: {Message: "Written."},
		"exit 75":                          {Message: defaultMessage, Retry: true},
		"kill -9 $$":                       {Message: defaultMessage, Logs: "signal: killed"},
		"kill $$":                          {Message: defaultMessage, Logs: "signal: terminated"},
		"echo {oops > {result}":            {Message: "the worker's result is not valid JSON", Logs: "{result} must hold one JSON value"},
		"echo 1 2 > {result}":              {Message: "the worker's result is not valid JSON"},
		"echo 1.5 > {units}":               {Message: "the worker's count of units is not a whole number", Logs: `"1.5"`},
		"touch {output}-1.png":             {Message: "the worker wrote no output", Logs: "its folder holds: output-1.png"},
		"mkfifo {output}":                  {Message: "the worker wrote no output", Logs: "not a plain file"},
		"mkdir {output}; echo 1 >{result}": {Message: "the worker wrote no output", Logs: "not a plain file"},
	} {
		t.Run(script, func(t *testing.T) {
			settings := sh(script)
			settings.Errors = map[int]string{3: "Configured."}
			got := runJob(t, settings, wire.Job{}, "")
			if f := got.failure; f == nil || got.output != nil || f.Message != want.Message || f.Retry != want.Retry || !strings.Contains(f.Logs, want.Logs) {
				t.Errorf("got %+v and output %v, want %+v", f, got.output, want)
			}
		})
	}
}

func TestFileNameIsNeverAPathOrAnArgument(t *testing.T) {
	for name, want := range map[string]string{
		"отчёт å.pdf": "input.pdf", "-rf": "input", "../../a.tar.gz": "input.tar.gz", "scan.nii.gz": "input.nii.gz", "a.final.pdf": "input.pdf",
		"a.$(id)": "input", "a.b/c": "input", "{output}": "input",
	} {
		got := runJob(t, sh(`basename "$1"`, "{input}"), wire.Job{FileName: name}, "")
		if got.output == nil || got.output.content != want+"\n" {
			t.Errorf("%s: the input is called %v, want %s", name, got.output, want)
		}
	}
}

func TestCommandCannotChangeTheStoredFile(t *testing.T) {
	q := newQueue(t, wire.Job{FileName: "a"}, "abc")
	q.start(t, sh("cat {input}; echo changed > {input}"))
	q.runOnce()
	if got := q.runOnce(); got.output == nil || got.output.content != "abc" {
		t.Errorf("the second run read %v", got.output)
	}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("RINGBACK_ADMIN_KEY", "secret")
	t.Setenv("UNLISTED", "secret")
	t.Setenv("LISTED", "passed")
	t.Setenv("LC_TIME", "C")
	settings := sh(`env; cat "$RINGBACK_JOB_INPUT"; echo; basename "$(command -v ringback)"`)
	settings.Env = []string{"LISTED", "SET=a=b", "ABSENT"}
	for input, want := range map[string]string{`{"n":1.0}`: `{"n":1.0}`, "": "{}"} {
		got := runJob(t, settings, wire.Job{ID: "the-job", Input: []byte(input)}, "")
		if got.output == nil {
			t.Fatalf("failed: %+v", got.failure)
		}
		text := "\n" + got.output.content
		for _, line := range []string{
			"LISTED=passed", "SET=a=b", "LC_TIME=C", "RINGBACK_URL=http://127.0.0.1:1", "RINGBACK_LEASE=the-lease", "RINGBACK_JOB_ID=the-job", want, "ringback",
		} {
			if !strings.Contains(text, "\n"+line+"\n") {
				t.Errorf("no line %q in:%s", line, text)
			}
		}
		if strings.Contains(text, "=secret") || strings.Contains(text, "ABSENT") {
			t.Errorf("the command sees too much:%s", text)
		}
	}
}

// lifeline is a named pipe. If a script opens it, its processes inherit it, and
// it reaches its end when the last of them has died.
func lifeline(t *testing.T) (path string, awaitOpen func() *os.File) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "lifeline")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	return path, func() *os.File {
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
}

func TestTheWholeGroupEnds(t *testing.T) {
	for name, c := range map[string]struct {
		script  string
		timeout float64
		stop    bool
		ok      func(end) bool
	}{
		"on a timeout": {
			script: "sleep 600 & wait", timeout: 0.5,
			ok: func(e end) bool { return e.failure != nil && e.failure.Code == wire.CodeTimeout },
		},
		"when it ignores SIGTERM": {
			script: "trap '' TERM; sleep 600 & wait", timeout: 0.5,
			ok: func(e end) bool { return e.failure != nil && e.failure.Code == wire.CodeTimeout },
		},
		"when it answers SIGTERM with exit 0": {
			script: "trap 'exit 0' TERM; echo half; sleep 600 & wait", timeout: 0.5,
			ok: func(e end) bool { return e.failure != nil && e.output == nil },
		},
		"when a child outlives the command": {
			script: "sleep 600 & echo done", timeout: 600,
			ok: func(e end) bool { return e.success != nil && e.output.content == "done\n" },
		},
		"when the worker stops": {
			script: "sleep 600 & wait", timeout: 600, stop: true,
			ok: func(e end) bool { return e.success == nil && e.failure == nil },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path, awaitOpen := lifeline(t)
			q := newQueue(t, wire.Job{}, "")
			q.claim.TimeoutSeconds = c.timeout
			settings := sh("exec 9> " + path + "; " + c.script)
			settings.Write = []string{path}
			stop := q.start(t, settings)
			q.claims <- struct{}{}
			line := awaitOpen()
			if c.stop {
				stop()
			}
			if got := <-q.ends; !c.ok(got) {
				t.Errorf("success %+v, failure %+v, output %v", got.success, got.failure, got.output)
			}
			if _, err := io.ReadAll(line); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestFoldersDoNotPileUp(t *testing.T) {
	q := newQueue(t, wire.Job{FileName: "a"}, "abc")
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	live, err := newWorkspace()
	if err != nil {
		t.Fatal(err)
	}
	dead, err := newWorkspace()
	if err != nil {
		t.Fatal(err)
	}
	_ = dead.lock.Close()

	q.confinement.Unconfined = true // so that the command can count the folders
	stop := q.start(t, sh(`d=$(dirname {input}); ls "$d/.." | grep -c '^[0-9]'; mkdir -p "$d/a/b"; chmod 500 "$d/a"`))
	q.runOnce()
	if got := q.runOnce(); got.output == nil || got.output.content != "1\n" {
		t.Errorf("the second run saw %v folders of runs", got.output)
	}
	if exists(dead.root) || !exists(live.root) {
		t.Errorf("a dead worker's folder exists: %t; a live one's: %t", exists(dead.root), exists(live.root))
	}
	live.close()
	stop()
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestWorkerOutlivesACleanerOfTemporaryFiles(t *testing.T) {
	q := newQueue(t, wire.Job{FileName: "a"}, "abc")
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	q.start(t, sh("cat {input}"))
	q.runOnce()
	if err := os.RemoveAll(temp); err != nil {
		t.Fatal(err)
	}
	if got := q.runOnce(); got.success == nil {
		t.Errorf("failed: %+v", got.failure)
	}
}

func TestCheck(t *testing.T) {
	plain := filepath.Join(t.TempDir(), "script")
	if err := os.WriteFile(plain, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for want, command := range map[string][]string{
		"no command":                   nil,
		"no-such-program was not":      {"no-such-program"},
		"each argument separately":     {"cat {input}"},
		"chmod +x":                     {plain},
		"{inptu} is not a placeholder": {"cat", "--file={inptu}"},
	} {
		if err := Check(command); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Check(%q) = %v, want %q", command, err, want)
		}
	}
}

// BenchmarkCat sets the cost of a run beside that of starting its program.
func BenchmarkCat(b *testing.B) {
	for name, command := range map[string][]string{"stdin": {"cat"}, "path": {"cat", "{input}"}} {
		b.Run(name, func(b *testing.B) {
			q := newQueue(b, wire.Job{FileName: "a"}, "abc")
			q.start(b, config.Queue{Command: command})
			for b.Loop() {
				if q.runOnce().output == nil {
					b.Fatal("no output")
				}
			}
		})
	}
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			if err := exec.Command("cat").Run(); err != nil {
				b.Fatal(err)
			}
		}
	})
}
