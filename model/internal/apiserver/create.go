package apiserver

import (
	"errors"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
)

func (op *operation) create(sent object.Object) (*entry, error) {
	o, err := op.address(sent)
	if err != nil {
		return nil, err
	}
	if err := op.checkNamespace(o); err != nil {
		return nil, err
	}
	next, err := op.admit(op.initial(o), nil)
	if err != nil {
		return nil, err
	}
	if version := o.Text("metadata", "resourceVersion"); version != "" && version != "0" {
		return nil, errors.New("resourceVersion should not be set on objects to be created")
	}
	if existing := op.table.get(keyOf(next.object)); existing != nil {
		err := apierrors.NewAlreadyExists(op.resource.GroupResource(), next.object.Name())
		if existing.object.Deleting() {
			err.ErrStatus.Message = "object is being deleted: " + err.ErrStatus.Message
		}
		return nil, err
	}
	op.created = true
	if !op.dryRun {
		op.server.store(op.table, next)
		op.server.report(op.Actor, history.Created, nil, next.object)
		op.reportLosses(next.object)
	}
	return next, nil
}

// initial sets the fields that are the server's to set on a new object.
func (op *operation) initial(o object.Object) object.Object {
	metadata := object.Object{}
	maps.Copy(metadata, o.Map("metadata"))
	for _, name := range []string{"resourceVersion", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink"} {
		delete(metadata, name)
	}
	if prefix := metadata.Text("generateName"); prefix != "" && o.Name() == "" {
		metadata["name"] = op.generateName(prefix)
	}
	metadata["uid"] = op.server.newUID()
	metadata["creationTimestamp"] = timestamp(op.server.now())
	if op.resource.HasGeneration {
		metadata["generation"] = int64(1)
	}
	o = o.With(metadata, "metadata")
	if op.Version.HasStatus && !op.resource.CreatesStatus {
		o = o.With(op.emptyStatus(), "status")
	}
	return o
}

// emptyStatus is nil for a custom resource, and the zero value of a built-in kind's status.
func (op *operation) emptyStatus() any {
	if op.resource.Custom() {
		return nil
	}
	empty, err := runtime.DefaultUnstructuredConverter.ToUnstructured(op.resource.New())
	must(err)
	return empty["status"]
}

func (op *operation) generateName(prefix string) string {
	const alphabet, suffixLength, longestName = "bcdfghjklmnpqrstvwxz2456789", 5, 63
	for {
		name := []byte(prefix[:min(len(prefix), longestName-suffixLength)])
		for range suffixLength {
			name = append(name, alphabet[op.server.names.IntN(len(alphabet))])
		}
		if op.table.get(key{op.Namespace, string(name)}) == nil {
			return string(name)
		}
	}
}

// newUID returns a version 4 UUID.
func (s *Server) newUID() string {
	high, low := s.uids.Uint64(), s.uids.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", high>>32, high>>16&0xffff, high&0xfff, 0x8000|low>>50, low&(1<<48-1))
}
