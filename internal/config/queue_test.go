package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/support/problem"
)

// load checks a config file that has lang.json beside it.
func load(t *testing.T, text string) (*Server, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"ringback.toml": text, "lang.json": `{"properties":{"lang":{"type":"string"}}}`} {
		err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
		if err != nil {
			t.Fatal(err)
		}
	}
	file, err := ReadFile(filepath.Join(dir, "ringback.toml"))
	if err != nil {
		return nil, err
	}
	s := Default()
	s.Queues = file.Queues
	return &s, s.Check()
}

func TestAQueueHasWhatFollowsFromItsWorkerAndSteps(t *testing.T) {
	s, err := load(t, `
[queues]
merge = { command = ["join", "{inputs}"], accepts = ["application/pdf"], min_files = 2, backoff = "0s" }
ocr = { command = ["ocr", "-l", "{input.lang}"], schema = "lang.json", backoff = "5s" }
model = { url = "http://127.0.0.1:3000" }
report = { url = "http://127.0.0.1:3000", max-files = 0 }
scan = { steps = ["merge", "ocr"], max_files = 5 }
all = { steps = ["scan", "model", "default"] }
`)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]int{"merge": 1000, "model": 1000, "report": 0, "scan": 5, "all": 5} {
		got := s.Queue(name).MaxFiles
		if got == nil || *got != want {
			t.Errorf("%s: max_files is %v, want %d", name, got, want)
		}
	}
	for name, want := range map[string]time.Duration{"merge": 0, "ocr": 5 * time.Second, "unknown": time.Second} {
		got := s.Queue(name).Backoff
		if got != want {
			t.Errorf("%s: backoff is %v, want %v", name, got, want)
		}
	}
	all := s.Queue("all")
	if !slices.Equal(all.Steps, []string{"merge", "ocr", "model", "default"}) || all.MinFiles != 2 || len(all.Accepts) != 1 {
		t.Errorf("the pipeline is %+v", all)
	}
	ocr := s.Queue("ocr")
	if ocr.MaxFiles != nil || !ocr.Schema.Declares("lang") || ocr.CheckArguments([]byte(`{"lang":"de"}`)) != nil {
		t.Errorf("ocr is %+v", ocr)
	}
	err = ocr.CheckArguments([]byte(`{"lang":"--help"}`))
	if !problem.Is(err, 422) {
		t.Errorf("a flag gives %v", err)
	}
	allocations := testing.AllocsPerRun(10, func() { s.Queue("all") })
	if allocations > 0 {
		t.Errorf("Queue allocates %v times", allocations)
	}
}

func TestAQueuesMistakesNameItAndTheKey(t *testing.T) {
	for text, want := range map[string]string{
		`a = { schema = "gone.json" }`:                                 "queues.a.schema: open",
		`a = { schema = "ringback.toml" }`:                             "not JSON",
		`a = { accepts = ["pdf"] }`:                                    `queue a: accepts: "pdf"`,
		`a = { min_files = 3, max_files = 2 }`:                         "queue a: min_files",
		`a = { max_files = 1001 }`:                                     "queue a: max_files",
		`a = { backoff = 5 }`:                                          "queues.a.backoff",
		`a = { url = "u:hunter2@host" }`:                               "queue a: url",
		`a = { url = "http://h", command = ["x"] }`:                    "queue a: command and url",
		`a = { url = "http://h", headers = { K = "hunter2\n" } }`:      "queue a: headers",
		`a = { command = ["x", "{input.lang}"] }`:                      "queue a: command: {input.lang} needs a schema",
		`a = { command = ["x", "{input.dpi}"], schema = "lang.json" }`: "queue a: command: {input.dpi} is not declared",
		`a = { steps = [] }`:                                           "queues.a.steps",
		`a = { steps = ["b"] }`:                                        `queue a: steps: there is no queue "b"`,
		`a = { steps = ["default"], command = ["x"] }`:                 "queue a: steps: a pipeline has no command",
		"a = { steps = ['b'] }\nb = { steps = ['a'] }":                 "cycle: a → b → a",
		`a = { steps = [` + strings.Repeat(`"default",`, 33) + `] }`:   "queue a: steps: there are more than 32",
	} {
		_, err := load(t, "[queues]\n"+text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
