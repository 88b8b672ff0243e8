package scenarios

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/raysim/raysim/model/spec"
	"github.com/raysim/raysim/scenarios/internal/tree"
)

// The limits on what a scenario may ask of the models.
const (
	maxVirtualTime = 90 * 24 * time.Hour
	maxNodes       = 10_000
	maxReplicas    = 10_000
	maxRPS         = 100_000_000
)

// checkValue applies the rules that follow from types and tags, to value and all inside it. f is the key that holds it.
func (v *validator) checkValue(value reflect.Value, f field, path keyPath) {
	if value.Kind() == reflect.Pointer {
		if !value.IsNil() {
			v.checkValue(value.Elem(), f, path)
		}
		return
	}
	known := len(v.problems)
	switch typed := value.Interface().(type) {
	case spec.Duration:
		v.checkDuration(time.Duration(typed), path)
	case spec.Delay:
		v.checkDuration(typed.Min, path)
		v.checkDuration(typed.Max, path)
		if typed.Max < typed.Min && (v.root != nil || typed.Max != 0) {
			v.fail(path, "min %s is greater than max %s", spec.Duration(typed.Min), spec.Duration(typed.Max))
		}
	case resource.Quantity:
		if typed.Sign() < 0 {
			v.fail(path, "%s is negative", &typed)
		}
	default:
		v.checkShape(value, f, path)
	}
	// A type's own rules would only repeat what is wrong with its parts.
	pointer := reflect.New(value.Type())
	pointer.Elem().Set(value)
	if own, ok := pointer.Interface().(interface{ Validate() error }); ok && len(v.problems) == known {
		v.check(path, own.Validate())
	}
}

func (v *validator) checkShape(value reflect.Value, f field, path keyPath) {
	switch kind := value.Kind(); {
	case value.Type() == manifestsType || value.Type() == rawType:
	case kind == reflect.String:
		v.checkEnum(value.String(), f, path)
	case value.CanInt() && value.Int() < 0, value.CanFloat() && value.Float() < 0:
		v.fail(path, "%v is negative", value)
	case value.CanFloat() && (math.IsNaN(value.Float()) || math.IsInf(value.Float(), 0)):
		v.fail(path, "%v is not a finite number", value)
	case kind == reflect.Struct:
		for _, inner := range fieldsOf(value.Type()) {
			v.checkValue(value.FieldByIndex(inner.index), inner, path.key(inner.name))
		}
	case kind == reflect.Slice:
		f.required = true
		for i := range value.Len() {
			v.checkValue(value.Index(i), f, path.index(i))
		}
	case kind == reflect.Map:
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return slices.Compare(fmt.Append(nil, a), fmt.Append(nil, b)) })
		for _, key := range keys {
			name := fmt.Sprint(key)
			if names := valuesOf(key.Type()); names != nil && !slices.Contains(names, name) {
				v.failUnknown(path.key(name), f.name+" name", name, names)
			}
			v.checkValue(value.MapIndex(key), f, path.key(name))
		}
	}
}

func (v *validator) checkEnum(text string, f field, path keyPath) {
	if f.enum != nil && (text != "" || f.required) && !slices.Contains(f.enum, text) && !v.later(text) {
		sort := "value"
		switch {
		case f.typ == reflect.TypeFor[spec.FaultKind]():
			sort = "fault kind"
		case f.name == "profile" || f.name == "platform" || f.name == "role":
			sort = f.name
		}
		v.failUnknown(path, sort, text, f.enum)
	}
	// A manifest's strings may hold braces, but a name in the scenario may not.
	if f.name == "name" && anyTemplate.MatchString(text) {
		v.check(path, tree.UnexpandedTemplate(tree.Place{}, anyTemplate.FindString(text)))
	}
}

func (v *validator) checkDuration(duration time.Duration, path keyPath) {
	if duration < 0 {
		v.fail(path, "the duration %s is negative", duration)
	} else if duration > maxVirtualTime {
		v.fail(path, "%s is longer than the limit of %s of virtual time", spec.Duration(duration), spec.Duration(maxVirtualTime))
	}
}
