package e2e

import (
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// smallDisk is the folder disk of a server, which only it has mounted. It is the server's TMPDIR.
type smallDisk struct{ *process }

func serveOnSmallDisk(t *testing.T, flags ...string) (smallDisk, servertest.Caller) {
	t.Helper()
	need(t, "unshare", "util-linux")
	if out, err := exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", t.TempDir()).CombinedOutput(); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("this user may not mount a tmpfs in a namespace of its own: %s", out)
	}
	p, admin := serveUnder(t, []string{"unshare", "-rm", "sh", "-c", `mkdir disk && mount -t tmpfs -o size=96m tmpfs disk && TMPDIR=$PWD/disk exec "$@"`, "sh"}, flags...)
	return smallDisk{p}, admin
}

func (d smallDisk) path(name string) string {
	return fmt.Sprintf("/proc/%d/cwd/disk/%s", d.cmd.Process.Pid, name)
}

// fill takes all the room that is left, but for some bytes.
func (d smallDisk) fill(but int64) {
	d.t.Helper()
	f := must(os.OpenFile(d.path("filler"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))(d.t)
	defer f.Close()
	var err error
	for chunk := make([]byte, 1<<20); err == nil; {
		_, err = f.Write(chunk)
	}
	if !errors.Is(err, syscall.ENOSPC) || f.Truncate(must(f.Stat())(d.t).Size()-but) != nil {
		d.t.Fatalf("filling the disk: %v", err)
	}
}

func (d smallDisk) makeRoom() {
	d.t.Helper()
	if err := os.Remove(d.path("filler")); err != nil {
		d.t.Fatal(err)
	}
}

// wantSound checks a copy of a SQLite database, as a crash would leave it now.
func wantSound(p *process, database string) {
	t, dir := p.t, p.t.TempDir()
	t.Helper()
	p.signal(syscall.SIGSTOP)
	defer p.signal(syscall.SIGCONT)
	must(exec.Command("cp", database, database+"-wal", dir).Output())(t)
	db := must(sql.Open("sqlite", filepath.Join(dir, "ringback.db")))(t)
	defer db.Close()
	var verdict string
	if err := db.QueryRow("PRAGMA integrity_check").Scan(&verdict); verdict != "ok" {
		t.Errorf("integrity_check says %q, %v", verdict, err)
	}
}

var largeFile = servertest.File("file", "a", strings.Repeat("a", 4<<20))

func TestAFullDiskRefusesWritesAndHarmsNothing(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, flags ...string) {
		disk, admin := serveOnSmallDisk(t, append(flags, "--data", "disk/data", "--", "cat")...)
		probe := admin.Account("probe", `{}`)
		l := startLoad(t, []*client.Client{admin.Client()})
		l.awaitProgress("the start", patience)

		disk.fill(0)
		probe.Upload("POST /v1/jobs", servertest.File("file", "a", servertest.Large(""))).WantProblem(507, "disk is full")
		if len(flags) == 0 {
			event := `{"account":"probe","type":"large","data":"` + strings.Repeat("a", 1<<19) + `"}`
			var answer servertest.Answer
			servertest.Eventually(t, "the database's log to be full", func() bool {
				answer = admin.Do("POST /v1/events", event)
				return answer.Status != http.StatusAccepted
			})
			answer.WantProblem(507, "disk is full")
			wantSound(disk.process, disk.path("data/ringback.db"))
		}
		admin.Do("GET /v1/jobs", "").Want(200)

		disk.makeRoom()
		l.awaitProgress("there was room again", patience)
		l.stopAndCheck()
		if len(flags) == 0 {
			wantSound(disk.process, disk.path("data/ringback.db"))
		}
	})
}

func TestAnUploadThatAFullDatabaseRefusesTakesNoRoom(t *testing.T) {
	t.Parallel()
	disk, admin := serveOnSmallDisk(t, "--data", "disk/data")
	acme := admin.Account(account, `{}`)
	disk.fill(int64(len(largeFile.Content)))
	acme.Upload("POST /v1/jobs", largeFile, servertest.Field("input", `"`+strings.Repeat("a", 1<<19)+`"`)).WantProblem(507)
	if files := must(filepath.Glob(disk.path("data/files/*-*")))(t); len(files) > 0 {
		t.Errorf("left behind: %v", files)
	}
}

