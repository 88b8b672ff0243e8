package sim

import (
	"encoding/json"
	"maps"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/raysim/raysim/scenarios"
)

// fragment writes the parts of a variant that the axes lead to, as YAML. A list is given whole, since one item of it
// could not be pasted.
func fragment(variant *scenarios.Scenario, axes []Axis) (string, error) {
	if len(axes) == 0 {
		return "", nil
	}
	text, err := variant.Marshal()
	if err != nil {
		return "", err
	}
	var whole map[string]any
	keepNumbers := func(decoder *json.Decoder) *json.Decoder { decoder.UseNumber(); return decoder }
	if err := yaml.Unmarshal(text, &whole, keepNumbers); err != nil {
		return "", err
	}
	part := map[string]any{}
	for _, axis := range axes {
		copyPath(part, whole, strings.NewReplacer(`["`, ".", `"]`, "", `"`, "", "'", "", `\.`, ".").Replace(axis.Path))
	}
	text, err = yaml.Marshal(part)
	return string(text), err
}

func copyPath(to, from map[string]any, path string) {
	// Keys may hold dots, so the longest that fits wins.
	key := ""
	for candidate := range maps.Keys(from) {
		if rest, fits := strings.CutPrefix(path, candidate); fits && (rest == "" || rest[0] == '.' || rest[0] == '[') && len(candidate) > len(key) {
			key = candidate
		}
	}
	if key == "" {
		key, _, _ = strings.Cut(strings.ReplaceAll(path, "[", "."), ".") // the variant leaves it at its default
	}
	inner, isMap := from[key].(map[string]any)
	rest, goesOn := strings.CutPrefix(path[len(key):], ".")
	if !isMap || !goesOn {
		to[key] = from[key]
		return
	}
	target, started := to[key].(map[string]any)
	if !started {
		target = map[string]any{}
		to[key] = target
	}
	copyPath(target, inner, rest)
}
