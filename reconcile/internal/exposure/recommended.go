package exposure

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// namespaceLabel completes clusterLabel on the binding, which has no namespace of its own.
const namespaceLabel = "ray.io/cluster-namespace"

// recommended is the design with its faults mended.
type recommended struct {
	settings
	openShift bool
	client    client.Client
	live      client.Reader
	events    events.EventRecorder
}

// refusal is why a cluster is not exposed. Trying again would not help, so it becomes an Event.
type refusal struct{ reason, message string }

func setUpRecommended(manager ctrl.Manager, config settings) error {
	openShift, err := isOpenShift(manager.GetConfig())
	if err != nil {
		return fmt.Errorf("detecting the platform: %w", err)
	}
	r := &recommended{
		settings: config, openShift: openShift,
		client: manager.GetClient(), live: manager.GetAPIReader(), events: manager.GetEventRecorder(controllerName),
	}
	matters := predicate.Funcs{UpdateFunc: func(update event.UpdateEvent) bool {
		return readCluster(update.ObjectOld.(*unstructured.Unstructured)) != readCluster(update.ObjectNew.(*unstructured.Unstructured))
	}}
	loop := ctrl.NewControllerManagedBy(manager).Named("exposure").For(empty(rayClusterKind), builder.WithPredicates(matters))
	var watched []schema.GroupVersionKind
	for _, o := range r.possible(cluster{}) {
		if kind := o.GroupVersionKind(); !slices.Contains(watched, kind) {
			watched = append(watched, kind)
			loop.Watches(empty(kind), handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []ctrl.Request {
				if owner := ownerOf(o); owner.Name != "" && owner.Namespace != "" {
					return []ctrl.Request{{NamespacedName: owner}}
				}
				return nil
			}))
		}
	}
	return loop.Complete(r)
}

func ownerOf(o client.Object) client.ObjectKey {
	return client.ObjectKey{Namespace: o.GetLabels()[namespaceLabel], Name: o.GetLabels()[clusterLabel]}
}

func (r *recommended) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	stored := empty(rayClusterKind)
	err := r.client.Get(ctx, request.NamespacedName, stored)
	if apierrors.IsNotFound(err) {
		// Someone may have taken the finalizer off, and no garbage collector removes the binding.
		err = r.prune(ctx, cluster{name: request.Name, namespace: request.Namespace}, nil)
	} else if err == nil {
		err = r.reconcile(ctx, stored)
	}
	return ctrl.Result{}, err
}

func (r *recommended) reconcile(ctx context.Context, stored *unstructured.Unstructured) error {
	c := readCluster(stored)
	if c.deleting || c.suspend {
		if err := r.prune(ctx, c, nil); err != nil {
			return err
		}
		return hold(ctx, r.client, stored, !c.deleting)
	}
	wanted, refused, err := r.plan(ctx, c)
	if err != nil {
		return err
	}
	if refused != nil {
		r.events.Eventf(stored, nil, corev1.EventTypeWarning, refused.reason, "Expose", "%s", refused.message)
	} else if err := hold(ctx, r.client, stored, true); err != nil {
		return err
	}
	for _, o := range wanted {
		o.SetLabels(map[string]string{clusterLabel: c.name, namespaceLabel: c.namespace})
		if o.GroupVersionKind().Group == rbacv1.GroupName {
			o.SetOwnerReferences(nil) // a cluster-scoped object cannot have a namespaced owner
		}
		ctrl.LoggerFrom(ctx).Info("Applying", "kind", o.GetKind(), "object", o.GetName())
		if err := apply(ctx, r.client, o); err != nil {
			return err
		}
	}
	return r.prune(ctx, c, wanted)
}

