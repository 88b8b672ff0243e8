// Package dump reads what kubectl get printed of a live cluster: the state to start from, whether a run got there, and
// the delays that its timestamps show.
package dump

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/scenarios"
)

// LastApplied is the annotation in which kubectl apply keeps its manifest.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// Dump is a user's objects with all that a cluster added to them. Plain manifests are a dump of nothing.
type Dump struct {
	objects map[object.Ref]object.Object
	// order lists them by kind, namespace and name, and owned those that each owns.
	order []object.Ref
	owned map[object.Ref][]object.Ref
}

// Read indexes objects, in that namespace if they name none.
func Read(manifests scenarios.Manifests, namespace string) *Dump {
	d := &Dump{objects: map[object.Ref]object.Object{}, owned: map[object.Ref][]object.Ref{}}
	for _, manifest := range manifests {
		o := object.Object(manifest.Object)
		if o.Namespace() == "" && !IsClusterScoped(o.Kind()) {
			o = o.With(namespace, "metadata", "namespace")
		}
		d.objects[o.Ref()] = o
	}
	d.order = slices.SortedFunc(maps.Keys(d.objects), object.Ref.Compare)
	for _, ref := range d.order {
		if owner := ownerOf(d.objects[ref]); owner.Name != "" {
			d.owned[owner] = append(d.owned[owner], ref)
		}
	}
	return d
}

// Get returns an object, or nil.
func (d *Dump) Get(ref object.Ref) object.Object { return d.objects[ref] }

// List returns the objects of a kind, in order.
func (d *Dump) List(kind object.Kind) []object.Object { return d.among(d.order, kind) }

func (d *Dump) ownedBy(owner object.Ref, kind object.Kind) []object.Object {
	return d.among(d.owned[owner], kind)
}

func (d *Dump) among(refs []object.Ref, kind object.Kind) (found []object.Object) {
	for _, ref := range refs {
		if ref.Kind == kind {
			found = append(found, d.objects[ref])
		}
	}
	return found
}

// IsClusterScoped knows the kinds without a namespace that manifests commonly hold.
func IsClusterScoped(kind object.Kind) bool {
	return slices.Contains([]string{
		"Node", "NodePool", "Namespace", "GatewayClass", "CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding", "PriorityClass", "RuntimeClass",
		"StorageClass", "PersistentVolume", "IngressClass",
	}, kind.Kind)
}

// IsLive reports whether an object was read from an API server.
func IsLive(o object.Object) bool {
	return o.UID() != "" || o.Text("metadata", "resourceVersion") != ""
}

// IsRecord reports whether an object only tells of a cluster's state, so that nobody would apply it.
func IsRecord(o object.Object) bool {
	switch o.Kind() {
	case object.Pod:
		return IsLive(o) || ownerOf(o).Name != "" || o.Text("status", "phase") != ""
	case object.Event, object.EventV1:
		return true
	case object.Lease, object.Endpoints:
		return IsLive(o) && o.Get("metadata", "annotations", LastApplied) == nil
	}
	return ownerOf(o).Kind == deployment
}

// ownerOf returns an object's controller, or else its first owner, or the zero Ref.
func ownerOf(o object.Object) object.Ref {
	owners := o.List("metadata", "ownerReferences")
	if len(owners) == 0 {
		return object.Ref{}
	}
	owner := owners[max(0, slices.IndexFunc(owners, func(owner object.Object) bool { return owner.Bool("controller") }))]
	return o.Ref().Sibling(owner.Kind(), owner.Text("name"))
}

// roots lists the live RayServices, and the live RayClusters that no Ray object owns.
func (d *Dump) roots() []object.Object {
	return slices.DeleteFunc(slices.Concat(d.List(object.RayService), d.List(object.RayCluster)), func(o object.Object) bool {
		return !IsLive(o) && o.Map("status") == nil || o.Deleting() || rayservice.ManagedElsewhere(o) || ownerOf(o).Kind.Group == object.RayService.Group
	})
}

// takenAt is the latest time at which anything is known to have happened.
func (d *Dump) takenAt() (latest time.Time) {
	for _, o := range d.objects {
		latest = later(latest, o.Time("metadata", "creationTimestamp"), o.Time("lastTimestamp"), o.Time("status", "lastUpdateTime"), lastMove(o))
		for _, condition := range o.List("status", "conditions") {
			latest = later(latest, condition.Time("lastHeartbeatTime"))
		}
	}
	return latest
}

// lastMove is when an object was made, a condition of it changed, or its traffic was moved.
func lastMove(o object.Object) time.Time {
	latest := later(o.Time("metadata", "creationTimestamp"), o.Time("status", pendingStatus, "lastTrafficMigratedTime"))
	for _, condition := range o.List("status", "conditions") {
		latest = later(latest, condition.Time("lastTransitionTime"))
	}
	return latest
}

func later(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// Release returns the KubeRay release that last wrote to every service's cluster, or "" if no one release did.
func (d *Dump) Release() (release string) {
	for _, service := range d.List(object.RayService) {
		cluster := d.Get(cmp.Or(rayservice.Pending(service), rayservice.Active(service)))
		stamp := cluster.Text("metadata", "annotations", "ray.io/kuberay-version")
		if release = cmp.Or(release, stamp); stamp != "" && stamp != release {
			return ""
		}
	}
	return release
}
