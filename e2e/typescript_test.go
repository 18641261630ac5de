//go:build unix

package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ringback-dev/ringback/wire"
)

var updateTypeScript = flag.Bool("update-typescript", false, "write sdk/typescript/src/schema.ts afresh")

// typeScriptQueues are those that the tests in sdk/typescript/test expect.
const typeScriptQueues = `
[queues.default]
command = ["tr", "a-z", "A-Z"]
[queues.merge]
command = ["cat", "{inputs}"]
[queues.fails]
command = ["false"]
[queues.idle]
[queues.several]
[queues.brief]
timeout = "1s"
`

// npmFolders are made once for all tests, outside the checkout.
var npmFolders struct {
	sourceOnce, projectOnce sync.Once
	source, project         string
}

// typeScriptSource returns a copy of sdk/typescript with its tools installed.
func typeScriptSource(t *testing.T) string {
	t.Helper()
	need(t, "npm", "npm")
	npmFolders.sourceOnce.Do(func() {
		dir := filepath.Join(filepath.Dir(binary), "typescript-source")
		copyFromCheckout(t, "sdk/typescript", dir)
		shell(t, dir, "npm ci --include=dev --prefer-offline --ignore-scripts --no-audit --no-fund")
		npmFolders.source = dir
	})
	if npmFolders.source == "" {
		t.Fatal("the tools of sdk/typescript could not be installed")
	}
	return npmFolders.source
}

// nodeProject returns a customer's project that has installed the packed library. It also has the examples
// and the library's tests, compiled against the package's own declarations.
func nodeProject(t *testing.T) string {
	t.Helper()
	source := typeScriptSource(t)
	npmFolders.projectOnce.Do(func() {
		dir := filepath.Join(filepath.Dir(binary), "node-project")
		for _, path := range []string{"sdk/typescript/test", "sdk/typescript/scripts", "examples/browser", "examples/node-receiver", "examples/typescript-client"} {
			copyFromCheckout(t, path, filepath.Join(dir, filepath.Base(path)))
		}
		put(t, dir, "package.json", `{"private": true, "type": "module"}`)
		shell(t, dir, `(cd "$SOURCE" && npm pack --ignore-scripts=false --pack-destination "$OLDPWD")
			pinned() { echo "$1@$(node -p "require('$SOURCE/package.json').devDependencies['$1']")"; }
			npm install --prefer-offline --ignore-scripts --no-audit --no-fund ./ringback-*.tgz $(pinned tus-js-client) $(pinned @types/node)
			"$SOURCE/node_modules/.bin/tsc" --strict --module nodenext --target es2022 test/*.ts typescript-client/submit.ts`, "SOURCE="+source)
		npmFolders.project = dir
	})
	if npmFolders.project == "" {
		t.Fatal("the library could not be packed and installed")
	}
	return npmFolders.project
}

// copyFromCheckout copies a folder, without what npm and tsc have made in it.
func copyFromCheckout(t *testing.T, path, to string) {
	t.Helper()
	for _, entry := range must(os.ReadDir(inCheckout(t, path)))(t) {
		name := entry.Name()
		switch {
		case name == "node_modules" || name == "dist" || name == "out":
		case entry.IsDir():
			copyFromCheckout(t, filepath.Join(path, name), filepath.Join(to, name))
		default:
			put(t, to, name, read(t, "..", path, name))
		}
	}
}

// nodeEnv is the environment of a program that uses the library with a new key.
func (s *server) nodeEnv(key wire.NewKey) []string {
	s.t.Helper()
	return []string{"RINGBACK_URL=" + s.admin.URL(), "RINGBACK_KEY=" + must(s.admin.CreateKey(deadline(s.t), key))(s.t).Key}
}

func TestTypeScriptTypesAreCurrent(t *testing.T) {
	t.Parallel()
	need(t, "curl", "curl")
	source := typeScriptSource(t)
	generated := shell(t, source, "curl -fsS --noproxy '*' "+serve(t).admin.URL()+"/openapi.json | node scripts/generate.js")
	const path = "../sdk/typescript/src/schema.ts"
	if *updateTypeScript {
		must(0, os.WriteFile(path, []byte(generated), 0o600))(t)
	}
	if read(t, path) != generated {
		t.Error(`sdk/typescript/src/schema.ts is stale; run "npm run generate" in sdk/typescript`)
	}
}