func TestAWorkerWithAFullDiskWaitsForRoomAndCostsItsJobNoRun(t *testing.T) {
	t.Parallel()
	disk, admin := serveOnSmallDisk(t, "--job-runs", "1", "--", "cat")
	acme := admin.Account(account, `{}`)
	acme.Upload("POST /v1/jobs", servertest.File("file", "a", "first")).Want(202)
	servertest.Eventually(t, "the worker to have done a job", func() bool {
		return strings.Contains(string(acme.Do("GET /v1/jobs", "").Body), "succeeded")
	})
	disk.fill(0)
	job := servertest.Decode[wire.Job](acme.Upload("POST /v1/jobs", largeFile))
	disk.await("no space left on device")
	disk.makeRoom()
	acme.AwaitJob(job.ID, wire.JobSucceeded)
}

func TestRunningOutOfDescriptorsRefusesRequestsAndHarmsNothing(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, flags ...string) {
		p, admin := serveUnder(t, nil, append(flags, "--", "cat")...)
		probe := admin.Account("probe", `{}`)
		l := startLoad(t, []*client.Client{must(client.New(admin.URL(), adminKey))(t)})
		l.awaitProgress("the start", patience)
		// These hold their connections, and then read at once, for which the server needs more of its own.
		readers := make([]*rawClient, 24)
		for i := range readers {
			readers[i] = dial(t, admin)
			readers[i].send("GET /healthz", 0, "")
			readers[i].answer()
		}

		var usual unix.Rlimit
		pid := p.cmd.Process.Pid
		if err := errors.Join(unix.Prlimit(pid, unix.RLIMIT_NOFILE, nil, &usual), unix.Prlimit(pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: usual.Max}, nil)); err != nil {
			t.Fatal(err)
		}
		body, contentType := servertest.Form(servertest.File("file", "a", servertest.Large("")))
		readers[0].send("POST /v1/jobs?account=probe", len(body), body, "Content-Type: "+contentType)
		if status, text := readers[0].answer(); status != 503 {
			t.Errorf("an upload got %d %s", status, text)
		}
		var reading sync.WaitGroup
		for _, r := range readers[1:] {
			reading.Go(func() {
				for range 5 {
					r.send("GET /v1/deliveries?limit=200", 0, "")
					if status, text := r.answer(); status != 200 && status != 503 {
						t.Errorf("a list got %d %s", status, text)
					}
				}
			})
		}
		reading.Wait()
		late := dial(t, admin)
		late.send("GET /healthz", 0, "")
		p.await(`Accept error.*too many open files`)

		if err := unix.Prlimit(pid, unix.RLIMIT_NOFILE, &usual, nil); err != nil {
			t.Fatal(err)
		}
		if status, text := late.answer(); status != 200 {
			t.Errorf("a client that came meanwhile got %d %s", status, text)
		}
		probe.Upload("POST /v1/jobs", largeFile).Want(202)
		l.awaitProgress("there were descriptors again", patience)
		l.stopAndCheck()
		if len(flags) == 0 {
			wantSound(p, filepath.Join(p.dir, "ringback-data/ringback.db"))
		}
	})
}

func TestACommandThatWritesWithoutEndIsStoppedAtTheFileLimit(t *testing.T) {
	// The command outlives a closed pipe, and would go on for ever.
	const endless = `trap "" PIPE; while :; do head -c 100000 /dev/zero; done`
	for name, script := range map[string]string{"stdout": endless, "output": endless + " > {output}.bin", "result": endless + " > {result}"} {
		t.Run(name, func(t *testing.T) {
			eitherWorker(t, func(t *testing.T, serve func(settings, command []string) *server) {
				s := serve([]string{"--max-file-size", "1MiB", "--job-timeout", "10s"}, sh(script))
				if job := s.finish(s.submit(wire.NewJob{}, ""), wire.JobFailed); !strings.Contains(job.Error.Message, "--max-file-size") || job.Iteration != 1 {
					t.Errorf("run %d ended with %+v", job.Iteration, job.Error)
				}
			})
		})
	}
}
