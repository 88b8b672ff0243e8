package builtin

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func validateService(p *problems, spec *corev1.ServiceSpec) {
	path := field.NewPath("spec")
	headless, externalName := spec.ClusterIP == corev1.ClusterIPNone, spec.Type == corev1.ServiceTypeExternalName
	if len(spec.Ports) == 0 && !headless && !externalName {
		p.add(field.Required(path.Child("ports"), ""))
	}
	if headless && hasNodePorts(spec) {
		p.add(field.Invalid(path.Child("clusterIPs").Index(0), spec.ClusterIP, fmt.Sprintf("may not be set to 'None' for %s services", spec.Type)))
	}
	if externalName && spec.ExternalName == "" {
		p.add(field.Required(path.Child("externalName"), ""))
	}
	names, numbers := sets.New[string](), sets.New[corev1.ServicePort]()
	for i, port := range spec.Ports {
		at := path.Child("ports").Index(i)
		if port.Name != "" || len(spec.Ports) > 1 {
			p.uniqueLabel(at.Child("name"), port.Name, names)
		}
		p.portOrName(at.Child("port"), intstr.FromInt32(port.Port))
		p.protocol(at.Child("protocol"), port.Protocol)
		p.portOrName(at.Child("targetPort"), port.TargetPort)
		if port.AppProtocol != nil {
			p.qualifiedName(at.Child("appProtocol"), *port.AppProtocol)
		}
		if port.NodePort != 0 && spec.Type == corev1.ServiceTypeClusterIP {
			p.add(field.Forbidden(at.Child("nodePort"), "may not be used when `type` is 'ClusterIP'"))
		}
		number := corev1.ServicePort{Protocol: port.Protocol, Port: port.Port}
		if numbers.Has(number) {
			p.add(field.Duplicate(at, number))
		}
		numbers.Insert(number)
	}
	p.labels(path.Child("selector"), spec.Selector)
	oneOf(p, path.Child("sessionAffinity"), spec.SessionAffinity, corev1.ServiceAffinityClientIP, corev1.ServiceAffinityNone)
	oneOf(p, path.Child("type"), spec.Type,
		corev1.ServiceTypeClusterIP, corev1.ServiceTypeExternalName, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort)
	if spec.ExternalTrafficPolicy != "" && !external(spec) {
		p.add(field.Invalid(path.Child("externalTrafficPolicy"), spec.ExternalTrafficPolicy, "may only be set for externally-accessible services"))
	} else if spec.ExternalTrafficPolicy != "" {
		oneOf(p, path.Child("externalTrafficPolicy"), spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster, corev1.ServiceExternalTrafficPolicyLocal)
	}
	oneOfIfSet(p, path.Child("internalTrafficPolicy"), spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster, corev1.ServiceInternalTrafficPolicyLocal)
	oneOfIfSet(p, path.Child("trafficDistribution"), spec.TrafficDistribution, "PreferClose", "PreferSameNode", "PreferSameZone")
	if config := spec.SessionAffinityConfig; config != nil {
		const day = 86_400
		seconds := *config.ClientIP.TimeoutSeconds // it has a default
		invalid(p, path.Child("sessionAffinityConfig", "clientIP", "timeoutSeconds"), seconds, validation.IsInRange(int(seconds), 1, day))
	}
	p.serviceAddresses(path, spec)
	p.loadBalancer(path, spec)
}

func (p *problems) serviceAddresses(path *field.Path, spec *corev1.ServiceSpec) {
	for i, ip := range spec.ExternalIPs {
		p.address(path.Child("externalIPs").Index(i), ip)
	}
	families := sets.New[string]()
	for i, family := range spec.IPFamilies {
		oneOf(p, path.Child("ipFamilies").Index(i), family, corev1.IPv4Protocol, corev1.IPv6Protocol)
		p.unique(path.Child("ipFamilies").Index(i), string(family), families)
	}
	oneOfIfSet(p, path.Child("ipFamilyPolicy"), spec.IPFamilyPolicy,
		corev1.IPFamilyPolicyPreferDualStack, corev1.IPFamilyPolicyRequireDualStack, corev1.IPFamilyPolicySingleStack)
}

func (p *problems) loadBalancer(path *field.Path, spec *corev1.ServiceSpec) {
	if spec.Type != corev1.ServiceTypeLoadBalancer {
		const why = "may only be used when `type` is 'LoadBalancer'"
		p.forbidden(path.Child("loadBalancerSourceRanges"), len(spec.LoadBalancerSourceRanges) > 0, why)
		p.forbidden(path.Child("allocateLoadBalancerNodePorts"), spec.AllocateLoadBalancerNodePorts != nil, why)
		p.forbidden(path.Child("loadBalancerClass"), spec.LoadBalancerClass != nil, why)
		return
	}
	if spec.LoadBalancerClass != nil {
		p.qualifiedName(path.Child("loadBalancerClass"), *spec.LoadBalancerClass)
	}
	for i, block := range spec.LoadBalancerSourceRanges {
		p.add(validation.IsValidCIDRForLegacyField(path.Child("loadBalancerSourceRanges").Index(i), strings.TrimSpace(block), false, nil)...)
	}
}
