package store

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ringback-dev/ringback/internal/store/driver"
	"github.com/ringback-dev/ringback/internal/store/postgres"
	"github.com/ringback-dev/ringback/internal/store/sqlite"
)

// explain returns the plan of a request, a step a line.
func explain(t *testing.T, s *Store, r driver.Request) string {
	var steps []string
	if db, ok := s.db.(*postgres.DB); ok {
		query, args := postgres.Statement(r)
		var b pgx.Batch
		if r.Hot {
			b.Queue(postgres.HotSettings)
		}
		b.Queue("EXPLAIN (COSTS OFF) "+query, args...).Query(func(rows pgx.Rows) (err error) {
			steps, err = pgx.CollectRows(rows, pgx.RowTo[string])
			return err
		})
		must(t, db.Readers.SendBatch(t.Context(), &b).Close())
		return strings.Join(steps, "\n")
	}
	rows, err := s.db.(*sqlite.DB).Readers.QueryContext(t.Context(), "EXPLAIN QUERY PLAN "+r.Query, r.Args...)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var id, parent, unused int
		var step string
		must(t, rows.Scan(&id, &parent, &unused, &step))
		steps = append(steps, step)
	}
	must(t, rows.Err())
	return strings.Join(steps, "\n")
}

// hotQuery runs all the time. Its plan must use an index, which on SQLite may be a primary key, and neither scan nor sort.
type hotQuery struct {
	name             string
	run              func(context.Context, Reader) error
	sqlite, postgres string
}

func errorOf[T any](_ T, err error) error { return err }

var lane1 = LaneRead{Account: "a", Lane: 1, Loaded: []int64{1, 2}, Limit: 100, Bytes: 1 << 20}

var queuedJob = Job{Account: "a", StepQueue: "x", Ticket: 5000}

var hotQueries = []hotQuery{
	{"a lane's line", func(ctx context.Context, r Reader) error { return errorOf(r.InLine(ctx, lane1)) }, "deliveries_due", "deliveries_due"},
	{"its retries", func(ctx context.Context, r Reader) error { return errorOf(r.DueRetries(ctx, lane1, 5)) }, "deliveries_due", "deliveries_due"},
	{"its next retry", func(ctx context.Context, r Reader) error { return errorOf(r.NextRetry(ctx, 1, nil)) }, "deliveries_due", "deliveries_due"},
	{"the busy lanes", func(ctx context.Context, r Reader) error { return errorOf(r.BusyLanes(ctx)) }, "deliveries_due", "deliveries_due"},
	{"the feed", func(ctx context.Context, r Reader) error { return errorOf(r.EventsAfter(ctx, "a", 0, 1<<62, 100)) }, "events_by_account", "events_by_account"},
	{"a job", func(ctx context.Context, r Reader) error { return errorOf(r.Job(ctx, ID{1, 1})) }, "PRIMARY KEY", "jobs_pkey"},
	{"its events", func(ctx context.Context, r Reader) error { return errorOf(r.EventsOfJob(ctx, ID{1, 1})) }, "events_by_job", "events_by_job"},
	{"its place", func(ctx context.Context, r Reader) error { return errorOf(r.Place(ctx, &queuedJob)) }, "jobs_in_line", "jobs_in_line"},
	{"the head of its line", func(ctx context.Context, r Reader) error { return r.run(ctx, r.headRequest(queuedJob.Line(), 8, nil)) }, "jobs_in_line", "jobs_in_line"},
	{"changed lines", func(ctx context.Context, r Reader) error { return errorOf(r.linesAfter(ctx, "x", 7)) }, "lines_by_version", "lines_by_version"},
	{"a delayed job", func(ctx context.Context, r Reader) error { return errorOf(r.NextDue(ctx, "x")) }, "jobs_delayed", "jobs_delayed"},
	{"a duplicate", func(ctx context.Context, r Reader) error { return errorOf(r.JobWithContent(ctx, "a", "hash")) }, "jobs_by_content", "jobs_by_content"},
	{"jobs to fetch", func(ctx context.Context, r Reader) error { return errorOf(r.UnfetchedJobs(ctx, "a", 4)) }, "jobs_unadmitted", "jobs_unadmitted"},
	{"old events", func(ctx context.Context, r Reader) error { return errorOf(r.OldEvents(ctx, 0, 1<<62, 100)) }, "PRIMARY KEY", "events_pkey"},
	{"a key", func(ctx context.Context, r Reader) error { return errorOf(r.KeyByHash(ctx, []byte("hash"))) }, "sqlite_autoindex_keys", "keys_hash_key"},
	{"endpoints' versions", func(ctx context.Context, r Reader) error { return errorOf(r.EndpointVersions(ctx, "a")) }, "endpoints_by_account", "endpoints_by_account"},
}

// A list argument and a recursive query's own rows are there to be scanned.
var (
	scansOrSorts = regexp.MustCompile(`(?m)^SCAN .*|Seq Scan.*|TEMP B-TREE FOR ORDER BY|\bSort$`)
	harmlessScan = regexp.MustCompile(`VIRTUAL TABLE|CONSTANT ROW|SCAN busy`)
)

func TestHotQueriesKeepTheirPlans(t *testing.T) {
	s := openNew(t)
	addRounds(t, s, 2000)
	check := func(when string) {
		for _, q := range hotQueries {
			var plan string
			must(t, q.run(t.Context(), Reader{dialect: s.dialect, run: func(_ context.Context, r driver.Request) error {
				plan += explain(t, s, r) + "\n"
				return nil
			}}))
			index := q.sqlite
			if s.postgres {
				index = q.postgres
			}
			if !strings.Contains(plan, index) {
				t.Errorf("%s, %s does not use %s:\n%s", when, q.name, index, plan)
			}
			for _, step := range scansOrSorts.FindAllString(plan, -1) {
				if !harmlessScan.MatchString(step) {
					t.Errorf("%s, %s has the step %q:\n%s", when, q.name, step, plan)
				}
			}
		}
	}
	check("with no statistics")
	if db, ok := s.db.(*postgres.DB); ok {
		must(t, errorOf(db.Readers.Exec(t.Context(), "VACUUM ANALYZE")))
		check("with statistics")
	}
}

func TestAQueryReachesTheDatabaseAsItIsWritten(t *testing.T) {
	s := openNew(t)
	must(t, s.Write(Scope{}, count("what?")))
	const query = `WITH named AS (SELECT type, subject FROM ringback.events)
		SELECT type || ' FROM jobs CROSS JOIN' FROM named WHERE type IS DISTINCT FROM subject AND type = 'what?' AND type <> $1`
	got, err := value[string](t.Context(), s.Reader, query, "other")
	if want := "what? FROM jobs CROSS JOIN"; got != want || err != nil {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
