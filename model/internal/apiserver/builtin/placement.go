package builtin

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	requiredTerms  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredTerms = "preferredDuringSchedulingIgnoredDuringExecution"
)

func (p *problems) affinity(path *field.Path, affinity *corev1.Affinity) {
	if affinity == nil {
		return
	}
	if nodes := affinity.NodeAffinity; nodes != nil {
		p.nodeAffinity(path.Child("nodeAffinity"), nodes)
	}
	if pods := affinity.PodAffinity; pods != nil {
		p.podAffinity(path.Child("podAffinity"), *pods)
	}
	if pods := affinity.PodAntiAffinity; pods != nil {
		p.podAffinity(path.Child("podAntiAffinity"), corev1.PodAffinity(*pods))
	}
}

func (p *problems) nodeAffinity(path *field.Path, affinity *corev1.NodeAffinity) {
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		at := path.Child(requiredTerms, "nodeSelectorTerms")
		if len(required.NodeSelectorTerms) == 0 {
			p.add(field.Required(at, "must have at least one node selector term"))
		}
		for i, term := range required.NodeSelectorTerms {
			p.nodeTerm(at.Index(i), term)
			for j, requirement := range term.MatchExpressions {
				for k, value := range requirement.Values {
					invalid(p, at.Index(i).Child("matchExpressions").Index(j).Child("values").Index(k), value, validation.IsValidLabelValue(value))
				}
			}
		}
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		at := path.Child(preferredTerms).Index(i)
		p.weight(at, term.Weight)
		p.nodeTerm(at.Child("preference"), term.Preference)
	}
}

func (p *problems) weight(term *field.Path, weight int32) {
	if weight < 1 || weight > 100 {
		p.add(field.Invalid(term.Child("weight"), weight, "must be in the range 1-100"))
	}
}

func (p *problems) nodeTerm(path *field.Path, term corev1.NodeSelectorTerm) {
	for i, requirement := range term.MatchExpressions {
		at := path.Child("matchExpressions").Index(i)
		switch values := len(requirement.Values); requirement.Operator {
		case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
			if values == 0 {
				p.add(field.Required(at.Child("values"), "must be specified when `operator` is 'In' or 'NotIn'"))
			}
		case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
			if values > 0 {
				p.add(field.Forbidden(at.Child("values"), "may not be specified when `operator` is 'Exists' or 'DoesNotExist'"))
			}
		case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
			if values != 1 {
				p.add(field.Required(at.Child("values"), "must be specified single value when `operator` is 'Lt' or 'Gt'"))
			}
		default:
			p.add(field.Invalid(at.Child("operator"), requirement.Operator, "not a valid selector operator"))
		}
		p.qualifiedName(at.Child("key"), requirement.Key)
	}
	for i, requirement := range term.MatchFields {
		at := path.Child("matchFields").Index(i)
		oneOf(p, at.Child("key"), requirement.Key, metav1.ObjectNameField)
		oneOf(p, at.Child("operator"), requirement.Operator, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn)
		if len(requirement.Values) != 1 {
			p.add(field.Required(at.Child("values"), "must be a single value"))
		} else {
			p.name(at.Child("values").Index(0), requirement.Values[0])
		}
	}
}

func (p *problems) podAffinity(path *field.Path, affinity corev1.PodAffinity) {
	for i, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
		p.podTerm(path.Child(requiredTerms).Index(i), term)
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		at := path.Child(preferredTerms).Index(i)
		p.weight(at, term.Weight)
		p.podTerm(at.Child("podAffinityTerm"), term.PodAffinityTerm)
	}
}

func (p *problems) podTerm(path *field.Path, term corev1.PodAffinityTerm) {
	p.selector(path.Child("labelSelector"), term.LabelSelector)
	p.selector(path.Child("namespaceSelector"), term.NamespaceSelector)
	for _, name := range term.Namespaces {
		invalid(p, path.Child("namespace"), name, validation.IsDNS1123Label(name))
	}
	if term.TopologyKey == "" {
		p.add(field.Required(path.Child("topologyKey"), "can not be empty"))
	}
	p.qualifiedName(path.Child("topologyKey"), term.TopologyKey)
	p.labelKeys(path.Child("matchLabelKeys"), term.MatchLabelKeys, term.LabelSelector, true)
	p.labelKeys(path.Child("mismatchLabelKeys"), term.MismatchLabelKeys, term.LabelSelector, false)
}

// labelKeys checks the keys by which a pod's own labels narrow a selector.
func (p *problems) labelKeys(path *field.Path, keys []string, selector *metav1.LabelSelector, mustMatch bool) {
	if p.forbidden(path, len(keys) > 0 && selector == nil, "needs a labelSelector"); selector == nil {
		return
	}
	for i, key := range keys {
		p.qualifiedName(path.Index(i), key)
		_, isSelected := selector.MatchLabels[key]
		p.forbidden(path.Index(i), mustMatch && isSelected, "is in the labelSelector too")
	}
}

func (p *problems) selector(path *field.Path, selector *metav1.LabelSelector) {
	if selector == nil {
		return
	}
	p.labels(path.Child("matchLabels"), selector.MatchLabels)
	p.add(metavalidation.ValidateLabelSelector(&metav1.LabelSelector{MatchExpressions: selector.MatchExpressions},
		metavalidation.LabelSelectorValidationOptions{}, path)...)
}

func (p *problems) spread(path *field.Path, constraints []corev1.TopologySpreadConstraint) {
	for i, constraint := range constraints {
		at := path.Index(i)
		if constraint.MaxSkew <= 0 {
			p.add(field.Invalid(at.Child("maxSkew"), constraint.MaxSkew, "must be greater than zero"))
		}
		if constraint.TopologyKey == "" {
			p.add(field.Required(at.Child("topologyKey"), "can not be empty"))
		}
		oneOf(p, at.Child("whenUnsatisfiable"), constraint.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
		for _, later := range constraints[i+1:] {
			if later.TopologyKey == constraint.TopologyKey && later.WhenUnsatisfiable == constraint.WhenUnsatisfiable {
				p.add(field.Duplicate(at.Child("{topologyKey, whenUnsatisfiable}"), fmt.Sprintf("{%s, %s}", later.TopologyKey, later.WhenUnsatisfiable)))
				break
			}
		}
		if domains := constraint.MinDomains; domains != nil && (*domains <= 0 || constraint.WhenUnsatisfiable != corev1.DoNotSchedule) {
			p.add(field.Invalid(at.Child("minDomains"), *domains, "must be greater than zero, and needs whenUnsatisfiable=DoNotSchedule"))
		}
		p.selector(at.Child("labelSelector"), constraint.LabelSelector)
		p.labelKeys(at.Child("matchLabelKeys"), constraint.MatchLabelKeys, constraint.LabelSelector, true)
		oneOfIfSet(p, at.Child("nodeAffinityPolicy"), constraint.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)
		oneOfIfSet(p, at.Child("nodeTaintsPolicy"), constraint.NodeTaintsPolicy, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)
	}
}
