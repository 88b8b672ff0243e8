// Package jsontree compares decoded JSON values, skipping the parts that two values share.
package jsontree

import (
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/raysim/raysim/internal/object"
)

// Same reports whether a and b are one map.
func Same(a, b any) bool {
	left, leftIsMap := a.(map[string]any)
	right, rightIsMap := b.(map[string]any)
	return leftIsMap && rightIsMap && reflect.ValueOf(left).UnsafePointer() == reflect.ValueOf(right).UnsafePointer()
}

// Equal reports whether a and b encode to the same JSON.
func Equal(a, b any) bool { return equal(a, b, false) }

// EqualButForTimes is Equal, with all timestamps taken as the same.
func EqualButForTimes(a, b any) bool { return equal(a, b, true) }

// EqualExcept compares two maps, leaving out some of their keys.
func EqualExcept(a, b object.Object, keys ...string) bool {
	for key, value := range a {
		if other, found := b[key]; !slices.Contains(keys, key) && (!found || !Equal(value, other)) {
			return false
		}
	}
	for key := range b {
		if _, found := a[key]; !found && !slices.Contains(keys, key) {
			return false
		}
	}
	return true
}

func equal(a, b any, anyTime bool) bool {
	switch left := a.(type) {
	case map[string]any:
		right, ok := b.(map[string]any)
		if !ok || len(left) != len(right) {
			return false
		}
		if Same(a, b) {
			return true
		}
		for key, value := range left {
			if other, found := right[key]; !found || !equal(value, other, anyTime) {
				return false
			}
		}
		return true
	case []any:
		right, ok := b.([]any)
		return ok && slices.EqualFunc(left, right, func(x, y any) bool { return equal(x, y, anyTime) })
	case string:
		right, ok := b.(string)
		return ok && (left == right || anyTime && isTime(left) && isTime(right))
	case int64:
		right, ok := b.(float64)
		return a == b || ok && float64(left) == right
	case float64:
		right, ok := b.(int64)
		return a == b || ok && left == float64(right)
	case bool, nil:
		return a == b
	default:
		return reflect.DeepEqual(a, b)
	}
}

func isTime(text string) bool {
	_, err := time.Parse(time.RFC3339, text)
	return err == nil
}

// Lost lists, sorted, the paths that hold something in before and are absent from after.
func Lost(before, after object.Object) []string {
	return absent(before, after, func(value any) bool { return !empty(value) })
}

// Gained lists, sorted, the paths that only after has.
func Gained(before, after object.Object) []string {
	return absent(after, before, func(any) bool { return true })
}

func absent(from, in map[string]any, counts func(value any) bool) []string {
	var paths []string
	var walk func(path string, from, in any)
	walk = func(path string, from, in any) {
		if Same(from, in) {
			return
		}
		switch from := from.(type) {
		case map[string]any:
			fields, _ := in.(map[string]any)
			for key, value := range from {
				if other, found := fields[key]; found {
					walk(path+"."+key, value, other)
				} else if counts(value) {
					paths = append(paths, (path + "." + key)[1:])
				}
			}
		case []any:
			items, _ := in.([]any)
			for i := range min(len(from), len(items)) {
				walk(path+"["+strconv.Itoa(i)+"]", from[i], items[i])
			}
		}
	}
	walk("", from, in)
	slices.Sort(paths)
	return paths
}

func empty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, field := range value {
			if !empty(field) {
				return false
			}
		}
		return true
	case []any:
		return len(value) == 0
	default:
		return value == nil || value == ""
	}
}
