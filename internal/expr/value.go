package expr

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"

	"github.com/raysim/raysim/internal/object"
)

// adapter wraps objects for CEL without copying them.
type adapter struct{}

func (a adapter) NativeToValue(value any) ref.Val {
	switch value := value.(type) {
	case object.Object:
		return a.NativeToValue(map[string]any(value))
	case map[string]any:
		return sortedMap{Mapper: types.NewStringInterfaceMap(a, value), fields: value}
	case []any, []object.Object:
		return types.NewDynamicList(a, value)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

// sortedMap gives its keys in order, so that a run does not depend on Go's map order.
type sortedMap struct {
	traits.Mapper
	// fields is the Go map behind it, if there is one.
	fields map[string]any
}

func (m sortedMap) Iterator() traits.Iterator {
	if m.fields != nil {
		return types.NewStringList(adapter{}, slices.Sorted(maps.Keys(m.fields))).Iterator()
	}
	var keys []ref.Val
	for unsorted := m.Mapper.Iterator(); unsorted.HasNext() == types.True; {
		keys = append(keys, unsorted.Next())
	}
	slices.SortFunc(keys, func(a, b ref.Val) int {
		return cmp.Or(cmp.Compare(a.Type().TypeName(), b.Type().TypeName()), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
	})
	return types.NewRefValList(adapter{}, keys).Iterator()
}

func (m sortedMap) IsZeroValue() bool { return m.Size() == types.IntZero }

// sortLiterals makes the maps written in an expression give their keys in order too.
func sortLiterals(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	if literal, ok := step.(interpreter.InterpretableConstructor); ok && literal.Type() == types.MapType {
		return mapLiteral{literal}, nil
	}
	return step, nil
}

type mapLiteral struct {
	interpreter.InterpretableConstructor
}

func (l mapLiteral) Eval(activation interpreter.Activation) ref.Val {
	return withSortedKeys(l.InterpretableConstructor.Eval(activation))
}

func (l mapLiteral) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	return withSortedKeys(l.InterpretableConstructor.Exec(frame))
}

func withSortedKeys(value ref.Val) ref.Val {
	if mapper, ok := value.(traits.Mapper); ok {
		return sortedMap{Mapper: mapper}
	}
	return value
}

func plain(value ref.Val) (any, error) {
	switch value := value.(type) {
	case types.Null:
		return nil, nil
	case types.Bool, types.Int, types.Double, types.String, types.Duration:
		return value.Value(), nil
	case types.Uint:
		if value > math.MaxInt64 {
			return float64(value), nil
		}
		return int64(value), nil
	case types.Bytes:
		return string(value), nil
	case types.Timestamp:
		return value.UTC().Format(time.RFC3339Nano), nil
	case *types.Optional:
		if !value.HasValue() {
			return nil, nil
		}
		return plain(value.GetValue())
	case sortedMap:
		if value.fields != nil {
			return value.fields, nil
		}
		return plainMap(value)
	case traits.Mapper:
		return plainMap(value)
	case traits.Lister:
		return plainList(value)
	}
	return nil, fmt.Errorf("a value of type %s cannot be kept", value.Type().TypeName())
}

func plainMap(value traits.Mapper) (any, error) {
	fields := map[string]any{}
	for keys := value.Iterator(); keys.HasNext() == types.True; {
		key, ok := keys.Next().(types.String)
		if !ok {
			return nil, errors.New("a map can be kept only if its keys are strings")
		}
		field, err := plain(value.Get(key))
		if err != nil {
			return nil, err
		}
		fields[string(key)] = field
	}
	return fields, nil
}

func plainList(value traits.Lister) (any, error) {
	list := []any{}
	for items := value.Iterator(); items.HasNext() == types.True; {
		item, err := plain(items.Next())
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, nil
}
