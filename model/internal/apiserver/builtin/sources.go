package builtin

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// chosen returns the JSON names of the pointers that are set in a struct of alternatives.
func chosen[T any](alternatives T) (names []string) {
	for member, value := range reflect.ValueOf(alternatives).Fields() {
		if value.Kind() == reflect.Pointer && !value.IsNil() {
			name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
			names = append(names, name)
		}
	}
	return names
}

func (p *problems) environment(path *field.Path, container *corev1.Container) {
	for i, variable := range container.Env {
		at := path.Child("env").Index(i)
		if p.required(at.Child("name"), variable.Name != "") {
			invalid(p, at.Child("name"), variable.Name, validation.IsRelaxedEnvVarName(variable.Name))
		}
		if variable.ValueFrom != nil {
			p.valueFrom(at.Child("valueFrom"), variable)
		}
	}
	for i, source := range container.EnvFrom {
		at := path.Child("envFrom").Index(i)
		if ref := source.ConfigMapRef; ref != nil && p.required(at.Child("configMapRef", "name"), ref.Name != "") {
			p.subdomain(at.Child("configMapRef", "name"), ref.Name)
		}
		if ref := source.SecretRef; ref != nil && p.required(at.Child("secretRef", "name"), ref.Name != "") {
			p.subdomain(at.Child("secretRef", "name"), ref.Name)
		}
		if source.Prefix != "" {
			invalid(p, at.Child("prefix"), source.Prefix, validation.IsRelaxedEnvVarName(source.Prefix))
		}
		if len(chosen(source)) != 1 {
			p.add(field.Invalid(path.Child("envFrom"), "", "must specify exactly one of: `configMapRef` or `secretRef`"))
		}
	}
}

func (p *problems) valueFrom(path *field.Path, variable corev1.EnvVar) {
	from := variable.ValueFrom
	keyRef := func(at *field.Path, name, key string) {
		p.name(at.Child("name"), name)
		if p.required(at.Child("key"), key != "") {
			invalid(p, at.Child("key"), key, validation.IsConfigMapKey(key))
		}
	}
	if ref := from.ConfigMapKeyRef; ref != nil {
		keyRef(path.Child("configMapKeyRef"), ref.Name, ref.Key)
	}
	if ref := from.SecretKeyRef; ref != nil {
		keyRef(path.Child("secretKeyRef"), ref.Name, ref.Key)
	}
	if ref := from.FieldRef; ref != nil {
		p.fieldRef(path.Child("fieldRef"), ref, "spec.nodeName", "spec.host", "spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs")
	}
	if ref := from.ResourceFieldRef; ref != nil {
		p.resourceRef(path.Child("resourceFieldRef"), ref)
	}
	switch sources := len(chosen(*from)); {
	case sources > 0 && variable.Value != "":
		p.add(field.Invalid(path, "", "may not be specified when `value` is not empty"))
	case sources != 1:
		p.add(field.Invalid(path, "", "must specify exactly one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`"))
	}
}

// fieldRef checks a field of the downward API. Variables and files each have some that the other lacks.
func (p *problems) fieldRef(path *field.Path, ref *corev1.ObjectFieldSelector, own ...string) {
	at := path.Child("fieldPath")
	if !p.required(at, ref.FieldPath != "") {
		return
	}
	if ref.APIVersion != "" {
		oneOf(p, path.Child("apiVersion"), ref.APIVersion, "v1")
	}
	name, rest, _ := strings.Cut(ref.FieldPath, "['")
	switch key, subscripted := strings.CutSuffix(rest, "']"); {
	case subscripted && name == "metadata.labels":
		p.qualifiedName(path, key)
	case subscripted && name == "metadata.annotations":
		p.qualifiedName(path, strings.ToLower(key))
	case !slices.Contains(append(own, "metadata.name", "metadata.namespace", "metadata.uid"), ref.FieldPath):
		p.add(field.Invalid(at, ref.FieldPath, "field label not supported"))
	}
}

func (p *problems) resourceRef(path *field.Path, ref *corev1.ResourceFieldSelector) {
	side, name, _ := strings.Cut(ref.Resource, ".")
	divisors := strings.Fields("1 1k 1M 1G 1T 1P 1E 1Ki 1Mi 1Gi 1Ti 1Pi 1Ei")
	if name == "cpu" {
		divisors = []string{"1m", "1"}
	}
	if side != "limits" && side != "requests" || !strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) {
		oneOf(p, path.Child("resource"), ref.Resource,
			"limits.cpu", "limits.ephemeral-storage", "limits.memory", "requests.cpu", "requests.ephemeral-storage", "requests.memory")
	}
	if !ref.Divisor.IsZero() {
		oneOf(p, path.Child("divisor"), ref.Divisor.String(), divisors...)
	}
}
