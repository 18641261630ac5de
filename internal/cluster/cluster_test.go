package cluster_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/internal/testkit/throwaway"
	"github.com/ringback-dev/ringback/wire"
)

type node = servertest.Server

// quick has heartbeats come often. The lease is still long enough for a busy test machine.
func quick(n *node) { n.Config.NodeLease = 4 * time.Second }

// settled waits until the nodes have shared out all partitions, and each has a fair part.
func settled(t *testing.T, nodes ...*node) {
	t.Helper()
	servertest.Eventually(t, "the partitions to be spread", func() bool {
		var total float64
		for _, n := range nodes {
			held := n.Metric("ringback_partitions")
			if total += held; held < cluster.Partitions*0.6/float64(len(nodes)) {
				return false
			}
		}
		return total == cluster.Partitions
	})
}

// onEachRoute runs a test on two nodes that reach the database directly, and on two behind PgBouncer.
func onEachRoute(t *testing.T, test func(t *testing.T, a, b *node)) {
	t.Parallel()
	for _, route := range []string{"direct", "pooled"} {
		t.Run(route, func(t *testing.T) {
			t.Parallel()
			a := servertest.Start(t, quick, servertest.Postgres, func(n *node) {
				if route == "pooled" {
					n.Config.Database = throwaway.Pooled(t, n.Config.Database)
				}
			})
			b := a.Join()
			settled(t, a, b)
			test(t, a, b)
		})
	}
}

func publish(n *node, subject string, number int) wire.Published {
	return servertest.Decode[wire.Published](n.Do("POST /v1/events", fmt.Sprintf(`{"account":"acme","type":"t","subject":%q,"data":%d}`, subject, number)))
}

func TestOnlyThePartitionsOfANodeThatComesOrGoesMove(t *testing.T) {
	owners := func(nodes ...int64) map[cluster.Partition]int64 {
		all := map[cluster.Partition]int64{}
		for _, epoch := range nodes {
			share := cluster.Share(cluster.Membership{Epoch: epoch, Nodes: nodes})
			if fair := cluster.Partitions / len(nodes); len(share) < fair*6/10 || len(share) > fair*14/10 {
				t.Errorf("of the nodes %v, %d has %d partitions", nodes, epoch, len(share))
			}
			for _, p := range share {
				all[p] += epoch
			}
		}
		return all
	}
	for first := int64(1); first < 50; first++ {
		before, after := owners(first, first+1), owners(first, first+1, first+2)
		for p := range cluster.Partition(cluster.Partitions) {
			if before[p] != first && before[p] != first+1 || after[p] != before[p] && after[p] != first+2 {
				t.Fatalf("partition %d went from %d to %d when %d joined", p, before[p], after[p], first+2)
			}
		}
	}
}

func TestAnEndpointMadeOnOneNodeGetsTheNextEventOfAnother(t *testing.T) {
	onEachRoute(t, func(t *testing.T, a, b *node) {
		r, nodes := servertest.NewReceiver(t), []*node{a, b}
		a.Account("acme", `{}`)
		for i := range 10 {
			maker, publisher := nodes[i%2], nodes[1-i%2]
			e := servertest.Decode[wire.Endpoint](maker.Do("POST /v1/endpoints", `{"account":"acme","url":"`+r.URL+`/old"}`))
			for step, path := range []string{"/old", "/new"} {
				if published := publish(publisher, "", i); published.Deliveries != 1 {
					t.Fatalf("the event has %d deliveries", published.Deliveries)
				}
				if got := r.Wait(2*i + step + 1)[2*i+step].Path; got != path {
					t.Fatalf("the webhook went to %s, want %s", got, path)
				}
				maker.Do("PATCH /v1/endpoints/"+e.ID, `{"url":"`+r.URL+`/new"}`).Want(http.StatusOK)
			}
			maker.Do("DELETE /v1/endpoints/"+e.ID, "").Want(http.StatusNoContent)
		}
	})
}

