//go:build unix

package e2e

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const (
	loadAccounts = 4
	rateLimit    = 40
)

// load publishes events and submits jobs through any of some nodes, and remembers what they acknowledged.
type load struct {
	t     *testing.T
	nodes []*client.Client
	// running ends with stop.
	running context.Context
	stop    context.CancelFunc
	work    sync.WaitGroup

	mu sync.Mutex
	// events and jobs are those acknowledged; a job's value is its file.
	events []published
	jobs   map[string]string
	// arrived has each path's events in the order that they first came.
	arrived map[string][]hookOfLoad
	seen    map[[2]string]bool
	// limited has the times of all requests to each endpoint with a rate limit.
	limited map[string][]time.Time
	// followed is each account's feed as it was read while the faults went on.
	followed map[string][]string
}

type published struct{ account, id, eventType string }

func startLoad(t *testing.T, nodes []*client.Client) *load {
	ctx, stop := context.WithCancel(context.Background())
	l := &load{
		t: t, nodes: nodes, running: ctx, stop: stop, jobs: map[string]string{}, arrived: map[string][]hookOfLoad{},
		seen: map[[2]string]bool{}, limited: map[string][]time.Time{}, followed: map[string][]string{},
	}
	r := servertest.NewReceiver(t)
	r.Answer(l.receive)
	t.Cleanup(func() { stop(); l.work.Wait() })
	for i := range loadAccounts {
		account := fmt.Sprint("c", i)
		must(nodes[0].PutAccount(ctx, account, wire.AccountChange{}))(t)
		for kind, change := range map[string]wire.EndpointChange{
			"plain": {}, "ordered": {Ordered: wire.Set(true), Types: wire.Set([]string{"rare"})},
			"limited": {RateLimit: wire.Set[float64](rateLimit), Types: wire.Set([]string{"rare"})},
		} {
			change.URL = wire.Set(r.URL + "/" + account + "/" + kind)
			must(nodes[0].CreateEndpoint(ctx, wire.NewEndpoint{Account: account, EndpointChange: change}))(t)
		}
		for subject := range 3 {
			l.repeat(ctx, 15*time.Millisecond, func(n int) { l.publish(account, fmt.Sprint("s", subject), n) })
		}
		l.repeat(ctx, 100*time.Millisecond, func(n int) { l.submit(account, n) })
		after := ""
		l.repeat(ctx, 10*time.Millisecond, func(int) { after = l.follow(account, after) })
	}
	return l
}

func (l *load) repeat(ctx context.Context, every time.Duration, do func(n int)) {
	l.work.Go(func() {
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		for n := 0; ctx.Err() == nil; n++ {
			do(n)
			<-ticker.C
		}
	})
}

// persist tries one node after another, as a load balancer's client would.
func persist[T any](l *load, call func(context.Context, *client.Client) (T, error)) (v T, ok bool) {
	var err error
	for began := time.Now(); time.Since(began) < 2*patience && !l.t.Failed(); {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		v, err = call(ctx, l.nodes[rand.IntN(len(l.nodes))])
		if cancel(); err == nil {
			return v, true
		}
	}
	if !l.t.Failed() {
		l.t.Errorf("no node took a request: %v", err)
	}
	return v, false
}

func (l *load) publish(account, subject string, n int) {
	e := wire.NewEvent{Account: account, Type: "common", Subject: subject, IdempotencyKey: fmt.Sprint(subject, " ", n)}
	if e.Data = fmt.Appendf(nil, `{"id":%q,"sequence":%d}`, subject, n); n%8 == 0 {
		e.Type = "rare"
	}
	if p, ok := persist(l, func(ctx context.Context, c *client.Client) (wire.Published, error) { return c.Publish(ctx, e) }); ok {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.events = append(l.events, published{account, p.ID, e.Type})
	}
}

