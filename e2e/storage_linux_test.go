package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// fillShare submits until the server refuses, and returns the refusal and what the account stores.
func fillShare(c servertest.Caller, submit func() servertest.Answer) (refusal servertest.Answer, mib int64) {
	refusal = submit()
	for refusal.Status == http.StatusAccepted {
		refusal = submit()
	}
	return refusal, servertest.Decode[wire.Account](c.Do("GET /v1/accounts/me", "")).StoredBytes >> 20
}

func TestAnAccountStoresNoMoreThanItLeavesFree(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, flags ...string) {
		_, admin := serveOnSmallDisk(t, append(flags, "--data", "disk/data")...)
		file := servertest.File("file", "a", strings.Repeat("a", 1<<20))
		before := int64(96)
		for i := range 3 {
			greedy := admin.Account(fmt.Sprint("greedy", i), `{}`)
			refusal, mib := fillShare(greedy, func() servertest.Answer { return greedy.Upload("POST /v1/jobs", file) })
			refusal.WantProblem(http.StatusRequestEntityTooLarge, "share")
			if mib > before/2+1 || mib < before/4 {
				t.Errorf("account %d stores %d MiB, after one with %d", i, mib, before)
			}
			before = mib
		}
	})
}

func TestJSONJobsCannotFillSQLitesDiskEither(t *testing.T) {
	t.Parallel()
	_, admin := serveOnSmallDisk(t, "--data", "disk/data")
	greedy, job := admin.Account("greedy", `{}`), `{"input":"`+strings.Repeat("a", 500_000)+`"}`
	refusal, _ := fillShare(greedy, func() servertest.Answer { return greedy.Do("POST /v1/jobs", job) })
	refusal.WantProblem(http.StatusRequestEntityTooLarge, "share")
	admin.Account("modest", `{}`).Upload("POST /v1/jobs", largeFile).Want(http.StatusAccepted)
}

func TestUploadsStopWhileThereIsRoomForEventsAndOutcomes(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, flags ...string) {
		_, admin := serveOnSmallDisk(t, append(flags, "--data", "disk/data")...)
		greedy := admin.Account("greedy", `{"max_stored_bytes":1000000000}`)
		var uploads sync.WaitGroup
		var full atomic.Int64
		for range 8 {
			uploads.Go(func() {
				refusal, _ := fillShare(greedy, func() servertest.Answer { return greedy.Upload("POST /v1/jobs", largeFile) })
				if refusal.Status == http.StatusInsufficientStorage && strings.Contains(string(refusal.Body), "--min-free-disk") {
					full.Add(1)
				}
			})
		}
		uploads.Wait()
		if full.Load() != 8 {
			t.Errorf("%d of 8 uploaders were stopped by the reserve", full.Load())
		}
		receiver := servertest.NewReceiver(t)
		event := `{"account":"greedy","type":"a","webhook_url":"` + receiver.URL + `","data":"` + strings.Repeat("a", 50_000) + `"}`
		for range 20 {
			admin.Do("POST /v1/events", event).Want(http.StatusAccepted)
		}
		receiver.Wait(20)
		admin.Work(servertest.Large(""), "")
	})
}
