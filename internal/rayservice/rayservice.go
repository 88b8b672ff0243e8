// Package rayservice reads what a RayService's documented fields say, in every release's form.
package rayservice

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/serveschema"
)

// ClusterLabel names a pod's RayCluster, and is what a service's Services select on.
const ClusterLabel = "ray.io/cluster"

// The labels that KubeRay gives a pod's role and worker group.
const (
	RoleLabel  = "ray.io/node-type"
	GroupLabel = "ray.io/group"
)

func clusterIn(service object.Object, field string) object.Ref {
	if name := service.Text("status", field, "rayClusterName"); name != "" {
		return service.Ref().Sibling(object.RayCluster, name)
	}
	return object.Ref{}
}

// Active returns the cluster that the service's status calls active, or the zero Ref.
func Active(service object.Object) object.Ref { return clusterIn(service, "activeServiceStatus") }

// Pending returns the cluster that the service's status calls pending, or the zero Ref.
func Pending(service object.Object) object.Ref { return clusterIn(service, "pendingServiceStatus") }

// Upgrading reports whether the service names both an active and a pending cluster.
func Upgrading(service object.Object) bool {
	return Active(service).Name != "" && Pending(service).Name != ""
}

// Ready reports whether the service says that it is ready.
func Ready(service object.Object) bool {
	if service.Condition("Ready") != nil {
		return service.Is("Ready")
	}
	return service.Text("status", "serviceStatus") == "Running"
}

// ClusterSuspended reports whether a RayCluster is meant to have no pods.
func ClusterSuspended(cluster object.Object) bool {
	return cluster.Bool("spec", "suspend") || cluster.Bool("spec", "idleSuspend")
}

// Suspended reports whether the service is meant to have no clusters, or is still on its way to having none.
func Suspended(service object.Object) bool {
	return service.Bool("spec", "suspend") || service.Is("Suspending") || service.Is("Suspended")
}

// ManagedElsewhere reports whether KubeRay is told to leave the service or cluster to another controller.
func ManagedElsewhere(o object.Object) bool {
	manager := o.Text("spec", "managedBy")
	return manager != "" && manager != "ray.io/kuberay-operator"
}

// Strategy returns the type of the upgrade strategy, or "".
func Strategy(service object.Object) string { return service.Text("spec", "upgradeStrategy", "type") }

// Incremental reports whether the service asks for incremental upgrades.
func Incremental(service object.Object) bool {
	return Strategy(service) == "NewClusterWithIncrementalUpgrade"
}

// FaultTolerant reports whether a RayService or RayCluster asks for GCS fault tolerance.
func FaultTolerant(o object.Object) bool {
	return o.Get("spec", "rayClusterConfig", "gcsFaultToleranceOptions") != nil || o.Get("spec", "gcsFaultToleranceOptions") != nil ||
		strings.EqualFold(o.Text("metadata", "annotations", "ray.io/ft-enabled"), "true")
}

// UpgradeOptions returns the settings of an incremental upgrade.
func UpgradeOptions(service object.Object) object.Object {
	return service.Map("spec", "upgradeStrategy", "clusterUpgradeOptions")
}

// Route returns the service's HTTPRoute, which may not exist.
func Route(service object.Object) object.Ref {
	return service.Ref().Sibling(object.HTTPRoute, service.Name()+"-httproute")
}

// Gateway returns the Gateway that the service refers to, or else its own. Either may not exist.
func Gateway(service object.Object) object.Ref {
	if shared := UpgradeOptions(service).Map("gatewayRef"); shared != nil {
		return object.Ref{Kind: object.Gateway, Namespace: cmp.Or(shared.Text("namespace"), service.Namespace()), Name: shared.Text("name")}
	}
	return service.Ref().Sibling(object.Gateway, service.Name()+"-gateway")
}

// ServeService returns the Service that clients of the service connect to.
func ServeService(service object.Object) object.Ref {
	return service.Ref().Sibling(object.Service, cmp.Or(service.Text("spec", "serveService", "metadata", "name"), service.Name()+"-serve-svc"))
}

// Backend is one of a route's destinations.
type Backend struct {
	Service object.Ref
	Weight  int
}

