package job_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func stored(c servertest.Caller) int64 {
	return servertest.Decode[wire.Account](c.Do("GET /v1/accounts/me", "")).StoredBytes
}

func fileOf(bytes int) servertest.Part {
	return servertest.File("file", "a", strings.Repeat("x", bytes))
}

func TestStoredBytesFollowJobsFilesAndEventsBackToZero(t *testing.T) {
	s, acme := start(t, `{}`)
	acme.Do("POST /v1/endpoints", `{"url":"`+servertest.NewReceiver(t).URL+`"}`).Want(201)
	first := upload(acme, fileOf(100_000))
	if n := stored(acme); n < 100_000 || n > 104_000 {
		t.Errorf("a file of 100,000 bytes and its event count as %d", n)
	}
	s.Work(strings.Repeat("y", 50_000), `{"result":{"a":1}}`)
	if n := stored(acme); n < 150_000 || n > 157_000 {
		t.Errorf("with an output of 50,000 they count as %d", n)
	}
	upload(acme, fileOf(10), servertest.Field("input", `{"a":1}`))
	s.Work("small", "")
	acme.Do("POST /v1/jobs/"+upload(acme, fileOf(100_000)).ID+"/cancel", "").Want(200)
	acme.Do("DELETE /v1/jobs/"+first.ID, "").Want(204)
	s.Restart()
	s.AdvanceUntil("retention to free it all", 24*time.Hour, func() bool { return stored(acme) == 0 })
	equal(t, "the jobs left", len(list[wire.Job](acme, "/v1/jobs")), 0)
}

func TestMaxStoredBytesRefusesEveryWayInUntilAJobIsDeleted(t *testing.T) {
	s, acme := start(t, `{"max_stored_bytes":1000000}`)
	submit := func(parts ...servertest.Part) servertest.Answer {
		body, contentType := servertest.Form(parts...)
		return acme.Do("POST /v1/jobs", body, "Content-Type", contentType, "Idempotency-Key", fmt.Sprint(len(parts[0].Content)))
	}
	first := servertest.Decode[wire.Job](submit(fileOf(900_000)))
	equal(t, "the repeat at the limit", servertest.Decode[wire.Job](submit(fileOf(900_000))).ID, first.ID)

	submit(fileOf(200_000)).WantProblem(413, "max_stored_bytes")
	acme.Upload("POST /v1/jobs", fileOf(200_000)).WantProblem(413, "max_stored_bytes")
	s.Upload("POST /v1/jobs", fileOf(200_000), servertest.Field("account", "acme")).WantProblem(413, "max_stored_bytes")
	acme.Do("POST /v1/jobs", `{"input":"`+strings.Repeat("x", 200_000)+`"}`).WantProblem(413, "max_stored_bytes")
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, fileOf(200_000).Content) }))
	defer files.Close()
	fetched := acme.AwaitJob(acme.Submit(`{"file_url":"`+files.URL+`"}`).ID, wire.JobFailed)
	equal(t, "the failed fetch names the limit", strings.Contains(fetched.Error.Message, "max_stored_bytes"), true)
	equal(t, "the files", len(s.Blobs()), 1)
	upload(s.Account("other", `{}`), fileOf(2_000_000))

	acme.Do("DELETE /v1/jobs/"+first.ID, "").Want(204)
	submit(fileOf(200_000)).Want(202)
}

func TestAnOutputMayPassTheLimitButNotDoubleIt(t *testing.T) {
	s, acme := start(t, `{"max_stored_bytes":1000000}`)
	upload(acme, fileOf(900_000))
	_, lease := s.Claim()
	lease.Do("PUT /v1/lease/output", fileOf(1_500_000).Content).WantProblem(413, "max_stored_bytes")
	lease.Do("PUT /v1/lease/output", fileOf(900_000).Content).Want(204)
	lease.Do("POST /v1/lease/succeed", `{"result":"`+fileOf(500_000).Content+`"}`).WantProblem(413, "max_stored_bytes")
	lease.Do("POST /v1/lease/succeed", "").Want(200)
	equal(t, "the files", len(s.Blobs()), 2)
}

func TestOnPostgresAnAccountLeavesAsMuchOfTheDatabaseAsItTakes(t *testing.T) {
	s, acme := start(t, `{}`, servertest.Postgres, func(s *servertest.Server) { s.Config.Limits.DatabaseSize = 4 << 20 })
	large := `{"input":"` + strings.Repeat("x", 100_000) + `"}`
	for stored(acme) < 2<<20 {
		acme.Submit(large)
	}
	s.Restart() // so that the sum is read anew
	acme.Do("POST /v1/jobs", large).WantProblem(413, "share")
	s.Account("other", `{}`).Submit(large)
}

