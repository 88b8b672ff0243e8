package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/raysim/raysim/internal/object"
)

// path leads into an object. Its parts are keys and, for lists, indexes.
type path []part

type part struct {
	key string
	// index is negative for a key.
	index int
}

func (p path) String() string {
	var text strings.Builder
	for _, part := range p {
		if part.index < 0 {
			text.WriteString("." + part.key)
		} else {
			fmt.Fprintf(&text, "[%d]", part.index)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// under reports whether the path is, or leads through, one written as text.
func (p path) under(prefix string) bool {
	rest, found := strings.CutPrefix(p.String(), prefix)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

func (p path) in(o object.Object) any {
	var value any = map[string]any(o)
	for _, part := range p {
		value = part.of(value)
	}
	return value
}

func (p part) of(value any) any {
	if fields, isMap := value.(map[string]any); isMap && p.index < 0 {
		return fields[p.key]
	}
	if items, isList := value.([]any); isList && p.index >= 0 && p.index < len(items) {
		return items[p.index]
	}
	return nil
}

// partsOf lists what is inside either of two values. It is false where one of them has no inside.
func partsOf(a, b any) (parts []part, nested bool) {
	firstMap, firstIsMap := a.(map[string]any)
	secondMap, secondIsMap := b.(map[string]any)
	if (firstIsMap || a == nil) && (secondIsMap || b == nil) {
		keys := slices.AppendSeq(slices.Collect(maps.Keys(firstMap)), maps.Keys(secondMap))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			parts = append(parts, part{key, -1})
		}
		return parts, true
	}
	firstList, firstIsList := a.([]any)
	secondList, secondIsList := b.([]any)
	for i := range max(len(firstList), len(secondList)) {
		parts = append(parts, part{index: i})
	}
	return parts, (firstIsList || a == nil) && (secondIsList || b == nil)
}

// same compares two values at a path. Zero is a value, but empty text is none, and a quantity has many spellings.
func (p path) same(a, b any) bool {
	if a == nil || b == nil {
		return (a == nil || a == "") && (b == nil || b == "")
	}
	if slices.ContainsFunc(p, func(part part) bool { return part.key == "resources" || part.key == "sizeLimit" }) {
		first, firstErr := resource.ParseQuantity(fmt.Sprint(a))
		second, secondErr := resource.ParseQuantity(fmt.Sprint(b))
		if firstErr == nil && secondErr == nil {
			return first.Cmp(second) == 0
		}
	}
	return fmt.Sprintf("%#v", a) == fmt.Sprintf("%#v", b)
}

// alike is same for an object that the operator wrote, and which may therefore lack a zero.
func (p path) alike(a, b any) bool {
	isZero := func(value any) bool { return value == nil || value == false || value == int64(0) }
	return p.same(a, b) || isZero(a) && isZero(b)
}

// Fate is what came of an edited field.
type Fate int

// The fates. A field that is NoChange is written another way but means the same.
const (
	NoChange Fate = iota
	InNewCluster
	InPlace
	InServe
	Stored
	Ignored
	Rejected
)

// Field is an edited field of a RayService.
type Field struct {
	Path   string
	Fate   Fate
	Reason string
}

// changed judges each value that differs. Something added or removed whole is one field if all in it fared alike.
func changed(at path, before, after any, judge func(path) (Fate, string)) []Field {
	parts, nested := partsOf(before, after)
	if !nested {
		if at.same(before, after) {
			return nil
		}
		if fate, reason := judge(at); fate != NoChange {
			return []Field{{at.String(), fate, reason}}
		}
		return nil
	}
	var fields []Field
	for _, part := range parts {
		fields = append(fields, changed(append(slices.Clip(at), part), part.of(before), part.of(after), judge)...)
	}
	if len(fields) > 1 && len(at) > 1 && (before == nil || after == nil) &&
		!slices.ContainsFunc(fields, func(field Field) bool { return field.Fate != fields[0].Fate }) {
		return []Field{{at.String(), fields[0].Fate, fields[0].Reason}}
	}
	return fields
}

// Differ reports whether two manifests of one object say different things.
func Differ(before, after object.Object) bool {
	return len(changed(nil, content(before), content(after), func(path) (Fate, string) { return InPlace, "" })) > 0
}

// content leaves out the namespace, which one of two manifests of an object may leave unsaid.
func content(o object.Object) map[string]any {
	return o.With(nil, "metadata", "namespace").With(nil, "apiVersion")
}
