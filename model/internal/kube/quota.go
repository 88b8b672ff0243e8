package kube

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	resourcehelpers "k8s.io/component-helpers/resource"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/cluster"
)

// CheckQuota returns the error with which a namespace's ResourceQuotas would refuse a new pod, or nil.
func CheckQuota(api cluster.API, namespace string, pod object.Object) error {
	quotas := enforced(api, namespace)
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
	for _, quota := range quotas {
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

// CheckCount returns the error with which ResourceQuotas would refuse one more object that is not a pod, or nil.
func CheckCount(api cluster.API, namespace string, kind object.Kind, resource schema.GroupResource) error {
	names := []corev1.ResourceName{corev1.ResourceName("count/" + resource.String())}
	if resource.Group == "" {
		names = append(names, corev1.ResourceName(resource.Resource))
	}
	for _, quota := range enforced(api, namespace) {
		for _, name := range names {
			if hard, limited := quota.Spec.Hard[name]; limited {
				if used := len(api.List(kind, namespace)); int64(used) >= hard.Value() {
					return fmt.Errorf("exceeded quota: %s, requested: %s=1, used: %s=%d, limited: %s=%s", quota.Name, name, name, used, name, &hard)
				}
			}
		}
	}
	return nil
}

// enforced leaves out the quotas that have scopes.
func enforced(api cluster.API, namespace string) (quotas []*corev1.ResourceQuota) {
	for _, stored := range api.List(object.ResourceQuota, namespace) {
		if quota, err := object.Decode[corev1.ResourceQuota](stored); err == nil && len(quota.Spec.Scopes) == 0 && quota.Spec.ScopeSelector == nil {
			quotas = append(quotas, quota)
		}
	}
	return quotas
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
