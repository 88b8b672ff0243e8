package kube

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/cluster"
	"github.com/raysim/raysim/model/spec"
)

// GarbageCollector deletes objects whose owners are gone, carries out foreground and orphaning deletions, and empties
// namespaces that are being deleted.
type GarbageCollector struct {
	env *cluster.Env
	// dependents is keyed by the owner's UID.
	dependents map[string]map[object.Ref]bool
	// kinds holds each kind seen, and whether it is namespaced.
	kinds  map[object.Kind]bool
	queued map[object.Ref]bool
}

// NewGarbageCollector starts a GarbageCollector.
func NewGarbageCollector(env *cluster.Env) *GarbageCollector {
	g := &GarbageCollector{
		env: env, dependents: map[string]map[object.Ref]bool{}, kinds: map[object.Kind]bool{}, queued: map[object.Ref]bool{},
	}
	env.API.Watch(object.Kind{}, g.changed)
	return g
}

func owners(o object.Object) []object.Object { return o.List("metadata", "ownerReferences") }

func hasFinalizer(o object.Object, finalizer string) bool {
	return slices.Contains(o.Texts("metadata", "finalizers"), finalizer)
}

// begins reports whether a change starts a deletion that waits on the finalizer.
func begins(before, after object.Object, finalizer string) bool {
	return after.Deleting() && hasFinalizer(after, finalizer) && (!before.Deleting() || !hasFinalizer(before, finalizer))
}

func (g *GarbageCollector) changed(before, after object.Object) {
	sameOwner := func(a, b object.Object) bool {
		return a.Text("uid") == b.Text("uid") && a.Bool("blockOwnerDeletion") == b.Bool("blockOwnerDeletion")
	}
	if before == nil || after == nil || !slices.EqualFunc(owners(before), owners(after), sameOwner) {
		g.relink(before, after)
	}
	foreground := begins(before, after, metav1.FinalizerDeleteDependents)
	if after == nil || foreground {
		for _, dependent := range g.dependentsOf(before) {
			g.enqueue(dependent)
		}
	}
	switch {
	case after == nil:
		delete(g.dependents, before.UID())
	case foreground, begins(before, after, metav1.FinalizerOrphanDependents), after.Kind() == object.Namespace && after.Deleting():
		g.enqueue(after.Ref())
	}
}

// relink follows a change of owners. As in Kubernetes, a new dependent of an owner that is being deleted is left
// alone until something else makes the collector look at that owner.
func (g *GarbageCollector) relink(before, after object.Object) {
	for _, owner := range owners(before) {
		delete(g.dependents[owner.Text("uid")], before.Ref())
		blocks := func(reference object.Object) bool {
			return reference.Text("uid") == owner.Text("uid") && reference.Bool("blockOwnerDeletion")
		}
		released := after == nil || blocks(owner) && !slices.ContainsFunc(owners(after), blocks)
		if live := g.resolve(before, owner); released && live.Deleting() {
			g.enqueue(live.Ref())
		}
	}
	if after == nil {
		return
	}
	g.kinds[after.Kind()] = after.Namespace() != ""
	for _, owner := range owners(after) {
		uid := owner.Text("uid")
		if g.dependents[uid] == nil {
			g.dependents[uid] = map[object.Ref]bool{}
		}
		g.dependents[uid][after.Ref()] = true
		if g.resolve(after, owner) == nil {
			g.enqueue(after.Ref())
		}
	}
}

func (g *GarbageCollector) dependentsOf(owner object.Object) []object.Ref {
	return slices.SortedFunc(maps.Keys(g.dependents[owner.UID()]), object.Ref.Compare)
}

// resolve returns the object that an owner reference names, or nil.
func (g *GarbageCollector) resolve(dependent, owner object.Object) object.Object {
	for _, namespace := range []string{dependent.Namespace(), ""} {
		live := g.env.API.Get(object.Ref{Kind: owner.Kind(), Namespace: namespace, Name: owner.Text("name")})
		if live != nil && live.UID() == owner.Text("uid") {
			return live
		}
	}
	return nil
}

func (g *GarbageCollector) enqueue(ref object.Ref) {
	if g.queued[ref] {
		return
	}
	g.queued[ref] = true
	g.env.Begin(cluster.Activity{Object: ref, What: "awaits the garbage collector", Retry: true}, g.env.Delay(spec.GarbageCollection), func() {
		delete(g.queued, ref)
		if o := g.env.API.Get(ref); o.Deleting() {
			g.finishDeletion(o)
		} else if o != nil {
			g.collect(o)
		}
	})
}

