package data_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// eachFormat1 runs a test on each database's kept installation of format 1, before any server has migrated it.
func eachFormat1(t *testing.T, test func(t *testing.T, places config.Places)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, config.Places{Data: copyFolder(t, format1Folder)}) })
	t.Run("postgres", func(t *testing.T) { test(t, loadReleased(t, format1Postgres)) })
}

func TestTheURLsOfFormat1AreEncryptedAndStillShown(t *testing.T) {
	eachFormat1(t, func(t *testing.T, places config.Places) {
		want := queryAll[string](t, places, "SELECT DISTINCT url FROM deliveries WHERE account = 'acme' AND url <> ''")
		if !slices.Contains(want, customerURL+"/ordered") {
			t.Fatalf("the URLs in clear are %q", want)
		}
		s, _ := serveReleased(t, places)
		servertest.Eventually(t, "every URL to be sealed", func() bool {
			return queryOne[int64](t, places, "SELECT count(*) FROM deliveries WHERE url <> ''") == 0
		})
		shown := deliveries(s.Caller, "")
		for _, url := range want {
			if !slices.ContainsFunc(shown, func(d wire.Delivery) bool { return d.URL == url }) {
				t.Errorf("no delivery shows %s", url)
			}
		}
		s.Stop()
		if s.Stores(customerURL + "/ordered") {
			t.Error("a URL can still be read from the database")
		}
	})
}

func TestTheFilesOfFormat1CountInTheirAccountsAndItsEventsDoNot(t *testing.T) {
	eachFormat1(t, func(t *testing.T, places config.Places) {
		s, _ := serveReleased(t, places)
		servertest.Eventually(t, "every job to be measured", func() bool {
			return queryOne[int64](t, places, "SELECT count(*) FROM jobs WHERE unmeasured") == 0
		})
		// These accounts' jobs do not change by themselves, so they get no new events.
		const quiet = " IN ('spent', 'reserved')"
		sum := func(column, from string) int64 {
			return queryOne[int64](t, places, "SELECT CAST(sum("+column+") AS bigint) FROM "+from+quiet)
		}
		large := int64(len(servertest.Large("running")))
		small := int64(len("succeeded" + "succeeded" + "quota_exceeded" + "quota_pending"))
		var got int64
		for _, account := range []string{"spent", "reserved"} {
			for _, j := range servertest.Decode[wire.List[wire.Job]](s.Do("GET /v1/jobs?account="+account, "")).Data {
				for _, f := range append(j.Files, j.Outputs...) {
					got += f.Size
				}
			}
		}
		if got != large+small {
			t.Errorf("the files measure %d bytes, want %d", got, large+small)
		}
		files, rows := sum("file_bytes", "accounts WHERE id"), sum("row_bytes", "accounts WHERE id")
		if files != large || rows < small {
			t.Errorf("the accounts count %d bytes of files and %d of rows, want %d and at least %d", files, rows, large, small)
		}
		if charged := sum("charged", "events WHERE account"); charged != 0 {
			t.Errorf("the old events count for %d bytes", charged)
		}
	})
}

func TestUsageOfFormat1FromBeforeAnAccountWasMadeIsTheOperatorsAlone(t *testing.T) {
	eachFormat1(t, func(t *testing.T, places config.Places) {
		execute(t, places, "INSERT INTO usage (account, day, queue, jobs, units) VALUES ('spent', '2027-03-09', 'default', 1, 100)")
		s, _ := serveReleased(t, places)
		units := func(as servertest.Caller) (sum int64) {
			for _, day := range servertest.Decode[wire.List[wire.Usage]](as.Do("GET /v1/usage?account=spent", "").Want(http.StatusOK)).Data {
				sum += day.Units
			}
			return sum
		}
		operators, own := units(s.Caller), units(s.Account("spent", `{}`))
		if operators != 107 || own != 7 {
			t.Errorf("the operator sees %d units and the account %d, want 107 and 7", operators, own)
		}
	})
}

func TestAnIdempotencyKeyOfFormat1HoldsForTheOperatorAndTheCustomer(t *testing.T) {
	eachFormat1(t, func(t *testing.T, places config.Places) {
		s, _ := serveReleased(t, places)
		for _, as := range []servertest.Caller{s.Caller, s.Account("acme", `{}`)} {
			as.Do("POST /v1/jobs", `{"account":"acme"}`, "Idempotency-Key", "first").WantProblem(http.StatusUnprocessableEntity, "Idempotency-Key")
		}
	})
}
