package scenarios

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/raysim/raysim/internal/defaults"
	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/spec"
)

const exposureAddon = "dashboard-exposure"

func (v *validator) checkOperator(operator Operator, path keyPath) {
	if operator.Release != "" && operator.Path != "" {
		v.fail(path, "give release or path, not both")
	}
	v.checkRelease(operator.Release, path.key("release"))
	v.checkEnv(operator.Env, path.key("env"))
	var config struct{ APIVersion, Kind string }
	if operator.Config != "" && (yaml.Unmarshal([]byte(operator.Config), &config) != nil || config.APIVersion == "" || config.Kind == "") {
		v.fail(path.key("config"), "expected the text of a configuration file, in YAML with an apiVersion and a kind")
	}
	for i, override := range operator.Overrides {
		if filepath.Ext(override.Path) != ".go" {
			v.fail(path.key("overrides").index(i), "%s is not a Go file", override.Path)
		}
	}
}

func (v *validator) checkRelease(release string, path keyPath) {
	if release != "" && !v.later(release) {
		v.check(path, CheckRelease(release))
	}
}

func (v *validator) checkEnv(env map[string]string, path keyPath) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			v.fail(path.key(name), "%q cannot be the name of a variable; write NAME: value", name)
		}
	}
}

func (v *validator) checkCRDs(crds CRDs, path keyPath) {
	if sources := slices.DeleteFunc(setKeys(crds), func(key string) bool { return key == "gatewayAPI" }); len(sources) > 1 {
		v.fail(path, "give one of release, path and files, not %s", strings.Join(sources, " and "))
	}
	v.checkRelease(crds.Release, path.key("release"))
	if crds.GatewayAPI != "" && !v.later(crds.GatewayAPI) {
		v.check(path.key("gatewayAPI"), checkVersion(crds.GatewayAPI, "none", "v1.4.1"))
	}
	v.checkDefinitions(crds.Files)
}

func (v *validator) checkDefinitions(manifests Manifests) {
	v.checkObjects(manifests)
	for _, manifest := range manifests {
		if kind := object.Object(manifest.Object).Text("kind"); kind != "" && kind != "CustomResourceDefinition" {
			v.failAt(manifest, "expected a CustomResourceDefinition, found %s", manifest.ref(""))
		}
	}
}

func (v *validator) checkAddons(addons []Addon) {
	for i, addon := range addons {
		path := keyPath{"addons"}.index(i)
		v.checkEnv(addon.Env, path.key("env"))
		v.checkDefinitions(addon.CRDs)
		switch {
		case addon.Path == "" && addon.Name == "":
			v.fail(path, "an add-on needs a name (%s) or a path", exposureAddon)
			continue
		case addon.Path == "" && addon.Name != exposureAddon:
			v.failUnknown(path.key("name"), "add-on", addon.Name, []string{exposureAddon})
		case addon.Path != "":
			for _, key := range setKeys(addon) {
				if key == "behavior" || key == "oauth" || key == "ingressDomain" {
					v.fail(path.key(key), "applies only to the built-in %s, not to an add-on with a path", exposureAddon)
				}
			}
		}
		name := cmp.Or(addon.Name, filepath.Base(addon.Path))
		if actor := history.Actor(name); actor == history.Operator || !actor.UnderTest() {
			v.fail(path.key("name"), "reports use the name %q for something else; give the add-on another", name)
		}
		if addon.IngressDomain != "" && len(validation.IsDNS1123Subdomain(addon.IngressDomain)) > 0 {
			v.fail(path.key("ingressDomain"), "%q is not a domain in lower case, such as apps.example.com", addon.IngressDomain)
		}
		if slices.Contains(v.addons, name) {
			v.fail(path.key("name"), "there already is an add-on named %q", name)
		}
		v.addons = append(v.addons, name)
	}
}

