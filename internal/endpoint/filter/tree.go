package filter

import (
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
)

const (
	// typicalSize is the length assumed of the lists in an event when a filter is saved.
	typicalSize      = 32
	maxTypicalRounds = 20_000
)

func children(e ast.Expr) []ast.Expr {
	var all []ast.Expr
	switch e.Kind() {
	case ast.SelectKind:
		all = append(all, e.AsSelect().Operand())
	case ast.CallKind:
		if e.AsCall().IsMemberFunction() {
			all = append(all, e.AsCall().Target())
		}
		all = append(all, e.AsCall().Args()...)
	case ast.ListKind:
		all = e.AsList().Elements()
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			all = append(all, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
	case ast.StructKind:
		for _, field := range e.AsStruct().Fields() {
			all = append(all, field.AsStructField().Value())
		}
	case ast.ComprehensionKind:
		loop := e.AsComprehension()
		all = append(all, loop.IterRange(), loop.AccuInit(), loop.LoopCondition(), loop.LoopStep(), loop.Result())
	}
	return all
}

// editor changes a tree in place.
type editor struct {
	factory ast.ExprFactory
	lastID  int64
}

func newEditor(tree *ast.AST) *editor {
	return &editor{factory: ast.NewExprFactory(), lastID: ast.MaxID(tree)}
}

func (ed *editor) nextID() int64 {
	ed.lastID++
	return ed.lastID
}

// wrap turns an expression into a call that has it as its argument. The argument keeps the id,
// by which its position in the source and its declaration are found.
func (ed *editor) wrap(e ast.Expr, function string) {
	argument := ed.factory.NewUnspecifiedExpr(e.ID())
	argument.SetKindCase(e)
	e.SetKindCase(ed.factory.NewUnspecifiedExpr(0))
	e.RenumberIDs(func(int64) int64 { return ed.nextID() })
	e.SetKindCase(ed.factory.NewCall(0, function, argument))
}

// typicalRounds estimates how often the innermost loop goes round, so that a filter which
// could hardly ever finish is refused when it is saved.
func typicalRounds(e ast.Expr) int {
	rounds := 1
	for _, child := range children(e) {
		inner := typicalRounds(child)
		if e.Kind() == ast.ComprehensionKind && child == e.AsComprehension().LoopStep() {
			inner *= typicalLength(e.AsComprehension().IterRange())
		}
		rounds = max(rounds, min(inner, 1<<24))
	}
	return rounds
}

// typicalLength is 1 for a part of an outer loop's item, since the two loops together visit each value once.
func typicalLength(e ast.Expr) int {
	switch e.Kind() {
	case ast.ListKind:
		return e.AsList().Size()
	case ast.IdentKind:
		if e.AsIdent() == "data" {
			return typicalSize
		}
	case ast.SelectKind, ast.ComprehensionKind:
		return typicalLength(children(e)[0])
	case ast.CallKind:
		if e.AsCall().FunctionName() == operators.Index {
			return typicalLength(children(e)[0])
		}
	}
	return 1
}
