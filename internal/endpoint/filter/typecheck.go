package filter

import (
	"fmt"
	"maps"
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/checker"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
)

// maxTypeDepth is how many levels of an expression the checker sees through. Its time is cubic in the depth of a type.
const maxTypeDepth = 6

func newChecker(env *cel.Env) (*checker.Env, error) {
	declared, err := checker.NewEnv(env.Container, env.CELTypeProvider())
	if err != nil {
		return nil, err
	}
	err = declared.AddIdents(env.Variables()...)
	if err != nil {
		return nil, err
	}
	functions := slices.Collect(maps.Values(env.Functions()))
	return declared, declared.AddFunctions(functions...)
}

// checkTypes checks a simplified copy of a tree, and returns the tree itself with its names resolved.
// It leaves the overloads unresolved, because the type of a number is known only when the filter runs.
func checkTypes(env *checker.Env, parsed *ast.AST, source common.Source) (*ast.AST, error) {
	simplified := ast.Copy(parsed)
	newEditor(simplified).simplify(simplified.Expr(), 1)
	checked, issues := checker.Check(simplified, source, env)
	err := firstIssue(issues)
	if err != nil {
		return nil, err
	}
	result := checked.GetType(checked.Expr().ID())
	if !result.IsExactType(types.BoolType) && !result.IsExactType(types.DynType) {
		name := result.String()
		if result.IsExactType(types.IntType) {
			name = "number"
		}
		return nil, fmt.Errorf("gives a %s; it must give true or false, as data.amount > 100 does", name)
	}
	names := checked.ReferenceMap()
	maps.DeleteFunc(names, func(_ int64, reference *ast.ReferenceInfo) bool { return reference.Name == "" })
	return ast.NewCheckedAST(parsed, checked.TypeMap(), names), nil
}

// simplify makes every number an int, so that the checker lets them mix, and keeps types small.
// A variable that is used twice can double a type, as in .map(a, {a: a}), and a chain of those
// would take exponential time. So every variable is dyn.
func (ed *editor) simplify(e ast.Expr, depth int) {
	parts := children(e)
	for _, part := range parts {
		ed.simplify(part, depth+1)
	}
	switch e.Kind() {
	case ast.IdentKind, ast.SelectKind:
		// A short chain of fields may be a qualified name, which a call in between would break.
		// In a long one the checker would look up every prefix of every prefix.
		if chainLength(e) == maxTypeDepth {
			ed.wrap(e, overloads.TypeConvertDyn)
		}
		return
	case ast.LiteralKind:
		_, isNumber := toDouble(e.AsLiteral())
		if isNumber {
			e.SetKindCase(ed.factory.NewLiteral(0, types.IntZero))
		}
		return
	case ast.CallKind:
		name := e.AsCall().FunctionName()
		if name == overloads.TypeConvertDouble || name == overloads.TypeConvertUint {
			e.SetKindCase(ed.factory.NewCall(0, overloads.TypeConvertInt, parts...))
		}
	case ast.StructKind:
		for _, field := range parts {
			ed.wrap(field, overloads.TypeConvertDyn)
		}
	case ast.ComprehensionKind:
		loop := e.AsComprehension()
		ed.wrap(loop.IterRange(), overloads.TypeConvertDyn)
		if loop.AccuVar() != ed.factory.AccuIdentName() {
			ed.wrap(loop.AccuInit(), overloads.TypeConvertDyn)
		}
	}
	if depth%maxTypeDepth == 0 {
		ed.wrap(e, overloads.TypeConvertDyn)
	}
}

// chainLength counts the fields that are selected one after another.
func chainLength(e ast.Expr) int {
	if e.Kind() != ast.SelectKind {
		return 0
	}
	return 1 + chainLength(e.AsSelect().Operand())
}
