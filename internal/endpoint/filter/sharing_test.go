package filter

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// invoice is an ordinary event of about the given size.
func invoice(bytes int) string {
	const line = `{"sku":"abc-12345","quantity":2,"price":19.99,"tags":["a","b"]}`
	return `{"amount":150,"currency":"eur","lines":` + array(line, bytes/(len(line)+1)) + `}`
}

func TestTryAnswersAHundredSimpleFiltersOnOneEvent(t *testing.T) {
	e, one := New(), event(invoice(10<<10))
	for i := range 100 {
		source := fmt.Sprintf(`data.amount > %d && data.currency in ["usd", "eur"] && event_type.matches("^invoice")`, i)
		err := e.Check(t.Context(), "a", source)
		if err != nil {
			t.Fatal(err)
		}
		want(t, source, e.Try("a", source, one), Passed, "")
	}
}

func TestTryLeavesLargeWorkToRun(t *testing.T) {
	e := New()
	for _, c := range []struct{ source, data string }{
		{`data.amount > 100`, invoice(1 << 20)},
		{strings.Repeat(`data.amount == 1 || `, 200) + "true", invoice(100)},
	} {
		want(t, c.source, e.Try("a", c.source, event(c.data)), Unfinished, "it needs more")
		want(t, c.source, e.Run(t.Context(), "a", c.source, event(c.data)), Passed, "")
	}
	want(t, "no data", e.Try("a", `subject == "s"`, event(invoice(4<<20))), Passed, "")
}

func TestTheFiltersOfAnEventShareItsSteps(t *testing.T) {
	const source = `data.all(n, n == 0)`
	e, one := New(), event(array("0", 2000))
	want(t, "the first", e.Try("a", source, one), Passed, "")
	for range 10 {
		e.Try("a", source, one)
	}
	want(t, "a later one", e.Try("a", source, one), Unfinished, "more steps")
	want(t, "another event", e.Try("a", source, event(array("0", 2000))), Passed, "")
}

// The clock stands still in these tests, so no bucket refills unless they move it.
func TestAnAccountInDebtIsNotTriedUntilItHasPaid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, steps := New(), 0
		for range 1000 {
			one := event(array("0", 1000))
			e.Try("greedy", `data.all(a, data.all(b, a == b))`, one)
			steps += one.stepsTried
		}
		if steps > tryStepsBurst+2*tryStepsPerEvent {
			t.Errorf("a batch took %d steps", steps)
		}
		want(t, "in debt", e.Try("greedy", `true`, event(`{}`)), Unfinished, "their share")
		want(t, "another account", e.Try("modest", `true`, event(`{}`)), Passed, "")
		time.Sleep(time.Second)
		want(t, "a second later", e.Try("greedy", `true`, event(`{}`)), Passed, "")
	})
}

func TestASimpleFilterNeverRunsIntoDebt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, data := New(), invoice(1<<10)
		for i := range 20_000 {
			got := e.Try("a", `data.amount > 100 && data.currency == "eur"`, event(data))
			if got.Verdict != Passed {
				t.Fatalf("event %d: %v", i, got)
			}
		}
	})
}

func TestAnHonestFilterPassesTenThatRunToTheLimit(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	var hogs sync.WaitGroup
	defer hogs.Wait()
	defer stop()
	e := New()
	// The hogs never end, so the honest filter can finish only if they take turns with it.
	e.scheduler.classes[1].time = time.Millisecond
	e.scheduler.classes[2].time = time.Hour
	endless := hugeList + ".all(a, a == a)"
	for i := range 10 {
		for range 20 {
			hogs.Go(func() {
				want(t, "a hog", e.Run(ctx, fmt.Sprint("hog", i), endless, event(`{}`)), Unfinished, "canceled")
			})
		}
	}
	for e.scheduler.classes[2].places.TryTake("test", 1) {
		e.scheduler.classes[2].places.Give("test", 1)
		runtime.Gosched()
	}
	for range 100 {
		want(t, "honest", e.Run(ctx, "honest", `data.amount > 100`, event(`{"amount":150}`)), Passed, "")
	}
}

func TestAnAccountRunsOneFilterAtATimeAndAllHaveHalfTheCores(t *testing.T) {
	s := newScheduler()
	var running atomic.Int32
	var perAccount [4]atomic.Int32
	var all sync.WaitGroup
	for i := range 40 {
		all.Go(func() {
			err := s.run(t.Context(), fmt.Sprint(i%4), 0, func(m *meter) {
				defer perAccount[i%4].Add(-1)
				if perAccount[i%4].Add(1) > 1 {
					t.Error("an account runs two filters at once")
				}
				for range 200 {
					if int(running.Add(1)) > max(1, runtime.GOMAXPROCS(0)/2) {
						t.Error("filters have more than half the cores")
					}
					runtime.Gosched()
					running.Add(-1)
					m.spend(stepsPerPause)
				}
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if len(s.accounts) > 0 {
		t.Errorf("%d accounts are remembered", len(s.accounts))
	}
}
