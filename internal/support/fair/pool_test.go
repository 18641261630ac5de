package fair_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/ringback-dev/ringback/internal/support/fair"
)

func takeAll(p *fair.Pool, owner string) (taken int) {
	for p.TryTake(owner, 1) {
		taken++
	}
	return taken
}

func TestEachOwnerLeavesAsMuchAsItHolds(t *testing.T) {
	p := fair.NewPool(16)
	var got []int
	for _, owner := range []string{"a", "b", "c", "d", "e", "f"} {
		got = append(got, takeAll(p, owner))
	}
	if want := []int{8, 4, 2, 1, 1, 0}; !slices.Equal(got, want) {
		t.Errorf("the owners got %v, want %v", got, want)
	}
}

func TestARequestLargerThanThePoolPassesAlone(t *testing.T) {
	p := fair.NewPool(10)
	if !p.TryTake("a", 100) || p.TryTake("b", 1) {
		t.Error("a large request must pass when the pool is unused, and then be alone")
	}
}

func TestOwnersThatWaitTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := fair.NewPool(1)
		p.TryTake("first", 1)
		served := make(chan string, 4)
		for _, owner := range []string{"greedy", "greedy", "greedy", "modest"} {
			go func() {
				if p.Take(t.Context(), owner, 1) == nil {
					served <- owner
					p.Give(owner, 1)
				}
			}()
			synctest.Wait()
		}
		p.Give("first", 1)
		got := []string{<-served, <-served, <-served, <-served}
		if want := []string{"greedy", "modest", "greedy", "greedy"}; !slices.Equal(got, want) {
			t.Errorf("served %v, want %v", got, want)
		}
	})
}

func TestAWaitThatIsGivenUpTakesNothing(t *testing.T) {
	p := fair.NewPool(1)
	p.TryTake("a", 1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if p.Take(ctx, "b", 1) == nil {
		t.Fatal("a full pool gave a unit")
	}
	p.Give("a", 1)
	if !p.TryTake("c", 1) {
		t.Error("the unit went to a wait that had ended")
	}
}
