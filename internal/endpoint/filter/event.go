package filter

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
)

// maxKeptData is the most decoded data that an event keeps after a run. No limit counts it from then on.
const maxKeptData = 128 << 10

// Event is an event as filters see it. One goroutine uses it, for all the filters of that event.
type Event struct {
	eventType, subject string
	raw                []byte
	// data is nil until a filter asks for it.
	data       ref.Val
	dataMemory int
	stepsTried int
}

// NewEvent returns an event whose data is decoded when a filter first needs it.
// The data is decoded once, unless it is so large that [Engine.Run] cannot leave it in memory.
func NewEvent(eventType, subject string, data []byte) *Event {
	return &Event{eventType: eventType, subject: subject, raw: data}
}

// allowance is the steps that are free to the account: enough to decode a small event and run a few simple filters.
func (e *Event) allowance() int { return 400 + min(len(e.raw), 4<<10)/2 }

func (e *Event) decoded(m *meter) ref.Val {
	if e.data == nil {
		e.data = decode(m, e.raw)
		e.dataMemory = m.dataMemory
	}
	return e.data
}

func (e *Event) dropLargeData() {
	if e.dataMemory > maxKeptData {
		e.data = nil
	}
}

// meterVariable is how the parts of a program find their meter. No source can spell the name.
const meterVariable = "@meter"

// variables gives CEL the values of the names in a filter.
type variables struct {
	event *Event
	meter *meter
}

func (v *variables) Parent() interpreter.Activation { return nil }

func (v *variables) ResolveName(name string) (any, bool) {
	switch name {
	case meterVariable:
		return v.meter, true
	case "data":
		return v.event.decoded(v.meter), true
	case "event_type":
		return types.String(v.event.eventType), true
	case "subject":
		return types.String(v.event.subject), true
	}
	return nil, false
}

func meterOf(frame *interpreter.ExecutionFrame) *meter {
	m, _ := frame.ResolveName(meterVariable)
	return m.(*meter)
}
