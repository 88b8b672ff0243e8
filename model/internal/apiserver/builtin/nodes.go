package builtin

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/raysim/raysim/model/internal/apiserver/served"
)

func admitNode(node, _ *corev1.Node, _ served.Change) field.ErrorList {
	var p problems
	for i, taint := range node.Spec.Taints {
		at := field.NewPath("metadata", "taints").Index(i) // as Kubernetes has it
		p.qualifiedName(at.Child("key"), taint.Key)
		invalid(&p, at.Child("value"), taint.Value, validation.IsValidLabelValue(taint.Value))
		if p.required(at.Child("effect"), taint.Effect != "") {
			oneOf(&p, at.Child("effect"), taint.Effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
		}
	}
	return p.list
}

func admitBudget(budget, _ *policyv1.PodDisruptionBudget, _ served.Change) field.ErrorList {
	var p problems
	path, spec := field.NewPath("spec"), budget.Spec
	if spec.MinAvailable != nil && spec.MaxUnavailable != nil {
		p.add(field.Invalid(path, field.OmitValueType{}, "minAvailable and maxUnavailable cannot be both set"))
	}
	p.share(path.Child("minAvailable"), spec.MinAvailable)
	p.share(path.Child("maxUnavailable"), spec.MaxUnavailable)
	p.selector(path.Child("selector"), spec.Selector)
	if policy := spec.UnhealthyPodEvictionPolicy; policy != nil {
		oneOf(&p, path.Child("unhealthyPodEvictionPolicy"), *policy, policyv1.AlwaysAllow, policyv1.IfHealthyBudget)
	}
	return p.list
}

// share checks a number of pods, or a percentage of them.
func (p *problems) share(path *field.Path, value *intstr.IntOrString) {
	switch {
	case value == nil:
	case value.Type == intstr.String:
		invalid(p, path, value.StrVal, validation.IsValidPercent(value.StrVal))
		if percent, _ := strconv.Atoi(strings.TrimSuffix(value.StrVal, "%")); percent > 100 {
			p.add(field.Invalid(path, value.StrVal, "must not be greater than 100%"))
		}
	case value.IntVal < 0:
		p.add(field.Invalid(path, value.IntVal, "must be greater than or equal to 0"))
	}
}