func (l *load) submit(account string, n int) {
	content := fmt.Sprint(account, n)
	if n%4 == 0 {
		content = servertest.Large(content)
	}
	j, ok := persist(l, func(ctx context.Context, c *client.Client) (wire.Job, error) {
		return c.SubmitFile(ctx, wire.NewJob{Account: account, FileName: "in"}, strings.NewReader(content))
	})
	if l.mu.Lock(); ok {
		l.jobs[j.ID] = content
	}
	l.mu.Unlock()
}

func (l *load) follow(account, after string) (next string) {
	feed, ok := persist(l, func(ctx context.Context, c *client.Client) (wire.Feed, error) {
		return c.Feed(ctx, wire.AccountFilter{Account: account, Page: wire.Page{After: after, Limit: 1000}})
	})
	if !ok {
		return after
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range feed.Data {
		l.followed[account] = append(l.followed[account], e.ID)
	}
	return feed.Next
}

// hookOfLoad is a published event or a job's: both have an id in their data, and a sequence that rises with it.
type hookOfLoad struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Data struct {
		ID       string `json:"id"`
		Sequence int    `json:"sequence"`
	} `json:"data"`
}

func (l *load) receive(_ http.ResponseWriter, w servertest.Webhook) {
	var h hookOfLoad
	if err := json.Unmarshal(w.Body, &h); err != nil {
		l.t.Errorf("%s: %v", w.Body, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if strings.HasSuffix(w.Path, "/limited") {
		l.limited[w.Path] = append(l.limited[w.Path], time.Now())
	}
	if key := [2]string{w.Path, h.ID}; !l.seen[key] {
		l.seen[key], l.arrived[w.Path] = true, append(l.arrived[w.Path], h)
	}
	if h.Type == "job.succeeded" {
		l.seen[[2]string{"done", h.Data.ID}] = true
	}
}

// awaitProgress waits for some more work to be acknowledged, and then for all so far to have ended.
func (l *load) awaitProgress(after string, within time.Duration) {
	l.t.Helper()
	began := time.Now()
	var wanted [][2]string
	until := func(what string, ok func() bool) {
		l.t.Helper()
		for ticker := time.Tick(10 * time.Millisecond); ; <-ticker {
			l.mu.Lock()
			done := ok()
			if l.mu.Unlock(); done {
				return
			}
			if time.Since(began) > within || l.t.Failed() {
				l.t.Fatalf("%s after %s, still waiting for %s; %d are owed, such as %v", time.Since(began), after, what, len(wanted), wanted[:min(len(wanted), 5)])
			}
		}
	}
	var events, jobs int
	until("", func() bool { events, jobs = len(l.events), len(l.jobs); return true })
	until("more to be acknowledged", func() bool {
		if l.stop != nil && (len(l.events) < events+100 || len(l.jobs) < jobs+8) {
			return false
		}
		wanted = l.owed()
		return true
	})
	until("all to arrive", func() bool {
		wanted = slices.DeleteFunc(wanted, func(key [2]string) bool { return l.seen[key] })
		return len(wanted) == 0
	})
	l.t.Logf("after %s, all had arrived in %s", after, time.Since(began).Round(time.Millisecond))
}

// owed returns the keys of seen that the acknowledgements call for.
func (l *load) owed() (keys [][2]string) {
	for _, e := range l.events {
		if keys = append(keys, [2]string{"/" + e.account + "/plain", e.id}); e.eventType == "rare" {
			keys = append(keys, [2]string{"/" + e.account + "/ordered", e.id}, [2]string{"/" + e.account + "/limited", e.id})
		}
	}
	for id := range l.jobs {
		keys = append(keys, [2]string{"done", id})
	}
	return keys
}

var partitionsLine = regexp.MustCompile(`\nringback_partitions (\d+)`)

// partitions returns how many a node holds, or 0 if it does not say.
func partitions(node *client.Client) (n int) {
	req, _ := http.NewRequest(http.MethodGet, node.URL()+"/metrics", nil)
	req.Header.Set("X-API-Key", adminKey)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	if m := partitionsLine.FindSubmatch(text); m != nil {
		n, _ = strconv.Atoi(string(m[1]))
	}
	return n
}
