package apiserver

import (
	"maps"
	"path"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/apiserver/jsontree"
)

// put replaces an object or its status.
func (op *operation) put(sent object.Object) (*entry, error) {
	o, err := op.address(sent)
	if err != nil {
		return nil, err
	}
	current, err := op.current()
	if err != nil {
		if op.resource.CreatesOnUpdate && !op.statusOnly() && o.UID() == "" {
			return op.create(o.With(nil, "metadata", "resourceVersion"))
		}
		if !op.resource.CreatesOnUpdate || op.statusOnly() {
			return nil, err
		}
		current = &entry{}
	}
	if uid := o.UID(); uid != "" && uid != current.object.UID() {
		return nil, op.conflict("StorageError: invalid object, Code: 4, Key: %s, ResourceVersion: 0, AdditionalErrorMsg: "+
			"Precondition failed: UID in precondition: %s, UID in object meta: %s",
			path.Join("/registry", op.resource.Kind.Group, op.resource.Plural, op.Namespace, op.Name), uid, current.object.UID())
	}
	return op.update(o, current)
}

// update is where every change to an existing object ends up, deletion aside.
func (op *operation) update(o object.Object, current *entry) (*entry, error) {
	if err := op.checkResourceVersion(o, current.object); err != nil {
		return nil, err
	}
	old := current.at(op.Version)
	next, err := op.admit(op.successor(op.trackFields(o, old), old), current)
	if err != nil {
		return nil, err
	}
	defer op.reportLosses(next.object)
	switch {
	case op.dryRun:
	case current.object.Deleting() && !held(next.object) && current.object.Int("metadata", "deletionGracePeriodSeconds") == 0:
		op.server.erase(op.table, op.key())
		op.server.report(op.Actor, history.Removed, current.object, nil)
	case jsontree.EqualExcept(next.persisted, current.persisted):
		current.valid = next.valid
		return current, nil
	default:
		op.server.store(op.table, next)
		op.server.report(op.Actor, op.UpdateVerb(), current.object, next.object)
	}
	return next, nil
}

func (op *operation) checkResourceVersion(o, current object.Object) error {
	switch o.Text("metadata", "resourceVersion") {
	case current.Text("metadata", "resourceVersion"):
		return nil
	case "", "0":
		if !op.resource.NeedsResourceVersion {
			return nil
		}
		kind := object.Kind{Group: op.resource.Kind.Group, Kind: op.resource.Plural}
		return apierrors.NewInvalid(kind, op.Name, field.ErrorList{
			field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update"),
		})
	default:
		return op.conflict("the object has been modified; please apply your changes to the latest version and try again")
	}
}

// successor takes from o what this call may change, and the rest from old.
func (op *operation) successor(o, old object.Object) object.Object {
	if !op.statusOnly() {
		next := o.With(inheritMetadata(o.Map("metadata"), old.Map("metadata")), "metadata")
		if op.Version.HasStatus {
			next = next.With(old["status"], "status")
		}
		return next
	}
	next := old.With(o["status"], "status")
	if op.resource.Custom() {
		return next.With(o.Get("metadata", "managedFields"), "metadata", "managedFields")
	}
	// Built-in kinds let a status update change labels and the like.
	metadata := inheritMetadata(o.Map("metadata"), old.Map("metadata"))
	if op.resource.Kind == object.Pod {
		metadata = metadata.With(old.Get("metadata", "ownerReferences"), "ownerReferences")
	}
	return next.With(metadata, "metadata")
}

func inheritMetadata(sent, old object.Object) object.Object {
	metadata := maps.Clone(sent)
	delete(metadata, "generation")
	for _, name := range []string{"resourceVersion", "generation", "creationTimestamp", "deletionTimestamp"} {
		if value := old[name]; value != nil {
			metadata[name] = value
		}
	}
	for _, name := range []string{"uid", "deletionGracePeriodSeconds"} {
		if value := old[name]; value != nil && metadata[name] == nil {
			metadata[name] = value
		}
	}
	return metadata
}
