package apiserver

import (
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/apiserver/apicall"
	"github.com/raysim/raysim/model/internal/apiserver/served"
)

// operation is one call under way, whether it came over HTTP or from a model.
type operation struct {
	*apicall.Call
	server   *Server
	table    *table
	resource *served.Resource

	dryRun bool
	// applied means that server-side apply has already worked out managedFields.
	applied bool
	// created is set by a call that made a new object, whatever its method.
	created  bool
	warnings []string
	// lost lists the paths that the CRD dropped from what was sent.
	lost []string
}

func (s *Server) begin(call *apicall.Call) *operation {
	t := s.tables[call.Version.Resource.Kind]
	op := &operation{Call: call, server: s, table: t, resource: t.resource, dryRun: call.Query.Has("dryRun")}
	if call.Version.Deprecation != "" {
		op.warn(call.Version.Deprecation)
	}
	return op
}

func (op *operation) key() key { return key{op.Namespace, op.Name} }

func (op *operation) statusOnly() bool { return op.Subresource == "status" }

func (op *operation) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(op.warnings, warning) {
			op.warnings = append(op.warnings, warning)
		}
	}
}

// current returns the object that the call names.
func (op *operation) current() (*entry, error) {
	if found := op.table.get(op.key()); found != nil {
		return found, nil
	}
	return nil, apierrors.NewNotFound(op.resource.GroupResource(), op.Name)
}

func (op *operation) conflict(format string, arguments ...any) error {
	return apierrors.NewConflict(op.resource.GroupResource(), op.Name, fmt.Errorf(format, arguments...))
}

// decode reads an object, and treats its unknown fields as the call's fieldValidation says.
func (op *operation) decode(body []byte) (object.Object, error) {
	decoded, err := op.Version.Rules.Decode(body, op.table.memo(op.key(), op.Version))
	if err != nil {
		return nil, err
	}
	switch op.Query.Get("fieldValidation") {
	case metav1.FieldValidationIgnore:
	case metav1.FieldValidationStrict:
		if len(decoded.Strict) > 0 {
			return decoded.Object, fmt.Errorf("strict decoding error: %s", strings.Join(decoded.Strict, ", "))
		}
	default:
		op.warn(decoded.Strict...)
	}
	op.lost = op.Concerns(decoded.Lost)
	return decoded.Object, nil
}

// decodeObject reads the body of a creation or an update.
func (op *operation) decodeObject(body []byte) (object.Object, error) {
	sent, err := op.decode(body)
	if err != nil {
		kind := op.resource.Kind.Kind
		return sent, apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %s: %v", kind, op.Version.Name, kind, err))
	}
	return sent, nil
}

// address makes an object agree with the URL about its type, namespace and name.
func (op *operation) address(o object.Object) (object.Object, error) {
	for _, expected := range []struct{ field, label, value string }{
		{"apiVersion", "API version", op.Version.APIVersion()},
		{"kind", "kind", op.resource.Kind.Kind},
	} {
		switch found := o.Text(expected.field); found {
		case expected.value:
		case "":
			o = o.With(expected.value, expected.field)
		default:
			return nil, apierrors.NewBadRequest(fmt.Sprintf("the %[1]s in the data (%s) does not match the expected %[1]s (%[3]s)",
				expected.label, found, expected.value))
		}
	}
	switch namespace := o.Namespace(); {
	case namespace == op.Namespace:
	case !op.resource.Namespaced:
		o = o.With(nil, "metadata", "namespace")
	case namespace == "":
		o = o.With(op.Namespace, "metadata", "namespace")
	default:
		return nil, apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	if op.Name != "" && o.Name() != op.Name {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", o.Name(), op.Name))
	}
	return o, nil
}

// reportLosses records what an accepted call lost.
func (op *operation) reportLosses(o object.Object) {
	if len(op.lost) > 0 && !op.dryRun {
		paths := slices.Compact(slices.Sorted(slices.Values(op.lost)))
		op.server.journal.Pruned(history.Pruned{Actor: op.Actor, Ref: o.Ref(), Paths: paths, CRDs: op.resource.Source})
	}
}

// conflictOfKind is conflict where the real server names the kind rather than the resource.
func (op *operation) conflictOfKind(format string, arguments ...any) error {
	name := schema.GroupResource{Group: op.resource.Kind.Group, Resource: op.resource.Kind.Kind}
	return apierrors.NewConflict(name, op.Name, fmt.Errorf(format, arguments...))
}

func invalidOptions(kind string, errs field.ErrorList) error {
	return apierrors.NewInvalid(object.Kind{Group: metav1.GroupName, Kind: kind}, "", errs)
}
