package apiserver

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
)

// checkNamespace refuses a new object whose namespace is missing or on its way out.
func (op *operation) checkNamespace(o object.Object) error {
	if !op.resource.Namespaced {
		return nil
	}
	namespace := op.server.Get(object.Ref{Kind: object.Namespace, Name: op.Namespace})
	if namespace == nil {
		return apierrors.NewNotFound(corev1.Resource("namespaces"), op.Namespace)
	}
	if !namespace.Deleting() {
		return nil
	}
	err := apierrors.NewForbidden(op.resource.GroupResource(), cmp.Or(o.Name(), o.Text("metadata", "generateName")),
		fmt.Errorf("unable to create new content in namespace %s because it is being terminated", op.Namespace))
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type:    corev1.NamespaceTerminatingCause,
		Message: fmt.Sprintf("namespace %s is being terminated", op.Namespace),
		Field:   "metadata.namespace",
	}}
	return err
}

func (op *operation) terminateNamespace(namespace object.Object) (object.Object, error) {
	switch {
	case op.Name == metav1.NamespaceDefault || op.Name == metav1.NamespaceSystem || op.Name == metav1.NamespacePublic:
		return nil, apierrors.NewForbidden(op.resource.GroupResource(), op.Name, errors.New("this namespace may not be deleted"))
	case namespace.Deleting():
		return namespace, nil
	}
	return namespace.With(timestamp(op.server.now()), "metadata", "deletionTimestamp").
		With(string(corev1.NamespaceTerminating), "status", "phase"), nil
}

// finishNamespace lets a terminating namespace go once it is empty.
func (s *Server) finishNamespace(name string) {
	namespaces := s.tables[object.Namespace]
	current := namespaces.get(key{Name: name})
	if current == nil || !current.object.Deleting() || current.object.Get("spec", "finalizers") == nil {
		return
	}
	for _, t := range s.tables {
		if len(t.in(name)) > 0 {
			return
		}
	}
	next := entryOf(current.object.With(nil, "spec", "finalizers"))
	if held(next.object) {
		s.store(namespaces, next)
		s.report(history.Kubernetes, history.Updated, current.object, next.object)
		return
	}
	s.erase(namespaces, key{Name: name})
	s.report(history.Kubernetes, history.Removed, current.object, nil)
}
