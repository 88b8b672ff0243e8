package scenarios

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/raysim/raysim/scenarios/internal/tree"
)

// Marshal writes the scenario as YAML that loads back from any folder, the same but for positions and Origin.
// Manifests are written inline; overrides and checkouts keep their paths.
func (s *Scenario) Marshal() ([]byte, error) {
	complete := *s
	complete.APIVersion, complete.Kind = cmp.Or(s.APIVersion, apiVersion), cmp.Or(s.Kind, scenarioKind)
	encoded, err := json.Marshal(&complete)
	if err != nil {
		return nil, fmt.Errorf("writing the scenario: %w", err)
	}
	documents, err := tree.ParseJSON(string(encoded), &tree.Source{Name: s.Origin})
	if err != nil {
		return nil, fmt.Errorf("writing the scenario: %w", err)
	}
	root := documents[0]
	restoreEmpty(root, reflect.ValueOf(complete))
	root.Set("seed", tree.FromPlain(root.Place, s.Seed)) // 0 is not the default
	order := fieldsOf(reflect.TypeFor[Scenario]()).names()
	slices.SortFunc(root.Fields, func(a, b tree.Field) int {
		return slices.Index(order, a.Key.Text) - slices.Index(order, b.Key.Text)
	})
	for i, step := range s.Steps {
		for _, value := range step.unbound {
			last := len(value.path) - 1
			value.path[:last].find(root.Get("steps").Items[i]).Set(value.path[last], tree.String(root.Place, value.text))
		}
	}
	root.Escape(slices.Sorted(maps.Keys(s.Params)))
	return root.YAML()
}

// restoreEmpty puts back the empty lists and maps that omitempty dropped, since none can differ from the default.
func restoreEmpty(node *tree.Node, value reflect.Value) {
	value = reflect.Indirect(value)
	switch {
	case value.Kind() == reflect.Slice && value.Type() != rawType && value.Len() == len(node.Items):
		for i, item := range node.Items {
			restoreEmpty(item, value.Index(i))
		}
	case value.Kind() == reflect.Struct && node.Kind == tree.Map:
		for _, f := range fieldsOf(value.Type()) {
			switch inner := value.FieldByIndex(f.index); {
			case node.Get(f.name) != nil:
				restoreEmpty(node.Get(f.name), inner)
			case inner.IsZero() || f.typ == rawType || f.typ == rateType:
			case inner.Kind() == reflect.Slice:
				node.Set(f.name, &tree.Node{Place: node.Place, Kind: tree.List})
			case inner.Kind() == reflect.Map:
				node.Set(f.name, &tree.Node{Place: node.Place, Kind: tree.Map})
			}
		}
	}
}

// MarshalJSON writes the object alone.
func (m Manifest) MarshalJSON() ([]byte, error) { return json.Marshal(m.Object) }

// MarshalJSON writes the path alone.
func (o Override) MarshalJSON() ([]byte, error) { return json.Marshal(o.Path) }

// MarshalJSON writes the state, or {until, timeout}.
func (w Wait) MarshalJSON() ([]byte, error) {
	if w.State != "" {
		return json.Marshal(w.State)
	}
	type longForm Wait
	return json.Marshal(longForm(w))
}
