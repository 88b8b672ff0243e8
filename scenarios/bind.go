package scenarios

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/raysim/raysim/model/spec"
	"github.com/raysim/raysim/scenarios/internal/tree"
)

// unboundValue is a let reference in a field that cannot hold text, such as a duration.
type unboundValue struct {
	// path starts at the step.
	path keyPath
	text string
}

// Bind returns the step with ${name} replaced for these names, which earlier let steps remembered.
// A reference that is a whole value keeps the value's type. The error says what the values made invalid.
func (s Step) Bind(values map[string]any) (Step, error) {
	if len(values) == 0 && len(s.unbound) == 0 {
		return s, nil
	}
	b := binder{at: tree.Place{Source: &tree.Source{Name: s.Position.File}, Line: s.Position.Line}}
	b.expander.Has = func(name string) bool { _, has := values[name]; return has }
	b.expander.Value = func(name string) (*tree.Node, error) { return tree.FromPlain(b.at, writable(values[name])), nil }

	bound := deepCopy(s)
	bound.unbound = nil
	b.bind(reflect.ValueOf(&bound).Elem())
	for _, value := range s.unbound {
		target := reflect.ValueOf(&bound)
		for _, key := range value.path {
			f, _ := fieldsOf(pointee(target.Type())).find(key)
			target = reflect.Indirect(target).FieldByIndex(f.index)
		}
		b.decode(b.expand(tree.String(b.at, value.text)), target, value.path)
	}
	if len(b.problems) == 0 && !reflect.DeepEqual(s, bound) {
		v := validator{fallback: s.Position, variables: slices.Sorted(maps.Keys(values)), bound: true}
		v.checkValue(reflect.ValueOf(bound), field{}, nil)
		v.checkStep(bound, nil)
		b.problems = v.problems
	}
	if len(b.problems) > 0 {
		return Step{}, b.err()
	}
	return bound, nil
}

// writable turns durations into text, as a scenario writes them.
func writable(value any) any {
	if duration, ok := value.(time.Duration); ok {
		return spec.Duration(duration).String()
	}
	return value
}

type binder struct {
	decoder
	at       tree.Place
	expander tree.Expander
}

func (b *binder) check(err error) {
	if err != nil {
		b.addError(positionOf(b.at), err)
	}
}

func (b *binder) expand(node *tree.Node) *tree.Node {
	b.check(b.expander.Expand(node))
	return node
}

func (b *binder) bind(value reflect.Value) {
	switch target := value.Addr().Interface().(type) {
	case *Position, *Override:
		return
	case *Manifest:
		fields, err := b.expand(tree.FromPlain(b.at, target.Object)).Plain()
		b.check(err)
		target.Object, _ = fields.(map[string]any)
		return
	case *json.RawMessage:
		b.bindJSON(target)
		return
	}
	switch value.Kind() {
	case reflect.String:
		text, err := b.expander.ExpandText(b.at, value.String())
		b.check(err)
		value.SetString(text)
	case reflect.Pointer:
		if !value.IsNil() {
			b.bind(value.Elem())
		}
	case reflect.Slice:
		for i := range value.Len() {
			b.bind(value.Index(i))
		}
	case reflect.Map:
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			boundKey, entry := detached(key), detached(value.MapIndex(key))
			b.bind(boundKey)
			b.bind(entry)
			value.SetMapIndex(key, reflect.Value{})
			value.SetMapIndex(boundKey, entry)
		}
	case reflect.Struct:
		for _, field := range value.Fields() {
			if field.CanSet() {
				b.bind(field)
			}
		}
	}
}

func (b *binder) bindJSON(raw *json.RawMessage) {
	if !strings.Contains(string(*raw), "${") {
		return
	}
	documents, err := tree.ParseJSON(string(*raw), b.at.Source)
	if err == nil {
		*raw, err = b.expand(documents[0]).JSON()
	}
	if err != nil {
		b.add(positionOf(b.at), "%v", err)
	}
}
