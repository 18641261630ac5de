//go:build unix

package worker

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/wire"
)

func jobOf(names ...string) wire.Job {
	job := wire.Job{Account: "acme", Queue: "work"}
	for _, name := range names {
		job.Files = append(job.Files, wire.File{Name: name})
	}
	return job
}

func wantOutput(t *testing.T, got end, want output) {
	t.Helper()
	if got.output == nil || *got.output != want {
		t.Errorf("output %q and failure %+v, want %q", got.output, got.failure, want)
	}
}

func wantFailure(t *testing.T, got end, words string) {
	t.Helper()
	f := got.failure
	if f == nil || f.Retry || !strings.Contains(f.Message, words) || got.output != nil || got.outputs != nil {
		t.Errorf("failure %+v with the outputs %v %v, want %q", f, got.output, got.outputs, words)
	}
}

func TestInputsComeInOrderUnderSafeNames(t *testing.T) {
	script := `for f; do echo "$(basename "$f"): $(cat "$f")"; done; echo "$RINGBACK_ACCOUNT $RINGBACK_FILE_NAME"; cat "$RINGBACK_FILE_NAMES"`
	got := runJob(t, sh(script, "{inputs}"), jobOf("z å.pdf", "-rf", "z å.pdf"), "first")
	wantOutput(t, got, output{"", "input-1.pdf: first\ninput-2: -rf\ninput-3.pdf: z å.pdf\nacme z å.pdf\nz å.pdf\n-rf\nz å.pdf\n"})
	wantOutput(t, runJob(t, sh(`echo $#`, "{inputs}"), jobOf(), ""), output{"", "0\n"})
}

func TestACommandForOneFileFailsAJobOfSeveral(t *testing.T) {
	for _, script := range []string{"cat", "cat {input}"} {
		wantFailure(t, runJob(t, sh(script), jobOf("a", "b"), ""), "the job has 2 files, and the queue work takes one")
	}
}

func TestOutputsComeInNaturalOrder(t *testing.T) {
	got := runJob(t, sh(`cd {outputs}; for n in 10 2 1; do echo $n > page-$n.png; done; : > "$(printf 'x\ny')"; echo said`), jobOf("a.pdf"), "")
	want := []output{{"page-1.png", "1\n"}, {"page-2.png", "2\n"}, {"page-10.png", "10\n"}, {"x_y", ""}}
	if !slices.Equal(got.outputs, want) || got.success.Logs != "said\n" {
		t.Errorf("outputs %q, success %+v, failure %+v", got.outputs, got.success, got.failure)
	}
}

func TestAnOutputNamedAfterItsInputGetsTheCustomersName(t *testing.T) {
	convert := `out=$1; shift; for f; do name=$(basename "$f"); cp "$f" "$out/${name%.*}.pdf"; done`
	wantOutput(t, runJob(t, sh(convert, "{outputs}", "{input}"), jobOf("Bär v1.2.docx"), "abc"), output{"Bär v1.2.pdf", "abc"})

	got := runJob(t, sh(convert, "{outputs}", "{inputs}"), jobOf("z.docx", "a.odt", "z.odt"), "abc")
	want := []output{{"z.pdf", "abc"}, {"a.pdf", "a.odt"}, {"z (2).pdf", "z.odt"}}
	if !slices.Equal(got.outputs, want) {
		t.Errorf("outputs %q, failure %+v", got.outputs, got.failure)
	}
}

func TestUnfitOutputsFailTheJobAndLeaveNothing(t *testing.T) {
	for script, want := range map[string]string{
		`true`:                  noOutputMessage,
		`touch a; ln -s "$1" b`: "b is not a plain file",
		`touch a; ln -s a b`:    "b is not a plain file",
		`touch a; mkfifo b`:     "b is not a plain file",
		`touch a; mkdir b`:      "b is not a plain file",
		`cd ..; rmdir outputs; ln -s "$(dirname "$1")" outputs`: "the folder was removed or replaced",
		`seq 1001 | xargs touch`:                                "more than the limit of 1000 files",
		`seq 100000 | xargs touch; sleep 600`:                   "more than the limit of 1000 files",
		`touch a; head -c 2000 /dev/zero > b`:                   "larger than the limit",
		`head -c 2000 /dev/zero > b; sleep 600`:                 "larger than the limit",
	} {
		t.Run(script, func(t *testing.T) {
			confinedOrNot(t, func(t *testing.T, q *queue) {
				q.claim.MaxOutputBytes = 1000
				q.start(t, sh(`cd {outputs}; pwd; `+script, secretFile(t, q)))
				got := q.runOnce()
				wantFailure(t, got, want)
				if got.failure == nil {
					return
				}
				folder, _, _ := strings.Cut(got.failure.Logs, "\n")
				if !strings.HasSuffix(folder, "outputs") || exists(folder) {
					t.Errorf("%q was left behind", folder)
				}
			})
		})
	}
}

func TestAnOptionIsOneArgumentOrFailsTheJob(t *testing.T) {
	settings := config.Queue{Command: []string{"printf", "<%s>", "{input.text}", "--lang={input.lang}"}}
	wantOutput(t, runJob(t, settings, wire.Job{Input: []byte(`{"text":"a b; $HOME"}`)}, ""), output{"", "<a b; $HOME>"})
	wantFailure(t, runJob(t, settings, wire.Job{Input: []byte(`{"text":"--help"}`)}, ""), `input.text: cannot begin with "-"`)
}

func TestAnOptionOpensNoPath(t *testing.T) {
	q := newQueue(t, wire.Job{}, "the operator's own")
	if q.confinement.Unconfined {
		t.Skip("commands are not confined here")
	}
	_, err := os.Stat(q.file)
	if err != nil {
		t.Fatal(err)
	}
	q.claim.Job.Input = []byte(`{"path":"` + q.file + `"}`)
	q.start(t, config.Queue{Command: []string{"cat", "{input.path}"}, Env: []string{"LC_ALL=C"}})
	got := q.runOnce()
	if got.failure == nil || !strings.Contains(got.failure.Logs, "Permission denied") {
		t.Errorf("output %v, failure %+v", got.output, got.failure)
	}
}