func (v *validator) checkCluster(cluster spec.Cluster) {
	pools, named, nodes := map[string]bool{}, map[string]bool{}, 0
	for i, pool := range cluster.Nodes {
		path := keyPath{"cluster", "nodes"}.index(i)
		v.checkName(pool.Name, "node pool", pools, path)
		for j, name := range pool.Names {
			v.checkName(name, "node", named, path.key("names").index(j))
		}
		v.checkGrowth(pool, path)
		count := min(max(defaults.Or(pool.Count, defaults.PoolSize), 0), maxNodes+1)
		if nodes += count; nodes > maxNodes && nodes-count <= maxNodes {
			v.fail(path.key("count"), "the cluster has more than the limit of %d nodes", maxNodes)
		}
		for _, name := range slices.Sorted(maps.Keys(pool.Resources)) {
			// Every other resource has a domain, or is a kind of huge page or volume.
			known := []string{"cpu", "memory", "ephemeral-storage", "pods", "nvidia.com/gpu"}
			if !slices.Contains(known, name) && !strings.Contains(name, "/") && !strings.HasPrefix(name, "hugepages-") && !strings.HasPrefix(name, "attachable-volumes-") {
				v.failUnknown(path.key("resources").key(name), "resource", name, known)
			}
		}
		for j, taint := range pool.Taints {
			if taint.Key == "" {
				v.fail(path.key("taints").index(j), "a taint needs a key")
			}
		}
	}
	classes := map[string]bool{}
	for i, class := range cluster.GatewayClasses {
		v.checkName(class.Name, "Gateway class", classes, keyPath{"cluster", "gatewayClasses"}.index(i))
	}
}

func (v *validator) checkName(name, sort string, taken map[string]bool, path keyPath) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		v.fail(path.key("name"), "%q cannot name a %s; use lower-case letters, digits, hyphens and dots", name, sort)
	} else if taken[name] {
		v.fail(path.key("name"), "there already is a %s named %q", sort, name)
	}
	taken[name] = true
}

func (v *validator) checkTraffic(sources []spec.Source) {
	for i, source := range sources {
		path := keyPath{"traffic"}.index(i)
		if source.Service != "" {
			v.checkService(source.Service, path.key("service"), object.RayService)
		} else if len(v.rayObjects) > 0 && !slices.ContainsFunc(v.rayObjects, func(ref object.Ref) bool { return ref.Kind == object.RayService }) {
			v.fail(path, "there is no RayService to send requests to")
		}
		if source.Path != "" && !strings.HasPrefix(source.Path, "/") {
			v.fail(path.key("path"), "%q must start with /", source.Path)
		}
		latency, timeout := defaults.Or(source.Latency, spec.Duration(defaults.Latency)), defaults.Or(source.Timeout, spec.Duration(defaults.Timeout))
		if latency >= timeout {
			key := "latency"
			if source.Latency == nil {
				key = "timeout"
			}
			v.fail(path.key(key), "the latency %s is not below the timeout %s, so every request would fail", latency, timeout)
		}
		if wasted := source.WastedCapacity; wasted != nil && *wasted >= 1 {
			v.fail(path.key("wastedCapacity"), "%v is not a fraction below 1; write 0.33 for 33%%", *wasted)
		}
		v.checkRetries(source, path)
		for j, phase := range source.RPS {
			if phase.RPS > maxRPS {
				v.fail(path.key("rps").index(j), "%.0f is more than the limit of %d requests a second", phase.RPS, maxRPS)
			}
			if phase.For == 0 && j < len(source.RPS)-1 {
				v.fail(path.key("rps").index(j), `every phase but the last needs "for", longer than 0s`)
			}
		}
	}
}

func (v *validator) checkRetries(source spec.Source, path keyPath) {
	const mostRetries, shortestDelay = 10, spec.Duration(10 * time.Millisecond)
	if source.Retries > mostRetries {
		v.fail(path.key("retries"), "%d is more than the limit of %d retries", source.Retries, mostRetries)
	}
	switch delay := source.RetryDelay; {
	case delay == nil:
	case source.Retries == 0:
		v.fail(path.key("retryDelay"), "it has no effect without retries")
	case *delay < shortestDelay:
		v.fail(path.key("retryDelay"), "%s is below the limit of %s", *delay, shortestDelay)
	}
}

func (v *validator) checkServe(hints []spec.ServeHint) {
	for i, hint := range hints {
		path := keyPath{"serve"}.index(i)
		if hint.Service != "" {
			v.checkService(hint.Service, path.key("service"), object.RayService)
		}
		if hint.Replicas != nil && *hint.Replicas > maxReplicas {
			v.fail(path.key("replicas"), "%d is more than the limit of %d replicas", *hint.Replicas, maxReplicas)
		}
	}
}