func (g *GarbageCollector) collect(o object.Object) {
	var kept []any
	awaited := false
	for _, owner := range owners(o) {
		if o.Namespace() == "" && g.kinds[owner.Kind()] {
			return // a cluster-scoped object cannot name a namespaced owner, and is never collected
		}
		switch live := g.resolve(o, owner); {
		case live.Deleting() && hasFinalizer(live, metav1.FinalizerDeleteDependents):
			awaited = true
		case live != nil:
			kept = append(kept, map[string]any(owner))
		}
	}
	switch {
	case len(kept) == len(owners(o)):
	case len(kept) > 0:
		g.setMetadata(o, "ownerReferences", kept)
	default:
		if awaited {
			g.breakCycle(o)
		}
		policy := metav1.DeletePropagationBackground
		if awaited && len(g.dependents[o.UID()]) > 0 || hasFinalizer(o, metav1.FinalizerDeleteDependents) {
			policy = metav1.DeletePropagationForeground
		} else if hasFinalizer(o, metav1.FinalizerOrphanDependents) {
			policy = metav1.DeletePropagationOrphan
		}
		_ = g.env.API.Delete(history.Kubernetes, o.Ref(), metav1.DeleteOptions{PropagationPolicy: &policy})
	}
}

// breakCycle stops an object from blocking its owners if one of its dependents is itself waiting for dependents, since
// the three may be waiting for each other. Like Kubernetes, it does not check that they are.
func (g *GarbageCollector) breakCycle(o object.Object) {
	if !slices.ContainsFunc(g.dependentsOf(o), func(ref object.Ref) bool {
		dependent := g.env.API.Get(ref)
		return dependent.Deleting() && hasFinalizer(dependent, metav1.FinalizerDeleteDependents)
	}) {
		return
	}
	var unblocked []any
	for _, owner := range owners(o) {
		if owner.Bool("blockOwnerDeletion") {
			owner = owner.With(false, "blockOwnerDeletion")
		}
		unblocked = append(unblocked, map[string]any(owner))
	}
	g.setMetadata(o, "ownerReferences", unblocked)
}

func (g *GarbageCollector) finishDeletion(o object.Object) {
	isThis := func(owner object.Object) bool { return owner.Text("uid") == o.UID() }
	switch {
	case o.Kind() == object.Namespace:
		g.emptyNamespace(o.Name())
	case hasFinalizer(o, metav1.FinalizerOrphanDependents):
		for _, ref := range g.dependentsOf(o) {
			if dependent := g.env.API.Get(ref); dependent != nil {
				var kept []any
				for _, owner := range slices.DeleteFunc(owners(dependent), isThis) {
					kept = append(kept, map[string]any(owner))
				}
				g.setMetadata(dependent, "ownerReferences", kept)
			}
		}
		g.dropFinalizer(o, metav1.FinalizerOrphanDependents)
	case hasFinalizer(o, metav1.FinalizerDeleteDependents):
		blocked := false
		for _, ref := range g.dependentsOf(o) {
			dependent := g.env.API.Get(ref)
			blocks := slices.ContainsFunc(owners(dependent), func(owner object.Object) bool {
				return isThis(owner) && owner.Bool("blockOwnerDeletion")
			})
			blocked = blocked || blocks
			if blocks && !dependent.Deleting() {
				g.collect(dependent)
			}
		}
		if !blocked {
			g.dropFinalizer(o, metav1.FinalizerDeleteDependents)
		}
	}
}

func (g *GarbageCollector) emptyNamespace(namespace string) {
	var contents []object.Ref
	for kind, namespaced := range g.kinds {
		if namespaced {
			for _, o := range g.env.API.List(kind, namespace) {
				contents = append(contents, o.Ref())
			}
		}
	}
	slices.SortFunc(contents, object.Ref.Compare)
	for _, ref := range contents {
		_ = g.env.API.Delete(history.Kubernetes, ref, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	}
}

func (g *GarbageCollector) dropFinalizer(o object.Object, finalizer string) {
	var kept []any
	for _, other := range o.Texts("metadata", "finalizers") {
		if other != finalizer {
			kept = append(kept, other)
		}
	}
	g.setMetadata(o, "finalizers", kept)
}

func (g *GarbageCollector) setMetadata(o object.Object, field string, list []any) {
	changed := o.With(nil, "metadata", field)
	if len(list) > 0 {
		changed = o.With(list, "metadata", field)
	}
	_, _ = g.env.API.Update(history.Kubernetes, changed)
}
