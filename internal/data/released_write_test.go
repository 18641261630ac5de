package data_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// writeReleased leaves a data folder with unfinished work of every kind in dir, and notes what its callers were told.
func writeReleased(t *testing.T, dir string) {
	s, customer := startReleased(t, filepath.Join(dir, "data"), servertest.SQLite)
	stopped := make(chan struct{})
	defer close(stopped)
	customer.Answer(func(w http.ResponseWriter, hook servertest.Webhook) {
		switch hook.Path {
		case "/file":
			<-stopped
		case "/abandoned":
			w.WriteHeader(http.StatusGone)
		default:
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	acme := s.Account("acme", `{"secret":"`+releasedSecret+`"}`)
	told := notes{Key: acme.Key, Jobs: map[wire.JobStatus]string{}, Migrations: migrationHashes(t)}
	writeJobs(s, acme, &told)

	endpoint := func(account, name, fields string) string {
		return servertest.Decode[wire.Endpoint](s.Do("POST /v1/endpoints", fmt.Sprintf(
			`{"account":%q,"url":%q,"types":["invoice.*"],"secret":%q,%s}`, account, customerURL+name, releasedSecret, fields))).ID
	}
	endpoint("acme", "/ordered", `"ordered":true,"filter":"data.n > 0"`)
	told.Paused = endpoint("acme", "/paused", `"paused":true`)
	told.Events = []string{
		servertest.Decode[wire.Published](s.Do("POST /v1/events", firstEvent, "Idempotency-Key", "first")).ID,
		servertest.Decode[wire.Published](s.Do("POST /v1/events", `{"account":"acme","type":"invoice.paid","data":{"n":2},"webhook_url":"`+customerURL+`/abandoned"}`)).ID,
	}
	s.Account("leaving", `{}`).Upload("POST /v1/jobs", servertest.File("file", "a", servertest.Large("leaving"))).Want(202)
	endpoint("leaving", "/leaving", `"paused":true`)
	s.Do("POST /v1/events", `{"account":"leaving","type":"invoice.paid","data":{}}`).Want(202)
	servertest.Eventually(t, "every first attempt that can be made", func() bool {
		// Two are paused, and one is behind a retry on the ordered endpoint.
		return len(deliveries(acme, "pending")) == 3 && len(deliveries(acme, "abandoned")) == 1
	})
	for _, hook := range customer.All() {
		if hook.Path == "/ordered" {
			told.FirstBody = string(hook.Body)
		}
	}
	s.Stop()

	post := func(account string) {
		db, err := sql.Open("sqlite", filepath.Join(s.Config.Data, "ringback.db"))
		check(t, err)
		defer db.Close()
		_, err = db.Exec("INSERT INTO outbox (account, type, subject, data) VALUES (?, 'posted', '', '{}')", account)
		check(t, err)
	}
	post("late")
	s.Resume()
	servertest.Eventually(t, "an unknown account's event to be rejected", func() bool { return len(rejections(s)) == 1 })
	s.Stop()
	post("acme")

	// A server would finish these two at once, so they are left as a crash just after their first commit would leave them.
	d := openReleased(t, s.Config.Data)
	check(t, d.Store.Write(store.Of("leaving"), func(tx *store.Tx) error {
		leaving, _ := tx.Account("leaving")
		leaving.Deleting = true
		tx.PutAccount(leaving)
		replay := store.Replay{ID: tx.NewID(), Account: "acme", Count: 1, Filter: []byte(`{"account":"acme","status":"abandoned","since":"2027-01-01T00:00:00Z"}`)}
		tx.PutReplay(replay)
		told.Replay = replay.String()
		return nil
	}))
	check(t, d.Close())
	check(t, os.Remove(filepath.Join(s.Config.Data, "lock")))
	text, err := json.Marshal(told, json.Deterministic(true), jsontext.WithIndent("  "))
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, notesFile), append(text, '\n'), 0o600))
}

// writeJobs leaves a job in every status. Each file, and each output, starts with that status.
func writeJobs(s *servertest.Server, acme servertest.Caller, told *notes) {
	submit := func(as servertest.Caller, status wire.JobStatus) {
		content := string(status)
		if status == wire.JobRunning || status == wire.JobQueued {
			content = servertest.Large(content)
		}
		parts := []servertest.Part{servertest.File("file", "in.txt", content)}
		if as.Key == acme.Key {
			parts = append(parts, servertest.Field("webhook_url", customerURL+"/callback"))
		}
		told.Jobs[status] = servertest.Decode[wire.Job](as.Upload("POST /v1/jobs", parts...)).ID
	}
	spent, reserved := s.Account("spent", `{"quota":{"jobs":1,"period":"total"}}`), s.Account("reserved", `{"quota":{"jobs":1,"period":"total"}}`)
	submit(spent, wire.JobSucceeded)
	s.Work(string(wire.JobSucceeded), `{"units":7}`)
	submit(spent, wire.JobQuotaExceeded)
	submit(acme, wire.JobFailed)
	_, lease := s.Claim()
	lease.Do("POST /v1/lease/fail", `{}`).Want(200)
	submit(acme, wire.JobCanceled)
	acme.Do("POST /v1/jobs/"+told.Jobs[wire.JobCanceled]+"/cancel", "").Want(200)
	submit(reserved, wire.JobRunning)
	_, lease = s.Claim()
	told.Lease = lease.Key
	submit(reserved, wire.JobQuotaPending)
	submit(acme, wire.JobQueued)
	told.Jobs[wire.JobPending] = acme.Submit(`{"file_url":"` + customerURL + `/file"}`).ID
}