// Backends returns the backends of a route's first rule, which is the only one that KubeRay writes.
func Backends(route object.Object) []Backend {
	rules := route.List("spec", "rules")
	if len(rules) == 0 {
		return nil
	}
	var backends []Backend
	for _, backend := range rules[0].List("backendRefs") {
		ref := object.Ref{Kind: object.Service, Namespace: cmp.Or(backend.Text("namespace"), route.Namespace()), Name: backend.Text("name")}
		backends = append(backends, Backend{Service: ref, Weight: backend.IntOr(1, "weight")})
	}
	return backends
}

// ServeConfig parses a Serve config from YAML or JSON. Values are converted as Ray converts them. It returns nil for one that is not a mapping.
func ServeConfig(text string) object.Object {
	var config map[string]any
	if yaml.Unmarshal([]byte(text), &config) != nil {
		return nil
	}
	return serveschema.Read(config)
}

// CanonicalServeConfig is equal for Serve configs that differ only in layout and target_capacity.
func CanonicalServeConfig(config object.Object) string {
	encoded, _ := json.Marshal(config.With(nil, "target_capacity"))
	return string(encoded)
}

// BootSettings returns the part of a Serve config that Serve reads only as it starts, with Serve's defaults.
func BootSettings(config object.Object) object.Object {
	port, host := config.IntOr(8000, "http_options", "port"), cmp.Or(config.Text("http_options", "host"), "0.0.0.0")
	return object.Object{
		"proxy_location": cmp.Or(config.Text("proxy_location"), "EveryNode"),
		"http_options":   map[string]any(config.Map("http_options").With(int64(port), "port").With(host, "host")),
		"grpc_options":   map[string]any(config.Map("grpc_options").With(int64(config.IntOr(9000, "grpc_options", "port")), "port")),
	}
}

// IsLoopback reports whether a server that binds to that host can be reached only from its own pod.
func IsLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback()
}

// BootOnlyChanges names the BootSettings in which two Serve configs differ.
func BootOnlyChanges(a, b object.Object) []string {
	first, second := BootSettings(a), BootSettings(b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(first)), func(key string) bool {
		return len(object.Edits(object.Object{key: first[key]}, object.Object{key: second[key]})) == 0
	})
}

// RoutePrefix returns an application's route prefix, or "" if it has none.
func RoutePrefix(app object.Object) string {
	if _, given := app["route_prefix"]; given {
		return app.Text("route_prefix")
	}
	return "/"
}

// Shares returns the percentage of a route's traffic that goes to each RayCluster.
func Shares(route object.Object) map[object.Ref]float64 {
	backends, total := Backends(route), 0
	for _, backend := range backends {
		total += backend.Weight
	}
	shares := map[object.Ref]float64{}
	for _, backend := range backends {
		shares[backend.Cluster()] += 100 * float64(backend.Weight) / float64(max(total, 1))
	}
	return shares
}

// Cluster returns the RayCluster whose own serve Service the backend is.
func (b Backend) Cluster() object.Ref {
	return b.Service.Sibling(object.RayCluster, strings.TrimSuffix(b.Service.Name, "-serve-svc"))
}

// Rejection returns why the service's status calls it invalid, or "".
func Rejection(service object.Object) string {
	if ready := service.Condition("Ready"); ready.Text("reason") == "ValidationFailed" {
		return cmp.Or(ready.Text("message"), "it is not valid")
	}
	return ""
}

// IsGPU reports whether KubeRay counts a Kubernetes resource as GPUs, as it does nvidia.com/gpu and MIG slices.
func IsGPU(resource string) bool {
	return strings.HasSuffix(resource, "gpu") || strings.HasPrefix(resource, "nvidia.com/mig-")
}

// Ray's names for the resources that stand for accelerators.
const (
	GPU    = "GPU"
	TPU    = "TPU"
	Neuron = "neuron_cores"
)

// Accelerator returns the Ray resource that a Kubernetes resource gives a node, or "", and how much each unit gives.
// That a Neuron device has two cores is assumed. It holds for Inferentia2 and the first Trainium.
func Accelerator(resource string) (name string, each float64) {
	switch {
	case IsGPU(resource):
		return GPU, 1
	case resource == "google.com/tpu":
		return TPU, 1
	case resource == "aws.amazon.com/neuroncore":
		return Neuron, 1
	case resource == "aws.amazon.com/neuron", resource == "aws.amazon.com/neurondevice":
		return Neuron, 2
	}
	return "", 0
}

// GivenUp reports whether KubeRay has stopped trying to bring the service up.
func GivenUp(service object.Object) bool {
	reason := service.Condition("Ready").Text("reason")
	return reason == "ValidationFailed" || reason == "InitializingTimeout"
}
