package blindspots

import (
	"strings"

	"github.com/raysim/raysim/internal/object"
)

const (
	required  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "preferredDuringSchedulingIgnoredDuringExecution"
	onlyYours = "It matters only to your code, which raysim takes to work"
)

var podTemplate = shape{within("metadata", metadata), within("spec", podSpec)}

var podSpec = shape{
	blind(contextConstraints, "hostNetwork hostIPC hostPID").when(exceedsRestricted).andMore(),
	within("containers", rayContainer, container).when(isFirst),
	within("containers", sidecarContainer, container),
	within("initContainers", sidecarContainer, container).when(func(s site) bool { return s.fields().Text("restartPolicy") == "Always" }),
	within("initContainers", shape{
		blind(initContainer, "command args").unless(onlySleeps).about(containerName),
		blind(initContainer, "name").when(func(s site) bool { return scriptOf(s.parent) == "" }).about(containerName),
	}, container),
	within("volumes", volume),
	within("resources", resources),
	blind(loadBalancer, "readinessGates.conditionType").when(isCloudsGate).about(site.text),
	modelled(byKube, "restartPolicy schedulingGates.name readinessGates.conditionType"),
	modelled(byRequests, "overhead"),

	harmless("It is empty", "nodeSelector dnsConfig").when(func(s site) bool { return len(s.fields()) == 0 }),
	blind(unknownNodes, "nodeName nodeSelector affinity.nodeAffinity."+required+" affinity.podAntiAffinity."+required).unless(hasNodes),
	blind(unknownTaints, "tolerations").unless(hasNodes),
	modelled(byKube, "nodeName"),
	modelled(byScheduler, "nodeSelector"),
	modelled(byTolerations, "tolerations.key tolerations.operator tolerations.value tolerations.effect"),
	modelled(byKube, "tolerations.tolerationSeconds"),
	within("affinity.nodeAffinity."+required+".nodeSelectorTerms affinity.nodeAffinity."+preferred+".preference", shape{modelled(byScheduler,
		"matchExpressions.key matchExpressions.operator matchExpressions.values matchFields.key matchFields.operator matchFields.values")}),
	modelled(byScheduler, "affinity.nodeAffinity."+preferred+".weight"),
	blind(podPlacement, "affinity.podAffinity."+required).unless(hasNodes),
	within("affinity.podAffinity."+required+" affinity.podAntiAffinity."+required, podAffinityTerm),
	within("affinity.podAffinity."+preferred+" affinity.podAntiAffinity."+preferred, shape{within("podAffinityTerm", podAffinityTerm), modelled(byKube, "weight")}),
	blind(podPlacement, "topologySpreadConstraints").when(func(s site) bool {
		return !s.hasNodes && s.fields().Text("whenUnsatisfiable") != "ScheduleAnyway"
	}),
	within("topologySpreadConstraints", shape{
		within("labelSelector", labelSelector),
		modelled(byKube, "maxSkew topologyKey whenUnsatisfiable minDomains matchLabelKeys nodeAffinityPolicy nodeTaintsPolicy"),
	}),
	usual("schedulerName", "default-scheduler"),
	blind(otherScheduler, "schedulerName").about(site.text),
	blind(otherScheduler, "schedulingGroup"),
	missing(object.PriorityClass, "priorityClassName"),
	modelled(byAdmission, "priorityClassName priority preemptionPolicy"),
	blind(runtimeSetting, "runtimeClassName").andMore(),
	missing(object.RuntimeClass, "runtimeClassName"),
	blind(unknownNodes, "runtimeClassName").when(func(s site) bool { return !s.hasNodes && s.target(object.RuntimeClass).Get("scheduling") != nil }),
	blind(dynamicResources, "resourceClaims"),

	missing(object.ServiceAccount, "serviceAccountName serviceAccount"),
	blind(pullSecret, "imagePullSecrets.name").about(site.text).andMore(),
	missing(object.Secret, "imagePullSecrets.name"),
	modelled(byAdmission, "runtimeClassName serviceAccountName"),
	harmless(given, "serviceAccount imagePullSecrets.name"),
	blind(autoscalerSetting, "automountServiceAccountToken").when(func(s site) bool { return s.value == false && !isWorker(s) && autoscales(s) }).about(noToken),
	blind(podLifetime, "activeDeadlineSeconds"),
	usual("dnsPolicy", "ClusterFirst", "ClusterFirstWithHostNet"),
	blind(podDNS, "dnsPolicy"),
	blind(hostNetwork, "hostNetwork").when(func(s site) bool { return s.value == true }),
	modelled(byAPIServer, "terminationGracePeriodSeconds hostNetwork"),
	within("securityContext", securityContext),
	usual("hostIPC hostPID shareProcessNamespace", "false"),
	usual("hostUsers", "true"),
	blind(runtimeSetting, "hostUsers hostIPC hostPID shareProcessNamespace os dnsConfig hostAliases"),
	harmless(onlyYours, "automountServiceAccountToken enableServiceLinks hostname hostnameOverride subdomain setHostnameAsFQDN"),
	harmless("It serves debugging, or an API for evictions that a drain does not use", "ephemeralContainers evictionResponders"),
}

