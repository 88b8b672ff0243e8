package exposure

import (
	"cmp"
	"context"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	finalizer       = "ray.openshift.ai/oauth-finalizer"
	localAnnotation = "sdk.codeflare.dev/local_interactive"
)

var (
	rayClusterKind = schema.GroupVersionKind{Group: "ray.io", Version: "v1", Kind: "RayCluster"}
	routeKind      = schema.GroupVersionKind{Group: "route.openshift.io", Version: "v1", Kind: "Route"}
)

func empty(kind schema.GroupVersionKind) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind)
	return o
}

// cluster is all that either behavior reads of a RayCluster.
type cluster struct {
	name, namespace string
	uid             types.UID
	headService     string
	// local asks for the client port to be exposed too.
	local bool
	// suspend is what the spec asks for, and suspended what the status reports.
	suspend, suspended bool
	deleting, held     bool
}

func readCluster(o *unstructured.Unstructured) cluster {
	text := func(path ...string) string {
		value, _, _ := unstructured.NestedString(o.Object, path...)
		return value
	}
	c := cluster{
		name: o.GetName(), namespace: o.GetNamespace(), uid: o.GetUID(), suspended: text("status", "state") == "suspended",
		deleting: o.GetDeletionTimestamp() != nil, held: controllerutil.ContainsFinalizer(o, finalizer),
	}
	c.headService = cmp.Or(text("status", "head", "serviceName"), text("spec", "headGroupSpec", "headService", "metadata", "name"), c.usualHeadService())
	c.local, _ = strconv.ParseBool(o.GetAnnotations()[localAnnotation])
	c.suspend, _, _ = unstructured.NestedBool(o.Object, "spec", "suspend")
	return c
}

func (c cluster) usualHeadService() string { return c.name + "-head-svc" }
func (c cluster) dashboardName() string    { return "ray-dashboard-" + c.name }
func (c cluster) clientName() string       { return "rayclient-" + c.name }

// hold adds or removes the finalizer.
func hold(ctx context.Context, writer client.Writer, o *unstructured.Unstructured, held bool) error {
	change := controllerutil.RemoveFinalizer
	if held {
		change = controllerutil.AddFinalizer
	}
	before := o.DeepCopy()
	if !change(o, finalizer) {
		return nil
	}
	// A merge patch replaces the whole list, and without the lock could drop another controller's finalizer.
	return client.IgnoreNotFound(writer.Patch(ctx, o, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}
