package model

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

var (
	onlySeed = flag.Uint64("seed", 0, "run this seed alone, and log its steps")
	duration = flag.Duration("for", 0, "run new seeds for this long")
	steps    = flag.Int("steps", 250, "steps of each seed")
)

// quickSeeds have every number of nodes and every size of budget between them.
const quickSeeds = 6

// An action is chosen in proportion to its weight.
type action struct {
	name   string
	weight int
	do     func(*world)
}

var actions = []action{
	{"submit", 14, (*world).submit},
	{"claim", 14, (*world).claim},
	{"progress", 5, (*world).progress},
	{"succeed", 9, (*world).succeed},
	{"fail", 4, (*world).fail},
	{"put outputs", 2, (*world).putOutputs},
	{"download", 1, (*world).download},
	{"run again", 3, (*world).rerun},
	{"cancel in bulk", 1, (*world).cancelAll},
	{"change a weight", 2, (*world).changeWeight},
	{"release", 1, (*world).release},
	{"cancel", 2, (*world).cancel},
	{"succeed beside a cancel", 2, (*world).succeedBesideCancel},
	{"delete a job", 2, (*world).deleteJob},
	{"change a quota", 3, (*world).changeQuota},
	{"reach for another's job", 1, (*world).trespass},
	{"publish", 12, (*world).publish},
	{"repeat a key", 4, (*world).repeatKey},
	{"change the receiver's luck", 4, (*world).changeLuck},
	{"replay", 6, (*world).replay},
	{"replay in bulk", 1, (*world).replayAll},
	{"change an endpoint", 8, (*world).changeEndpoint},
	{"jump ahead", 8, (*world).jumpAhead},
	{"jump back", 2, (*world).jumpBack},
	{"restart a node", 2, (*world).restart},
}

// busyQueues are added for half of the seeds. With fewer jumps, lines grow long and leases last until their jobs end.
var busyQueues = []action{
	{"submit", 30, (*world).submit},
	{"claim", 18, (*world).claim},
	{"succeed", 20, (*world).succeed},
	{"fail", 6, (*world).fail},
	{"release", 2, (*world).release},
	{"run again", 3, (*world).rerun},
	{"change a weight", 3, (*world).changeWeight},
}

func TestTheServerDoesWhatTheModelDoes(t *testing.T) {
	counts := map[string]int{}
	run := func(seed uint64) bool {
		return t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { play(t, seed, counts) })
	}
	switch {
	case *onlySeed != 0:
		run(*onlySeed)
	case *duration > 0:
		for end := time.Now().Add(*duration); time.Now().Before(end) && run(1+rand.Uint64N(1e9)); {
		}
	case testing.Short():
		run(1)
	default:
		for seed := range uint64(quickSeeds) {
			run(1 + seed)
		}
	}
	t.Log(counts)
}

func play(t *testing.T, seed uint64, counts map[string]int) {
	w := newWorld(t, seed, counts)
	defer func() {
		if t.Failed() {
			t.Logf("at step %d; to try it again: go test ./internal/testkit/model -seed %d -steps %d -v", w.step.Load(), seed, *steps)
		}
	}()
	var deck []action
	chosen := actions
	if seed%4 >= 2 {
		chosen = slices.Concat(actions, busyQueues, busyQueues, busyQueues)
	}
	for _, a := range chosen {
		for range a.weight {
			deck = append(deck, a)
		}
	}
	for range *steps {
		a := pick(w, deck...)
		if w.step.Add(1); *onlySeed != 0 {
			t.Log(w.step.Load(), w.clock.Now(), a.name)
		}
		a.do(w)
		w.compareJobs()
		counts["steps"]++
	}
	w.drain()
	// A clean restart repeats nothing, and lets whatever is under way arrive.
	for _, node := range w.nodes {
		node.Restart()
	}
	w.compareJobs()
	for _, a := range w.accounts {
		w.compareEvents(a)
	}
	w.deleteAllJobs()
	counts["seeds"]++
}
