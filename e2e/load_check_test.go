//go:build unix

package e2e

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

// stopAndCheck ends the load, and holds all that happened against Ringback's promises.
func (l *load) stopAndCheck() {
	l.t.Helper()
	l.stop()
	l.work.Wait()
	l.stop = nil
	l.awaitProgress("the load's end", patience)
	l.mu.Lock()
	defer l.mu.Unlock()
	var feeds []wire.Event
	for i := range loadAccounts {
		account := fmt.Sprint("c", i)
		feed := l.wholeFeed(account)
		feeds = append(feeds, feed...)
		l.checkOrder(account, feed)
		l.checkRate(l.limited["/"+account+"/limited"])
	}
	l.checkEndings(feeds)
	l.t.Logf("%d events and %d jobs were acknowledged, and none is missing", len(l.events), len(l.jobs))
}

func (l *load) wholeFeed(account string) (all []wire.Event) {
	for f := (wire.AccountFilter{Account: account, Page: wire.Page{Limit: 1000}}); ; {
		feed := must(l.nodes[0].Feed(l.t.Context(), f))(l.t)
		if all, f.After = append(all, feed.Data...), feed.Next; len(feed.Data) == 0 {
			return all
		}
	}
}

func (l *load) checkOrder(account string, feed []wire.Event) {
	var ids, rare, ordered []string
	for _, e := range feed {
		if ids = append(ids, e.ID); e.Type == "rare" {
			rare = append(rare, e.ID)
		}
	}
	if followed := l.followed[account]; len(followed) == 0 || !slices.Equal(followed, ids[:min(len(followed), len(ids))]) {
		l.t.Errorf("%s: the feed that was followed, of %d events, is not the start of the whole one", account, len(followed))
	}
	for _, h := range l.arrived["/"+account+"/ordered"] {
		ordered = append(ordered, h.ID)
	}
	if !slices.Equal(ordered, rare) {
		l.t.Errorf("%s: the ordered endpoint's %d events are not the feed's %d, in order", account, len(ordered), len(rare))
	}
	next := map[string]int{}
	for _, h := range l.arrived["/"+account+"/plain"] {
		if strings.HasPrefix(h.Type, "job.") {
			h.Data.Sequence-- // a job's begins at 1
		}
		if h.Data.Sequence != next[h.Data.ID] {
			l.t.Fatalf("%s: the subject %s got number %d, want %d", account, h.Data.ID, h.Data.Sequence, next[h.Data.ID])
		}
		next[h.Data.ID]++
	}
}

// checkRate allows a quarter more, since arrivals bunch up whenever this process waits for a CPU. Two nodes at once would double it.
func (l *load) checkRate(times []time.Time) {
	const span, most = 2 * time.Second, 2 * rateLimit * 5 / 4
	for i := most; i < len(times); i++ {
		if took := times[i].Sub(times[i-most]); took < span {
			l.t.Fatalf("an endpoint limited to %d a second got %d requests in %s", rateLimit, most, took)
		}
	}
}

func (l *load) checkEndings(feeds []wire.Event) {
	endings, stored := map[string]int{}, map[string]bool{}
	for _, e := range feeds {
		if stored[e.ID] = true; wire.JobStatus(strings.TrimPrefix(e.Type, "job.")).Final() {
			if endings[e.Subject]++; endings[e.Subject] > 1 {
				l.t.Errorf("the job %s has ended twice", e.Subject)
			}
		}
	}
	if lost := slices.DeleteFunc(slices.Clone(l.events), func(e published) bool { return stored[e.id] }); len(lost) > 0 {
		l.t.Errorf("%d acknowledged events are in no feed", len(lost))
	}
	for id, content := range l.jobs {
		file := must(l.nodes[0].Output(l.t.Context(), id))(l.t)
		if output := must(io.ReadAll(file))(l.t); string(output) != content || endings[id] != 1 {
			l.t.Errorf("the job %s has %d endings, and the output %.20q for %.20q", id, endings[id], output, content)
		}
		_ = file.Close()
	}
}
