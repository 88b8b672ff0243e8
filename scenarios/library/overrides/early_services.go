//go:build ignore

package ray

import (
	"context"
	"os"

	corev1 "k8s.io/api/core/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray/utils"
)

// While no cluster is ready, the Services exist all the same, and select a cluster with no name. The guard leaves them
// alone once they have selected a real one; SELECTOR_GUARD=off removes it.
func (r *RayServiceReconciler) calculateStatus(
	ctx context.Context, service *rayv1.RayService, head, serve *corev1.Service, active, pending *rayv1.RayCluster,
	activeApps, pendingApps map[string]rayv1.AppStatus, route *gwv1.HTTPRoute,
) error {
	noneIsReady := serve == nil
	guarded := service.Status.ActiveServiceStatus.RayClusterName != "" && os.Getenv("SELECTOR_GUARD") != "off"
	if noneIsReady && !guarded && !utils.IsIncrementalUpgradeEnabled(&service.Spec) {
		var nameless rayv1.RayCluster
		nameless.Namespace = service.Namespace
		nameless.Spec.HeadGroupSpec.Template.Spec.Containers = []corev1.Container{{}}
		if _, _, err := r.reconcileServicesToReadyCluster(ctx, service, &nameless); err != nil {
			return err
		}
	}
	return r.calculateStatusOriginal(ctx, service, head, serve, active, pending, activeApps, pendingApps, route)
}
