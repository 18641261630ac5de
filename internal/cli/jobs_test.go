package cli

import (
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestRerunMakesANewJobOfAFinishedOne(t *testing.T) {
	t.Parallel()
	_, _, customer := startServer(t, withCat)
	id := strings.Fields(customer.ok("submit", save(t, "a.txt", "text"), "--wait"))[0]
	wantMatch(t, customer.ok("jobs", "rerun", id, "-o", "-"), "^text$")
	for range 2 {
		wantMatch(t, customer.ok("jobs", "rerun", id, "--idempotency-key", "k"), `^\S+  \w+  a.txt\n$`)
	}
	jobs := decode[[]wire.Job](t, customer.ok("jobs", "list", "--json"))
	if len(jobs) != 3 {
		t.Errorf("there are %d jobs", len(jobs))
	}
	delayed := strings.Fields(customer.ok("submit", "--input", "{}", "--run-at", "1d"))[0]
	customer.refused("only one that has finished", "jobs", "rerun", delayed)
}

func TestCancelByFiltersCountsFirstAndNeverGuesses(t *testing.T) {
	t.Parallel()
	s, operator, customer := startServer(t, func(s *servertest.Server) { s.Config.Queues = map[string]config.Queue{"ocr": {}} })
	other := s.Account("other", `{}`).Submit(`{"queue":"ocr"}`)
	kept := customer.Submit(`{}`)
	customer.Submit(`{"queue":"ocr"}`)
	customer.Submit(`{"queue":"ocr"}`)
	operator.refused("or --all", "jobs", "cancel", "", "--account", "acme")
	customer.refused("not both", "jobs", "cancel", kept.ID, "--dry-run")
	customer.refused("--status: ", "jobs", "cancel", "--status", "failed")
	wantMatch(t, operator.ok("jobs", "cancel", "--dry-run"), "^would cancel 4 jobs\n$")
	wantMatch(t, operator.ok("jobs", "cancel", "--until", "1h"), "^canceled 0 jobs\n$")
	wantMatch(t, customer.ok("jobs", "cancel", "--queue", "ocr", "--json"), `^{"count":2}\n$`)
	wantMatch(t, operator.ok("jobs", "cancel", "--account", "acme", "--all"), "^canceled 1 job\n$")
	if s.Job(other.ID).Status != wire.JobQueued {
		t.Error("another account's job was canceled")
	}
}

func TestACustomerSeesTheQueuesOfItsTier(t *testing.T) {
	t.Parallel()
	schema, err := options.Compile([]byte("{\"properties\":{\"dpi\":{\"default\":150,\"title\":\"a\u202eb\"}}}"))
	if err != nil {
		t.Fatal(err)
	}
	_, operator, customer := startServer(t, func(s *servertest.Server) {
		s.Config.Queues = map[string]config.Queue{
			"pages": {Description: "Page images", Schema: schema, Accepts: []string{"application/pdf"}, MinFiles: 1},
			"scan":  {Steps: []string{"ocr", "text"}}, "ocr": {}, "text": {},
		}
	})
	operator.ok("accounts", "set", "acme", "--queues", "pages,scan")
	wantMatch(t, customer.ok("queues"), `^NAME .*\npages +1 +application/pdf +- +yes +Page images\nscan +0-1 +- +ocr,text +- +-\n$`)
	wantMatch(t, customer.ok("queues", "show", "pages"), `description +Page images\n`)
	wantMatch(t, customer.ok("queues", "schema", "pages"), `\n      "default": 150,\n      "title": "a\\u202eb"\n`)
	customer.refused("has no schema", "queues", "schema", "scan")
	customer.refused(`no queue "ocr"`, "queues", "show", "ocr")
	customer.refused("--queue: the account may not use", "submit", "--input", "{}", "--queue", "ocr")
}

func TestAccountsSetChangesATier(t *testing.T) {
	t.Parallel()
	s, operator, customer := startServer(t)
	set := func(flags ...string) string {
		return operator.ok(append([]string{"accounts", "set", "acme", "--json"}, flags...)...)
	}
	set("--weight", "4", "--queues", "default,ocr", "--max-file-size", "2MiB", "--quota", "500units/month")
	wantMatch(t, set("--name", "Acme"), `"jobs":0,"units":500,"period":"month".*"weight":4,"queues":\["default","ocr"\],"max_file_size":2097152,`)
	customer.Submit(`{}`)
	s.Work("", `{"units":31}`)
	wantMatch(t, operator.ok("accounts", "list"), ` 31/500units/month `)
	set("--quota", "9jobs,500units/total")
	wantMatch(t, operator.ok("accounts", "list"), ` 1/9jobs,31/500units/total `)
	wantMatch(t, set("--queues", ""), `"queues":\[\]`)
	wantMatch(t, set("--queues", "all", "--weight", "none", "--max-file-size", "none"), `"weight":1,"stored_bytes"`)
	operator.refused("--weight: must be from 1 to 1000", "accounts", "set", "acme", "--weight", "0")
	for _, bad := range []string{"1,000/month", "5,000units/month", "units/month", "5units", "99999999999999999999units/day"} {
		operator.refused("5000units/month", "accounts", "set", "acme", "--quota", bad)
	}
}
