package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
)

const (
	soakTime    = 20 * time.Minute
	soakSamples = 120
	// flat is how much a figure's last third may exceed its middle one. The first third is for warming up.
	flat = 1.15
)

// gauge is something that must not grow for ever.
type gauge struct {
	name   string
	read   func() float64
	format func(float64) string
	// grows says why it is not judged, if it is not.
	grows string
}

// soak keeps up a steady load for many times the retention, so that all that comes must also go.
func (b *bench) soak() {
	length := time.Duration(float64(soakTime) * *scale)
	// The standard schedule retries for days, and what is still due is rightly kept.
	contracts := must(os.MkdirTemp(b.dir, "contracts-"))
	check(os.WriteFile(filepath.Join(contracts, "brief.toml"), []byte(briefContract), 0o600))
	s := b.start("--retention", (length / 20).String(), "--contracts", contracts, "--", "cat")
	defer s.close()
	if s.db != nil { // the room of removed rows is used again only after autovacuum, which comes once a minute
		check(throwaway.Exec(s.db.url, fmt.Sprintf("ALTER SYSTEM SET autovacuum_naptime = %d", scaled(60))))
		check(throwaway.Exec(s.db.url, "SELECT pg_reload_conf()"))
	}
	s.addAccounts("a", 10, b.receiver.url+"/0")
	for _, path := range []string{"/flaky", "/fail", "/hang"} {
		s.call("PUT /v1/accounts"+path, `{"contract":"brief"}`)
		s.call("POST /v1/endpoints", fmt.Sprintf(`{"account":%q,"url":%q}`, path[1:], b.receiver.url+path))
	}

	gauges := s.soakGauges()
	began := time.Now()
	var load errgroup.Group
	load.Go(func() error { return b.soakLoad(s, length) })
	samples := make([][]float64, len(gauges))
	for i := 1; i <= soakSamples; i++ {
		time.Sleep(time.Until(began.Add(length * time.Duration(i) / soakSamples)))
		var line []string
		for g, gauge := range gauges {
			samples[g] = append(samples[g], gauge.read())
			line = append(line, gauge.name+" "+gauge.format(samples[g][i-1]))
		}
		if i%(soakSamples/10) == 0 {
			fmt.Printf("%6s  %s\n", time.Since(began).Round(time.Second), strings.Join(line, ", "))
		}
	}
	note("Soak: the server's share of one core", percent(ratio(s.cpu(), time.Since(began))), "")
	check(load.Wait())
	awaitSucceeded(s, soakCount(soakJobs, length))
	for g, gauge := range gauges {
		middle := median(samples[g][soakSamples/3 : 2*soakSamples/3])
		last := median(samples[g][2*soakSamples/3:])
		work := "  " + gauge.name + ", last third of middle third"
		detail := gauge.format(middle) + " to " + gauge.format(last)
		if gauge.grows != "" {
			note(work, "", detail+"; "+gauge.grows)
		} else {
			row(work, last/middle, atMost(flat, percent), detail)
		}
	}
}

const briefContract = `extends = "standard"

[retry]
delays = ["1s", "2s"]

[timeouts]
answer = "2s"
`

// The load, each a second.
const (
	soakEvents = 1000
	soakKeyed  = 10
	soakFlaky  = 20
	// soakDead is few, since an endpoint that never answers 2xx is tried less and less, and its backlog is rightly kept.
	soakDead = 1
	soakJobs = 10
)

func soakCount(perSecond int, length time.Duration) int {
	return int(float64(perSecond) * length.Seconds())
}

