package scenarios

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/raysim/raysim/model/spec"
)

// The types that are not written as their Go shape suggests.
var (
	delayType     = reflect.TypeFor[spec.Delay]()
	durationType  = reflect.TypeFor[spec.Duration]()
	manifestsType = reflect.TypeFor[Manifests]()
	overrideType  = reflect.TypeFor[Override]()
	positionType  = reflect.TypeFor[Position]()
	quantityType  = reflect.TypeFor[resource.Quantity]()
	rateType      = reflect.TypeFor[spec.Rate]()
	rawType       = reflect.TypeFor[json.RawMessage]()
	waitType      = reflect.TypeFor[Wait]()
)

// delayRange is the long form of a spec.Delay.
type delayRange struct {
	Min spec.Duration `json:"min" doc:"The shortest delay."`
	Max spec.Duration `json:"max" doc:"The longest delay."`
}

// field is a key of the format, as a struct's tags describe it.
type field struct {
	name     string
	doc      string
	enum     []string
	required bool
	index    []int
	typ      reflect.Type
}

type fieldList []field

// fieldsOf lists a struct's keys, with those of the structs that it embeds.
func fieldsOf(structType reflect.Type) fieldList {
	var fields fieldList
	for declared := range structType.Fields() {
		name, options, _ := strings.Cut(declared.Tag.Get("json"), ",")
		if declared.Anonymous && name == "" && declared.Type.Kind() == reflect.Struct {
			for _, embedded := range fieldsOf(declared.Type) {
				embedded.index = slices.Concat(declared.Index, embedded.index)
				fields = append(fields, embedded)
			}
			continue
		}
		if name == "" || name == "-" || !declared.IsExported() {
			continue
		}
		found := field{
			name: name, doc: declared.Tag.Get("doc"), enum: valuesOf(declared.Type), index: declared.Index, typ: declared.Type,
			required: !strings.Contains(options, "omit"),
		}
		if values := declared.Tag.Get("enum"); values != "" {
			found.enum = strings.Split(values, ",")
		}
		fields = append(fields, found)
	}
	return fields
}

func (l fieldList) find(name string) (field, bool) {
	if i := slices.IndexFunc(l, func(f field) bool { return f.name == name }); i >= 0 {
		return l[i], true
	}
	return field{}, false
}

func (l fieldList) names() []string {
	names := make([]string, len(l))
	for i, f := range l {
		names[i] = f.name
	}
	return names
}

// setKeys lists the keys that a struct gives a value.
func setKeys(value any) []string {
	var names []string
	for _, f := range fieldsOf(reflect.TypeOf(value)) {
		if !reflect.ValueOf(value).FieldByIndex(f.index).IsZero() {
			names = append(names, f.name)
		}
	}
	return names
}

// valuesOf lists the values of the types that have a list of their own instead of an enum tag.
func valuesOf(t reflect.Type) []string {
	switch t {
	case reflect.TypeFor[spec.FaultKind]():
		return texts(spec.FaultKinds())
	case reflect.TypeFor[spec.DelayName]():
		return texts(spec.DelayNames())
	}
	return nil
}

func texts[T ~string](values []T) []string {
	converted := make([]string, len(values))
	for i, value := range values {
		converted[i] = string(value)
	}
	return converted
}

func readsText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func readsJSON(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

func pointee(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

// isScalar reports whether a type has no written form but a single value.
func isScalar(t reflect.Type) bool {
	switch t = pointee(t); t.Kind() {
	case reflect.Struct, reflect.Map, reflect.Slice, reflect.Interface:
		return t == quantityType || t == overrideType || readsText(t)
	}
	return true
}
