package delivery

import (
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/cost"
	"cel.dev/cel-go/interpreter"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ringback-dev/ringback/wire"
)

const (
	maxFilterBytes = 4096
	// maxFilterCost is in CEL's units, roughly one for each operation.
	maxFilterCost = 20_000
	// maxJobFiltersCost is for all filters of one event of a job, which is made inside the writer.
	maxJobFiltersCost = 2 * maxFilterCost
	// typicalSize is the length assumed of each list and string when a filter is saved.
	typicalSize = 32
)

var filterEnv = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("data", cel.DynType), cel.Variable("event_type", cel.StringType), cel.Variable("subject", cel.StringType),
		cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(), cel.ParserExpressionSizeLimit(maxFilterBytes),
	)
})

// filter is a compiled CEL expression that picks events by their data.
type filter struct{ program cel.Program }

func compileFilter(source string) (*filter, error) {
	env, err := filterEnv()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("at column %d: %s", first.Location.Column()+1, first.Message)
	}
	if t := ast.OutputType(); !t.IsExactType(cel.BoolType) && !t.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("gives a %s; it must give true or false, as data.amount > 100 does", t)
	}
	estimate, err := env.EstimateCost(ast, typicalSizes{})
	if err != nil {
		return nil, err
	}
	if estimate.Max > maxFilterCost {
		return nil, fmt.Errorf("too costly: up to %d steps, and the limit is %d; nest fewer loops", estimate.Max, maxFilterCost)
	}
	program, err := env.Program(ast, cel.CostLimit(maxFilterCost), cel.EvalOptions(cel.OptOptimize))
	return &filter{program}, err
}

type typicalSizes struct{}

func (typicalSizes) EstimateSize(cost.AstNode) *cost.SizeEstimate {
	return &cost.SizeEstimate{Max: typicalSize}
}

func (typicalSizes) EstimateCallCost(string, string, *cost.AstNode, []cost.AstNode) *cost.CallEstimate {
	return nil
}

func (f *filter) passes(e *filtered) (bool, error) {
	if e.urgent && e.cost > maxJobFiltersCost {
		return false, fmt.Errorf("the account's other filters had taken the %d steps that a job's event allows them together", maxJobFiltersCost)
	}
	began := time.Now()
	result, details, err := f.program.Eval(e)
	if e.took += time.Since(began); details.ActualCost() != nil {
		e.cost += *details.ActualCost()
	}
	if err != nil {
		return false, err
	}
	passes, ok := result.Value().(bool)
	if !ok {
		return false, fmt.Errorf("it gave a %s, not true or false", result.Type().TypeName())
	}
	return passes, nil
}

// filtered is an event as filters see it. Its data is decoded once, for them alone.
type filtered struct {
	eventType, subject string
	raw                []byte
	data               any
	decoded            bool
	// urgent says that other writes wait for its filters. cost and took are theirs so far.
	urgent bool
	cost   uint64
	took   time.Duration
}

func (e *filtered) Parent() interpreter.Activation { return nil }

func (e *filtered) ResolveName(name string) (any, bool) {
	switch name {
	case "event_type":
		return e.eventType, true
	case "subject":
		return e.subject, true
	case "data":
		e.decoded = e.decoded || json.Unmarshal(e.raw, &e.data, wire.Options, wholeNumbers) == nil
		return e.data, e.decoded
	}
	return nil, false
}

// wholeNumbers keeps integers exact, so that a filter tells 64-bit ids apart.
var wholeNumbers = json.WithUnmarshalers(json.UnmarshalFromFunc(func(dec *jsontext.Decoder, v *any) error {
	if dec.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	digits, err := dec.ReadValue()
	if err != nil {
		return err
	}
	if *v, err = strconv.ParseInt(string(digits), 10, 64); err != nil {
		*v, _ = strconv.ParseFloat(string(digits), 64) // out of range, it is an infinity
	}
	return nil
}))
