package blindspots

import (
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/object"
)

var rayServiceSpec = shape{
	within("rayClusterConfig", rayClusterSpec),
	within("serveConfigV2", serveConfig).viewedAs(parsedServeConfig),
	within("serveService", service),
	blind(kueue, "managedBy").when(isManagedElsewhere),
	modelled(byKubeRay, "managedBy suspend excludeHeadPodFromServeSvc rayClusterDeletionDelaySeconds upgradeStrategy.type"),
	within("upgradeStrategy.clusterUpgradeOptions", shape{modelled(byKubeRay,
		"gatewayClassName intervalSeconds maxSurgePercent stepSizePercent gatewayRef.name gatewayRef.namespace gatewayRef.port gatewayRef.sectionName")}),
	harmless("It is deprecated, and no tested release of KubeRay reads it", "serviceUnhealthySecondThreshold deploymentUnhealthySecondThreshold"),
}

var rayClusterSpec = shape{
	within("headGroupSpec", groupSpec, shape{
		within("headService", service),
		blind(outsideAddress, "serviceType").when(leadsOutside).about(site.text),
		modelled(byKubeRay, "serviceType enableIngress"),
		harmless("It exposes the dashboard, which neither KubeRay nor requests go through", "ingressOptions"),
	}),
	within("workerGroupSpecs", groupSpec, shape{
		blind(multiHost, "numOfHosts").when(func(s site) bool { return s.parent.Int("numOfHosts") > 1 }),
		modelled(byKubeRay, "groupName replicas minReplicas maxReplicas numOfHosts suspend scaleStrategy.workersToDelete"),
		modelled(byRay, "idleTimeoutSeconds"),
		usual("priority", "0"),
		blind(autoscalerSetting, "priority scaleStrategy.scaleGate"),
		harmless(unseenLabels, "labelRefs"),
	}),
	within("autoscalerOptions", shape{
		modelled(byRay, "idleTimeoutSeconds upscalingMode"),
		modelled(byKubeRay, "version"),
		blind(autoscalerSetting, "command args"),
		blind(autoscalerSetting, "image").when(mayHaveOtherRay).about(site.text),
		starves(leastForAutoscaler),
		within("env", shape{{names: []string{"name"}, table: autoscalerVariables, entries: variableAt}}, variable),
	}, container),
	within("gcsFaultToleranceOptions", shape{
		blind(redis, "redisAddress").about(site.text),
		within("redisUsername redisPassword", shape{blind(redisLogin, "value"), blind(redisLogin, "valueFrom").andMore(), within("valueFrom", keySource)}),
		usual("backend", "redis"),
		blind(rayFeature, "backend storage activePassiveHeadOptions"),
		blind(sharedGCSStorage, "externalStorageNamespace").when(isOfRayService),
		modelled(byKubeRay, "externalStorageNamespace"),
	}),
	blind(kueue, "managedBy").when(isManagedElsewhere),
	blind(farOffRay, "rayVersion").when(namesFarOffRay).about(rayOf),
	modelled(byKubeRay, "managedBy suspend idleSuspend enableInTreeAutoscaling rayVersion upgradeStrategy.type"),
	keysOf("headServiceAnnotations", marks),
	blind(networkPolicy, "networkPolicy"),
	harmless("It is turned off", "authOptions tlsOptions").when(func(s site) bool {
		return s.fields().Text("mode") == "disabled" || s.key == "tlsOptions" && !s.fields().Bool("enabled")
	}),
	blind(rayFeature, "authOptions tlsOptions idleTerminationOptions historyServerOptions"),
}

const unseenLabels = "These labels matter only to a label selector, which they make a blind spot"

var groupSpec = shape{
	within("template", podTemplate),
	keysOf("rayStartParams", startParams),
	keysOf("resources", shape{doubtful("GPU gpu TPU", overstatesDevices), modelled(byRay, "*")}),
	modelled(byRay, "labels"),
}

// startParams is keyed by the options of ray start.
var startParams = slices.Concat(startParamFormats, shape{
	doubtful("num-cpus num-gpus memory object-store-memory port *-port", not(isWholeNumber)),
	doubtful("memory object-store-memory", exceedsMemory),
	doubtful("num-gpus resources", overstatesDevices),
	doubtful("resources", not(survivesShell)),
	modelled(byRay, "num-cpus num-gpus memory resources labels dashboard-port"),
	usual("block include-dashboard", "true", "True"),
	usual("dashboard-host", "0.0.0.0", "::"),
	usual("port", "6379"),
	usual("dashboard-agent-listen-port", "52365"),
	harmless("It is the pod's own address, which Ray would find anyway", "node-ip-address").when(namesOwnVariable),
	blind(redisLogin, "redis-username redis-password"),
	blind(runtimeSetting, `port object-store-memory plasma-directory object-spilling-directory temp-dir object-manager-port node-manager-port min-worker-port
		max-worker-port worker-port-list dashboard-agent-grpc-port runtime-env-agent-port metrics-export-port ray-client-server-port`),
	blind(runtimeSetting, "labels-file").when(selectsNodes),
	harmless(unseenLabels, "labels-file"),
	harmless("It changes only what Ray logs or reports", "disable-usage-stats no-redirect-output include-log-monitor ray-debugger-external node-name log-style log-color verbose"),
	modelled(byKubeRay, "no-monitor"),
	blind(raySetting, `block include-dashboard dashboard-host dashboard-agent-listen-port node-ip-address address head redis-shard-ports autoscaling-config
		system-config enable-object-reconstruction tracing-startup-hook enable-resource-isolation system-reserved-cpu system-reserved-memory cgroup-path`),
	blind(unknownField, "*"),
})

func isManagedElsewhere(s site) bool { return s.text() != object.RayService.Group+"/kuberay-operator" }

func isOfRayService(s site) bool { return s.owner.Kind == object.RayService }

func selectsNodes(s site) bool {
	return strings.Contains(s.object().Text("spec", "serveConfigV2"), "label_selector")
}
