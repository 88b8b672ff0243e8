package apiserver

import (
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/apiserver/jsontree"
)

// acceptDeleteOptions comes before delete and deleteCollection.
func (op *operation) acceptDeleteOptions(options metav1.DeleteOptions) error {
	if errs := metavalidation.ValidateDeleteOptions(&options); len(errs) > 0 {
		return invalidOptions("DeleteOptions", errs)
	}
	op.dryRun = op.dryRun || len(options.DryRun) > 0
	if op.resource.OrphansByDefault && options.PropagationPolicy == nil && orphanOption(options) == nil {
		op.warn("child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them " +
			"or set propagationPolicy=Orphan to suppress this warning")
	}
	return nil
}

// delete returns the object's last state, and whether it is gone.
func (op *operation) delete(options metav1.DeleteOptions) (last *entry, gone bool, err error) {
	current, err := op.current()
	if err != nil {
		return nil, false, err
	}
	old := current.at(op.Version)
	if err := op.checkPreconditions(old, options.Preconditions); err != nil {
		return nil, false, err
	}
	marked, err := op.mark(old, options)
	if err != nil {
		return nil, false, err
	}
	gone = !held(marked) && marked.Int("metadata", "deletionGracePeriodSeconds") == 0
	last = current
	// Only a pod whose grace period this call sets or ends is written on its way out.
	if !gone || op.resource.Kind == object.Pod && (!old.Deleting() || old.Int("metadata", "deletionGracePeriodSeconds") > 0) {
		if next := op.toStorage(marked, false); !jsontree.EqualExcept(next.persisted, current.persisted) {
			last = next
		}
	}
	if !op.dryRun {
		op.commitDeletion(current, last, gone)
	}
	if gone && !op.dryRun {
		last = entryOf(last.object.With(op.server.resourceVersion(), "metadata", "resourceVersion"))
	}
	return last, gone, nil
}

func (op *operation) commitDeletion(current, last *entry, gone bool) {
	s, old := op.server, current.object
	if last != current {
		s.store(op.table, last)
	}
	switch {
	case gone && old.Deleting():
		s.erase(op.table, op.key())
		s.report(op.Actor, history.Removed, old, nil)
	case gone:
		s.erase(op.table, op.key())
		s.report(op.Actor, history.Deleted, old, nil)
	case last == current:
	case old.Deleting():
		s.report(op.Actor, history.Updated, old, last.object)
	default:
		s.report(op.Actor, history.Deleted, old, last.object)
		if op.resource.Kind == object.Namespace {
			s.finishNamespace(op.Name)
		}
	}
}

func (op *operation) checkPreconditions(o object.Object, preconditions *metav1.Preconditions) error {
	if preconditions == nil {
		return nil
	}
	if uid := preconditions.UID; uid != nil && string(*uid) != o.UID() {
		return op.conflictOfKind("the UID in the precondition (%s) does not match the UID in record (%s). "+
			"The object might have been deleted and then recreated", *uid, o.UID())
	}
	if wanted, stored := preconditions.ResourceVersion, o.Text("metadata", "resourceVersion"); wanted != nil && *wanted != stored {
		return op.conflictOfKind("the ResourceVersion in the precondition (%s) does not match the ResourceVersion in record (%s). "+
			"The object might have been modified", *wanted, stored)
	}
	return nil
}

// mark returns the object with the deletion timestamp, grace period and finalizers that this call leaves it with.
func (op *operation) mark(o object.Object, options metav1.DeleteOptions) (object.Object, error) {
	now := op.server.now()
	if op.resource.Kind == object.Namespace {
		return op.terminateNamespace(o)
	}
	deadline, grace := now, int64(0)
	switch remaining := int64(o.Int("metadata", "deletionGracePeriodSeconds")); {
	case !o.Deleting():
		if op.resource.Kind == object.Pod {
			grace = podGrace(o, options)
			deadline = now.Add(time.Duration(grace) * time.Second)
		}
		if generation := o.Int("metadata", "generation"); generation > 0 {
			o = o.With(int64(generation+1), "metadata", "generation")
		}
	case remaining == 0:
		deadline = o.Time("metadata", "deletionTimestamp")
	case options.GracePeriodSeconds == nil || askedGrace(*options.GracePeriodSeconds) >= remaining:
		return o, nil
	default:
		grace = askedGrace(*options.GracePeriodSeconds)
		deadline = o.Time("metadata", "deletionTimestamp").Add(time.Duration(grace-remaining) * time.Second)
		if deadline.Before(now) {
			deadline, grace = now, min(grace, 1)
		}
	}
	metadata := o.Map("metadata").With(timestamp(deadline), "deletionTimestamp").With(grace, "deletionGracePeriodSeconds")
	return o.With(metadata.With(op.propagationFinalizers(o, options), "finalizers"), "metadata"), nil
}

func askedGrace(seconds int64) int64 {
	if seconds < 0 {
		return 1
	}
	return seconds
}

// podGrace is zero for a pod that no kubelet has to stop.
func podGrace(pod object.Object, options metav1.DeleteOptions) int64 {
	phase := pod.Text("status", "phase")
	switch {
	case pod.Text("spec", "nodeName") == "" || phase == "Succeeded" || phase == "Failed":
		return 0
	case options.GracePeriodSeconds != nil:
		return askedGrace(*options.GracePeriodSeconds)
	default:
		return askedGrace(int64(pod.Int("spec", "terminationGracePeriodSeconds")))
	}
}

// propagationFinalizers returns the object's finalizers, with the one that tells the garbage collector what to do.
func (op *operation) propagationFinalizers(o object.Object, options metav1.DeleteOptions) any {
	const orphan, foreground = metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents
	existing := finalizers(o)
	wanted := ""
	switch orphans := orphanOption(options); {
	case op.resource.Kind == object.Event || op.resource.Kind == object.EventV1:
	case orphans != nil:
		wanted = map[bool]string{true: orphan}[*orphans]
	case options.PropagationPolicy != nil:
		wanted = map[metav1.DeletionPropagation]string{
			metav1.DeletePropagationOrphan: orphan, metav1.DeletePropagationForeground: foreground,
		}[*options.PropagationPolicy]
	case slices.Contains(existing, foreground):
		wanted = foreground
	case slices.Contains(existing, orphan) || op.resource.OrphansByDefault:
		wanted = orphan
	}
	var kept []any
	for _, finalizer := range existing {
		if finalizer == wanted || finalizer != orphan && finalizer != foreground {
			kept = append(kept, finalizer)
		}
	}
	if wanted != "" && !slices.Contains(existing, wanted) {
		kept = append(kept, wanted)
	}
	if kept == nil {
		return nil
	}
	return kept
}

func orphanOption(options metav1.DeleteOptions) *bool {
	return options.OrphanDependents //nolint:staticcheck // deprecated, and still honoured
}

func finalizers(o object.Object) []string { return o.Texts("metadata", "finalizers") }

// held reports whether finalizers keep an object from going.
func held(o object.Object) bool {
	return len(finalizers(o)) > 0 || o.Kind() == object.Namespace && len(o.Texts("spec", "finalizers")) > 0
}

// deleteCollection returns the objects as they were.
func (op *operation) deleteCollection(options metav1.DeleteOptions) ([]*entry, error) {
	selection, _, err := op.selection()
	if err != nil {
		return nil, err
	}
	entries := selection.among(op.table.in(op.Namespace))
	for _, doomed := range entries {
		op.Name = doomed.object.Name()
		if _, _, err := op.delete(options); err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return entries, nil
}