// wantInOrder checks that each path has had the numbers below n once each, in order.
func wantInOrder(t *testing.T, r *servertest.Receiver, paths, n int) {
	t.Helper()
	next := map[string]int{}
	for _, w := range r.Wait(paths * n) {
		if !strings.HasSuffix(string(w.Body), fmt.Sprintf(`"data":%d}`, next[w.Path])) {
			t.Fatalf("%s got %s, want number %d", w.Path, w.Body, next[w.Path])
		}
		next[w.Path]++
	}
}

func addEndpoints(n *node, r *servertest.Receiver, count int) {
	n.Account("acme", `{}`)
	for i := range count {
		n.Do("POST /v1/endpoints", fmt.Sprintf(`{"account":"acme","url":"%s/%d"}`, r.URL, i)).Want(http.StatusCreated)
	}
}

func TestASubjectKeepsItsOrderWhicheverNodePublishes(t *testing.T) {
	onEachRoute(t, func(t *testing.T, a, b *node) {
		const endpoints, events = 8, 60
		r := servertest.NewReceiver(t)
		addEndpoints(a, r, endpoints)
		c := a.Join()
		settled(t, a, b, c)
		for i := range events {
			publish([]*node{a, b, c, c, b}[i%5], "s", i)
		}
		wantInOrder(t, r, endpoints, events)
	})
}

func TestNodesThatComeAndGoCleanlyRepeatNothing(t *testing.T) {
	t.Parallel()
	const endpoints = 24
	a, r := servertest.Start(t, quick, servertest.Postgres), servertest.NewReceiver(t)
	addEndpoints(a, r, endpoints)
	done, events := make(chan struct{}), 0
	var load sync.WaitGroup
	load.Go(func() {
		for ; ; events++ {
			select {
			case <-done:
				return
			default:
				publish(a, "s", events)
				r.Wait((events - 3) * endpoints)
			}
		}
	})
	b := a.Join()
	settled(t, a, b)
	c := a.Join()
	settled(t, a, b, c)
	b.Stop()
	settled(t, a, c)
	close(done)
	load.Wait()
	r.Wait(endpoints * events)
	a.Stop()
	c.Stop()
	wantInOrder(t, r, endpoints, events)
}

func TestWaitsEndWhenAnotherNodeHasTheNews(t *testing.T) {
	onEachRoute(t, func(t *testing.T, a, b *node) {
		a.Account("acme", `{}`)
		var waits sync.WaitGroup
		waits.Go(func() { b.Work("text", `{}`) })
		waits.Go(func() {
			if feed := servertest.Decode[wire.Feed](b.Do("GET /v1/feed?account=acme", "", "Prefer", "wait=20")); len(feed.Data) == 0 {
				t.Error("the feed's wait ended with no event")
			}
		})
		j := servertest.Decode[wire.Job](a.Do("POST /v1/jobs", `{"account":"acme"}`, "Prefer", "wait=20"))
		if waits.Wait(); j.Status != wire.JobSucceeded {
			t.Errorf("the job is %s", j.Status)
		}
	})
}

