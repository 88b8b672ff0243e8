package exposure

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// original is the design as first merged. Its faults are deliberate, and each is marked.
type original struct {
	client      client.Client
	live        client.Reader
	oauth       bool
	isOpenShift func() (bool, error)
	// Fault: the salt is new at each start, and every cookie secret changes with it.
	salt string
}

func setUpOriginal(manager ctrl.Manager, config settings) error {
	// Fault: only RayClusters are watched, so a deleted object stays away until its cluster next changes.
	return ctrl.NewControllerManagedBy(manager).Named("exposure").For(empty(rayClusterKind)).Complete(&original{
		client: manager.GetClient(), live: manager.GetAPIReader(), oauth: config.oauth, salt: randomText(),
		isOpenShift: func() (bool, error) { return isOpenShift(manager.GetConfig()) },
	})
}

func (r *original) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	stored := empty(rayClusterKind)
	if err := r.client.Get(ctx, request.NamespacedName, stored); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return ctrl.Result{}, r.reconcile(ctx, stored)
}

func (r *original) reconcile(ctx context.Context, stored *unstructured.Unstructured) error {
	c := readCluster(stored)
	// Fault: a head Service with a name of its own is missed.
	c.headService = c.usualHeadService()
	// Fault: the platform is discovered anew each time, and an error is taken for plain Kubernetes.
	openShift, err := r.isOpenShift()
	host := ""
	if err == nil && !openShift {
		host = r.ingressHost(ctx, c)
	}

	if c.deleting {
		if err := client.IgnoreNotFound(r.client.Delete(ctx, c.binding())); err != nil {
			return err
		}
		return hold(ctx, r.client, stored, false)
	}
	if err := hold(ctx, r.client, stored, true); err != nil {
		return err
	}
	for _, o := range r.wanted(c, openShift, host) {
		ctrl.LoggerFrom(ctx).Info("Applying", "kind", o.GetKind(), "object", o.GetName())
		if err := apply(ctx, r.client, o); err != nil {
			return err
		}
	}
	return nil
}

func (r *original) wanted(c cluster, openShift bool, host string) []*unstructured.Unstructured {
	switch {
	case c.suspended:
		// Fault: nothing is removed, and spec.suspend is not read.
		return nil
	case openShift && r.oauth:
		objects := c.behindOAuth(address{}, fmt.Sprintf("%.16x", sha256.Sum256([]byte(c.name+r.salt))))
		if c.local {
			// Fault: the host has no domain.
			objects = append(objects, c.clientRoute(address{host: c.clientName() + "-" + c.namespace}))
		}
		return objects
	case !openShift && !r.oauth:
		// Fault: the client's Ingress needs a domain, and the domain is always empty.
		return []*unstructured.Unstructured{c.dashboardIngress(host)}
	}
	// Fault: the other two combinations get nothing, and nobody is told.
	return nil
}

func (r *original) ingressHost(ctx context.Context, c cluster) string {
	var nodes corev1.NodeList
	isKind := func(node corev1.Node) bool { return node.Labels[corev1.LabelHostname] == "kind-control-plane" }
	if r.live.List(ctx, &nodes) == nil && slices.ContainsFunc(nodes.Items, isKind) {
		return "kind"
	}
	// Fault: the empty domain leaves a trailing dot, which the API server refuses.
	return c.dashboardName() + "-" + c.namespace + "."
}