var podAffinityTerm = shape{
	within("labelSelector namespaceSelector", labelSelector),
	modelled(byKube, "topologyKey namespaces matchLabelKeys mismatchLabelKeys"),
}

var labelSelector = shape{modelled(bySelectors, "matchLabels matchExpressions.key matchExpressions.operator matchExpressions.values")}

var volume = shape{
	blind(contextConstraints, "hostPath nfs").when(exceedsRestricted).andMore(),
	modelled(byAPIServer, "name"),
	within("secret", shape{missing(object.Secret, "secretName"), modelled(byKube, "secretName")}, mountedKeys),
	within("projected.sources.secret", shape{missing(object.Secret, "name"), modelled(byKube, "name")}, mountedKeys),
	within("configMap projected.sources.configMap", shape{missing(object.ConfigMap, "name"), modelled(byKube, "name")}, mountedKeys),
	missing(object.PersistentVolumeClaim, "persistentVolumeClaim.claimName"),
	blind(editedClaim, "persistentVolumeClaim.claimName").about(func(s site) string { return nameOf(s.named(object.PersistentVolumeClaim)) }).andMore(),
	blind(singleNodeVolume, "persistentVolumeClaim.claimName").when(mountsOnOneNode).about(func(s site) string { return nameOf(s.named(object.PersistentVolumeClaim)) }),
	harmless("The claim is in the input, and the scheduler and the kubelet read it", "persistentVolumeClaim.claimName persistentVolumeClaim.readOnly"),
	doubtful("emptyDir", crampsRaysFiles),
	doubtful("emptyDir", hasUnknownMedium).about(func(site) string { return "emptyDir.medium" }),
	harmless("The kubelet can always make it", `emptyDir downwardAPI projected.defaultMode projected.defaultUser projected.sources.downwardAPI
		projected.sources.serviceAccountToken`),
	blind(runtimeSetting, "hostPath"),
	blind(externalVolume, `csi nfs ephemeral image projected.sources.clusterTrustBundle projected.sources.podCertificate awsElasticBlockStore azureDisk azureFile
		cephfs cinder fc flexVolume flocker gcePersistentDisk gitRepo glusterfs iscsi photonPersistentDisk portworxVolume quobyte rbd scaleIO storageos
		vsphereVolume`).about(func(s site) string { return s.parent.Text("name") }),
}

var mountedKeys = shape{
	modelled(byKube, "optional items.key"),
	harmless(onlyYours, "defaultMode defaultUser items.path items.mode items.user"),
}

func isFirst(s site) bool { return s.path[len(s.path)-1].Index == 0 }

func isRayPod(s site) bool { return s.owner.Kind.Group == object.RayService.Group }

func containerName(s site) string { return s.parent.Text("name") }

func isCloudsGate(s site) bool {
	return matchesKey("cloud.google.com/*", s.text()) || matchesKey("*.elbv2.k8s.aws/*", s.text())
}

func hookName(s site) string {
	if strings.Contains(s.path.String(), "preStop") {
		return "preStop"
	}
	return "postStart"
}

func autoscales(s site) bool { return clusterSpecOf(s.object()).Bool("enableInTreeAutoscaling") }

func isWorker(s site) bool { return s.group.Text("groupName") != "" }

func noToken(site) string { return "automountServiceAccountToken=false" }