func TestQuotasAndIdempotencyKeysHoldAcrossNodes(t *testing.T) {
	onEachRoute(t, func(t *testing.T, a, b *node) {
		const accounts, quota = 5, 4
		for i := range accounts {
			a.Account(fmt.Sprint("c", i), fmt.Sprintf(`{"quota":{"jobs":%d,"period":"total"},"max_running":2}`, quota))
		}
		var all sync.WaitGroup
		for i := range accounts * 10 {
			for _, n := range []*node{a, b} {
				all.Go(func() {
					n.Do("POST /v1/jobs", fmt.Sprintf(`{"account":"c%d"}`, i%accounts), "Idempotency-Key", fmt.Sprint(i)).Want(http.StatusAccepted)
				})
			}
		}
		for i := range accounts * quota {
			all.Go(func() { []*node{a, b}[i%2].Work("text", `{}`) })
		}
		all.Wait()
		count := func(query string) int {
			return len(servertest.Decode[wire.List[wire.Job]](b.Do("GET /v1/jobs?limit=1000"+query, "")).Data)
		}
		servertest.Eventually(t, "the held jobs to be refused", func() bool { return count("&status=quota_exceeded") == accounts*(10-quota) })
		if made, succeeded := count(""), count("&status=succeeded"); made != accounts*10 || succeeded != accounts*quota {
			t.Errorf("%d jobs were made and %d succeeded", made, succeeded)
		}
		if q := servertest.Decode[wire.List[wire.Queue]](a.Do("GET /v1/queues", "")).Data[0]; q.Queued != 0 || q.Running != 0 {
			t.Errorf("the queue's counts are %+v", q)
		}
	})
}

func TestAContractThatOneNodeBringsIsSentByAll(t *testing.T) {
	t.Parallel()
	a, r, folder := servertest.Start(t, quick, servertest.Postgres), servertest.NewReceiver(t), t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "brand.toml"), []byte(`extends = "svix"`), 0o600); err != nil {
		t.Fatal(err)
	}
	addEndpoints(a, r, 12)
	b := a.Join(func(n *node) { n.Config.Contracts = folder })
	settled(t, a, b)
	b.Do("PUT /v1/accounts/acme", `{"contract":"brand"}`).Want(http.StatusOK)
	publish(b, "", 7)
	publish(a, "", 7)
	if all := r.Wait(24); slices.ContainsFunc(all, func(w servertest.Webhook) bool { return string(w.Body) != "7" }) {
		t.Errorf("not all are in the new contract: %q", all)
	}
}

// A lane's last deliveries are the ones that nothing comes after to bring to light, so there are many short bursts.
func TestBurstsOnThreeNodesArriveExactlyOnce(t *testing.T) {
	t.Parallel()
	const endpoints, bursts, publishers, each = 6, 40, 6, 5
	a, r := servertest.Start(t, quick, servertest.Postgres), servertest.NewReceiver(t)
	nodes := []*node{a, a.Join(), a.Join()}
	addEndpoints(a, r, endpoints)
	settled(t, nodes...)
	for burst := range bursts {
		var all sync.WaitGroup
		for p := range publishers {
			all.Go(func() {
				for i := range each {
					publish(nodes[p%len(nodes)], "", i)
				}
			})
		}
		all.Wait()
		r.Wait((burst + 1) * publishers * each * endpoints)
	}
	seen := map[string]bool{}
	for _, w := range r.All() {
		seen[w.Path+w.Header.Get("webhook-id")] = true
	}
	if want := bursts * publishers * each * endpoints; len(seen) != want || len(r.All()) != want {
		t.Errorf("%d webhooks came, %d of them different, want %d", len(r.All()), len(seen), want)
	}
}

func TestTheEstimatedWaitCountsTheWorkersOfAllNodes(t *testing.T) {
	onEachRoute(t, func(t *testing.T, a, b *node) {
		// No worker may take these yet. With none, the last would also wait for the runs of the others.
		acme := a.Account("acme", `{"max_running":0}`)
		for range 20 {
			acme.Submit(`{}`)
		}
		last := acme.Submit(`{"run_at":"` + time.Now().Add(time.Minute).Format(time.RFC3339) + `"}`)
		alone := *last.EstimatedWaitSeconds
		if alone != 210 {
			t.Errorf("with no worker, the wait is %d seconds", alone)
		}
		var worker sync.WaitGroup
		worker.Go(func() { b.Claim() })
		servertest.Eventually(t, "the idle worker to count", func() bool { return *a.Job(last.ID).EstimatedWaitSeconds < alone })
		a.Do("PUT /v1/accounts/acme", `{"max_running":1}`).Want(http.StatusOK)
		worker.Wait()
	})
}
