//go:build unix

package e2e

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// crashQueues copy their files, so that each job's outputs are known.
const crashQueues = `
[queues.default]
command = ["cat"]

[queues.copy]
command = ["cp", "{inputs}", "{outputs}"]

[queues.twice]
steps = ["copy", "copy"]
`

const filesAccount = "files"

// fileLoad passes files through steps and from job to job, and deletes the jobs that it has taken them from.
type fileLoad struct {
	*load
	mu sync.Mutex
	// kept has the contents of the outputs that each job that was not deleted must end with.
	kept map[string][]string
}

func (l *load) startFiles() *fileLoad {
	must(l.nodes[0].PutAccount(l.running, filesAccount, wire.AccountChange{}))(l.t)
	f := &fileLoad{load: l, kept: map[string][]string{}}
	for chain := range 3 {
		l.repeat(l.running, 10*time.Millisecond, func(n int) { f.passOn(fmt.Sprint(chain, "-", n)) })
	}
	return f
}

func (f *fileLoad) passOn(name string) {
	contents := []string{servertest.Large(name), name, servertest.Large("second " + name)}
	source, ok := persist(f.load, func(ctx context.Context, c *client.Client) (wire.Job, error) {
		var files []client.File
		for i, content := range contents {
			files = append(files, client.File{Name: fmt.Sprint(i, ".txt"), Content: strings.NewReader(content)})
		}
		return c.SubmitFiles(ctx, wire.NewJob{Account: filesAccount, Queue: "twice"}, files, client.IdempotencyKey("source "+name))
	})
	if !ok || !f.awaitEnd(source.ID) {
		return
	}
	next, ok := persist(f.load, func(ctx context.Context, c *client.Client) (wire.Job, error) {
		return c.Submit(ctx, wire.NewJob{Account: filesAccount, Queue: "copy", FromJob: source.ID}, client.IdempotencyKey("next "+name))
	})
	if !ok {
		return
	}
	f.mu.Lock()
	f.kept[next.ID] = contents
	f.mu.Unlock()
	persist(f.load, func(ctx context.Context, c *client.Client) (none struct{}, err error) {
		err = c.DeleteJob(ctx, source.ID)
		if client.Status(err) == 404 { // an earlier try has done it
			return none, nil
		}
		return none, err
	})
}

func (f *fileLoad) awaitEnd(id string) bool {
	_, ok := persist(f.load, func(ctx context.Context, c *client.Client) (wire.Job, error) { return c.Await(ctx, id) })
	return ok
}

// checkKept finds a file that was lost.
func (f *fileLoad) checkKept() {
	c := f.nodes[0]
	for id, contents := range f.kept {
		j := must(c.Await(deadline(f.t), id))(f.t)
		if len(j.Outputs) != len(contents) {
			f.t.Fatalf("the job %s is %s with %d outputs: %+v %s", id, j.Status, len(j.Outputs), j.Error, j.Logs)
		}
		for i, content := range contents {
			file := must(c.OutputAt(deadline(f.t), id, i))(f.t)
			if got := must(io.ReadAll(file))(f.t); string(got) != content {
				f.t.Errorf("the output %d of %s is %.20q, want %.20q", i, id, got, content)
			}
			_ = file.Close()
		}
	}
	f.t.Logf("%d jobs took their files from a pipeline's, and all are whole", len(f.kept))
}

// checkNothingLeft deletes every job, and then finds a file that was left over.
func (s *server) checkNothingLeft(flags []string) {
	for _, j := range must(client.Collect(s.admin.Jobs(s.t.Context(), wire.JobFilter{})))(s.t) {
		if err := s.admin.DeleteJob(deadline(s.t), j.ID); err != nil {
			s.t.Fatal(err)
		}
	}
	for _, a := range must(client.Collect(s.admin.Accounts(s.t.Context(), wire.Page{})))(s.t) {
		if a.StoredBytes != 0 {
			s.t.Errorf("%s still counts %d bytes", a.ID, a.StoredBytes)
		}
	}
	data := filepath.Join(s.dir, "ringback-data")
	driver, source, schema := "sqlite", filepath.Join(data, "ringback.db"), ""
	if len(flags) > 0 {
		driver, source, schema = "pgx", flags[1], "ringback."
	}
	db := must(sql.Open(driver, source))(s.t)
	defer db.Close()
	var rows int
	err := db.QueryRowContext(s.t.Context(), "SELECT (SELECT count(*) FROM "+schema+"files) + (SELECT count(*) FROM "+schema+"shares)").Scan(&rows)
	if rows != 0 || err != nil {
		s.t.Errorf("%d rows of files are left (%v)", rows, err)
	}
	if len(flags) > 0 {
		return // another node may be uploading, so what a crash left unnamed is swept only after a day
	}
	servertest.Eventually(s.t, "the file store to be empty", func() bool {
		entries := must(os.ReadDir(filepath.Join(data, "files")))(s.t)
		return !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !strings.HasPrefix(e.Name(), "installation") })
	})
}
