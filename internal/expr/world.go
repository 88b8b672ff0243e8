package expr

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"github.com/raysim/raysim/internal/object"
)

const (
	nowName     = "now"
	serviceName = "service"
	// worldName cannot be typed. Macros pass it to each function, so that one program serves any number of worlds.
	worldName = "@world"
)

var (
	worldType  = cel.OpaqueType("world")
	objectType = cel.MapType(cel.StringType, cel.DynType)
)

func worldOptions() []cel.EnvOption {
	options := []cel.EnvOption{
		cel.Variable(worldName, worldType),
		cel.Variable(nowName, cel.DurationType),
		cel.Variable(serviceName, objectType),
	}
	declare := func(name string, call func(World, []ref.Val) (any, error), result *cel.Type, params ...*cel.Type) {
		binding := cel.FunctionBinding(func(args ...ref.Val) ref.Val {
			value, err := call(args[0].(*scope).world, args[1:])
			if err != nil {
				return types.WrapErr(err)
			}
			return adapter{}.NativeToValue(value)
		})
		options = append(options,
			cel.Macros(passWorld(name, len(params))),
			cel.Function(name, cel.Overload("world_"+name, append([]*cel.Type{worldType}, params...), result, binding)))
	}
	declare("object", getObject, objectType, cel.StringType)
	declare("objects", listObjects, cel.ListType(objectType), cel.StringType)
	declare("present", present, cel.BoolType, cel.StringType)
	declare("condition", condition, cel.BoolType, objectType, cel.StringType)
	declare("shifted", shifted, cel.IntType, objectType)
	declare("request", request, objectType, objectType, cel.StringType)
	declare("calls", calls, cel.IntType, cel.StringType, cel.StringType)
	return options
}

func passWorld(function string, arity int) cel.Macro {
	return cel.GlobalVarArgMacro(function, func(factory cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
		if len(args) != arity {
			return nil, &cel.Error{Message: fmt.Sprintf("%s takes %d argument(s), not %d", function, arity, len(args))}
		}
		if name, literal := args[0].AsLiteral().(types.String); literal && (function == "object" || function == "present") {
			if slashes := strings.Count(string(name), "/"); slashes == 0 || slashes > 2 || strings.Contains(string(name), "${") {
				return nil, factory.NewError(args[0].ID(), fmt.Sprintf("%q does not name an object; write kind/name or kind/namespace/name", name))
			}
		}
		return factory.NewCall(function, append([]ast.Expr{factory.NewIdent(worldName)}, args...)...), nil
	})
}

func getObject(world World, args []ref.Val) (any, error) {
	found, err := world.Object(text(args[0]))
	if err == nil && found == nil {
		return nil, absentError(text(args[0]) + " does not exist")
	}
	return found, err
}

func listObjects(world World, args []ref.Val) (any, error) { return world.Objects(text(args[0])) }

func present(world World, args []ref.Val) (any, error) {
	found, err := world.Object(text(args[0]))
	return found != nil, err
}

func condition(_ World, args []ref.Val) (any, error) {
	subject, err := asObject(args[0])
	return subject.Is(text(args[1])), err
}

func shifted(world World, args []ref.Val) (any, error) {
	service, err := asService("shifted", args[0])
	if err != nil {
		return nil, err
	}
	return world.Shifted(service), nil
}

func request(world World, args []ref.Val) (any, error) {
	service, err := asObject(args[0])
	if service.Text("kind") != object.RayCluster.Kind {
		service, err = asService("request", args[0])
	}
	if err != nil {
		return nil, err
	}
	answer, err := world.Request(service, text(args[1]))
	return map[string]any{"status": int64(answer.Status), "cluster": answer.Cluster, "userConfig": answer.UserConfig}, err
}

func calls(world World, args []ref.Val) (any, error) {
	counts := world.Calls(text(args[0]))
	if len(counts) == 0 {
		return nil, absentError(fmt.Sprintf("no controller named %q has made a call", text(args[0])))
	}
	return int64(counts[text(args[1])]), nil
}

func text(value ref.Val) string { return string(value.(types.String)) }

func asObject(value ref.Val) (object.Object, error) {
	converted, err := plain(value)
	fields, _ := converted.(map[string]any)
	return fields, err
}

func asService(function string, value ref.Val) (object.Object, error) {
	service, err := asObject(value)
	if kind := service.Text("kind"); err == nil && kind != object.RayService.Kind {
		return nil, fmt.Errorf("%s needs a RayService, not an object of kind %q", function, kind)
	}
	return service, err
}

// scope is one evaluation's activation, and also the value of worldName.
type scope struct {
	world     World
	variables map[string]any
}

func (s *scope) ResolveName(name string) (any, bool) {
	switch name {
	case worldName:
		return s, true
	case nowName:
		return types.Duration{Duration: s.world.Now()}, true
	case serviceName:
		if service := s.world.Service(); service != nil {
			return map[string]any(service), true
		}
		return types.WrapErr(absentError("there is no RayService")), true
	}
	value, found := s.variables[name]
	return value, found
}

func (s *scope) Parent() interpreter.Activation            { return nil }
func (s *scope) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }
func (s *scope) ConvertToType(ref.Type) ref.Val            { return types.NoSuchOverloadErr() }
func (s *scope) Equal(ref.Val) ref.Val                     { return types.False }
func (s *scope) Type() ref.Type                            { return worldType }
func (s *scope) Value() any                                { return s }
