package builtin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	resourcehelper "k8s.io/component-helpers/resource"
)

func (p *problems) resources(path *field.Path, resources corev1.ResourceRequirements) {
	limits, requests := path.Child("limits"), path.Child("requests")
	p.quantities(limits, resources.Limits)
	p.quantities(requests, resources.Requests)
	for _, name := range slices.Sorted(maps.Keys(resources.Requests)) {
		request := resources.Requests[name]
		limit, limited := resources.Limits[name]
		exact := extended(name) || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
		switch {
		case exact && !limited:
			p.add(field.Required(limits, "Limit must be set for non overcommitable resources"))
		case exact && request.Cmp(limit) != 0:
			p.add(field.Invalid(requests, request.String(), fmt.Sprintf("must be equal to %s limit of %s", name, &limit)))
		case limited && request.Cmp(limit) > 0:
			p.add(field.Invalid(requests, request.String(), fmt.Sprintf("must be less than or equal to %s limit of %s", name, &limit)))
		}
	}
}

func (p *problems) quantities(path *field.Path, resources corev1.ResourceList) {
	standard := []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		quantity, at := resources[name], path.Key(string(name))
		if !strings.Contains(string(name), "/") && !slices.Contains(standard, name) && !strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
			invalid(p, at, name, []string{"must be a standard resource type or fully qualified", "must be a standard resource for containers"})
		}
		if quantity.Sign() < 0 {
			p.add(field.Invalid(at, quantity.String(), "must be greater than or equal to 0"))
		}
		if size, isHuge := strings.CutPrefix(string(name), corev1.ResourceHugePagesPrefix); isHuge {
			if page, err := resource.ParseQuantity(size); err != nil || page.Sign() <= 0 || quantity.Value()%page.Value() != 0 {
				p.add(field.Invalid(at, quantity.String(), "must be a whole number of pages"))
			}
		}
		if extended(name) && quantity.MilliValue()%1000 != 0 {
			p.add(field.Invalid(at, quantity, "must be an integer"))
		}
	}
}

func extended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

// podResources holds what a whole pod asks for to what its containers do.
func (p *problems) podResources(path *field.Path, spec *corev1.PodSpec) {
	if spec.Resources == nil {
		return
	}
	needed := resourcehelper.AggregateContainerRequests(&corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{})
	p.quantities(path.Child("limits"), spec.Resources.Limits)
	p.quantities(path.Child("requests"), spec.Resources.Requests)
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		request, requested := spec.Resources.Requests[name]
		if !requested {
			request = needed[name]
		} else if least := needed[name]; request.Cmp(least) < 0 {
			p.add(field.Invalid(path.Child("requests").Key(string(name)), request.String(), "must be at least the sum of the containers' requests, "+least.String()))
		}
		limit, limited := spec.Resources.Limits[name]
		exceeds := func(container corev1.Container) bool { return limit.Cmp(container.Resources.Limits[name]) < 0 }
		if limited && (limit.Cmp(request) < 0 || slices.ContainsFunc(spec.Containers, exceeds)) {
			p.add(field.Invalid(path.Child("limits").Key(string(name)), limit.String(), "must be at least the pod's request and each container's limit"))
		}
	}
}

func (p *problems) resourceClaims(path *field.Path, claims []corev1.PodResourceClaim) {
	names := sets.New[string]()
	for i, claim := range claims {
		p.uniqueLabel(path.Index(i).Child("name"), claim.Name, names)
		if len(chosen(claim)) != 1 {
			p.add(field.Invalid(path.Index(i), claim.Name, "must specify exactly one of: `resourceClaimName` or `resourceClaimTemplateName`"))
		} else {
			name := *cmp.Or(claim.ResourceClaimName, claim.ResourceClaimTemplateName)
			p.name(path.Index(i).Child(chosen(claim)[0]), name)
		}
	}
}

func (p *problems) usedClaims(path *field.Path, used []corev1.ResourceClaim, declared []corev1.PodResourceClaim) {
	seen := sets.New[string]()
	for i, claim := range used {
		if !slices.ContainsFunc(declared, func(own corev1.PodResourceClaim) bool { return own.Name == claim.Name }) {
			p.add(field.NotFound(path.Index(i), claim.Name))
		}
		p.unique(path.Index(i), claim.Name+"/"+claim.Request, seen)
	}
}

func (p *problems) resizePolicies(path *field.Path, policies []corev1.ContainerResizePolicy, restart corev1.RestartPolicy) {
	seen := sets.New[string]()
	for i, policy := range policies {
		p.unique(path.Index(i), string(policy.ResourceName), seen)
		oneOf(p, path, policy.ResourceName, corev1.ResourceCPU, corev1.ResourceMemory)
		oneOf(p, path, policy.RestartPolicy, corev1.NotRequired, corev1.RestartContainer)
		p.forbidden(path, restart == corev1.RestartPolicyNever && policy.RestartPolicy == corev1.RestartContainer, "may not restart a container of a pod whose restartPolicy is Never")
	}
}
