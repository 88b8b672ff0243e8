package builtin

import (
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/raysim/raysim/model/internal/apiserver/served"
)

func admitIngress(ingress, _ *networkingv1.Ingress, _ served.Change) field.ErrorList {
	var p problems
	for i, rule := range ingress.Spec.Rules {
		check := validation.IsDNS1123Subdomain
		if strings.Contains(rule.Host, "*") {
			check = validation.IsWildcardDNS1123Subdomain
		}
		if rule.Host != "" {
			invalid(&p, field.NewPath("spec", "rules").Index(i).Child("host"), rule.Host, check(rule.Host))
		}
	}
	return p.list
}
