package expr

import (
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
)

// growing lists the functions whose result or work can be far larger than their arguments.
var growing = []string{"lists.range", "replace", "join", "format", "flatten", "distinct"}

// canRunAway reports whether an expression needs its cost counted, which makes it several times slower.
// The others do work bounded by their own length and the world's size.
func canRunAway(checked *cel.Ast) bool {
	risky := func(node ast.NavigableExpr) bool {
		switch node.Kind() {
		case ast.ComprehensionKind:
			return inLoop(node)
		case ast.CallKind:
			call := node.AsCall()
			if call.FunctionName() == operators.Add {
				return inLoop(node) && call.Args()[0].AsIdent() != accumulatorName
			}
			return slices.Contains(growing, call.FunctionName())
		}
		return false
	}
	return len(ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), risky)) > 0
}

// accumulatorName is the variable to which map and filter add each result.
const accumulatorName = "@result"

// inLoop reports whether node is evaluated once for each item of a list.
func inLoop(node ast.NavigableExpr) bool {
	for parent, ok := node.Parent(); ok; parent, ok = node.Parent() {
		if parent.Kind() == ast.ComprehensionKind && parent.AsComprehension().IterRange().ID() != node.ID() {
			return true
		}
		node = parent
	}
	return false
}