func TestTypeScriptLibrary(t *testing.T) {
	t.Parallel()
	project := nodeProject(t)
	for _, part := range []string{"client", "retry", "webhooks", "worker"} {
		t.Run(part, func(t *testing.T) {
			s := serve(t, "--lease", "2s", "--config", writeFile(t, "ringback.toml", typeScriptQueues))
			out := shell(t, t.TempDir(), "node --expose-gc --test --test-timeout 120000 --test-reporter tap "+filepath.Join(project, "test", part+".test.js"),
				"RINGBACK_URL="+s.admin.URL(), "RINGBACK_KEY="+adminKey)
			wantAll(t, out, "\nok 2 - ", "# fail 0\n", "# skipped 0\n")
		})
	}
}

func TestTypeScriptWorkerHandsBackAtSIGTERMAndOutlastsTheServer(t *testing.T) {
	t.Parallel()
	script := filepath.Join(nodeProject(t), "test", "gated-worker.js")
	// With one run, a job that is not handed back fails.
	s := serve(t, "--job-runs", "1")
	startWorker := func() *process {
		return startProgram(t, t.TempDir(), "node", append(s.nodeEnv(wire.NewKey{Role: wire.RoleWorker}), script)...)
	}
	job := s.submit(wire.NewJob{}, "ring")
	first := startWorker()
	first.await("working on " + job.ID)
	first.stop()
	want(t, "the status after SIGTERM", must(s.admin.Job(deadline(t), job.ID))(t).Status, wire.JobQueued)
	want(t, "the files left behind", len(must(os.ReadDir(first.dir))(t)), 0)

	second := startWorker()
	second.await("working on " + job.ID)
	s.stop()
	second.signal(syscall.SIGUSR2)
	second.await("waiting for the server")
	s.restart()
	s.wantOutput(s.finish(job, wire.JobSucceeded), "ring")
	second.await("working on " + s.submit(wire.NewJob{}, "back").ID)
}

func TestTypeScriptPassesALargeFileInConstantMemory(t *testing.T) {
	t.Parallel()
	script := filepath.Join(nodeProject(t), "scripts", "measure.js")
	s := serve(t, "--", "cat")
	out := shell(t, t.TempDir(), "head -c 209715200 /dev/urandom > in; node "+script+" memory in out; cmp in out", s.nodeEnv(wire.NewKey{Account: account})...)
	// The bound leaves the collector room on a busy machine, and is still half of one copy.
	added := must(strconv.ParseFloat(strings.TrimSpace(out), 64))(t)
	if added > 100 {
		t.Errorf("a file of 200 MiB added %.0f MiB", added)
	}
}

func TestExampleTypeScriptClient(t *testing.T) {
	t.Parallel()
	script := filepath.Join(nodeProject(t), "typescript-client", "submit.js")
	s := serve(t, "--", "tr", "a-z", "A-Z")
	out := shell(t, t.TempDir(), "printf 'ring me back' > in.txt; node "+script+" results in.txt; cat results/*", s.nodeEnv(wire.NewKey{Account: account})...)
	wantAll(t, out, "saved results/in", "RING ME BACK")
}

func TestManualsTypeScript(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(0, os.Symlink(filepath.Join(nodeProject(t), "node_modules"), filepath.Join(dir, "node_modules")))(t)
	put(t, dir, "package.json", `{"type": "module"}`)
	blocks := codeBlocks(read(t, "../docs/typescript.md"), "ts")
	for i, block := range blocks {
		put(t, dir, strconv.Itoa(i)+".ts", block)
	}
	s := serve(t, "--config", writeFile(t, "ringback.toml", typeScriptQueues+"[queues.words]\n"))
	put(t, dir, "0.ts", strings.Replace(blocks[0], "https://api.example.com", s.admin.URL(), 1))
	shell(t, dir, typeScriptSource(t)+"/node_modules/.bin/tsc --strict --skipLibCheck --module nodenext --target es2022 *.ts")

	out := shell(t, dir, "printf a > a.pdf; printf b > b.pdf; node 0.js; cat output.pdf", s.nodeEnv(wire.NewKey{Account: account})...)
	want(t, "the first example's output", out, "ab")

	worker := strconv.Itoa(len(blocks)-1) + ".js"
	startProgram(t, dir, "node", append(s.nodeEnv(wire.NewKey{Role: wire.RoleWorker}), worker)...)
	s.wantOutput(s.finish(s.submit(wire.NewJob{Queue: "words"}, "ring the bell"), wire.JobSucceeded), "ring\nbell")
}
