package builtin

import (
	"net/netip"
	"regexp"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/raysim/raysim/model/internal/apiserver/served"
)

func admitIngress(ingress, _ *networkingv1.Ingress, _ served.Change) field.ErrorList {
	var p problems
	spec, path := ingress.Spec, field.NewPath("spec")
	if name := spec.IngressClassName; name != nil {
		p.name(path.Child("ingressClassName"), *name)
	}
	if spec.DefaultBackend != nil {
		p.backend(path.Child("defaultBackend"), *spec.DefaultBackend)
	} else if len(spec.Rules) == 0 {
		p.add(field.Required(path, "needs `defaultBackend` or `rules`"))
	}
	for i, tls := range spec.TLS {
		p.subdomain(path.Child("tls").Index(i).Child("secretName"), tls.SecretName)
		for j, host := range tls.Hosts {
			p.host(path.Child("tls").Index(i).Child("hosts").Index(j), host)
		}
	}
	for i, rule := range spec.Rules {
		at := path.Child("rules").Index(i)
		if rule.Host != "" {
			_, err := netip.ParseAddr(rule.Host)
			p.forbidden(at.Child("host"), err == nil, "must be a DNS name, not an IP address")
			p.host(at.Child("host"), rule.Host)
		}
		if at = at.Child("http", "paths"); rule.HTTP != nil && p.required(at, len(rule.HTTP.Paths) > 0) {
			for j, route := range rule.HTTP.Paths {
				p.ingressPath(at.Index(j), route)
			}
		}
	}
	return p.list
}

func (p *problems) host(path *field.Path, host string) {
	check := validation.IsDNS1123Subdomain
	if strings.Contains(host, "*") {
		check = validation.IsWildcardDNS1123Subdomain
	}
	invalid(p, path, host, check(host))
}

var unclean = regexp.MustCompile(`//|%2[fF]|/\.\.?(/|$)`)

func (p *problems) ingressPath(path *field.Path, route networkingv1.HTTPIngressPath) {
	if p.backend(path.Child("backend"), route.Backend); !p.required(path.Child("pathType"), route.PathType != nil) {
		return
	}
	oneOf(p, path.Child("pathType"), *route.PathType, networkingv1.PathTypeExact, networkingv1.PathTypeImplementationSpecific, networkingv1.PathTypePrefix)
	isStandard := *route.PathType != networkingv1.PathTypeImplementationSpecific
	if !strings.HasPrefix(route.Path, "/") && (isStandard || route.Path != "") || isStandard && unclean.MatchString(route.Path) {
		p.add(field.Invalid(path.Child("path"), route.Path, "must be an absolute path, with no empty, '.' or '..' part and no escaped slash"))
	}
}

func (p *problems) backend(path *field.Path, backend networkingv1.IngressBackend) {
	if len(chosen(backend)) != 1 {
		p.add(field.Invalid(path, "", "must specify exactly one of: `service` or `resource`"))
	}
	if backend.Service == nil {
		return
	}
	invalid(p, path.Child("service", "name"), backend.Service.Name, validation.IsDNS1035Label(backend.Service.Name))
	switch at, port := path.Child("service", "port"), backend.Service.Port; {
	case (port.Name == "") == (port.Number == 0):
		p.add(field.Invalid(at, "", "must specify exactly one of: `name` or `number`"))
	case port.Name != "":
		p.portOrName(at.Child("name"), intstr.FromString(port.Name))
	default:
		p.portOrName(at.Child("number"), intstr.FromInt32(port.Number))
	}
}
