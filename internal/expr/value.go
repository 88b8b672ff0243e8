package expr

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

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
	fields map[string]any
}

func (m sortedMap) Iterator() traits.Iterator {
	return types.NewStringList(adapter{}, slices.Sorted(maps.Keys(m.fields))).Iterator()
}

func (m sortedMap) IsZeroValue() bool { return len(m.fields) == 0 }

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
		return value.fields, nil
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
			return nil, fmt.Errorf("a map can be kept only if its keys are strings")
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
