package object

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Difference is a single value that two objects disagree on.
type Difference struct {
	Path      Path
	Want, Got any
}

// Edits lists the values that are not the Same in two objects, in order. It suits what a user wrote, where a zero
// can override a default.
func Edits(want, got Object) []Difference {
	return edits(nil, map[string]any(want), map[string]any(got))
}

// Differences lists the values that are not Alike, apart from those under a key in ignore. It suits what a
// controller wrote, since Go types leave out zeros.
func Differences(want, got Object, ignore ...string) []Difference {
	return slices.DeleteFunc(Edits(want, got), func(d Difference) bool { return d.Path.Alike(d.Want, d.Got) || d.Path.hasKey(ignore...) })
}

// EmptyEdits lists the empty maps that only one of two objects has, which Edits takes for no value. To a controller,
// securityContext: {} may differ from none.
func EmptyEdits(want, got Object) []Difference {
	return emptyEdits(nil, map[string]any(want), map[string]any(got))
}

func emptyEdits(at Path, want, got any) (found []Difference) {
	steps, _ := stepsInto(want, got)
	_, wantIsMap := want.(map[string]any)
	_, gotIsMap := got.(map[string]any)
	if len(steps) == 0 && (wantIsMap && got == nil || gotIsMap && want == nil) {
		return []Difference{{at, want, got}}
	}
	for _, step := range steps {
		found = append(found, emptyEdits(append(slices.Clip(at), step), step.of(want), step.of(got))...)
	}
	return found
}

func edits(at Path, want, got any) (found []Difference) {
	steps, areContainers := stepsInto(want, got)
	if !areContainers && !at.Same(want, got) {
		return []Difference{{at, want, got}}
	}
	for _, step := range steps {
		found = append(found, edits(append(slices.Clip(at), step), step.of(want), step.of(got))...)
	}
	return found
}

// stepsInto lists the keys of two maps, or the indexes of two lists. Either may be nil.
func stepsInto(want, got any) (steps []Step, areContainers bool) {
	wantMap, wantIsMap := want.(map[string]any)
	gotMap, gotIsMap := got.(map[string]any)
	wantList, wantIsList := want.([]any)
	gotList, gotIsList := got.([]any)
	switch {
	case (wantIsMap || want == nil) && (gotIsMap || got == nil):
		keys := slices.AppendSeq(slices.Collect(maps.Keys(wantMap)), maps.Keys(gotMap))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			steps = append(steps, Step{key, -1})
		}
	case (wantIsList || want == nil) && (gotIsList || got == nil):
		for i := range max(len(wantList), len(gotList)) {
			steps = append(steps, Step{Index: i})
		}
	default:
		return nil, false
	}
	return steps, true
}

func (p Path) hasKey(keys ...string) bool {
	return slices.ContainsFunc(p, func(step Step) bool { return slices.Contains(keys, step.Key) })
}

// Same compares two values at the path. Empty text is no value, and 1 CPU is 1000m.
func (p Path) Same(a, b any) bool {
	if reflect.DeepEqual(a, b) || (a == nil || a == "") && (b == nil || b == "") {
		return true
	}
	if !p.hasKey("resources", "sizeLimit", "divisor", "overhead", "storage") {
		return false
	}
	first, firstErr := resource.ParseQuantity(fmt.Sprint(a))
	second, secondErr := resource.ParseQuantity(fmt.Sprint(b))
	return firstErr == nil && secondErr == nil && first.Cmp(second) == 0
}

// Alike is Same, except that 0 and false are no value either.
func (p Path) Alike(a, b any) bool {
	isZero := func(value any) bool {
		// Go writes out a quantity that is not set, where the field is no pointer.
		return value == nil || reflect.ValueOf(value).IsZero() || value == "0" && p.hasKey("divisor")
	}
	return isZero(a) && isZero(b) || p.Same(a, b)
}
