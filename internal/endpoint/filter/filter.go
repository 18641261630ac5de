// Package filter owns endpoints' CEL filters: what they mean, and how much time and memory they may take.
//
// Customers write the filters and often the events too. So every piece of work that grows with either,
// from compiling to matching a pattern, reports to a meter, which can pause it or end it.
package filter

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"cel.dev/cel-go/common/types"

	"github.com/ringback-dev/ringback/internal/support/textfile"
	"github.com/ringback-dev/ringback/internal/support/throttle"
)

// Verdict is what a filter made of an event.
type Verdict int

const (
	// Passed means that the filter gave true.
	Passed Verdict = iota
	// Refused means that it gave false.
	Refused
	// Failed means that the expression has an error on this event, such as a missing key.
	Failed
	// Unfinished means that there is no answer: a limit or the context ended the work, or the source does not compile.
	Unfinished
)

// Result is a verdict and, if that is Failed or Unfinished, a short reason in valid UTF-8.
type Result struct {
	Verdict Verdict
	Reason  string
}

// The limits of [Engine.Try]. A step is about 50 ns of work.
const (
	// tryStepsPerEvent is for all the filters of one event together.
	tryStepsPerEvent = 60_000
	tryMemory        = 1 << 20
	// An account pays from a bucket for the steps beyond each event's allowance.
	// The burst is how long its filters can delay a batch that has other accounts' events.
	tryStepsPerSecond = 2_000_000
	tryStepsBurst     = 400_000
)

const maxReasonBytes = 200

// Engine compiles and runs the filters of all accounts. It is safe for concurrent use.
type Engine struct {
	programs  *cache
	debts     *throttle.Buckets
	scheduler *scheduler
}

// New returns an engine with nothing compiled.
func New() *Engine {
	return &Engine{
		programs:  newCache(maxCacheBytes),
		debts:     throttle.NewWithBurst(tryStepsPerSecond, tryStepsBurst),
		scheduler: newScheduler(),
	}
}

// Check tells a customer what is wrong with a filter that is about to be saved. An account's checks take
// turns apart from its running filters, or it would have to wait for an endless filter before it could replace it.
func (e *Engine) Check(ctx context.Context, account, source string) error {
	var p *program
	err := e.scheduler.run(ctx, account+" checks", 0, func(m *meter) {
		p = e.program(m, account, source)
	})
	switch {
	case err != nil:
		return err
	case p.err != nil:
		return p.err
	case p.typicalRounds > maxTypicalRounds:
		return fmt.Errorf("too costly: up to %d steps, and the limit is %d; nest fewer loops", p.typicalRounds, maxTypicalRounds)
	}
	return nil
}

// Try runs a filter if that takes little work. It never waits. On Unfinished, [Engine.Run] has the answer.
func (e *Engine) Try(account, source string, event *Event) Result {
	if e.debts.InDebt(account) {
		return Result{Unfinished, "the account's filters have used their share of publishing"}
	}
	var result Result
	m := &meter{stepsLeft: tryStepsPerEvent - event.stepsTried, maxMemory: tryMemory}
	err := m.run(func(m *meter) {
		result = e.evaluate(m, account, source, event)
	})
	paid := max(event.stepsTried, event.allowance())
	event.stepsTried = tryStepsPerEvent - m.stepsLeft
	if event.stepsTried > paid {
		e.debts.Charge(account, event.stepsTried-paid)
	}
	if err != nil {
		return Result{Unfinished, err.Error()}
	}
	return result
}

// Run waits for the account's turn, and runs a filter with the full limits.
func (e *Engine) Run(ctx context.Context, account, source string, event *Event) Result {
	var result Result
	err := e.scheduler.run(ctx, account, len(event.raw), func(m *meter) {
		defer event.dropLargeData()
		result = e.evaluate(m, account, source, event)
	})
	if err != nil {
		return Result{Unfinished, shorten(err.Error())}
	}
	return result
}

func (e *Engine) program(m *meter, account, source string) *program {
	p, found := e.programs.get(account, source)
	if !found {
		p = compile(m, source)
		e.programs.add(account, source, p)
	}
	return p
}

func (e *Engine) evaluate(m *meter, account, source string, event *Event) Result {
	p := e.program(m, account, source)
	if p.err != nil {
		return Result{Unfinished, shorten("it does not compile: " + p.err.Error())}
	}
	m.spend(p.steps)
	value, _, err := p.plan.Eval(&variables{event, m})
	switch {
	case err != nil:
		return Result{Failed, shorten(err.Error())}
	case value == types.True:
		return Result{Verdict: Passed}
	case value == types.False:
		return Result{Verdict: Refused}
	}
	return Result{Failed, fmt.Sprintf("it gave a %s, not true or false", value.Type().TypeName())}
}

// shorten makes a message fit to be stored. It may quote the event's data, which PostgreSQL refuses if it has a NUL.
func shorten(message string) string {
	if len(message) > maxReasonBytes {
		message = textfile.Head(message, maxReasonBytes) + "…"
	}
	message = strings.ReplaceAll(message, "\x00", "")
	return strings.ToValidUTF8(message, "")
}

func shortError(err error) error { return errors.New(shorten(err.Error())) }
