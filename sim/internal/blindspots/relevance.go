package blindspots

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/raysim/raysim/internal/object"
)

// This file decides whether an object that is not Ray's can touch Ray.

func isUsedByRay(s site) bool {
	return slices.ContainsFunc(s.rayPods, func(pod rayPod) bool {
		name := pod.Text("spec", "serviceAccountName")
		return pod.Namespace() == s.owner.Namespace && (name == s.owner.Name || name == "" && s.owner.Name == "default")
	})
}

func autoscalerLacksToken(s site) bool {
	return slices.ContainsFunc(s.rayPods, func(pod rayPod) bool {
		return pod.Text("spec", "serviceAccountName") == s.owner.Name && !pod.Bool("spec", "automountServiceAccountToken") &&
			slices.ContainsFunc(pod.List("spec", "containers"), func(container object.Object) bool { return container.Text("name") == "autoscaler" })
	})
}

func isComputeClass(s site) bool { return s.owner.Kind.Kind == "ComputeClass" }

func isClassOfRaysGateway(s site) bool {
	for _, gateway := range s.gateways {
		if gateway.Text("spec", "gatewayClassName") == s.owner.Name {
			return true
		}
	}
	return false
}

// selectsRayOrItsPeers knows the pods of a Gateway and of the operator by the labels that they usually have.
func selectsRayOrItsPeers(s site) bool {
	selector, namespace := selectorIn(s.fields().Map("spec", "podSelector")), s.owner.Namespace
	for gateway := range s.gateways {
		if gateway.Namespace == namespace && selector.Matches(labels.Set{"gateway.networking.k8s.io/gateway-name": gateway.Name}) {
			return true
		}
	}
	operator := labels.Set{"app.kubernetes.io/name": "kuberay-operator", "app.kubernetes.io/component": "kuberay-operator"}
	if selector.Matches(operator) && (strings.Contains(namespace, "ray") || strings.Contains(selector.String(), "kuberay")) {
		return true
	}
	return s.selectsRay(namespace, selector) || holdsRay(s, namespace) && strings.Contains(selector.String(), "ray.io/")
}

// runsRedis reports whether a workload is behind the Service that some Ray pod has as its Redis.
func runsRedis(s site) bool {
	own := s.fields().TextMap("spec", "template", "metadata", "labels")
	if s.owner.Kind == object.Pod {
		own = s.fields().TextMap("metadata", "labels")
	}
	return s.input.any(object.Service, func(ref object.Ref, service object.Object) bool {
		return ref.Namespace == s.owner.Namespace && selects(service, own) && isRedisService(site{survey: s.survey, owner: ref})
	})
}

func selects(service object.Object, podLabels map[string]string) bool {
	selector := service.TextMap("spec", "selector")
	return len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(podLabels))
}

func isRedisService(s site) bool { return s.redisHosts[s.owner.Name] }

// setsVLLMPort reports whether the kubelet makes of a Service's address a variable that vLLM takes for a port number.
func setsVLLMPort(s site) bool {
	return s.owner.Name == "vllm" && s.fields().Text("spec", "clusterIP") != "None" && s.input.any(object.RayService, func(ref object.Ref, service object.Object) bool {
		linksServices := slices.ContainsFunc(slices.Collect(maps.Values(groupsOf(service))), func(group object.Object) bool {
			return group != nil && group.Get("template", "spec", "enableServiceLinks") != false
		})
		return ref.Namespace == s.owner.Namespace && linksServices && servesLLM(service)
	})
}

func isMountedByRay(s site) bool {
	return slices.ContainsFunc(s.rayPods, func(pod rayPod) bool {
		return pod.Namespace() == s.owner.Namespace && slices.ContainsFunc(pod.List("spec", "volumes"), func(volume object.Object) bool {
			return volume.Text("persistentVolumeClaim", "claimName") == s.owner.Name
		})
	})
}

// namesAbsentRayService reports whether a route's backend is named as KubeRay names its Services, and never existed.
func namesAbsentRayService(s site) (found bool) {
	eachMap(s.fields().Map("spec"), func(_ string, fields object.Object) {
		ref := refIn(fields, object.Service, s.owner.Namespace)
		found = found || strings.HasSuffix(ref.Name, "-serve-svc") && !s.toRay[ref] && !s.made[ref] && s.input[ref] == nil
	})
	return found
}

// grantsSecurityConstraint reports whether a role or binding lets pods use one of OpenShift's SecurityContextConstraints.
func grantsSecurityConstraint(s site) bool {
	return strings.HasPrefix(s.fields().Text("roleRef", "name"), "system:openshift:scc:") ||
		slices.ContainsFunc(s.fields().List("rules"), func(rule object.Object) bool {
			return slices.Contains(rule.Texts("resources"), "securitycontextconstraints")
		})
}

// redisHost returns the first label of the host in a pod's RAY_REDIS_ADDRESS.
func redisHost(pod object.Object) (host string) {
	for _, variable := range (site{template: pod}).rayContainer().List("env") {
		if variable.Text("name") == "RAY_REDIS_ADDRESS" {
			address := variable.Text("value")
			host, _, _ = strings.Cut(address[strings.LastIndex(address, "/")+1:], ":")
			host, _, _ = strings.Cut(host, ".")
		}
	}
	return host
}

// scalesOtherWorkload reports whether an autoscaler's target is in the input, and is a workload that has its own standing.
func scalesOtherWorkload(s site) bool {
	target := s.fields().Map("spec", "scaleTargetRef")
	if target == nil {
		target = s.fields().Map("spec", "targetRef")
	}
	for ref := range s.input {
		if ref.Kind.Group == "apps" && ref.Namespace == s.owner.Namespace && ref.Name == target.Text("name") {
			return target.Text("kind") == ref.Kind.Kind || target.Text("kind") == ""
		}
	}
	return false
}

// admitsRay reports whether a webhook or policy can see a write that an upgrade needs. One with no rules is in doubt.
func admitsRay(s site) bool {
	needed := []string{
		"*", "pods", "services", "serviceaccounts", "secrets", "roles", "rolebindings", "jobs", "ingresses", "gateways", "httproutes",
		"endpoints", "endpointslices", "rayservices", "rayclusters",
	}
	rules, covers := 0, false
	eachMap(s.fields(), func(key string, rule object.Object) {
		if key != "rules" && key != "resourceRules" {
			return
		}
		rules++
		wide := slices.ContainsFunc(rule.Texts("apiGroups"), func(group string) bool {
			return group == "*" || group == object.RayService.Group || !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
		})
		for _, resource := range rule.Texts("resources") {
			resource, _, _ = strings.Cut(resource, "/")
			covers = covers || wide && slices.Contains(needed, resource)
		}
	})
	return covers || rules == 0
}

func bindsHarmlessPolicy(s site) bool {
	policy := object.Kind{Group: s.owner.Kind.Group, Kind: strings.TrimSuffix(s.owner.Kind.Kind, "Binding")}
	return s.input.any(policy, func(ref object.Ref, o object.Object) bool {
		return ref.Name == s.fields().Text("spec", "policyName") && !admitsRay(site{value: map[string]any(o)})
	})
}
