package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

// submitConnections is the default of ringback submit --parallel.
const submitConnections = 32

func (b *bench) commandLine() {
	dir := must(os.MkdirTemp(b.dir, "files-"))
	text := prose(4 << 10)
	paths := make([]string, scaled(1000))
	for i := range paths {
		paths[i] = filepath.Join(dir, fmt.Sprint(i, ".pdf"))
		check(os.WriteFile(paths[i], text, 0o600))
	}
	// The yardstick has its bodies in memory and no process to start.
	body := slices.Concat(formHead("file"), text, []byte(formTail))
	api := func(s *server) {
		parallel(s, submitConnections, len(paths), func() func(*conn, int) error {
			return func(c *conn, _ int) error {
				_, err := c.do(formRequest("POST /v1/jobs"), body)
				return err
			}
		})
	}
	submit := func(s *server) { quietly(s.tool(append([]string{"submit"}, paths...)...)) }
	compare(b.admitting(len(paths), api), b.admitting(len(paths), submit)).row("ringback submit of 1,000 files, of the API", 0.5)
	b.singleCalls(paths[0])
}

// admitting measures how fast a new server is given n jobs.
func (b *bench) admitting(n int, submit func(*server)) func() result {
	return func() result {
		s := b.start()
		defer s.close()
		s.addAccounts("a", 1)
		cpu := s.cpu()
		took := timed(func() { submit(s) })
		if queued := must(client.Collect(s.api.Queues(ctx)))[0].Queued; queued != int64(n) {
			failf("%d jobs of %d are queued", queued, n)
		}
		return result{perSecond: float64(n) / took.Seconds(), cpu: (s.cpu() - cpu) / time.Duration(n), memory: s.memory("VmHWM")}
	}
}

func (b *bench) singleCalls(path string) {
	s := b.start()
	defer s.close()
	s.addAccounts("a", 1)
	job := must(s.api.SubmitFile(ctx, wire.NewJob{Account: "a0"}, bytes.NewReader(nil))).ID
	for _, call := range []struct {
		name       string
		tool, curl []string
	}{
		{"ringback jobs show, of curl's time", []string{"jobs", "show", job}, []string{s.api.URL() + "/v1/jobs/" + job}},
		{"  submit of one file", []string{"submit", path}, []string{s.api.URL() + "/v1/jobs?account=a0", "-F", "file=@" + path}},
	} {
		var tool, curl []time.Duration
		for range scaled(200) {
			tool = append(tool, timed(func() { quietly(s.tool(call.tool...)) }))
			curl = append(curl, timed(func() {
				command(exec.Command("curl", append(call.curl, "-fsS", "--noproxy", "*", "-H", "Authorization: Bearer "+adminKey)...))
			}))
		}
		own := quantile(tool, 0.5)
		curls := quantile(curl, 0.5)
		row(call.name, ratio(own, curls), atMost(2, times), millis(own)+"; against "+millis(curls))
	}
}

// tool is a ringback command that talks to the server about the account a0.
func (s *server) tool(args ...string) *exec.Cmd {
	cmd := exec.Command(*binary, args...)
	cmd.Env = []string{"RINGBACK_URL=" + s.api.URL(), "RINGBACK_KEY=" + adminKey, "RINGBACK_ACCOUNT=a0"}
	return cmd
}

// quietly runs a command that tells of each job's wait, and shows that only if it fails.
func quietly(cmd *exec.Cmd) {
	said, err := cmd.CombinedOutput()
	if err != nil {
		failf("%v: %s", err, said)
	}
}
