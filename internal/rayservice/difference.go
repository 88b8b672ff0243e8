package rayservice

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/raysim/raysim/internal/object"
)

// Difference is a field that two specs disagree on.
type Difference struct {
	Path      string
	Want, Got any
}

// Differences compares two specs as their readers would: an empty or zero value is as good as none, and a quantity
// is equal to the same quantity written another way. Fields whose names are in ignore are passed over at any depth.
func Differences(want, got object.Object, ignore ...string) []Difference {
	var found []Difference
	var walk func(path string, inResources bool, want, got any)
	walk = func(path string, inResources bool, want, got any) {
		wantMap, wantIsMap := want.(map[string]any)
		gotMap, gotIsMap := got.(map[string]any)
		wantList, wantIsList := want.([]any)
		gotList, gotIsList := got.([]any)
		switch {
		case (wantIsMap || want == nil) && (gotIsMap || got == nil):
			keys := slices.AppendSeq(slices.Collect(maps.Keys(wantMap)), maps.Keys(gotMap))
			slices.Sort(keys)
			for _, key := range slices.Compact(keys) {
				if !slices.Contains(ignore, key) {
					walk(path+"."+key, inResources || key == "resources" || key == "sizeLimit", wantMap[key], gotMap[key])
				}
			}
		case (wantIsList || want == nil) && (gotIsList || got == nil):
			for i := range max(len(wantList), len(gotList)) {
				walk(fmt.Sprintf("%s[%d]", path, i), inResources, item(wantList, i), item(gotList, i))
			}
		case isZero(want) && isZero(got), reflect.DeepEqual(want, got), inResources && sameQuantity(want, got):
		default:
			found = append(found, Difference{Path: path[1:], Want: want, Got: got})
		}
	}
	walk("", false, map[string]any(want), map[string]any(got))
	return found
}

func item(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return nil
}

func isZero(value any) bool { return value == nil || reflect.ValueOf(value).IsZero() }

func sameQuantity(a, b any) bool {
	first, firstErr := resource.ParseQuantity(fmt.Sprint(a))
	second, secondErr := resource.ParseQuantity(fmt.Sprint(b))
	return firstErr == nil && secondErr == nil && first.Cmp(second) == 0
}
