package data_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/data"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
	"github.com/ringback-dev/ringback/wire"
)

var writeFolder = flag.String("write-folder", "", "write testdata/NAME, a data folder in this version's format; a released one is never written again")

const (
	notesFile = "notes.json"
	// dumpFile is beside the data folder of an installation on PostgreSQL.
	dumpFile       = "dump.sql"
	releasedKey    = "the encryption key of the test data"
	releasedSecret = "whsec_dGhlIHNpZ25pbmcgc2VjcmV0IG9mIHRoZSB0ZXN0cw=="
	firstEvent     = `{"account":"acme","type":"invoice.paid","data":{"n":1.0,"city":"Z\u00fcrich"}}`
	// customerURL is never dialled: the test's proxy leads it to the test's receiver, whose port differs each time.
	customerURL = "http://127.0.0.1"
)

// notes are what the callers of a kept folder's server knew when it stopped.
type notes struct {
	Key, Lease, Paused, Replay string
	Jobs                       map[wire.JobStatus]string
	Events                     []string
	// FirstBody is that of the first event's failed attempt.
	FirstBody  string
	Migrations map[string]string
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachReleased runs a test on the data folder of every kept installation that has a file.
func eachReleased(t *testing.T, file string, test func(t *testing.T, dir string, told notes)) {
	paths, _ := filepath.Glob("testdata/*/" + notesFile)
	paths = slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Stat(filepath.Join(filepath.Dir(path), file))
		return err != nil
	})
	if len(paths) == 0 {
		t.Fatal("testdata has no folder")
	}
	for _, path := range paths {
		var told notes
		text, err := os.ReadFile(path)
		check(t, err)
		check(t, json.Unmarshal(text, &told))
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) { test(t, filepath.Join(filepath.Dir(path), "data"), told) })
	}
}

func TestTheWorkInAReleasedFolderIsFinished(t *testing.T) {
	if *writeFolder != "" {
		dir := filepath.Join("testdata", *writeFolder)
		check(t, os.RemoveAll(dir))
		writeReleased(t, dir)
	}
	eachReleased(t, "data/ringback.db", func(t *testing.T, dir string, told notes) {
		for _, database := range []string{"sqlite", "postgres"} {
			t.Run(database, func(t *testing.T) {
				t.Parallel()
				places := config.Places{Data: copyFolder(t, dir)}
				if database == "postgres" {
					url := throwaway.Database(t)
					check(t, openReleased(t, places.Data).Close()) // which migrates it
					_, err := data.Copy(t.Context(), places, url, "")
					check(t, err)
					places.Database = url
				}
				finishReleased(t, places, told)
			})
		}
	})
}

// loadReleased returns where a kept installation on PostgreSQL is, once it has been restored.
func loadReleased(t *testing.T, dir string) config.Places {
	dump, err := os.ReadFile(filepath.Join(dir, "..", dumpFile))
	check(t, err)
	places := config.Places{Data: copyFolder(t, dir), Database: throwaway.Database(t)}
	throwaway.Load(t, places.Database, string(dump))
	return places
}

func serveReleased(t *testing.T, places config.Places) (*servertest.Server, *servertest.Receiver) {
	return startReleased(t, places.Data, func(s *servertest.Server) {
		servertest.SQLite(s)
		s.Config.Places = places
	})
}

func finishReleased(t *testing.T, places config.Places, told notes) {
	s, customer := serveReleased(t, places)
	finishJobs(t, s, told)
	finishDeliveries(t, s, customer, told)
}

func TestTheWorkInAReleasedPostgreSQLDatabaseIsFinished(t *testing.T) {
	t.Parallel()
	eachReleased(t, dumpFile, func(t *testing.T, dir string, told notes) { finishReleased(t, loadReleased(t, dir), told) })
}

func TestAReleasedMigrationNeverChanges(t *testing.T) {
	now := migrationHashes(t)
	eachReleased(t, notesFile, func(t *testing.T, _ string, told notes) {
		for name, hash := range told.Migrations {
			if now[name] != hash {
				t.Errorf("%s has changed; put the change in a new migration", name)
			}
		}
	})
}

func migrationHashes(t *testing.T) map[string]string {
	const folder = "../store/migrations/"
	paths, _ := filepath.Glob(folder + "*/*.sql")
	hashes := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		check(t, err)
		hashes[strings.TrimPrefix(filepath.ToSlash(path), folder)] = fmt.Sprintf("%x", sha256.Sum256(text))
	}
	return hashes
}

