// Package expr compiles and evaluates the CEL in scenarios.
package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"github.com/raysim/raysim/internal/object"
)

// The limits on one expression.
const (
	MaxLength = 10_000
	// MaxCost bounds one evaluation in CEL's cost units, each about one operation.
	MaxCost = 2_000_000
)

// World is what an expression sees. The objects that it returns are only read.
type World interface {
	Now() time.Duration
	// Service returns the first RayService, or nil.
	Service() object.Object
	// Object returns nil and no error for an object that does not exist.
	Object(ref string) (object.Object, error)
	Objects(kind string) ([]object.Object, error)
	Shifted(service object.Object) int
	Request(service object.Object, path string) (Answer, error)
	// Calls counts a controller's calls so far, by the names that reports give them.
	Calls(controller string) map[string]int
}

// Answer is what a request would get now.
type Answer struct {
	Status     int
	Cluster    string
	UserConfig map[string]any
}

// Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	program  cel.Program
	result   *cel.Type
	usesTime bool
	branches bool
}

// Compile checks source, which may use these variables beside the built-in names.
func Compile(source string, variables []string) (*Expr, error) {
	env, checked, err := check(source, variables)
	if err != nil {
		return nil, err
	}
	options := []cel.ProgramOption{cel.CustomDecoratorV2(sortLiterals), cel.OptimizeRegex(interpreter.MatchesRegexOptimization)}
	if canRunAway(checked) {
		options = append(options, cel.CostLimit(MaxCost))
	}
	program, err := env.Program(checked, options...)
	if err != nil {
		return nil, err
	}
	compiled := &Expr{program: program, result: checked.OutputType(), branches: branches(checked)}
	for _, reference := range checked.NativeRep().ReferenceMap() {
		compiled.usesTime = compiled.usesTime || reference.Name == nowName || slices.Contains(reference.OverloadIDs, "world_calls")
	}
	return compiled, nil
}

// UsesTime reports whether the value can change while no object does, because it reads now or counts calls.
func (e *Expr) UsesTime() bool { return e.usesTime }

// Branches reports whether one evaluation may read what another did not, by way of a loop or an alternative.
func (e *Expr) Branches() bool { return e.branches }

func branches(checked *cel.Ast) bool {
	return len(ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), func(node ast.NavigableExpr) bool {
		return node.Kind() == ast.ComprehensionKind ||
			node.Kind() == ast.CallKind && slices.Contains([]string{operators.LogicalOr, operators.Conditional}, node.AsCall().FunctionName())
	})) > 0
}

// CheckBoolean returns an error if the expression can never be true or false.
func (e *Expr) CheckBoolean() error {
	if kind := e.result.Kind(); kind != types.BoolKind && kind != types.DynKind {
		return notBoolean(e.result.String())
	}
	return nil
}

// Eval returns nil, a string, int64, float64, bool, time.Duration, []any or map[string]any.
// The result may share maps and lists with the world's objects, and must not be changed.
func (e *Expr) Eval(world World, variables map[string]any) (any, error) {
	value, err := e.eval(world, variables)
	if err != nil {
		return nil, err
	}
	return plain(value)
}

// Holds evaluates an expression that must be true or false.
func (e *Expr) Holds(world World, variables map[string]any) (bool, error) {
	value, err := e.eval(world, variables)
	if err != nil {
		return false, err
	}
	holds, ok := value.(types.Bool)
	if !ok {
		return false, notBoolean(value.Type().TypeName())
	}
	return bool(holds), nil
}

func (e *Expr) eval(world World, variables map[string]any) (ref.Val, error) {
	value, _, err := e.program.Eval(&scope{world: world, variables: variables})
	if err == nil {
		return value, nil
	}
	if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); cancelled {
		return nil, fmt.Errorf("the expression costs more than the limit of %d operations", MaxCost)
	}
	// CEL does not export the types of these errors.
	for _, prefix := range []string{"no such key", unboundVariable, "index out of", "index '", "optional.none()"} {
		if strings.HasPrefix(err.Error(), prefix) {
			return nil, absentError(err.Error())
		}
	}
	return nil, err
}

func notBoolean(typeName string) error {
	return fmt.Errorf("the expression must be true or false, but its type is %s", typeName)
}

const unboundVariable = "no such attribute"

// IsUnbound reports whether err only means that a variable has no value yet.
func IsUnbound(err error) bool {
	return IsAbsent(err) && strings.HasPrefix(err.Error(), unboundVariable)
}

type absentError string

func (e absentError) Error() string { return string(e) }

// IsAbsent reports whether err only means that an object, key, index or variable is not there.
func IsAbsent(err error) bool {
	_, absent := errors.AsType[absentError](err)
	return absent
}
