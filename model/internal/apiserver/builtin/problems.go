package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// problems collects validation errors.
type problems struct{ list field.ErrorList }

func (p *problems) add(errs ...*field.Error) { p.list = append(p.list, errs...) }

// invalid adds an error for each message of a check.
func invalid[T any](p *problems, path *field.Path, value T, messages []string) {
	for _, message := range messages {
		p.add(field.Invalid(path, value, message))
	}
}

// required adds an error unless the field is set, and returns whether it is.
func (p *problems) required(path *field.Path, set bool) bool {
	if !set {
		p.add(field.Required(path, ""))
	}
	return set
}

// name checks that of another object, or of a host.
func (p *problems) name(path *field.Path, name string) {
	invalid(p, path, name, validation.IsDNS1123Subdomain(name))
}

// subdomain is name for an optional field.
func (p *problems) subdomain(path *field.Path, name string) {
	if name != "" {
		p.name(path, name)
	}
}

func oneOf[T ~string](p *problems, path *field.Path, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		p.add(field.NotSupported(path, value, allowed))
	}
}

// uniqueLabel checks a required name that must be a DNS label and not among those seen.
func (p *problems) uniqueLabel(path *field.Path, name string, seen sets.Set[string]) {
	messages := validation.IsDNS1123Label(name)
	switch {
	case name == "":
		p.add(field.Required(path, ""))
	case seen.Has(name):
		p.add(field.Duplicate(path, name))
	case len(messages) > 0:
		invalid(p, path, name, messages)
	default:
		seen.Insert(name)
	}
}

func (p *problems) portOrName(path *field.Path, port intstr.IntOrString) {
	if port.Type == intstr.Int {
		invalid(p, path, port.IntVal, validation.IsValidPortNum(int(port.IntVal)))
	} else {
		invalid(p, path, port.StrVal, validation.IsValidPortName(port.StrVal))
	}
}

func (p *problems) protocol(path *field.Path, protocol corev1.Protocol) {
	oneOf(p, path, protocol, corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP)
}

// labels sorts its errors, which come in map order.
func (p *problems) labels(path *field.Path, labels map[string]string) {
	errs := metavalidation.ValidateLabels(labels, path)
	slices.SortFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	p.add(errs...)
}

// oneOfIfSet is oneOf for an optional field.
func oneOfIfSet[T ~string](p *problems, path *field.Path, value *T, allowed ...T) {
	if value != nil {
		oneOf(p, path, *value, allowed...)
	}
}

// unique adds an error if the value is among those seen.
func (p *problems) unique(path *field.Path, value string, seen sets.Set[string]) {
	if seen.Has(value) {
		p.add(field.Duplicate(path, value))
	}
	seen.Insert(value)
}

// forbidden adds an error if a field is set that may not be.
func (p *problems) forbidden(path *field.Path, set bool, why string) {
	if set {
		p.add(field.Forbidden(path, why))
	}
}

func (p *problems) qualifiedName(path *field.Path, name string) {
	p.add(metavalidation.ValidateLabelName(name, path)...)
}

func (p *problems) address(path *field.Path, ip string) {
	p.add(validation.IsValidIPForLegacyField(path, ip, false, nil)...)
}
