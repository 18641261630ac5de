package filter

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"
)

// planner puts the meter into the plan that CEL makes of a tree.
type planner struct {
	*editor
	meter     *meter
	functions map[string]function
	// roundSteps has the steps of one round of each loop, by the id of the loop's body.
	roundSteps map[int64]int
	// appended has the ids of the lists in which map and filter pass an item to their result. Only the item stays in memory.
	appended                  map[int64]bool
	patternSize, patternBytes int
}

func newPlanner(m *meter, functions map[string]function, tree *ast.AST) *planner {
	return &planner{editor: newEditor(tree), meter: m, functions: functions, roundSteps: map[int64]int{}, appended: map[int64]bool{}}
}

// prepare guards an expression's operands, and returns its steps without the rounds of its loops.
func (p *planner) prepare(e ast.Expr, loopDepth int) int {
	p.guardOperands(e)
	// A name is looked up in each loop around it.
	steps := 1 + loopDepth/2
	if e.Kind() != ast.ComprehensionKind {
		for _, child := range children(e) {
			steps += p.prepare(child, loopDepth)
		}
		return steps
	}
	loop := e.AsComprehension()
	p.roundSteps[loop.LoopStep().ID()] = p.prepare(loop.LoopCondition(), loopDepth+1) + p.prepare(loop.LoopStep(), loopDepth+1)
	steps += p.prepare(loop.IterRange(), loopDepth)
	steps += p.prepare(loop.AccuInit(), loopDepth)
	return steps + p.prepare(loop.Result(), loopDepth+1)
}

// guardOperands puts a guard around each value that CEL would hash, copy or print in an error without calling a function.
func (p *planner) guardOperands(e ast.Expr) {
	switch e.Kind() {
	case ast.CallKind:
		name := e.AsCall().FunctionName()
		if name == operators.Index || name == operators.OptIndex {
			p.guardKey(e.AsCall().Args()[1])
		}
		if name == operators.Add && e.AsCall().Args()[0].AsIdent() == p.factory.AccuIdentName() {
			p.appended[e.AsCall().Args()[1].ID()] = true
		}
	case ast.ListKind:
		for _, i := range e.AsList().OptionalIndices() {
			p.wrap(e.AsList().Elements()[i], optionalGuard)
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			p.guardKey(entry.AsMapEntry().Key())
			if entry.AsMapEntry().IsOptional() {
				p.wrap(entry.AsMapEntry().Value(), optionalGuard)
			}
		}
	case ast.StructKind:
		for _, field := range children(e) {
			p.wrap(field, fieldGuard)
		}
	case ast.ComprehensionKind:
		p.bindEarly(e.AsComprehension())
	}
}

// bindEarly has optMap's variable computed before the expression that uses it. CEL would compute it
// at its first use, inside a call that then releases its memory although the variable lives on.
func (p *planner) bindEarly(loop ast.ComprehensionExpr) {
	if loop.AccuVar() == p.factory.AccuIdentName() {
		return
	}
	result := loop.Result()
	p.wrap(result, bindGuard)
	variable := p.factory.NewIdent(p.nextID(), loop.AccuVar())
	result.SetKindCase(p.factory.NewCall(0, bindGuard, variable, result.AsCall().Args()[0]))
}

func (p *planner) guardKey(key ast.Expr) {
	if key.Kind() != ast.LiteralKind {
		p.wrap(key, keyGuard)
	}
}

// decorate is called by CEL with each node of the plan, and returns the node to use in its place.
func (p *planner) decorate(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	var err error
	switch original := node.(type) {
	case interpreter.InterpretableCall:
		node, err = p.meterCall(original)
	case interpreter.InterpretableConstructor:
		node = p.meterConstructor(original)
	}
	if err != nil {
		return nil, err
	}
	steps, isLoopBody := p.roundSteps[node.ID()]
	if isLoopBody {
		return &round{node, steps}, nil
	}
	return node, nil
}

func (p *planner) meterCall(original interpreter.InterpretableCall) (interpreter.InterpretableV2, error) {
	name := original.Function()
	args := original.Args()
	implementation := p.functions[name]
	// CEL converts a constant while it plans, and so refuses timestamp("never") when the filter is saved.
	isFolded := overloads.IsTypeConversionFunction(name) && allConstant(args)
	if implementation == nil || len(args) == 0 || isFolded {
		return original, nil
	}
	metered := &call{id: original.ID(), function: implementation, first: args[0]}
	if len(args) == 1 {
		return metered, nil
	}
	metered.second = args[1]
	constant, isConstant := args[1].(interpreter.InterpretableConst)
	if name != overloads.Matches || !isConstant {
		return metered, nil
	}
	source, isString := constant.Value().(types.String)
	if !isString {
		return metered, nil
	}
	compiled, err := compilePattern(p.meter, string(source), maxPatternSize-p.patternSize)
	if err != nil {
		return nil, err
	}
	p.patternSize += compiled.size
	p.patternBytes += compiled.bytes
	metered.function = compiled.matches
	return metered, nil
}

// meterConstructor leaves a list or map of constants as it is, since CEL builds that once.
func (p *planner) meterConstructor(original interpreter.InterpretableConstructor) interpreter.InterpretableV2 {
	parts := original.InitVals()
	isList := original.Type() == types.ListType
	switch {
	case allConstant(parts) && (isList || original.Type() == types.MapType):
		return original
	case p.appended[original.ID()]:
		return &constructor{original, scalarBytes}
	case isList:
		return &constructor{original, listBytes(len(parts))}
	}
	return &constructor{original, 400 + len(parts)*indexBytes}
}

func allConstant(nodes []interpreter.InterpretableV2) bool {
	return !slices.ContainsFunc(nodes, func(node interpreter.InterpretableV2) bool {
		_, isConstant := node.(interpreter.InterpretableConst)
		return !isConstant
	})
}
