package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/wire"
)

const (
	adminKey       = "the-admin-key-of-the-benchmark"
	profileSeconds = 3
)

var (
	ctx           = context.Background()
	listeningLine = regexp.MustCompile(`listening.*?http://([0-9.:]+)`)
)

// server is a running Ringback, or the relay.
type server struct {
	cmd   *exec.Cmd
	addr  string
	api   *client.Client
	data  string
	relay bool
	// db is nil for SQLite. peers are the other nodes on it, which share the load.
	db    *database
	peers []*server
}

// start runs Ringback on a new folder. Only its addresses and its key are not the defaults.
func (b *bench) start(args ...string) *server {
	if *shared {
		return b.startOn(newDatabase(), args...)
	}
	return b.startOn(nil, args...)
}

func (b *bench) startOn(db *database, args ...string) *server {
	s := &server{data: must(os.MkdirTemp(b.dir, "data-")), db: db}
	s.resume(args...)
	return s
}

func (s *server) resume(args ...string) {
	own := []string{"serve", "--listen", "127.0.0.1:0", "--allow-network", "127.0.0.0/8", "--data", s.data, "--admin-key", adminKey}
	if s.db != nil {
		own = append(own, s.db.flags()...)
	}
	s.launch(exec.Command(*binary, append(own, args...)...))
	s.api = must(client.New("http://"+s.addr, adminKey))
	check(s.api.Ready(ctx))
}

func (s *server) launch(cmd *exec.Cmd) {
	lines := bufio.NewScanner(must(cmd.StderrPipe()))
	check(cmd.Start())
	s.cmd = cmd
	var said []string
	for lines.Scan() {
		if m := listeningLine.FindStringSubmatch(lines.Text()); m != nil {
			s.addr = m[1]
			go func() {
				for lines.Scan() {
					if text := lines.Text(); s.relay || strings.Contains(text, "ERROR") || strings.Contains(text, "WARN") {
						fmt.Fprintln(os.Stderr, text)
					}
				}
			}()
			return
		}
		said = append(said, lines.Text())
	}
	failf("the server did not start: %s", strings.Join(said, "\n"))
}

// kill is a crash.
func (s *server) kill() {
	_ = s.cmd.Process.Kill() // it may have ended already
	_ = s.cmd.Wait()         // which reports the kill
}

// stop is a clean stop.
func (s *server) stop() {
	check(s.cmd.Process.Signal(os.Interrupt))
	check(s.cmd.Wait())
}

func (s *server) close() {
	for _, node := range s.nodes() {
		node.kill()
	}
	if s.db != nil {
		s.db.Close()
	}
	if s.data != "" {
		check(os.RemoveAll(s.data))
		command(exec.Command("sync")) // so that the next part does not pay for this one's writes
	}
}

// memory returns the resident MiB: VmRSS is now, and VmHWM the most so far.
func (s *server) memory(field string) float64 {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid)))
	kib := regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]
	return must(strconv.ParseFloat(string(kib), 64)) / 1024
}

func (s *server) nodes() []*server { return append([]*server{s}, s.peers...) }

// cpu returns the processor time that the server's nodes have used.
func (s *server) cpu() (total time.Duration) {
	for _, node := range s.nodes() {
		total += cpuOf(node.cmd.Process.Pid)
	}
	return total
}

func cpuOf(pid int) time.Duration {
	const user, system, tick = 13, 14, 10 * time.Millisecond
	stat := strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)))))
	return time.Duration(must(strconv.Atoi(stat[user]))+must(strconv.Atoi(stat[system]))) * tick
}

// addAccounts makes accounts named prefix0, prefix1 and so on, each with an endpoint at every URL.
func (s *server) addAccounts(prefix string, n int, urls ...string) {
	var g errgroup.Group
	g.SetLimit(16)
	for i := range n {
		g.Go(func() error {
			id := prefix + strconv.Itoa(i)
			_, err := s.api.PutAccount(ctx, id, wire.AccountChange{})
			for _, url := range urls {
				if err == nil {
					_, err = s.api.CreateEndpoint(ctx, wire.NewEndpoint{Account: id, EndpointChange: wire.EndpointChange{URL: wire.Set(url), Secret: wire.Set(signingSecret)}})
				}
			}
			return err
		})
	}
	check(g.Wait())
}

// profile saves a CPU profile of the next seconds, if they are asked for. Call the result before the server stops.
func (s *server) profile(name string, seconds int) (wait func()) {
	if *profiles == "" || s.relay || name == "" {
		return func() {}
	}
	saved := make(chan error, 1)
	go func() {
		cmd := exec.Command("curl", "-fsS", "-H", "Authorization: Bearer "+adminKey, "--create-dirs", "-o", filepath.Join(*profiles, name+".pprof"),
			"http://"+s.addr+"/debug/pprof/profile?seconds="+strconv.Itoa(seconds))
		time.Sleep(500 * time.Millisecond)
		saved <- cmd.Run()
	}()
	return func() { check(<-saved) }
}
