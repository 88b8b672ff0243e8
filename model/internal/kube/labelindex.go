package kube

import (
	"maps"
	"slices"

	"github.com/raysim/raysim/internal/object"
)

type label struct{ namespace, key, value string }

// labelIndex finds objects by their labels, or Services by their selectors. Each entry holds the object's whole set.
type labelIndex map[label]map[object.Ref]object.Object

func (x labelIndex) add(ref object.Ref, labels object.Object) {
	for key := range labels {
		at := label{ref.Namespace, key, labels.Text(key)}
		if x[at] == nil {
			x[at] = map[object.Ref]object.Object{}
		}
		x[at][ref] = labels
	}
}

func (x labelIndex) remove(ref object.Ref, labels object.Object) {
	for key := range labels {
		at := label{ref.Namespace, key, labels.Text(key)}
		if delete(x[at], ref); len(x[at]) == 0 {
			delete(x, at)
		}
	}
}

// candidates returns, in order, a small set that holds every object with all of selector's labels.
func (x labelIndex) candidates(namespace string, selector object.Object) []object.Ref {
	var fewest map[object.Ref]object.Object
	for key := range selector {
		entry := x[label{namespace, key, selector.Text(key)}]
		if entry == nil {
			return nil
		}
		if fewest == nil || len(entry) < len(fewest) {
			fewest = entry
		}
	}
	return slices.SortedFunc(maps.Keys(fewest), object.Ref.Compare)
}

// within returns, in order, the objects whose sets are all among labels.
func (x labelIndex) within(namespace string, labels object.Object) []object.Ref {
	var found []object.Ref
	for key := range labels {
	next:
		for ref, selector := range x[label{namespace, key, labels.Text(key)}] {
			for wanted, value := range selector {
				if labels[wanted] != value {
					continue next
				}
			}
			found = append(found, ref)
		}
	}
	slices.SortFunc(found, object.Ref.Compare)
	return slices.Compact(found)
}
