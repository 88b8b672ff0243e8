package model

import (
	"maps"
	"reflect"
	"slices"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
)

// submit records an accepted write: the application of a manifest or, if that is nil, a patch of what was before.
func (w *World) submit(ref object.Ref, manifest, before object.Object) {
	submitted := history.Submitted{Ref: ref}
	w.noteWritten(&submitted, manifest, before, w.Get(ref))
	w.env.History.Record(submitted)
}

// noteWritten keeps track of an object as its user wrote it, which defaults, pruning and controllers do not alter, and
// adds to a fact what one edit made of that.
func (w *World) noteWritten(fact *history.Submitted, manifest, before, after object.Object) {
	was, is := w.written[fact.Ref], map[string]any{}
	if manifest != nil {
		before, after = nil, manifest
	} else {
		maps.Copy(is, was)
	}
	fact.Paths = append(fact.Paths, changedPaths(before, after)...)
	for _, edit := range append(object.Edits(after, before), object.EmptyEdits(after, before)...) {
		path := edit.Path.String()
		if is[path] = edit.Want; manifest == nil || !reflect.DeepEqual(was[path], edit.Want) {
			fact.Changed = append(fact.Changed, path)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(was)) {
		if was[path] != nil && is[path] == nil && manifest != nil {
			fact.Changed = append(fact.Changed, path)
		}
	}
	w.written[fact.Ref] = is
}