// plan returns a running cluster's objects, or why it gets none.
func (r *recommended) plan(ctx context.Context, c cluster) (wanted []*unstructured.Unstructured, _ *refusal, _ error) {
	dashboard, rayClient := r.address(c.dashboardName(), c), r.address(c.clientName(), c)
	switch {
	case r.openShift && r.oauth:
		cookie, err := r.cookie(ctx, c)
		if err != nil {
			return nil, nil, err
		}
		wanted = c.behindOAuth(dashboard, cookie)
	case r.openShift:
		wanted = append(wanted, c.plainRoute(dashboard))
	case r.oauth:
		return nil, &refusal{"OAuthUnavailable", "The dashboard is not exposed: OAuth needs OpenShift. Set oauth to false to expose it without a login."}, nil
	case r.domain == "":
		return nil, &refusal{"NoIngressDomain", "The dashboard is not exposed: an Ingress needs a host. Set ingressDomain."}, nil
	default:
		wanted = append(wanted, c.dashboardIngress(dashboard.host))
	}
	if c.local && r.openShift {
		wanted = append(wanted, c.clientRoute(rayClient))
	} else if c.local {
		wanted = append(wanted, c.clientIngress(rayClient.host))
	}

	for _, o := range wanted {
		// This is an error, to be retried, since no watch tells when an object without our labels goes.
		if found, err := r.find(ctx, o); err != nil {
			return nil, nil, err
		} else if found != nil && !c.owns(found) {
			return nil, nil, fmt.Errorf("%s %s exists and is not this cluster's, so it is left alone", o.GetKind(), o.GetName())
		}
	}
	return wanted, nil, nil
}

// address keeps the first label of a host within DNS's limit, which OpenShift's own choice does not.
func (r *recommended) address(name string, c cluster) address {
	const most = validation.DNS1123LabelMaxLength
	label := name + "-" + c.namespace
	fits := len(label) <= most
	if !fits {
		hash := fmt.Sprintf("-%.4x", sha256.Sum256([]byte(label)))
		label = strings.TrimRight(label[:most-len(hash)], "-.") + hash
	}
	switch {
	case r.domain != "":
		return address{host: label + "." + r.domain}
	case fits:
		return address{}
	}
	return address{subdomain: label}
}

// cookie keeps the value that the Secret has, so that a restart logs nobody out.
func (r *recommended) cookie(ctx context.Context, c cluster) (string, error) {
	secret, err := r.find(ctx, c.cookieSecret(""))
	if secret == nil || cookieIn(secret) == "" {
		return randomText(), err
	}
	return cookieIn(secret), nil
}

// possible names every object that a cluster could have on this platform.
func (r *recommended) possible(c cluster) []*unstructured.Unstructured {
	if r.openShift {
		return append(c.behindOAuth(address{}, ""), c.clientRoute(address{}))
	}
	return []*unstructured.Unstructured{c.dashboardIngress(""), c.clientIngress("")}
}

// prune deletes the cluster's objects that are not among those to keep.
func (r *recommended) prune(ctx context.Context, c cluster, keep []*unstructured.Unstructured) error {
	for _, o := range r.possible(c) {
		if slices.ContainsFunc(keep, func(kept *unstructured.Unstructured) bool {
			return kept.GetKind() == o.GetKind() && kept.GetName() == o.GetName()
		}) {
			continue
		}
		found, err := r.find(ctx, o)
		if found != nil && c.owns(found) {
			ctrl.LoggerFrom(ctx).Info("Deleting", "kind", o.GetKind(), "object", o.GetName())
			err = client.IgnoreNotFound(r.client.Delete(ctx, found))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c cluster) owns(o client.Object) bool {
	return ownerOf(o) == client.ObjectKey{Namespace: c.namespace, Name: c.name}
}

// find returns the stored form of an object, or nil. The cache may lack one that was just made.
func (r *recommended) find(ctx context.Context, o *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	found := empty(o.GroupVersionKind())
	err := r.client.Get(ctx, client.ObjectKeyFromObject(o), found)
	if apierrors.IsNotFound(err) {
		err = r.live.Get(ctx, client.ObjectKeyFromObject(o), found)
	}
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return found, nil
}
