package blindspots

import (
	"regexp"
	"strings"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
)

var wellKnownGPU = regexp.MustCompile(`^((nvidia|amd)\.com/gpu|nvidia\.com/mig-.*)$`)

// isWellKnown is stricter than KubeRay about GPUs, since any misspelt vendor would do for that.
func isWellKnown(resource string) bool {
	name, _ := rayservice.Accelerator(resource)
	return name != "" && name != rayservice.GPU || wellKnownGPU.MatchString(resource)
}

var resources = shape{
	keysOf("limits requests", shape{blind(hugePod, "*").when(exceedsAnyNode).about(func(s site) string { return s.key }), modelled(byRequests, "*")}).andMore(),
	keysOf("limits", shape{
		blind(otherAccelerator, "habana.ai/* huawei.com/* rebellions.ai/* gpu.intel.com/*").when(isRayPod),
		blind(unknownResource, "*/*").when(func(s site) bool { return !s.hasNodes && !isWellKnown(s.key) }),
		modelled(byRequests, "*"),
	}),
	modelled(byRequests, "requests"),
	blind(dynamicResources, "claims"),
}

var securityContext = shape{
	blind(contextConstraints, "runAsUser fsGroup privileged allowPrivilegeEscalation capabilities seLinuxOptions seccompProfile.type").when(exceedsRestricted).andMore(),
	doubtful("runAsUser", isRootThoughForbidden),
	usual("privileged readOnlyRootFilesystem runAsNonRoot", "false"),
	usual("procMount", "Default"),
	usual("seccompProfile.type", "RuntimeDefault", "Unconfined"),
	harmless("Ray needs no privilege. Pod Security admission reads it", "allowPrivilegeEscalation capabilities fsGroupChangePolicy"),
	blind(runtimeSetting, `runAsUser runAsGroup runAsNonRoot fsGroup supplementalGroups supplementalGroupsPolicy sysctls privileged procMount readOnlyRootFilesystem
		seccompProfile.type seccompProfile.localhostProfile appArmorProfile seLinuxOptions seLinuxChangePolicy windowsOptions`),
}

var sidecarContainer = shape{
	blind(sidecar, "name command args livenessProbe readinessProbe startupProbe").when(isRayPod).about(containerName).andMore(),
	doubtful("ports.containerPort", takesRaysPort),
}

// rayContainer holds what differs for the container that runs Ray.
var rayContainer = shape{
	blind(farOffRay, "image").when(func(s site) bool { return isRayPod(s) && namesFarOffRay(s) }).about(rayOf).andMore(),
	blind(mixedVersions, "image").when(differsFromHead).about(site.text).andMore(),
	doubtful("image", lacksVLLM),
	starves(leastForRay),
	doubtful("resources", leavesNoDisk).about(func(site) string { return "resources.limits.ephemeral-storage" }),
	doubtful("volumeMounts", breaksRaysFolders).about(func(s site) string { return "volumeMounts:" + s.fields().Text("mountPath") }),
	within("securityContext", shape{doubtful("readOnlyRootFilesystem", leavesNowhereToWrite)}, securityContext).when(isRayPod),
	blind(runtimeSetting, "ports.containerPort").when(func(s site) bool { return strings.HasPrefix(s.parent.Text("name"), "gcs") && s.text() != "6379" }),
	blind(customCommand, "command args").when(func(s site) bool { return isRayPod(s) && !onlyStartsRay(s) }).about(containerName),
	modelled(byRay, "command args"),
	blind(runtimeSetting, "workingDir"),
	within("env", shape{{names: []string{"name"}, table: variables, entries: variableAt}}, variable),
	within("envFrom", shape{
		{names: []string{"configMapRef.name"}, condition: has(object.ConfigMap), table: variables, entries: variablesIn(object.ConfigMap)},
		{names: []string{"secretRef.name"}, condition: has(object.Secret), table: variables, entries: variablesIn(object.Secret)},
	}, variableSource),
	blind(customProbe, "livenessProbe readinessProbe startupProbe").when(func(s site) bool { return isRayPod(s) && !asksRay(s) }),
}

var container = shape{
	blind(hostPort, "ports.hostPort").when(func(s site) bool { return isRayPod(s) && !s.hasNodes }).about(site.text).andMore(),
	blind(contextConstraints, "ports.hostPort").when(exceedsRestricted).andMore(),
	modelled(byKube, "name restartPolicy ports.name ports.containerPort ports.hostPort ports.hostIP ports.protocol"),
	doubtful("image", not(isImageName)),
	modelled(byKubeRay, "image"),
	starves(leastForAny),
	within("resources", resources),
	within("env", variable),
	within("envFrom", variableSource),
	blind(customProbe, "livenessProbe readinessProbe startupProbe").when(asksUndeclaredPort),
	within("livenessProbe readinessProbe startupProbe", probe),
	within("lifecycle.preStop lifecycle.postStart", hook),
	doubtful("volumeMounts", expandsUnsetVariable).about(func(site) string { return "subPathExpr" }),
	doubtful("volumeMounts.subPath", namesNoFile),
	modelled(byAPIServer, "volumeMounts.name volumeMounts.mountPath"),
	within("securityContext", securityContext),
	blind(runtimeSetting, "lifecycle.stopSignal volumeDevices"),
	usual("imagePullPolicy", "Always", "IfNotPresent"),
	blind(runtimeSetting, "imagePullPolicy"),
	blind(podLifetime, "restartPolicyRules"),
	harmless(onlyYours, `command args workingDir volumeMounts.readOnly volumeMounts.recursiveReadOnly volumeMounts.subPath volumeMounts.subPathExpr
		volumeMounts.mountPropagation volumeMounts.bindMountOptions`),
	harmless("It serves debugging", "stdin stdinOnce tty terminationMessagePath terminationMessagePolicy"),
	harmless("KubeRay never resizes a pod", "resizePolicy"),
}

var variable = shape{modelled(byRay, "name value"), within("valueFrom", keySource)}

var variableSource = shape{
	missing(object.Secret, "secretRef.name"),
	missing(object.ConfigMap, "configMapRef.name"),
	modelled(byKube, "secretRef.name secretRef.optional configMapRef.name configMapRef.optional"),
	harmless(onlyYours, "prefix"),
}

var probe = shape{
	modelled(byKube, "initialDelaySeconds periodSeconds successThreshold failureThreshold"),
	modelled(byRay, "exec.command httpGet.path httpGet.port"),
	harmless("What a probe asks is judged with the probe as a whole", "tcpSocket grpc httpGet.host httpGet.scheme httpGet.protocol httpGet.httpHeaders"),
	harmless("A healthy process answers at once, and a dead one needs no grace", "timeoutSeconds terminationGracePeriodSeconds"),
}

var hook = shape{
	blind(lifecycleHook, "exec.command").when(func(s site) bool { return !isMadeOf(scriptOf(s.parent), plainHook) }).about(hookName),
	modelled(byKube, "exec.command sleep.seconds"),
	blind(lifecycleHook, "httpGet tcpSocket").about(hookName),
}