func TestRefusedAndCanceledJobsKeepNoFileAndFetchNothing(t *testing.T) {
	s, acme := start(t, `{"quota":{"jobs":0,"period":"total"}}`)
	files := servertest.NewReceiver(t)
	wantNoWriteToDisk(t, s, func() {
		equal(t, "the upload", upload(acme, fileOf(100_000)).Status, wire.JobQuotaExceeded)
	})
	equal(t, "the small upload", upload(acme, servertest.File("file", "a", "a-small-marker")).Status, wire.JobQuotaExceeded)
	equal(t, "the job by URL", acme.Submit(`{"file_url":"`+files.URL+`"}`).Status, wire.JobQuotaExceeded)
	equal(t, "the small file is stored", s.Stores("a-small-marker"), false)

	other := s.Account("other", `{"quota":{"jobs":1,"period":"total"}}`)
	canceled, held := upload(other, fileOf(100_000)), upload(other, fileOf(100_000))
	equal(t, "the files of jobs that may yet run", len(s.Blobs()), 2)
	s.Do("PUT /v1/accounts/other", `{"quota":{"jobs":0,"period":"total"}}`).Want(200)
	other.AwaitJob(held.ID, wire.JobQuotaExceeded)
	other.Do("POST /v1/jobs/"+canceled.ID+"/cancel", "").Want(200)
	servertest.Eventually(t, "the files to go", func() bool { return len(s.Blobs()) == 0 })
	equal(t, "the fetches", len(files.All()), 0)
}

func TestAStrangersSuccessReachesNoDisk(t *testing.T) {
	s, acme := start(t, `{}`)
	j := acme.Submit(`{}`)
	_, lease := s.Claim()
	acme.Do("POST /v1/jobs/"+j.ID+"/cancel", "").Want(200)
	output := base64.StdEncoding.EncodeToString(make([]byte, 30_000))
	wantNoWriteToDisk(t, s, func() {
		lease.Do("POST /v1/lease/succeed", `{"output":{"data":"`+output+`"}}`).WantProblem(409)
	})
}

// wantNoWriteToDisk fails if a file is made in the file store during a request, even one that is removed again.
func wantNoWriteToDisk(t *testing.T, s *servertest.Server, request func()) {
	t.Helper()
	folder := filepath.Join(s.Config.Data, "files")
	longAgo := time.Unix(1, 0)
	if err := os.Chtimes(folder, longAgo, longAgo); err != nil {
		t.Fatal(err)
	}
	request()
	info, err := os.Stat(folder)
	equal(t, "the folder is untouched", err == nil && info.ModTime().Equal(longAgo), true)
}

func TestADeletedJobCannotBeReadFromTheDatabaseOrARepeat(t *testing.T) {
	s, acme := start(t, `{}`)
	body, contentType := servertest.Form(
		servertest.File("file", "private-name.txt", strings.Repeat("private-file ", 1000)),
		servertest.Field("input", `{"text":"private-input"}`),
	)
	submit := func() servertest.Answer {
		return acme.Do("POST /v1/jobs", body, "Content-Type", contentType, "Idempotency-Key", "k")
	}
	first := submit()
	j := s.Work("private-output", `{"result":"private-result"}`)
	equal(t, "the repeat's answer", string(submit().Body), string(first.Body))
	equal(t, "the job is found before it is deleted", s.Stores("private-file"), true)

	acme.Do("DELETE /v1/jobs/"+j.ID, "").Want(204)
	submit().WantProblem(410, "deleted")
	s.AdvanceUntil("every copy to go", time.Second, func() bool { return !s.Stores("private-") })
}

func TestJobsThatWaitWithNoFileOrEventCountToo(t *testing.T) {
	_, acme := start(t, `{"quota":{"jobs":1,"period":"total"},"max_stored_bytes":50000}`)
	patterns := strings.Repeat(`"job.succ*",`, 50_000) + `"job.failed"`
	job := `{"webhook_url":"http://127.0.0.1:1/` + strings.Repeat("a", 4000) + `","webhook_events":[` + patterns + `]}`
	accepted := 0
	for accepted < 100 && acme.Do("POST /v1/jobs", job).Status == http.StatusAccepted {
		accepted++
	}
	if accepted < 8 || accepted > 13 {
		t.Errorf("%d jobs with callbacks of 4 KB were accepted in 50 KB", accepted)
	}
}