// soakLoad returns once all has been acknowledged, and every event to a sound endpoint has arrived once.
func (b *bench) soakLoad(s *server, length time.Duration) error {
	var g errgroup.Group
	began := time.Now()
	steadily := func(perSecond int, next func(n int) (request, []byte)) {
		g.Go(func() error {
			c, err := dial(s.addr)
			for n := 0; err == nil && n < soakCount(perSecond, length); n++ {
				load{perSecond: perSecond}.awaitTurn(began, n)
				_, err = c.do(next(n))
			}
			return err
		})
	}
	event := func(account string) []byte {
		return fmt.Appendf(nil, `{"account":%q,"type":"bench.soak","data":{"text":%q}}`, account, prose(1000))
	}
	publish := jsonRequest("POST /v1/events")
	steadily(soakFlaky, func(int) (request, []byte) { return publish, event("flaky") })
	steadily(soakDead, func(int) (request, []byte) { return publish, event("fail") })
	steadily(soakDead, func(int) (request, []byte) { return publish, event("hang") })
	steadily(soakKeyed, func(n int) (request, []byte) {
		return request{publish.route, adminKey, fmt.Sprintf("Idempotency-Key: %d\r\n", n)}, event("a0")
	})
	steadily(soakJobs, func(n int) (request, []byte) { // every other file is small enough for the database
		return request{"POST /v1/jobs?account=a1", adminKey, formHeader}, form("file", 1, prose(1<<10+n%2*64<<10))
	})
	g.Go(func() error {
		return attempt(func() {
			b.publish(s, load{events: soakCount(soakEvents, length), perSecond: soakEvents, publishers: 16})
		})
	})
	return g.Wait()
}

func (s *server) soakGauges() []gauge {
	count := func(v float64) string { return fmt.Sprintf("%.0f", v) }
	fine := func(v float64) string { return fmt.Sprintf("%.1f MiB", v) }
	metric := func(name string) func() float64 {
		return func() (v float64) {
			_, line, _ := bytes.Cut(s.call("GET /metrics", ""), []byte("\n"+name+" "))
			must(fmt.Sscan(string(line), &v))
			return v
		}
	}
	gauges := []gauge{
		{name: "memory", read: func() float64 { return s.memory("VmRSS") }, format: mib},
		{name: "goroutines", read: metric("go_goroutines"), format: count},
		{name: "descriptors", read: metric("process_open_fds"), format: count},
		{name: "backlog", read: metric("ringback_backlog"), format: count, grows: "the two dead endpoints keep theirs"},
		{name: "data folder", read: func() float64 { return folderSize(s.data) }, format: fine},
	}
	if s.db == nil {
		return gauges // idempotency records last 24 hours; at this load they are a few percent of the folder
	}
	return append(gauges,
		gauge{name: "tables", read: func() float64 { return s.db.size("<>") }, format: fine},
		gauge{name: "receipts", read: func() float64 { return s.db.size("=") }, format: fine, grows: "idempotency records last 24 hours"})
}

// size returns the MiB of the table of idempotency records, or of all others.
func (db *database) size(operator string) (bytes float64) {
	conn := must(pgx.Connect(ctx, db.url))
	defer conn.Close(ctx)
	check(conn.QueryRow(ctx, `SELECT sum(pg_total_relation_size(relid))::float8 FROM pg_stat_user_tables WHERE relname `+operator+` 'receipts'`).Scan(&bytes))
	return bytes / (1 << 20)
}

func folderSize(dir string) (total float64) {
	check(filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil { // or retention has just removed it
			total += float64(info.Size()) / (1 << 20)
		}
		return nil
	}))
	return total
}

func median(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }

// call makes one request with the admin key, and returns the answer's body.
func (s *server) call(route, body string) []byte {
	method, path, _ := strings.Cut(route, " ")
	req := must(http.NewRequest(method, "http://"+s.addr+path, strings.NewReader(body)))
	req.Header.Set("X-API-Key", adminKey)
	resp, err := http.DefaultClient.Do(req)
	check(err)
	defer resp.Body.Close()
	answer := must(io.ReadAll(resp.Body))
	if resp.StatusCode/100 != 2 {
		failf("%s answered %d: %s", route, resp.StatusCode, answer)
	}
	return answer
}
