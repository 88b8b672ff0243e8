package expr

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/ext"
)

const maxRange = 1_000

var baseEnv = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(append(worldOptions(),
		cel.CustomTypeAdapter(adapter{}),
		cel.OptionalTypes(),
		ext.Strings(),
		ext.Lists(ext.ListsMaxRangeSize(maxRange)),
		cel.CrossTypeNumericComparisons(true),
		cel.DefaultUTCTimeZone(true),
		cel.ParserExpressionSizeLimit(MaxLength),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
		cel.EagerlyValidateDeclarations(true),
	)...)
})

var (
	identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	reserved   = strings.Fields(nowName + " " + serviceName + ` true false null in as break const continue else for function
		if import let loop package namespace return var void while bool bytes double int list map null_type optional_type string type uint`)
	mixedNumbers = regexp.MustCompile(`overload for '(_==_|_!=_|@in)' applied to '\((int|uint|double), (list\()?(int|uint|double)\)`)
)

// CheckVariable returns an error if an expression could not use name as a variable.
func CheckVariable(name string) error {
	if !identifier.MatchString(name) {
		return fmt.Errorf("%q cannot be a name in CEL; use letters, digits and underscores, starting with a letter", name)
	}
	if slices.Contains(reserved, name) {
		return fmt.Errorf("%q already has a meaning in CEL; choose another name", name)
	}
	return nil
}

func check(source string, variables []string) (*cel.Env, *cel.Ast, error) {
	if len(source) > MaxLength {
		return nil, nil, fmt.Errorf("the expression is longer than the limit of %d characters", MaxLength)
	}
	env, err := envWith(variables)
	if err != nil {
		return nil, nil, err
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil && mixedNumbers.MatchString(issues.Errors()[0].Message) {
		// CEL equates 1 and 1.0 when it runs, but its checker does not. Other expressions keep the stricter check.
		if env, err = env.Extend(cel.Macros(loosely(operators.Equals), loosely(operators.NotEquals), loosely(operators.In))); err != nil {
			return nil, nil, err
		}
		checked, issues = env.Compile(source)
	}
	if issues.Err() != nil {
		return nil, nil, explain(issues.Errors()[0])
	}
	return env, checked, nil
}

func envWith(variables []string) (*cel.Env, error) {
	env, err := baseEnv()
	if err != nil || len(variables) == 0 {
		return env, err
	}
	declarations := make([]cel.EnvOption, len(variables))
	for i, name := range variables {
		if err := CheckVariable(name); err != nil {
			return nil, err
		}
		declarations[i] = cel.Variable(name, cel.DynType)
	}
	return env.Extend(declarations...)
}

// loosely hides the type of an operator's left side from the checker.
func loosely(operator string) cel.Macro {
	return cel.GlobalMacro(operator, 2, func(factory cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
		return factory.NewCall(operator, factory.NewCall("dyn", args[0]), args[1]), nil
	})
}

func explain(issue *cel.Error) error {
	message := strings.NewReplacer("("+worldType.String()+", ", "(", " (in container '')", "").Replace(issue.Message)
	switch at := issue.Location; {
	case at.Line() > 1:
		return fmt.Errorf("%s (its line %d, column %d)", message, at.Line(), at.Column()+1)
	case at.Line() == 1:
		return fmt.Errorf("%s (column %d)", message, at.Column()+1)
	}
	return errors.New(message)
}
