package cluster_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// Each change of a capped account's running jobs changes its lines in every queue, whichever node has their locks.
func TestCappedAccountsFinishTheirPipelinesOnAllNodesAtOnce(t *testing.T) {
	t.Parallel()
	const accounts, jobsEach, maxRunning = 4, 30, 2
	a := servertest.Start(t, quick, servertest.Postgres, func(n *node) {
		n.Config.Queues = map[string]config.Queue{"x": {}, "y": {}, "xy": {Steps: []string{"x", "y"}}, "yx": {Steps: []string{"y", "x"}}}
	})
	nodes := []*node{a, a.Join(), a.Join()}
	running := map[string]*atomic.Int64{}
	var work sync.WaitGroup
	for i := range accounts {
		id := fmt.Sprint("c", i)
		key := a.Account(id, fmt.Sprintf(`{"max_running":%d,"weight":%d}`, maxRunning, 1+i)).Key
		running[id] = new(atomic.Int64)
		work.Go(func() {
			for n := range jobsEach {
				nodes[n%3].As(key).Submit(fmt.Sprintf(`{"queue":%q,"priority":%d}`, []string{"xy", "yx"}[n%2], n%3-1))
			}
		})
	}
	var runs atomic.Int64
	const allRuns = 2 * accounts * jobsEach
	var stop atomic.Bool
	for i := range 12 {
		n := nodes[i%3]
		route := "POST /v1/queues/" + []string{"x", "y"}[i%2] + "/claim"
		work.Go(func() {
			for !stop.Load() {
				for _, c := range servertest.Decode[wire.List[wire.Claim]](n.Do(route, `{"max":2}`, "Prefer", "wait=1")).Data {
					if now := running[c.Job.Account].Add(1); now > maxRunning {
						t.Errorf("%s runs %d jobs", c.Job.Account, now)
					}
					n.As(c.Lease).Do("POST /v1/lease/progress", "").Want(200)
					running[c.Job.Account].Add(-1)
					n.As(c.Lease).Do("POST /v1/lease/succeed", "").Want(200)
					runs.Add(1)
				}
			}
		})
	}
	defer work.Wait()
	defer stop.Store(true)
	servertest.Eventually(t, "every step to have run", func() bool { return runs.Load() == allRuns })
	for _, q := range servertest.Decode[wire.List[wire.Queue]](a.Do("GET /v1/queues", "")).Data {
		if q.Queued != 0 || q.Running != 0 {
			t.Errorf("%s still counts %d queued and %d running", q.Name, q.Queued, q.Running)
		}
	}
}
