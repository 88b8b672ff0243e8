package blindspots

import (
	"strconv"

	"github.com/raysim/raysim/internal/object"
)

// marks is keyed by labels and annotations. Most are free text, so here the default is harmless, and the table lists
// those that a well-known controller acts on.
var marks = shape{
	// It turns injection off, which cuts the pods off from a mesh that demands its own TLS.
	blind(runtimeSetting, "*inject* istio.io/dataplane-mode").when(func(s site) bool {
		return isOnRay(s) && isOneOf(s, "false", "disabled", "none")
	}),
	blind(serviceMesh, "istio-injection istio.io/* *.istio.io/* linkerd.io/* *.linkerd.io/* kuma.io/* consul.hashicorp.com/* appmesh.k8s.aws/*").when(isOnRay),
	blind(externalVolume, "gke-gcsfuse/volumes").when(isOnRay),
	blind(admissionControl, `vault.hashicorp.com/agent-inject* vault.security.banzaicloud.io/* dapr.io/enabled *.opentelemetry.io/inject* */inject */inject-*
		*/injection *-injection scheduler.alpha.kubernetes.io/* openshift.io/node-selector openshift.io/required-scc`).when(isOnRay),
	blind(kueue, "kueue.x-k8s.io/* kueue-managed").when(isOnRay),
	blind(otherScheduler, `ray.io/scheduler-name ray.io/gang-scheduling-enabled ray.io/priority-class-name *volcano.sh/* yunikorn.apache.org/* kai.scheduler/*
		scheduling.x-k8s.io/* scheduling.k8s.io/group-name`).when(isOnRay),
	blind(runtimeSetting, `eks.amazonaws.com/compute-type eks.amazonaws.com/fargate-profile container.apparmor.security.beta.kubernetes.io/*
		kubernetes.io/*gress-bandwidth cni.projectcalico.org/* nvidia.com/*use-gpu* hami.io/* gpu-fraction gpu-memory io.kubernetes.cri*`).when(isOnRay),
	blind(podNetwork, "k8s.v1.cni.cncf.io/networks networking.gke.io/interfaces networking.gke.io/default-interface").when(isOnRay),
	blind(externalAutoscaler, "*.keda.sh/* downscaler/*").when(isOnRay),
	blind(sharedGCSStorage, "ray.io/external-storage-namespace").when(isOfRayService),
	blind(gitOpsOrder, syncOptions).when(replacesObject),
	blind(gitOpsOrder, "kustomize.toolkit.fluxcd.io/force "+hookMarks).when(isOnRay),
	doubtful("ray.io/overwrite-container-cmd", replacesStart),
	modelled(byKubeRay, "ray.io/*"),
	modelled(bySecurity, "pod-security.kubernetes.io/*"),
	harmless("It concerns only tags, logs or how long a name is cached", `alb.ingress.kubernetes.io/tags service.beta.kubernetes.io/*-resource-tags
		external-dns.*/ttl nginx.ingress.kubernetes.io/enable-access-log`),
	blind(loadBalancer, `service.beta.kubernetes.io/* service.kubernetes.io/* cloud.google.com/neg cloud.google.com/backend-config
		cloud.google.com/load-balancer-type networking.gke.io/* alb.ingress.kubernetes.io/*`),
	modelled(byIngress, "nginx.ingress.kubernetes.io/rewrite-target nginx.ingress.kubernetes.io/use-regex haproxy.router.openshift.io/rewrite-target"),
	blind(networkSetting, "*/proxy-body-size */client-max-body-size").when(lacksUnit),
	harmless("It concerns what requests hold, which raysim does not simulate", "*/proxy-body-size */client-max-body-size */enable-cors */cors-* */proxy-buffer*"),
	blind(networkSetting, `kubernetes.io/ingress.* *ingress.kubernetes.io/* nginx.org/* haproxy.org/* haproxy.router.openshift.io/* konghq.com/* projectcontour.io/*
		external-dns.*/* cert-manager.io/*issuer* metallb.*/* *.cilium.io/* tailscale.com/* ingress.gcp.kubernetes.io/* beta.cloud.google.com/backend-config
		cloud.google.com/app-protocols`),
	harmless("No well-known controller acts on it in a way that reaches Ray. Selectors read labels", "*"),
}

// isOnRay reports whether a mark is on a Ray object or its namespace.
func isOnRay(s site) bool { return isRayPod(s) || s.owner.Kind == object.Namespace }

// The annotations by which a tool deletes an object to change it.
const (
	hookMarks   = "helm.sh/hook argocd.argoproj.io/hook"
	syncOptions = "argocd.argoproj.io/sync-options"
)

func forcesSync(options string) bool { return matchesKey("*Force=true*", options) }

// replacesObject reports whether Argo CD deletes a Ray object to change it.
func replacesObject(s site) bool { return isRayPod(s) && forcesSync(s.text()) }

// lacksUnit reports whether a size is so few bytes that its unit must have been forgotten. 0 means no limit.
func lacksUnit(s site) bool {
	bytes, err := strconv.Atoi(s.text())
	return err == nil && bytes > 0 && bytes < 1<<14
}
