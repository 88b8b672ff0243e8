package blindspots

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/model/spec"
	"github.com/raysim/raysim/scenarios"
)

func TestWhatOnlySomeClustersRefuse(t *testing.T) {
	openShift, withNodes := spec.Cluster{Platform: spec.OpenShift}, spec.Cluster{Nodes: []spec.NodePool{{Name: "gpu"}}}
	const huge, port = "resources: {requests: {cpu: 1000}, limits: {memory: 64Gi}}", "ports: [{containerPort: 1, hostPort: 8000}]"
	for name, c := range map[string]struct {
		cluster        spec.Cluster
		pod, container string
		want           string
	}{
		"root on OpenShift":         {openShift, "securityContext: {runAsUser: 0}", "", "context-constraints: runAsUser"},
		"root elsewhere":            {pod: "securityContext: {runAsUser: 0}"},
		"a capability on OpenShift": {openShift, "", "securityContext: {capabilities: {add: [SYS_PTRACE]}}", "context-constraints: capabilities"},
		"what restricted-v2 allows": {cluster: openShift, pod: "hostPID: false, securityContext: {runAsUser: 1000660000, seccompProfile: {type: RuntimeDefault}}",
			container: "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}"},
		"a slip in a unit":       {container: huge, want: "huge-pod: cpu"},
		"that, with nodes":       {cluster: withNodes, container: huge},
		"a host port":            {container: port, want: "host-port: 8000"},
		"a host port with nodes": {cluster: withNodes, container: port},
	} {
		manifests := []string{workers(c.pod, c.container)}
		spots, _ := find(t, scenarios.Scenario{Cluster: c.cluster}, manifests, manifests)
		assert.Equal(t, c.want, brief(spots, func(spot result.BlindSpot) []string { return spot.Subjects }), name)
	}
}

func TestAnEmptiedValueIsABlindSpot(t *testing.T) {
	emptied := func(before, after string) []string {
		spots, _ := find(t, scenarios.Scenario{}, []string{before}, []string{after})
		for _, spot := range spots {
			if spot.Name == emptiedValue.name {
				return spot.Changed
			}
		}
		return nil
	}
	env := func(variable string) string { return workers("", "env: [{name: TOKEN, "+variable+"}]") }
	assert.Equal(t, []string{"TOKEN in group gpu"}, emptied(env("value: a"), env(`value: ""`)))
	assert.Empty(t, emptied(env("value: a"), env("valueFrom: {fieldRef: {fieldPath: metadata.name}}")))
	assert.Equal(t, []string{"ConfigMap/x/model"}, emptied(named("v1", "ConfigMap", "data: {model: a}"), named("v1", "ConfigMap", `data: {model: ""}`)))
	assert.Empty(t, emptied(named("v1", "Secret", "data: {unused: YQ==}"), named("v1", "Secret", `data: {unused: ""}`)))
}

func TestValuesThatTheKubeletOrRayDiesOf(t *testing.T) {
	env := func(name, value string) string { return workers("", "env: [{name: "+name+", value: '"+value+"'}]") }
	onHead := func(manifest string) string {
		return strings.NewReplacer("workerGroupSpecs: [", "headGroupSpec:", "groupName: gpu,", "", "}}}]}}}", "}}}}}}").Replace(manifest)
	}
	withConfig := func(manifest, config string) string {
		return strings.Replace(manifest, "spec: {rayClusterConfig", "spec: {serveConfigV2: '"+config+"', rayClusterConfig", 1)
	}
	const code, byPod = "volumes: [{name: v, downwardAPI: {}}]", "volumeMounts: [{name: v, mountPath: /logs, subPathExpr: $(POD)}]"
	mounted := func(path string) string { return workers(code, "volumeMounts: [{name: v, mountPath: "+path+"}]") }
	for manifest, want := range map[string]string{
		env("RAY_ROTATION_MAX_BYTES", "100MB"):                          "RAY_ROTATION_MAX_BYTES",
		env("RAY_ROTATION_MAX_BYTES", "1000"):                           "",
		env("RAY_ROTATION_MAX_BYTES", "$(SIZE)"):                        "",
		env("RAY_LOGGING_CONFIG_ENCODING", "json"):                      "RAY_LOGGING_CONFIG_ENCODING",
		env("RAY_LOGGING_CONFIG_ENCODING", "JSON"):                      "",
		env("RAY_SERVE_REQUEST_LATENCY_BUCKETS_MS", "[1, 10]"):          "RAY_SERVE_REQUEST_LATENCY_BUCKETS_MS",
		env("RAY_SERVE_REQUEST_LATENCY_BUCKETS_MS", "10, 1"):            "RAY_SERVE_REQUEST_LATENCY_BUCKETS_MS",
		env("RAY_SERVE_REQUEST_LATENCY_BUCKETS_MS", "0.5, 10"):          "",
		env("RAY_USAGE_STATS_ENABLED", "false"):                         "",
		onHead(env("RAY_USAGE_STATS_ENABLED", "false")):                 "RAY_USAGE_STATS_ENABLED",
		started("log-style: json"):                                      "log-style",
		started(`disable-usage-stats: "1"`):                             "disable-usage-stats",
		started(`disable-usage-stats: "True", log-color: "false"`):      "",
		workers("volumes: [{name: v, emptyDir: {medium: memory}}]", ""): "emptyDir.medium",
		workers("volumes: [{name: v, emptyDir: {medium: Memory}}]", ""): "",
		workers("", byPod):                                              "subPathExpr",
		workers("", byPod+", env: [{name: POD, value: a}]"):             "",
		mounted("/tmp"): "volumeMounts:/tmp",
		withConfig(mounted("/etc/app"), "logging_config: {logs_dir: /etc/app/logs}"): "logs_dir",
		withConfig(mounted("/etc/app"), "logging_config: {logs_dir: /etc/app-logs}"): "",
		workers("nodeSelector: {}", ""):                                              "",
	} {
		if want != "" {
			want = "doubtful-value: " + want
		}
		spots, _ := find(t, scenarios.Scenario{}, []string{manifest}, []string{manifest})
		assert.Equal(t, want, brief(spots, func(spot result.BlindSpot) []string { return spot.Subjects }), manifest)
	}
}

func TestANeighbourThatBreaksRaysPodsIsABlindSpot(t *testing.T) {
	beside := func(manifests []string, neighbour string) string {
		manifests = append(manifests, neighbour)
		spots, _ := find(t, scenarios.Scenario{}, manifests, manifests)
		return brief(spots, func(spot result.BlindSpot) []string { return spot.Subjects })
	}
	const vllm = "{apiVersion: v1, kind: Service, metadata: {name: vllm}, spec: {selector: {app: other}}}"
	llm := strings.Replace(workers("", ""), "spec: {ray", `spec: {serveConfigV2: 'applications: [{import_path: "ray.serve.llm:build_openai_app"}]', ray`, 1)
	assert.Contains(t, beside([]string{llm}, vllm), "service-link: Service/vllm")
	assert.Empty(t, beside([]string{workers("", "")}, vllm))

	user := []string{workers("", "envFrom: [{secretRef: {name: x}}]")}
	assert.Empty(t, beside(user, named("external-secrets.io/v1", "ExternalSecret", "spec: {}")))
	assert.Contains(t, beside(user, named("external-secrets.io/v1", "ExternalSecret", "spec: {target: {creationPolicy: Merge}}")), "Secret/x")
}
