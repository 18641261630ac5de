package model

import (
	"flag"
	"fmt"
	"math/rand/v2"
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
	{"claim", 10, (*world).claim},
	{"progress", 5, (*world).progress},
	{"succeed", 5, (*world).succeed},
	{"fail", 4, (*world).fail},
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
	for _, a := range actions {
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
	counts["seeds"]++
}
