//go:build ignore

// Drafts of gatewayRef. Each is off until a scenario asks for it, so that one build serves them all.
package ray

import (
	"context"
	"os"

	"sigs.k8s.io/controller-runtime/pkg/client"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray/common"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray/utils"
)

// SUSPEND_DELETES says which Gateway goes when a service with a gatewayRef is suspended: "referenced" or "none".
func (r *RayServiceReconciler) deleteRayServiceOwnedResources(ctx context.Context, service *rayv1.RayService) (bool, error) {
	options := utils.GetRayServiceClusterUpgradeOptions(&service.Spec)
	if options == nil || options.GatewayRef == nil {
		return r.deleteRayServiceOwnedResourcesOriginal(ctx, service)
	}
	switch os.Getenv("SUSPEND_DELETES") {
	case "referenced":
		var shared gwv1.Gateway
		name := common.RayServiceGatewayNamespacedName(service)
		shared.Namespace, shared.Name = name.Namespace, name.Name
		if err := r.Delete(ctx, &shared); client.IgnoreNotFound(err) != nil {
			return false, err
		}
	case "none":
		// The release deletes a Gateway only if the service's UID owns it.
		service = service.DeepCopy()
		service.UID = "nobody"
	}
	return r.deleteRayServiceOwnedResourcesOriginal(ctx, service)
}

// An annotation stands in for the proposed field gatewayRef.hostnames, since an override cannot add to a type.
func (r *RayServiceReconciler) createHTTPRoute(ctx context.Context, service *rayv1.RayService, pendingIsReady bool) (*gwv1.HTTPRoute, error) {
	route, err := r.createHTTPRouteOriginal(ctx, service, pendingIsReady)
	if hostname := service.Annotations["example.com/hostname"]; route != nil && hostname != "" {
		route.Spec.Hostnames = []gwv1.Hostname{gwv1.Hostname(hostname)}
	}
	return route, err
}
