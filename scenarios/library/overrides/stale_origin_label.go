//go:build ignore

package common

import (
	corev1 "k8s.io/api/core/v1"

	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray/utils"
)

// The Serve variables still hang on app.kubernetes.io/created-by, which no longer says that a RayService is the origin.
func setContainerEnvVars(pod *corev1.Pod, role rayv1.RayNodeType, headAddress, headPort, command string, _ utils.CRDType, defaults []corev1.EnvVar) {
	origin := utils.GetCRDType(pod.Labels[utils.KubernetesCreatedByLabelKey])
	setContainerEnvVarsOriginal(pod, role, headAddress, headPort, command, origin, defaults)
}
