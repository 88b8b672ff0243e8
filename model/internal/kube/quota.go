package kube

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelpers "k8s.io/component-helpers/resource"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/cluster"
)

// CheckQuota returns the error with which a namespace's ResourceQuotas would refuse a new pod, or nil.
// Quotas with scopes are not enforced.
func CheckQuota(api cluster.API, namespace string, pod object.Object) error {
	quotas := api.List(object.ResourceQuota, namespace)
	if len(quotas) == 0 {
		return nil
	}
	wanted, used := usage(pod), corev1.ResourceList{}
	for _, other := range api.List(object.Pod, namespace) {
		if !isFinished(other) {
			for name, quantity := range usage(other) {
				quantity.Add(used[name])
				used[name] = quantity
			}
		}
	}
	for _, stored := range quotas {
		quota, err := object.Decode[corev1.ResourceQuota](stored)
		if err != nil || len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
			hard, asked, held := quota.Spec.Hard[name], wanted[name], used[name]
			_, plain, _ := strings.Cut(string(name), ".")
			if isCompute := slices.Contains([]string{"cpu", "memory"}, plain) || name == "cpu" || name == "memory"; isCompute && asked.IsZero() {
				return fmt.Errorf("failed quota: %s: must specify %s", quota.Name, name)
			}
			total := held.DeepCopy()
			if total.Add(asked); !asked.IsZero() && total.Cmp(hard) > 0 {
				return fmt.Errorf("exceeded quota: %s, requested: %s=%s, used: %s=%s, limited: %s=%s",
					quota.Name, name, &asked, name, &held, name, &hard)
			}
		}
	}
	return nil
}

// usage returns what a pod counts for, under every name that a quota may use.
func usage(o object.Object) corev1.ResourceList {
	pod, err := object.Decode[corev1.Pod](o)
	if err != nil {
		return nil
	}
	// Admission may see a pod before its requests have been defaulted from its limits.
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			requests := corev1.ResourceList{}
			maps.Copy(requests, containers[i].Resources.Limits)
			maps.Copy(requests, containers[i].Resources.Requests)
			containers[i].Resources.Requests = requests
		}
	}
	one := *resource.NewQuantity(1, resource.DecimalSI)
	counted := corev1.ResourceList{corev1.ResourcePods: one, "count/pods": one}
	for name, quantity := range resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{}) {
		counted["requests."+name] = quantity
		if !strings.Contains(string(name), "/") {
			counted[name] = quantity
		}
	}
	for name, quantity := range resourcehelpers.PodLimits(pod, resourcehelpers.PodResourcesOptions{}) {
		counted["limits."+name] = quantity
	}
	return counted
}