func finishJobs(t *testing.T, s *servertest.Server, told notes) {
	s.AwaitJob(told.Jobs[wire.JobPending], wire.JobQueued)
	for status, id := range told.Jobs {
		if got := s.Job(id).Status; got != status && status != wire.JobPending {
			t.Errorf("the %s job is %s", status, got)
		}
	}
	servertest.Eventually(t, "the deleted account's file to go", func() bool { return len(s.Blobs()) == 2 })
	running := s.As(told.Lease)
	if input := running.Do("GET /v1/lease/input", "").Want(200).Body; string(input) != servertest.Large("running") {
		t.Errorf("the running job's file is %.20q", input)
	}
	running.Do("POST /v1/lease/fail", `{}`).Want(200) // which frees the quota
	s.AwaitJob(told.Jobs[wire.JobQuotaPending], wire.JobQueued)
	for range 3 {
		_, lease := s.Claim()
		lease.Do("PUT /v1/lease/output", string(lease.Do("GET /v1/lease/input", "").Want(200).Body)).Want(204)
		lease.Do("POST /v1/lease/succeed", `{}`).Want(200)
	}
	for status, want := range map[wire.JobStatus]string{
		wire.JobSucceeded: "succeeded", wire.JobQueued: servertest.Large("queued"), wire.JobQuotaPending: "quota_pending", wire.JobPending: "fetched",
	} {
		if output := s.Do("GET /v1/jobs/"+told.Jobs[status]+"/output", "").Want(200).Body; string(output) != want {
			t.Errorf("the %s job's output is %.20q", status, output)
		}
	}
	if usage := servertest.Decode[wire.List[wire.Usage]](s.Do("GET /v1/usage?account=spent", "")).Data; len(usage) != 1 || usage[0].Units != 7 {
		t.Errorf("the usage is %+v", usage)
	}
}

func finishDeliveries(t *testing.T, s *servertest.Server, customer *servertest.Receiver, told notes) {
	acme := s.As(told.Key)
	if id := servertest.Decode[wire.Published](s.Do("POST /v1/events", firstEvent, "Idempotency-Key", "first")).ID; id != told.Events[0] {
		t.Errorf("the idempotency key made a second event")
	}
	s.Account("late", `{}`)
	s.Do("POST /v1/rejections/"+rejections(s)[0].ID+"/retry", "").Want(202)
	acme.Do("PATCH /v1/endpoints/"+told.Paused, `{"paused":false}`).Want(200)
	s.AdvanceUntil("all to be delivered", time.Second/4, func() bool {
		return len(deliveries(acme, "")) == len(deliveries(acme, "succeeded")) &&
			servertest.Decode[wire.Replay](acme.Do("GET /v1/replays/"+told.Replay, "")).Finished &&
			strings.Contains(string(acme.Do("GET /v1/events", "").Body), `"posted"`)
	})
	s.Do("GET /v1/accounts/leaving", "").WantProblem(404)

	verifier, err := standardwebhooks.NewWebhook(releasedSecret)
	check(t, err)
	got := map[string][]string{}
	for _, hook := range customer.All() {
		if hook.Path == "/file" {
			continue
		}
		check(t, verifier.VerifyIgnoringTimestamp(hook.Body, hook.Header))
		id := hook.Header.Get("Webhook-Id")
		if got[hook.Path] = append(got[hook.Path], id); id == told.Events[0] && string(hook.Body) != told.FirstBody {
			t.Errorf("the body was %s, and is now %s", told.FirstBody, hook.Body)
		}
	}
	// The callbacks: three events each of the failed and the queued job, and two of the canceled one.
	if slices.Sort(got["/paused"]); !slices.Equal(got["/ordered"], told.Events) || !slices.Equal(got["/paused"], told.Events) ||
		!slices.Equal(got["/abandoned"], told.Events[1:]) || len(got["/callback"]) != 8 || len(got) != 4 {
		t.Errorf("of the events %v, the customer got %v", told.Events, got)
	}
}

func deliveries(as servertest.Caller, status string) []wire.Delivery {
	return servertest.Decode[wire.List[wire.Delivery]](as.Do("GET /v1/deliveries?status="+status, "")).Data
}

func rejections(s *servertest.Server) []wire.Rejection {
	return servertest.Decode[wire.List[wire.Rejection]](s.Do("GET /v1/rejections", "")).Data
}

func openReleased(t *testing.T, dir string) *data.Data {
	var s servertest.Server
	servertest.FakeClock(&s)
	d, err := data.Open(t.Context(), config.Places{Data: dir}, releasedKey, store.Options{Clock: s.Clock, Log: slog.Default()})
	check(t, err)
	return d
}

// startReleased serves a folder at the moment when it was written, with a proxy that leads everywhere to one receiver.
func startReleased(t *testing.T, dir string, place servertest.Option) (*servertest.Server, *servertest.Receiver) {
	customer := servertest.NewReceiver(t)
	customer.Answer(func(w http.ResponseWriter, _ servertest.Webhook) { _, _ = io.WriteString(w, "fetched") })
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", customer.Listener.Addr().String())
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack() // HTTP/1 always can
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	t.Cleanup(proxy.Close)
	return servertest.Start(t, place, servertest.FakeClock, func(s *servertest.Server) {
		s.Config.Data, s.Config.Proxy, s.Config.EncryptionKey, s.Config.AdminKey = dir, proxy.URL, releasedKey, strings.Repeat("a", 24)
	}), customer
}
