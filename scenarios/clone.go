package scenarios

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Clone returns a copy that can be changed without changing s.
func (s *Scenario) Clone() *Scenario { return deepCopy(s) }

func deepCopy[T any](value T) T {
	detach(reflect.ValueOf(&value).Elem())
	return value
}

// detach replaces all that value points to with copies. Unexported fields stay shared, and are never changed.
func detach(value reflect.Value) {
	if value.IsZero() {
		return
	}
	switch value.Kind() {
	case reflect.Pointer:
		value.Set(detached(value.Elem()).Addr())
	case reflect.Interface:
		value.Set(detached(value.Elem()))
	case reflect.Slice:
		items := reflect.MakeSlice(value.Type(), value.Len(), value.Len())
		reflect.Copy(items, value)
		if value.Type().Elem().Kind() != reflect.Uint8 {
			for i := range items.Len() {
				detach(items.Index(i))
			}
		}
		value.Set(items)
	case reflect.Map:
		entries := reflect.MakeMapWithSize(value.Type(), value.Len())
		for key, entry := range value.Seq2() {
			entries.SetMapIndex(key, detached(entry))
		}
		value.Set(entries)
	case reflect.Struct:
		if quantity, ok := value.Addr().Interface().(*resource.Quantity); ok {
			*quantity = quantity.DeepCopy()
		}
		for _, field := range value.Fields() {
			if field.CanSet() {
				detach(field)
			}
		}
	}
}

func detached(value reflect.Value) reflect.Value {
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	detach(copied)
	return copied
}
