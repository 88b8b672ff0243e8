package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/apiserver/jsontree"
	"github.com/raysim/raysim/model/internal/apiserver/served"
)

// apply is server-side apply.
func (op *operation) apply(patch []byte) (*entry, error) {
	configuration := map[string]any{}
	if err := yaml.Unmarshal(patch, &configuration); err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("error decoding YAML: %v", err))
	}
	current, missing := op.current()
	live := object.Object{"apiVersion": op.Version.APIVersion(), "kind": op.resource.Kind.Kind}
	if missing == nil {
		live = current.at(op.Version)
	} else if op.statusOnly() {
		return nil, missing
	}
	manager, err := op.fieldManager()
	if err != nil {
		return nil, err
	}
	merged, err := manager.Apply(wrap(live.Copy()), wrap(configuration), op.managerName(), op.Query.Get("force") == "true")
	if err != nil {
		return nil, op.repeatable(err, configuration)
	}
	op.applied = true
	o, err := op.decode(encode(unwrap(merged)))
	if err != nil {
		return nil, fmt.Errorf("failed to convert new object (%s/%s; %s) to proper version: %w", op.Namespace, op.Name, op.Version.GVK(), err)
	}
	if o, err = op.address(o); err != nil {
		return nil, err
	}
	o = op.restamp(o, live)
	if missing == nil {
		return op.update(o, current)
	}
	if o.UID() != "" {
		return nil, op.conflict("uid mismatch: the provided object specified UID %s, and no existing object was found", o.UID())
	}
	return op.create(o.With(nil, "metadata", "resourceVersion"))
}

// repeatable rewords the field manager's errors where they depend on map order: it names whichever undeclared field
// it meets first, and lists other faults as it finds them.
func (op *operation) repeatable(err error, configuration object.Object) error {
	const undeclared = "field not declared in schema"
	if apierrors.ReasonForError(err) != metav1.StatusReasonUnknown {
		return err
	}
	if !strings.Contains(err.Error(), undeclared) {
		lines := strings.Split(err.Error(), "\n")
		slices.Sort(lines[1:])
		return errors.New(strings.Join(lines, "\n"))
	}
	decoded, _ := op.Version.Rules.Decode(encode(configuration), nil)
	if len(decoded.Strict) == 0 {
		return errors.New("failed to convert the object to a version that one of its managers used: " + undeclared)
	}
	path := strings.Trim(strings.TrimPrefix(decoded.Strict[0], "unknown field "), `"`)
	return fmt.Errorf("failed to create typed patch object (%s/%s; %s): .%s: %s", op.Namespace, op.Name, op.Version.GVK(), path, undeclared)
}

// trackFields brings managedFields up to date. That is slow, so only objects that have been applied to have them.
func (op *operation) trackFields(o, old object.Object) object.Object {
	tracked := old.Get("metadata", "managedFields")
	switch {
	case op.applied || tracked == nil && o.Get("metadata", "managedFields") == nil:
		return o
	case op.statusOnly() && jsontree.EqualButForTimes(o["status"], old["status"]):
		return o.With(tracked, "metadata", "managedFields")
	}
	manager, err := op.fieldManager()
	var updated runtime.Object
	if err == nil {
		updated, err = manager.Update(wrap(old.Copy()), wrap(o.Copy()), op.managerName())
	}
	if err != nil {
		// The real server also lets the write through, and forgets who owns what.
		return o.With(nil, "metadata", "managedFields")
	}
	return op.restamp(unwrap(updated), old)
}

func (op *operation) managerName() string {
	return cmp.Or(op.Query.Get("fieldManager"), string(op.Actor))
}

func (op *operation) fieldManager() (*managedfields.FieldManager, error) {
	types, err := op.Version.Rules.TypeConverter()
	if err != nil {
		return nil, err
	}
	ignored := fieldpath.NewSet()
	switch {
	case op.statusOnly():
		ignored = fieldpath.NewSet(fieldpath.MakePathOrDie("spec"))
	case op.Version.HasStatus:
		ignored = fieldpath.NewSet(fieldpath.MakePathOrDie("status"))
	}
	gvk, versions := op.Version.GVK(), converter{op.resource}
	reset := fieldpath.NewExcludeFilterSetMap(map[fieldpath.APIVersion]*fieldpath.Set{fieldpath.APIVersion(op.Version.APIVersion()): ignored})
	return managedfields.NewDefaultCRDFieldManager(types, versions, versions, versions, gvk, gvk.GroupVersion(), op.Subresource, reset)
}

// restamp replaces the wall-clock times that the field manager wrote, and restores the order that depends on them.
// A write that would change nothing else keeps the old times, and so stays a no-op.
func (op *operation) restamp(o, old object.Object) object.Object {
	entries, oldEntries := o.List("metadata", "managedFields"), old.List("metadata", "managedFields")
	if len(entries) == 0 {
		return o
	}
	sameFields := len(entries) == len(oldEntries)
	for i, managed := range entries {
		known := slices.IndexFunc(oldEntries, func(other object.Object) bool { return jsontree.EqualExcept(managed, other, "time", "fieldsV1") })
		if managed["time"] != nil && (known < 0 || managed["time"] != oldEntries[known]["time"]) {
			entries[i] = managed.With(timestamp(op.server.now()), "time")
		}
		sameFields = sameFields && known >= 0 && jsontree.EqualExcept(managed, oldEntries[known], "time")
	}
	if sameFields {
		if unstamped := o.With(old.Get("metadata", "managedFields"), "metadata", "managedFields"); jsontree.EqualExcept(op.successor(unstamped, old), old) {
			return unstamped
		}
	}
	slices.SortFunc(entries, func(a, b object.Object) int {
		order := 0
		for _, name := range []string{"operation", "time", "manager", "apiVersion", "subresource"} {
			order = cmp.Or(order, cmp.Compare(a.Text(name), b.Text(name)))
		}
		return order
	})
	list := make([]any, len(entries))
	for i, managed := range entries {
		list[i] = map[string]any(managed)
	}
	return o.With(list, "metadata", "managedFields")
}

func wrap(o object.Object) *unstructured.Unstructured { return &unstructured.Unstructured{Object: o} }

func unwrap(o runtime.Object) object.Object { return o.(*unstructured.Unstructured).Object }

// converter is the scheme that a field manager needs, for unstructured objects of one kind.
type converter struct{ resource *served.Resource }

func (c converter) New(gvk schema.GroupVersionKind) (runtime.Object, error) {
	return wrap(object.Object{"apiVersion": gvk.GroupVersion().String(), "kind": gvk.Kind}), nil
}

// Default leaves defaulting to the decoding that follows.
func (converter) Default(runtime.Object) {}

func (c converter) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	from := in.GetObjectKind().GroupVersionKind()
	to, _ := target.KindForGroupVersionKinds([]schema.GroupVersionKind{from})
	if to == from {
		return in, nil
	}
	version := c.resource.Version(to.Version)
	if version == nil {
		return nil, runtime.NewNotRegisteredGVKErrForTarget("apiserver", from, target)
	}
	return wrap(unwrap(in).With(version.APIVersion(), "apiVersion")), nil
}

func (converter) Convert(in, _, _ any) error {
	return fmt.Errorf("cannot convert %T in place", in)
}

func (converter) ConvertFieldLabel(_ schema.GroupVersionKind, label, value string) (string, string, error) {
	return label, value, nil
}
