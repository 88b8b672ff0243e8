package builtin

import (
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/raysim/raysim/model/internal/apiserver/served"
)

// ServiceRange holds the cluster IPs that are handed out. It begins where kubeadm's does.
const ServiceRange = "10.96.0.0/16"

const firstNodePort, lastNodePort = 30000, 32767

func defaultService(service *corev1.Service) {
	spec := &service.Spec
	setDefault(&spec.Type, corev1.ServiceTypeClusterIP)
	setDefault(&spec.SessionAffinity, corev1.ServiceAffinityNone)
	if spec.SessionAffinity == corev1.ServiceAffinityClientIP {
		setDefault(&spec.SessionAffinityConfig, &corev1.SessionAffinityConfig{})
		setDefault(&spec.SessionAffinityConfig.ClientIP, &corev1.ClientIPConfig{})
		setDefault(&spec.SessionAffinityConfig.ClientIP.TimeoutSeconds, new(corev1.DefaultClientIPServiceAffinitySeconds))
	} else {
		spec.SessionAffinityConfig = nil
	}
	for i := range spec.Ports {
		port := &spec.Ports[i]
		setDefault(&port.Protocol, corev1.ProtocolTCP)
		if port.TargetPort == intstr.FromInt32(0) || port.TargetPort == intstr.FromString("") {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
	}
	if external(spec) {
		setDefault(&spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	if spec.Type != corev1.ServiceTypeExternalName {
		setDefault(&spec.InternalTrafficPolicy, new(corev1.ServiceInternalTrafficPolicyCluster))
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		setDefault(&spec.AllocateLoadBalancerNodePorts, new(true))
	}
}

func hasNodePorts(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeNodePort || spec.Type == corev1.ServiceTypeLoadBalancer
}

func external(spec *corev1.ServiceSpec) bool {
	return hasNodePorts(spec) || spec.Type == corev1.ServiceTypeClusterIP && len(spec.ExternalIPs) > 0
}

func admitService(service, old *corev1.Service, change served.Change) field.ErrorList {
	spec := &service.Spec
	var p problems
	if old != nil {
		inherit(spec, &old.Spec)
		if old.Spec.ClusterIP != "" && spec.ClusterIP != "" && spec.ClusterIP != old.Spec.ClusterIP {
			p.add(field.Invalid(field.NewPath("spec", "clusterIPs").Index(0), []string{spec.ClusterIP}, "may not change once set"))
		}
	}
	if len(p.list) == 0 {
		allocate(&p, service, change)
	}
	validateService(&p, spec)
	return p.list
}

// inherit keeps what the server allocated and an update leaves out, and drops what a new type has no use for.
func inherit(spec, old *corev1.ServiceSpec) {
	if spec.Type != corev1.ServiceTypeExternalName {
		setDefault(&spec.ClusterIP, old.ClusterIP)
	} else if spec.ClusterIP == old.ClusterIP {
		spec.ClusterIP, spec.ClusterIPs, spec.IPFamilies, spec.IPFamilyPolicy, spec.InternalTrafficPolicy = "", nil, nil, nil, nil
	}
	for _, oldPort := range old.Ports {
		taken := slices.ContainsFunc(spec.Ports, func(port corev1.ServicePort) bool { return port.NodePort == oldPort.NodePort })
		for i := range spec.Ports {
			switch port := &spec.Ports[i]; {
			case !hasNodePorts(spec) && port.NodePort == oldPort.NodePort:
				port.NodePort = 0
			case hasNodePorts(spec) && port.Name == oldPort.Name && !taken:
				setDefault(&port.NodePort, oldPort.NodePort)
			}
		}
	}
	if !external(spec) && spec.ExternalTrafficPolicy == old.ExternalTrafficPolicy {
		spec.ExternalTrafficPolicy = ""
	}
	if spec.Type != corev1.ServiceTypeLoadBalancer && old.Type == corev1.ServiceTypeLoadBalancer {
		spec.AllocateLoadBalancerNodePorts = nil
		if ptr.Equal(spec.LoadBalancerClass, old.LoadBalancerClass) {
			spec.LoadBalancerClass = nil
		}
	}
}

// allocate gives a Service the lowest free cluster IP and node ports, unless it asks for its own.
func allocate(p *problems, service *corev1.Service, change served.Change) {
	spec := &service.Spec
	if spec.Type == corev1.ServiceTypeExternalName {
		return
	}
	addresses, nodePorts := sets.New[string](), sets.New[int32]()
	for _, other := range change.Siblings() {
		if other.Name() == service.Name && other.Namespace() == service.Namespace {
			continue
		}
		addresses.Insert(other.Text("spec", "clusterIP"))
		for _, port := range other.List("spec", "ports") {
			nodePorts.Insert(int32(port.Int("nodePort")))
		}
	}
	allocateAddress(p, spec, addresses)
	if !hasNodePorts(spec) {
		return
	}
	for i, port := range spec.Ports {
		path := field.NewPath("spec", "ports").Index(i).Child("nodePort")
		switch {
		case port.NodePort == 0:
		case port.NodePort < firstNodePort || port.NodePort > lastNodePort:
			p.add(field.Invalid(path, port.NodePort,
				fmt.Sprintf("provided port is not in the valid range. The range of valid ports is %d-%d", firstNodePort, lastNodePort)))
		case nodePorts.Has(port.NodePort):
			p.add(field.Invalid(path, port.NodePort, "provided port is already allocated"))
		}
	}
	for _, port := range spec.Ports {
		nodePorts.Insert(port.NodePort)
	}
	// Like the real allocator, this leaves the lowest ports to those who ask for them.
	free := int32(firstNodePort + 86)
	for i := range spec.Ports {
		if spec.Ports[i].NodePort == 0 && (spec.AllocateLoadBalancerNodePorts == nil || *spec.AllocateLoadBalancerNodePorts) {
			for nodePorts.Has(free) {
				free++
			}
			spec.Ports[i].NodePort = free
			free++
		}
	}
}

func allocateAddress(p *problems, spec *corev1.ServiceSpec, taken sets.Set[string]) {
	path := field.NewPath("spec", "clusterIPs")
	if spec.ClusterIP == "" {
		free := netip.MustParseAddr("10.96.1.1")
		for taken.Has(free.String()) {
			free = free.Next()
		}
		spec.ClusterIP = free.String()
	}
	spec.ClusterIPs = []string{spec.ClusterIP}
	headless := spec.ClusterIP == corev1.ClusterIPNone
	if _, err := netip.ParseAddr(spec.ClusterIP); err != nil && !headless {
		p.add(field.Invalid(path.Index(0), spec.ClusterIP, "must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)"))
	} else if !headless && taken.Has(spec.ClusterIP) {
		p.add(field.Invalid(path, spec.ClusterIPs, fmt.Sprintf("failed to allocate IP %s: provided IP is already allocated", spec.ClusterIP)))
	}
	families, policy := []corev1.IPFamily{corev1.IPv4Protocol}, corev1.IPFamilyPolicySingleStack
	if headless && len(spec.Selector) == 0 {
		families, policy = append(families, corev1.IPv6Protocol), corev1.IPFamilyPolicyRequireDualStack
	}
	setDefault(&spec.IPFamilyPolicy, &policy)
	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = families
	}
}
