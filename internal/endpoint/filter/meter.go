package filter

import (
	"errors"
	"fmt"

	"cel.dev/cel-go/interpreter"
)

// How many bytes make a step, by what is done with them.
const (
	bytesCopied  = 128 // copied, compared or hashed
	bytesScanned = 32  // searched or counted
)

var errSteps = errors.New("it needs more steps than are allowed while an event is published")

// limitError says that the work needs more time or memory than it was given.
type limitError struct{ limit string }

func (e limitError) Error() string { return fmt.Sprintf("it needs more than %s", e.limit) }

// meter counts the steps and the memory of one attempt at a filter.
type meter struct {
	stepsLeft int
	// pause, if set, is called whenever the steps run out. The work gets more steps unless it returns an error.
	pause             func() error
	memory, maxMemory int
	// dataMemory is the part of the memory that holds the decoded event, which outlives the values built from it.
	dataMemory int
	// lastPattern saves a loop from compiling a pattern from the event's data in each round.
	lastPattern *pattern
	stopped     error
}

// stepsPerPause is about 50 µs of work, beside which a look at the clock costs nothing.
const stepsPerPause = 1000

// run does the work, and returns the reason if the meter stopped it.
func (m *meter) run(work func(*meter)) (err error) {
	defer func() {
		cause := recover()
		err = m.stopped
		if cause != nil && err == nil {
			err = shortError(fmt.Errorf("internal error: %v", cause))
		}
	}()
	work(m)
	return nil
}

// stop unwinds the work up to [meter.run]. It panics, as CEL's own cost limit does, because
// the logical operators would absorb an error value and go on.
func (m *meter) stop(reason error) {
	m.stopped = reason
	panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded})
}

// spend counts steps before they are taken, so that work which does not fit is neither begun nor charged.
func (m *meter) spend(steps int) {
	if steps <= m.stepsLeft {
		m.stepsLeft -= steps
		return
	}
	if m.pause == nil {
		m.stop(errSteps)
	}
	err := m.pause()
	if err != nil {
		m.stop(err)
	}
	m.stepsLeft = max(0, stepsPerPause-steps)
}

// allocate counts memory that the filter is about to take for a value.
func (m *meter) allocate(bytes int) {
	m.memory += bytes
	if m.memory+m.dataMemory > m.maxMemory {
		m.stop(limitError{fmt.Sprintf("%d MiB of memory", m.maxMemory>>20)})
	}
}

// allocateData counts memory for the decoded event.
func (m *meter) allocateData(bytes int) {
	m.dataMemory += bytes
	m.allocate(0)
}
