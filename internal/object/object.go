// Package object reads Kubernetes objects held as unstructured data.
//
// raysim never decodes a Ray object into KubeRay's types: a typed round trip would hide version skew.
package object

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is a Kubernetes object, or any map inside one, with int64 and float64 for numbers.
// Stored objects are shared and must not be changed: use Copy or With. Accessors return zero for what is absent.
type Object map[string]any

// Get returns the value at path, or nil.
func (o Object) Get(path ...string) any {
	var value any = map[string]any(o)
	for _, key := range path {
		fields, ok := value.(map[string]any)
		if !ok {
			return nil
		}
		value = fields[key]
	}
	return value
}

// Text returns the string at path.
func (o Object) Text(path ...string) string {
	text, _ := o.Get(path...).(string)
	return text
}

// Bool returns the boolean at path.
func (o Object) Bool(path ...string) bool {
	value, _ := o.Get(path...).(bool)
	return value
}

// Number returns the number at path, and whether there is one.
func (o Object) Number(path ...string) (float64, bool) {
	switch value := o.Get(path...).(type) {
	case int64:
		return float64(value), true
	case float64:
		return value, true
	}
	return 0, false
}

// Int returns the whole number at path.
func (o Object) Int(path ...string) int { return o.IntOr(0, path...) }

// IntOr returns the whole number at path, or fallback where there is none.
func (o Object) IntOr(fallback int, path ...string) int {
	if value, ok := o.Number(path...); ok {
		return int(value)
	}
	return fallback
}

// Map returns the map at path.
func (o Object) Map(path ...string) Object {
	fields, _ := o.Get(path...).(map[string]any)
	return fields
}

// List returns the maps in the list at path.
func (o Object) List(path ...string) []Object {
	items, _ := o.Get(path...).([]any)
	list := make([]Object, 0, len(items))
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok {
			list = append(list, fields)
		}
	}
	return list
}

// Texts returns the strings in the list at path.
func (o Object) Texts(path ...string) []string {
	items, _ := o.Get(path...).([]any)
	var texts []string
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// TextMap returns the string entries of the map at path.
func (o Object) TextMap(path ...string) map[string]string {
	fields := o.Map(path...)
	texts := make(map[string]string, len(fields))
	for key, value := range fields {
		if text, ok := value.(string); ok {
			texts[key] = text
		}
	}
	return texts
}

// Time returns the RFC 3339 time at path.
func (o Object) Time(path ...string) time.Time {
	at, _ := time.Parse(time.RFC3339, o.Text(path...))
	return at
}

// Copy returns a deep copy.
func (o Object) Copy() Object { return runtime.DeepCopyJSON(o) }

// With returns an object that has value at path, or nothing there if value is nil. It shares all else with o.
func (o Object) With(value any, path ...string) Object {
	// Room for one key more would double the size of a map with eight, and a history holds very many.
	changed := make(Object, len(o))
	for key, field := range o {
		changed[key] = field
	}
	if nested, ok := value.(Object); ok {
		value = map[string]any(nested)
	}
	switch {
	case len(path) > 1:
		changed[path[0]] = map[string]any(o.Map(path[0]).With(value, path[1:]...))
	case value == nil:
		delete(changed, path[0])
	default:
		changed[path[0]] = value
	}
	return changed
}

// Name returns metadata.name.
func (o Object) Name() string { return o.Text("metadata", "name") }

// Namespace returns metadata.namespace.
func (o Object) Namespace() string { return o.Text("metadata", "namespace") }

// UID returns metadata.uid.
func (o Object) UID() string { return o.Text("metadata", "uid") }

// Label returns one label.
func (o Object) Label(key string) string { return o.Text("metadata", "labels", key) }

// Deleting reports whether the object has a deletion timestamp.
func (o Object) Deleting() bool { return o.Get("metadata", "deletionTimestamp") != nil }

// Kind returns the object's group and kind.
func (o Object) Kind() Kind {
	return schema.FromAPIVersionAndKind(o.Text("apiVersion"), o.Text("kind")).GroupKind()
}

// Ref returns the object's identity.
func (o Object) Ref() Ref { return Ref{Kind: o.Kind(), Namespace: o.Namespace(), Name: o.Name()} }

// Owner returns the first owner of that kind, if there is one.
func (o Object) Owner(kind Kind) (Ref, bool) {
	for _, owner := range o.List("metadata", "ownerReferences") {
		if owner.Kind() == kind {
			return Ref{Kind: kind, Namespace: o.Namespace(), Name: owner.Text("name")}, true
		}
	}
	return Ref{}, false
}

// Condition returns the entry of status.conditions with that type.
func (o Object) Condition(conditionType string) Object {
	items, _ := o.Get("status", "conditions").([]any)
	for _, item := range items {
		if condition, ok := item.(map[string]any); ok && condition["type"] == conditionType {
			return condition
		}
	}
	return nil
}

// Is reports whether that condition's status is True.
func (o Object) Is(conditionType string) bool {
	return o.Condition(conditionType).Text("status") == "True"
}

// Decode converts the object into a typed one.
func Decode[T any](o Object) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(o, typed)
}

// Encode converts a pointer to a Kubernetes API type into an Object.
func Encode[T any](typed *T) Object {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		panic(err) // API types always convert
	}
	return fields
}
