package filter

import (
	"fmt"
	"sync"
	"unicode/utf8"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/checker"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/parser"
)

// maxSourceLength is in characters.
const maxSourceLength = 4096

// What compiling costs, for each byte of the source or each node of its tree.
const (
	parseStepsPerByte = 10
	checkStepsPerNode = 150
	planStepsPerNode  = 30
	bytesPerNode      = 200
)

// language is CEL as filters have it.
type language struct {
	env       *cel.Env
	parser    *parser.Parser
	checker   *checker.Env
	functions map[string]function
}

// theLanguage panics on an error, since nothing in it depends on input.
var theLanguage = sync.OnceValue(func() *language {
	l, err := newLanguage()
	if err != nil {
		panic(err)
	}
	return l
})

func newLanguage() (*language, error) {
	env, err := cel.NewEnv(
		cel.Variable("data", cel.DynType),
		cel.Variable("event_type", cel.StringType),
		cel.Variable("subject", cel.StringType),
		cel.OptionalTypes(),
	)
	if err != nil {
		return nil, err
	}
	l := &language{env: env}
	// The Pratt parser takes linear time. The default one looks ahead without bound, and keeps what it learns for ever.
	l.parser, err = parser.NewParser(
		parser.EnablePrattParser(true),
		parser.Macros(env.Macros()...),
		parser.EnableOptionalSyntax(true),
	)
	if err != nil {
		return nil, err
	}
	l.checker, err = newChecker(env)
	if err != nil {
		return nil, err
	}
	l.functions, err = meteredFunctions(env)
	return l, err
}

// program is a compiled filter, or the reason why a source does not compile.
type program struct {
	plan cel.Program
	err  error
	// steps is what a run costs apart from its loops and its large values.
	steps int
	// typicalRounds is how often the innermost loop would go round on a typical event.
	typicalRounds int
	// bytes estimates the memory that the program uses.
	bytes int
}

func compile(m *meter, source string) *program {
	p := &program{bytes: 2048 + 2*len(source)}
	err := p.build(m, theLanguage(), source)
	if err != nil {
		p.err = shortError(err)
	}
	return p
}

func (p *program) build(m *meter, l *language, source string) error {
	length := utf8.RuneCountInString(source)
	if length > maxSourceLength {
		return fmt.Errorf("is %d characters long, and the limit is %d", length, maxSourceLength)
	}
	m.spend(200 + len(source)*parseStepsPerByte)
	text := common.NewTextSource(source)
	parsed, issues := l.parser.Parse(text)
	err := firstIssue(issues)
	if err != nil {
		return err
	}
	nodes := ast.NodeCount(parsed)
	m.spend(nodes * checkStepsPerNode)
	checked, err := checkTypes(l.checker, parsed, text)
	if err != nil {
		return err
	}
	m.spend(nodes * planStepsPerNode)
	p.typicalRounds = typicalRounds(parsed.Expr())
	planner := newPlanner(m, l.functions, checked)
	p.steps = planner.prepare(checked.Expr(), 0)
	p.plan, err = l.env.PlanProgram(checked, cel.CustomDecoratorV2(planner.decorate), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return err
	}
	p.bytes += nodes*bytesPerNode + planner.patternBytes
	return nil
}

func firstIssue(issues *common.Errors) error {
	all := issues.GetErrors()
	if len(all) == 0 {
		return nil
	}
	return fmt.Errorf("at column %d: %s", all[0].Location.Column()+1, all[0].Message)
}
