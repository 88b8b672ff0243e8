package blindspots

import (
	"strings"

	"github.com/raysim/raysim/internal/rayservice"
)

const onlyLogs = "It changes only what is logged"

var unwritableLogs = doubtful("logging_config", logsReadOnly).about(func(site) string { return "logs_dir" })

// parsedServeConfig leaves a config that is not a mapping to the operator, which refuses it.
func parsedServeConfig(s site) any { return map[string]any(rayservice.ServeConfig(s.text())) }

var serveConfig = shape{
	eachOf("applications", unstatedRanks, codeClaims),
	eachOf("applications", oversizedModels, modelMemory),
	eachOf("applications", llmDoubts, llmRelease),
	within("applications", llmApplication, application),
	modelled(byServe, "proxy_location target_capacity http_options.port http_options.request_timeout_s"),
	usual("http_options.host", "0.0.0.0", "::"),
	modelled(byServe, "http_options.host").when(isLoopback),
	blind(serveSetting, `http_options.host http_options.root_path http_options.ssl_keyfile http_options.ssl_certfile http_options.ssl_keyfile_password
		http_options.ssl_ca_certs`),
	harmless("Connections under traffic are never idle", "http_options.keep_alive_timeout_s"),
	blind(grpc, "grpc_options.grpc_servicer_functions"),
	harmless("gRPC is off unless it has servicer functions", "grpc_options.port grpc_options.request_timeout_s"),
	unwritableLogs,
	harmless(onlyLogs, "logging_config"),
}

var application = shape{
	doubtful("import_path", func(s site) bool { return strings.HasSuffix(s.text(), ".py") || strings.Contains(s.text(), ".py:") }),
	doubtful("import_path", holdsPlaceholder),
	// Whatever args holds goes to your code, and any edit of it imports the application again.
	modelled(bySchema, "name route_prefix import_path args host port"),
	usual("external_scaler_enabled", "false"),
	blind(externalAutoscaler, "external_scaler_enabled"),
	unwritableLogs,
	harmless(onlyLogs, "logging_config"),
	within("runtime_env", runtimeEnv),
	doubtful("deployments", hasNoSize).about(func(site) string { return "num_replicas" }),
	within("deployments", deployment),
	blind(serveSetting, "autoscaling_policy"),
}

var runtimeEnv = shape{
	keysOf("env_vars", variables),
	doubtful("working_dir py_modules", holdsPlaceholder),
	doubtful("pip uv", func(s site) bool { return halfPin.MatchString(s.text()) }),
	blind(serveSetting, "working_dir py_modules").when(isTarArchive),
	modelled(bySchema, "working_dir py_modules"),
	doubtful("pip uv conda", namesFile),
	blind(mixedVersions, "pip uv").when(func(s site) bool { return otherRayIn(s) != "" }).about(otherRayIn),
	blind(runtimeSetting, "py_executable"),
	harmless("Like an image, it is part of your code. An edit of it restarts the replicas", "pip uv conda excludes java_jars config worker_process_setup_hook nsight"),
	blind(serveSetting, "image_uri container"),
}

var deployment = shape{
	modelled(byServe, `name num_replicas max_ongoing_requests max_queued_requests user_config graceful_shutdown_wait_loop_s graceful_shutdown_timeout_s
		placement_group_strategy max_replicas_per_node max_constructor_retry_count
		ray_actor_options.num_cpus ray_actor_options.num_gpus ray_actor_options.memory`),
	amounts("placement_group_bundles ray_actor_options.resources", byServe),
	unwritableLogs,
	harmless(onlyLogs, "logging_config"),
	within("ray_actor_options.runtime_env", runtimeEnv),
	blind(acceleratorType, "ray_actor_options.accelerator_type").when(func(s site) bool { return s.doubtsType(s.text()) }).about(site.text),
	modelled(byServe, "ray_actor_options.accelerator_type"),
	blind(serveSetting, "ray_actor_options.label_selector").when(isBesideBundles),
	keysOf("ray_actor_options.label_selector ray_actor_options.fallback_strategy.label_selector placement_group_bundle_label_selector", selectedLabels),
	blind(serveSetting, "request_router_config"),
	within("autoscaling_config", shape{
		modelled(byServe, `min_replicas initial_replicas max_replicas target_ongoing_requests metrics_interval_s look_back_period_s smoothing_factor
			upscale_smoothing_factor downscale_smoothing_factor upscaling_factor downscaling_factor upscale_delay_s downscale_delay_s downscale_to_zero_delay_s`),
		usual("aggregation_function", "mean"),
		blind(serveSetting, "aggregation_function policy"),
	}),
	doubtful("health_check_timeout_s", outrunsHealthCheck),
	modelled(byServe, "health_check_period_s health_check_timeout_s rolling_update_percentage"),
}
