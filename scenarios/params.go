package scenarios

import (
	"slices"

	"github.com/raysim/raysim/scenarios/internal/tree"
)

const maxParams = 1_000

// replaceParams replaces the references to declared params, which may use each other.
func replaceParams(root *tree.Node) error {
	params := root.Get("params")
	if params == nil || params.Kind != tree.Map {
		return nil
	}
	if len(params.Fields) > maxParams {
		return params.Errorf("params: there are more than the limit of %d", maxParams)
	}
	values := map[string]*tree.Node{}
	for _, param := range params.Fields {
		values[param.Key.Text] = param.Value
	}
	started, done := map[string]bool{}, map[string]bool{}
	expander := &tree.Expander{Has: func(name string) bool { return values[name] != nil }}
	expander.Value = func(name string) (*tree.Node, error) {
		switch {
		case done[name]:
			return values[name], nil
		case started[name]:
			return nil, values[name].Errorf("params.%s: the param refers to itself", name)
		}
		started[name] = true
		err := expander.Expand(values[name])
		done[name] = true
		return values[name], err
	}
	for _, name := range params.Keys() {
		if _, err := expander.Value(name); err != nil {
			return err
		}
	}
	for _, entry := range root.Fields {
		if entry.Value == params {
			continue
		}
		if err := expander.Expand(entry.Value); err != nil {
			return err
		}
	}
	return nil
}

// mentions reports whether text has a reference to one of these names.
func mentions(text string, names []string) bool {
	return len(names) > 0 && slices.ContainsFunc(tree.References(text), func(name string) bool { return slices.Contains(names, name) })
}
