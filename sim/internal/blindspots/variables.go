package blindspots

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/object"
)

// variables is keyed by the environment variables of Ray's container, and of a runtime_env.
var variables = slices.Concat(variableFormats, shape{
	blind(redis, "RAY_REDIS_ADDRESS"),
	blind(redisLogin, "REDIS_PASSWORD REDIS_USERNAME"),
	blind(sharedGCSStorage, "RAY_external_storage_namespace").when(isOfRayService),
	modelled(byKubeRay, "RAY_external_storage_namespace RAY_START_ULIMIT_OPEN_FILES"),
	modelled(byRay, "RAY_gcs_rpc_server_reconnect_timeout_s RAY_enable_autoscaler_v2 RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S RAY_JOB_START_TIMEOUT_SECONDS").when(isPlainValueOfContainer),
	harmless("It changes only what Ray logs or reports", `RAY_GRAFANA_* RAY_PROMETHEUS_* RAY_USAGE_STATS_* RAY_*_LOG_* RAY_LOG_* RAY_LOGGER_* RAY_*LOGGING*
		RAYLLM_*_LOGS RAYLLM_*_TELEMETRY RAY_DEDUP_LOGS* RAY_ROTATION_* RAY_COLOR_PREFIX RAY_PROFILING RAY_DEBUG* RAY_DISABLE_*_WARNING RAY_*_BUCKETS_MS RAY_METRICS_*
		RAY_SERVE_METRICS_EXPORT_INTERVAL_MS RAY_SERVE_ENABLE_TASK_EVENTS RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE RAY_CLUSTER_NAME RAY_enable_ray_event`),
	harmless("It is read by a Ray library other than Serve", "RAY_DATA_* RAY_TRAIN_* RAY_TUNE_* RAY_AIR_* RAY_JOB_*"),
	usual("RAY_USE_TLS", "0", "false"),
	blind(raySetting, `RAY_* RAYLLM_* FQ_RAY_IP KUBERAY_* SERVE_REQUEST_PROCESSING_TIMEOUT_S SERVE_SOCKET_REUSE_PORT_ENABLED MAX_*_RETRY_COUNT
		MAX_CACHED_HANDLES CONTROLLER_MAX_CONCURRENCY LISTEN_FOR_CHANGE_* RUNTIME_ENV_RETRY_* BAD_RUNTIME_ENV_CACHE_TTL_SECONDS`),
	usual("NVIDIA_VISIBLE_DEVICES", "all"),
	blind(runtimeSetting, `*_VISIBLE_DEVICES *_VISIBLE_CHIPS *_VISIBLE_CORES *_VISIBLE_MODULES ONEAPI_DEVICE_SELECTOR RBLN_DEVICES
		NVIDIA_DRIVER_CAPABILITIES TPU_ACCELERATOR_TYPE TPU_TOPOLOGY TPU_NAME TPU_WORKER_ID TPU_*_BOUNDS NCCL_SOCKET_IFNAME GLOO_SOCKET_IFNAME
		HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy grpc_proxy no_grpc_proxy GRPC_DNS_RESOLVER
		PATH HOME TMPDIR PYTHONHOME PYTHONPATH LD_PRELOAD LD_LIBRARY_PATH`),
	harmless("It changes only what the engine logs or reports", "VLLM_*LOG* VLLM_*USAGE* VLLM_DO_NOT_TRACK NCCL_DEBUG*"),
	blind(engineSetting, "VLLM_* NCCL_* HF_HUB_OFFLINE TRANSFORMERS_OFFLINE HF_ENDPOINT"),
	doubtful("*", namesNoVariable),
	harmless(onlyYours, "*"),
})

var autoscalerVariables = shape{
	modelled(byRay, "RAY_AUTOSCALER_RECONCILE_ALLOCATE_STATUS_TIMEOUT_S").when(isPlainValueOfContainer),
	harmless("It changes only what Ray logs or reports", "*_LOG_* RAY_*LOGGING* RAY_LOGGER_* RAY_USAGE_STATS_*"),
	blind(autoscalerSetting, "RAY_* AUTOSCALER_* KUBERAY_* KUBERNETES_*"),
	harmless("The autoscaler does not read it", "*"),
}

// variableAt turns the name of a container's variable into an entry of a table.
func variableAt(name site) []site {
	entry := name
	entry.path, entry.key, entry.value = name.path[:len(name.path)-1], name.text(), name.parent.Get("value")
	if entry.value == nil {
		entry.value = name.parent.Get("valueFrom")
	}
	return []site{entry}
}

// variablesIn returns the variables that envFrom takes from an object of the input.
func variablesIn(kind object.Kind) func(site) []site {
	return func(name site) (entries []site) {
		data := name.target(kind).Map("data")
		prefix, _ := slices.Concat(name.path[:len(name.path)-2], object.Path{{Key: "prefix", Index: -1}}).In(name.object()).(string)
		for _, key := range slices.Sorted(maps.Keys(data)) {
			entry := name
			entry.key, entry.value = prefix+key, data[key]
			entries = append(entries, entry)
		}
		return entries
	}
}

func has(kind object.Kind) func(site) bool {
	return func(s site) bool { return s.target(kind) != nil }
}

// isPlainValueOfContainer reports whether the models can read a variable, which they do from the pod alone.
func isPlainValueOfContainer(s site) bool {
	return s.parent.Text("name") == s.key && s.parent.Text("value") != "" && !strings.Contains(s.text(), "$(")
}

var placeholder = regexp.MustCompile(`\$\{(\w+)}`)

// holdsPlaceholder is for a value that nothing expands in the cluster.
func holdsPlaceholder(s site) bool { return placeholder.MatchString(s.text()) }

// namesNoVariable reports whether a whole value is a placeholder that is left over. Ray fills in those of a runtime_env from the pod's variables.
func namesNoVariable(s site) bool {
	name := placeholder.FindStringSubmatch(s.text())
	if name == nil || name[0] != s.text() {
		return false
	}
	isContainers := s.template != nil
	return isContainers || !slices.ContainsFunc(slices.Collect(maps.Values(groupsOf(s.object()))), func(group object.Object) bool {
		_, isSet := s.variablesOf(group)[name[1]]
		return isSet || rayContainerOf(group)["envFrom"] != nil
	})
}

// variablesOf returns those of a group's Ray container, with the values that the input's ConfigMaps give them.
func (s site) variablesOf(group object.Object) object.Object {
	values, container := object.Object{}, rayContainerOf(group)
	dataOf := func(ref object.Object) object.Object {
		return s.input[s.owner.Sibling(object.ConfigMap, ref.Text("name"))].Map("data")
	}
	for _, source := range container.List("envFrom") {
		for key, value := range dataOf(source.Map("configMapRef")) {
			values[source.Text("prefix")+key] = value
		}
	}
	for _, variable := range container.List("env") {
		ref := variable.Map("valueFrom", "configMapKeyRef")
		values[variable.Text("name")] = cmp.Or(variable.Text("value"), dataOf(ref).Text(ref.Text("key")))
	}
	return values
}
