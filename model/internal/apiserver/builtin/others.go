package builtin

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/raysim/raysim/model/internal/apiserver/served"
)

func defaultNamespace(namespace *corev1.Namespace) {
	setDefault(&namespace.Status.Phase, corev1.NamespaceActive)
	if namespace.Name != "" {
		namespace.Labels = labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: namespace.Name})
	}
}

func admitNamespace(namespace, old *corev1.Namespace, _ served.Change) field.ErrorList {
	defaultNamespace(namespace)
	if old != nil {
		namespace.Spec = old.Spec
	} else if !slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes) {
		namespace.Spec.Finalizers = append(namespace.Spec.Finalizers, corev1.FinalizerKubernetes)
	}
	return nil
}

func defaultNode(node *corev1.Node) {
	if node.Status.Allocatable == nil {
		node.Status.Allocatable = node.Status.Capacity
	}
}

type legacyEndpoints = corev1.Endpoints //nolint:staticcheck // deprecated, and still read by older operators

func defaultEndpoints(endpoints *legacyEndpoints) {
	for _, subset := range endpoints.Subsets {
		for i := range subset.Ports {
			setDefault(&subset.Ports[i].Protocol, corev1.ProtocolTCP)
		}
	}
}

func defaultEndpointSlice(slice *discoveryv1.EndpointSlice) {
	for i := range slice.Ports {
		setDefault(&slice.Ports[i].Name, new(""))
		setDefault(&slice.Ports[i].Protocol, new(corev1.ProtocolTCP))
	}
}

func defaultSecret(secret *corev1.Secret) {
	setDefault(&secret.Type, corev1.SecretTypeOpaque)
	for key, text := range secret.StringData {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[key] = []byte(text)
	}
	secret.StringData = nil
}

func admitSecret(secret, old *corev1.Secret, _ served.Change) field.ErrorList {
	var p problems
	dataKeys(&p, secret.Data)
	if old != nil {
		p.add(apivalidation.ValidateImmutableField(secret.Type, old.Type, field.NewPath("type"))...)
		frozenData(&p, secret.Immutable, old.Immutable, secret.Data, old.Data)
	}
	return p.list
}

func admitConfigMap(config, old *corev1.ConfigMap, _ served.Change) field.ErrorList {
	var p problems
	dataKeys(&p, config.Data)
	if old != nil {
		frozenData(&p, config.Immutable, old.Immutable, config.Data, old.Data)
	}
	return p.list
}

func dataKeys[V any](p *problems, data map[string]V) {
	for _, key := range slices.Sorted(maps.Keys(data)) {
		invalid(p, field.NewPath("data").Key(key), key, validation.IsConfigMapKey(key))
	}
}

func frozenData[V any](p *problems, immutable, wasImmutable *bool, data, old map[string]V) {
	const frozen = "field is immutable when `immutable` is set"
	if wasImmutable == nil || !*wasImmutable {
		return
	}
	if immutable == nil || !*immutable {
		p.add(field.Forbidden(field.NewPath("immutable"), frozen))
	}
	if !equality.Semantic.DeepEqual(data, old) {
		p.add(field.Forbidden(field.NewPath("data"), frozen))
	}
}

func defaultClaim(claim *corev1.PersistentVolumeClaim) {
	setDefault(&claim.Spec.VolumeMode, new(corev1.PersistentVolumeFilesystem))
	setDefault(&claim.Status.Phase, corev1.ClaimPending)
}

func admitClaim(claim, _ *corev1.PersistentVolumeClaim, _ served.Change) field.ErrorList {
	defaultClaim(claim)
	var p problems
	p.claim(field.NewPath("spec"), &claim.Spec)
	return p.list
}

func defaultNetworkPolicy(policy *networkingv1.NetworkPolicy) {
	spec := &policy.Spec
	defaultPorts := func(ports []networkingv1.NetworkPolicyPort) {
		for i := range ports {
			setDefault(&ports[i].Protocol, new(corev1.ProtocolTCP))
		}
	}
	for _, rule := range spec.Ingress {
		defaultPorts(rule.Ports)
	}
	for _, rule := range spec.Egress {
		defaultPorts(rule.Ports)
	}
	if len(spec.PolicyTypes) == 0 {
		spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
		if len(spec.Egress) > 0 {
			spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		}
	}
}

func defaultBinding(role *rbacv1.RoleRef, subjects []rbacv1.Subject) {
	setDefault(&role.APIGroup, rbacv1.GroupName)
	for i := range subjects {
		if subjects[i].Kind != rbacv1.ServiceAccountKind {
			setDefault(&subjects[i].APIGroup, rbacv1.GroupName)
		}
	}
}
