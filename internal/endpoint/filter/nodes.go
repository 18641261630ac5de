package filter

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
)

// errorSteps is what it costs to make an error value.
const errorSteps = 10

// call is the node of a plan that runs a metered function. No function of CEL has more than two arguments.
type call struct {
	id            int64
	function      function
	first, second interpreter.InterpretableV2
}

func (c *call) ID() int64 { return c.id }

func (c *call) Eval(names interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(names, c.Exec)
}

func (c *call) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	m := meterOf(frame)
	before := m.memory
	first := c.first.Exec(frame)
	if types.IsError(first) {
		return first
	}
	var second ref.Val
	if c.second != nil {
		second = c.second.Exec(frame)
		if types.IsError(second) {
			return second
		}
	}
	result := c.function(m, first, second)
	failure, failed := result.(*types.Err)
	if failed {
		// An error may quote its arguments, and a loop keeps it while it goes on.
		m.spend(errorSteps)
		m.memory = before
		return types.WrapErr(shortError(failure))
	}
	m.release(before, result)
	return result
}

// round is the node for the body of a loop.
type round struct {
	interpreter.InterpretableV2
	steps int
}

func (r *round) Eval(names interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(names, r.Exec)
}

func (r *round) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	m := meterOf(frame)
	m.spend(r.steps)
	before := m.memory
	result := r.InterpretableV2.Exec(frame)
	m.release(before, result)
	return result
}

// constructor is the node that builds a list, a map or a message.
type constructor struct {
	interpreter.InterpretableV2
	bytes int
}

func (c *constructor) Eval(names interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(names, c.Exec)
}

func (c *constructor) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	m := meterOf(frame)
	m.spend(c.bytes / 64)
	m.allocate(c.bytes)
	return c.InterpretableV2.Exec(frame)
}

// listBytes is the memory of a list that CEL builds.
func listBytes(length int) int { return 96 + length*(slotBytes+scalarBytes) }

// release forgets the memory that was taken on the way to a result, if the result cannot refer to any of it.
func (m *meter) release(before int, result ref.Val) {
	switch result.(type) {
	case types.Bool, types.Int, types.Uint, types.Double:
		m.memory = before
	}
}
