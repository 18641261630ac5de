package dashboard_test

import (
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const oddInput = `{
	"it's \"a\" $HOME": "'; touch made; $(touch made) ` + "`touch made`" + ` \\ !! %s </pre> ü 😀 \u2028 \u0000 \r\n\t @a;type=b",
	"__proto__": {"list": [true, false, null, -1.5e3, {}, "true"]}}`

var oddNames = []string{`it's "a" $HOME.pdf`, "ü 😀;type=a,b.pdf", "$(touch made)`touch made`", "-", "@<a> !!"}

// oddCall returns the page that shows a call with odd values and names, and a folder with those files.
func oddCall(t *testing.T, v *visitor) (call page, dir string) {
	dir = t.TempDir()
	for _, name := range oddNames {
		writeFile(t, dir, name, name)
	}
	return v.do("POST /queues/free/call", url.Values{"input": {oddInput}, "file": oddNames}.Encode()).want(200), dir
}

// runSnippet gives a snippet to a program, and returns what that prints.
func runSnippet(t *testing.T, call page, id, dir, key string, program ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), need(t, program[0]), program[1:]...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "RINGBACK_KEY=" + key}
	cmd.Stdin = strings.NewReader(call.without(key).find(`id="` + id + `"[^>]*>([^<]*)`))
	var errors strings.Builder
	cmd.Stderr = &errors
	out, err := cmd.Output()
	_, missing := os.Stat(filepath.Join(dir, "made"))
	if err != nil || missing == nil {
		t.Fatalf("%s failed (%v) or ran a value: %s", id, err, errors.String())
	}
	return out
}

func wantSameJSON(t *testing.T, got []byte, want string) {
	t.Helper()
	var a, b any
	if json.Unmarshal(got, &a) != nil || json.Unmarshal([]byte(want), &b) != nil || !reflect.DeepEqual(a, b) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheCurlSnippetSubmitsTheValuesEntered(t *testing.T) {
	t.Parallel()
	need(t, "curl")
	s, acme := startWithForm(t)
	v := signIn(t, s, acme.Key)
	call, dir := oddCall(t, v)
	// The second is from the page of the job that the first has made.
	for range 2 {
		worked := make(chan struct{})
		go func() {
			defer close(worked)
			claims := servertest.Decode[wire.List[wire.Claim]](s.Do("POST /v1/queues/free/claim", "", "Prefer", "wait=20"))
			for _, claim := range claims.Data {
				s.As(claim.Lease).Do("POST /v1/lease/succeed", "")
			}
		}()
		out := runSnippet(t, call, "call-curl", dir, acme.Key, "sh")
		<-worked
		job := latestJob(t, acme)
		var names []string
		for _, file := range job.Files {
			names = append(names, file.Name)
		}
		if !slices.Equal(names, oddNames) || job.Queue != "free" || !strings.Contains(string(out), `"status":"succeeded"`) {
			t.Errorf("curl has sent %q to %s, and printed %s", names, job.Queue, out)
		}
		wantSameJSON(t, job.Input, oddInput)
		call = v.get("/jobs/" + job.ID)
	}
}

// The libraries are stood in for by classes that print what they are given.
func TestTheLibrariesSnippetsPassTheValuesEntered(t *testing.T) {
	t.Parallel()
	s, acme := startWithForm(t)
	v := signIn(t, s, acme.Key)
	call, dir := oddCall(t, v)
	module := filepath.Join(dir, "node_modules", "ringback")
	if err := os.MkdirAll(module, 0o700); err != nil {
		t.Fatal(err)
	}
	writeFile(t, module, "package.json", `{"type":"module","exports":"./index.js"}`)
	writeFile(t, module, "index.js", `export class Ringback {
		constructor({ url, key }) { this.given = [url, key]; }
		async run(files, { queue, input = null }) { return { output_url: "/", given: [...this.given, files, queue, input] }; }
		async save(job) { console.log(JSON.stringify(job.given)); }
	}`)
	writeFile(t, dir, "ringback.py", `import json
class Ringback:
    def __init__(self, url, key): self.given = [url, key]
    def run(self, files, *, queue, input=None): return {"output_url": "/", "given": [*self.given, files, queue, input]}
    def save(self, job, path): print(json.dumps(job["given"]))
`)
	start := `["` + s.URL() + `","` + acme.Key + `",`
	empty := v.get("/queues/free")
	for id, program := range map[string][]string{"call-typescript": {"node", "--input-type=module"}, "call-python": {"python3", "-B", "-"}} {
		wantSameJSON(t, runSnippet(t, call, id, dir, acme.Key, program...), start+string(must(json.Marshal(oddNames))(t))+`,"free",`+oddInput+`]`)
		wantSameJSON(t, runSnippet(t, empty, id, dir, acme.Key, program...), start+`null,"free",null]`)
	}
}
