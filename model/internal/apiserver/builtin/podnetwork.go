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

func (p *problems) containerPorts(path *field.Path, ports []corev1.ContainerPort) {
	names := sets.New[string]()
	for i, port := range ports {
		at := path.Index(i)
		if port.Name != "" {
			messages := validation.IsValidPortName(port.Name)
			invalid(p, at.Child("name"), port.Name, messages)
			if len(messages) == 0 && names.Has(port.Name) {
				p.add(field.Duplicate(at.Child("name"), port.Name))
			}
			names.Insert(port.Name)
		}
		if port.ContainerPort == 0 {
			p.add(field.Required(at.Child("containerPort"), ""))
		} else {
			p.portOrName(at.Child("containerPort"), intstr.FromInt32(port.ContainerPort))
		}
		if port.HostPort != 0 {
			p.portOrName(at.Child("hostPort"), intstr.FromInt32(port.HostPort))
		}
		p.protocol(at.Child("protocol"), port.Protocol)
	}
}

// hostPorts checks the ports that a pod's containers take on their node.
func (p *problems) hostPorts(path *field.Path, spec *corev1.PodSpec) {
	taken := sets.New[string]()
	for i, container := range spec.Containers {
		for j, port := range container.Ports {
			if at := path.Index(i).Child("ports").Index(j).Child("hostPort"); port.HostPort != 0 {
				p.unique(at, fmt.Sprintf("%s/%s/%d", port.Protocol, port.HostIP, port.HostPort), taken)
				p.forbidden(at, spec.HostNetwork && port.HostPort != port.ContainerPort, "must match containerPort when hostNetwork is true")
			}
		}
	}
}

func (p *problems) nameResolution(path *field.Path, spec *corev1.PodSpec) {
	oneOf(p, path.Child("dnsPolicy"), spec.DNSPolicy, corev1.DNSClusterFirstWithHostNet, corev1.DNSClusterFirst, corev1.DNSDefault, corev1.DNSNone)
	if spec.DNSPolicy == corev1.DNSNone && p.required(path.Child("dnsConfig"), spec.DNSConfig != nil) {
		p.required(path.Child("dnsConfig", "nameservers"), len(spec.DNSConfig.Nameservers) > 0)
	}
	if spec.DNSConfig != nil {
		p.dnsConfig(path.Child("dnsConfig"), spec.DNSConfig)
	}
	if spec.Hostname != "" {
		invalid(p, path.Child("hostname"), spec.Hostname, validation.IsDNS1123Label(spec.Hostname))
	}
	if spec.Subdomain != "" {
		invalid(p, path.Child("subdomain"), spec.Subdomain, validation.IsDNS1123Label(spec.Subdomain))
	}
	for i, alias := range spec.HostAliases {
		p.address(path.Child("hostAliases").Index(i).Child("ip"), alias.IP)
		for j, name := range alias.Hostnames {
			p.name(path.Child("hostAliases").Index(i).Child("hostnames").Index(j), name)
		}
	}
}

func (p *problems) dnsConfig(path *field.Path, config *corev1.PodDNSConfig) {
	const mostServers = 3
	p.forbidden(path.Child("nameservers"), len(config.Nameservers) > mostServers, "may not hold more than 3 servers")
	for i, server := range config.Nameservers {
		p.address(path.Child("nameservers").Index(i), server)
	}
	for i, domain := range config.Searches {
		if domain != "." {
			invalid(p, path.Child("searches").Index(i), domain, validation.IsDNS1123SubdomainWithUnderscore(strings.TrimSuffix(domain, ".")))
		}
	}
	for i, option := range config.Options {
		p.required(path.Child("options").Index(i), option.Name != "")
	}
}
