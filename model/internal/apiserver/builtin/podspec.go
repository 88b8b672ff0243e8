package builtin

import (
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func validatePodSpec(spec *corev1.PodSpec, path *field.Path) field.ErrorList {
	var p problems
	volumes, names := sets.New[string](), sets.New[string]()
	for i, volume := range spec.Volumes {
		p.uniqueLabel(path.Child("volumes").Index(i).Child("name"), volume.Name, volumes)
		p.volumeSource(path.Child("volumes").Index(i), volume.VolumeSource)
	}
	if len(spec.Containers) == 0 {
		p.add(field.Required(path.Child("containers"), ""))
	}
	for i := range spec.Containers {
		p.container(path.Child("containers").Index(i), &spec.Containers[i], names, spec)
		p.life(path.Child("containers").Index(i), &spec.Containers[i], false, spec.TerminationGracePeriodSeconds)
	}
	for i := range spec.InitContainers {
		p.container(path.Child("initContainers").Index(i), &spec.InitContainers[i], names, spec)
		p.life(path.Child("initContainers").Index(i), &spec.InitContainers[i], true, spec.TerminationGracePeriodSeconds)
	}
	oneOf(&p, path.Child("restartPolicy"), spec.RestartPolicy,
		corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	oneOfIfSet(&p, path.Child("preemptionPolicy"), spec.PreemptionPolicy, corev1.PreemptLowerPriority, corev1.PreemptNever)
	if spec.OS != nil {
		oneOf(&p, path.Child("os"), spec.OS.Name, corev1.Linux, corev1.Windows)
	}
	p.nameResolution(path, spec)
	p.hostPorts(path.Child("containers"), spec)
	p.podResources(path.Child("resources"), spec)
	p.resourceClaims(path.Child("resourceClaims"), spec.ResourceClaims)
	p.labels(path.Child("nodeSelector"), spec.NodeSelector)
	p.subdomain(path.Child("serviceAccountName"), spec.ServiceAccountName)
	p.subdomain(path.Child("priorityClassName"), spec.PriorityClassName)
	if name := spec.RuntimeClassName; name != nil {
		p.name(path.Child("runtimeClassName"), *name)
	}
	if seconds := spec.ActiveDeadlineSeconds; seconds != nil {
		invalid(&p, path.Child("activeDeadlineSeconds"), *seconds, validation.IsInRange(int(*seconds), 1, math.MaxInt32))
	}
	for i, gate := range spec.ReadinessGates {
		p.qualifiedName(path.Child("readinessGates").Index(i).Child("conditionType"), string(gate.ConditionType))
	}
	gates := sets.New[string]()
	for i, gate := range spec.SchedulingGates {
		p.qualifiedName(path.Child("schedulingGates").Index(i), gate.Name)
		p.unique(path.Child("schedulingGates").Index(i), gate.Name, gates)
	}
	p.podSecurity(path.Child("securityContext"), spec)
	p.affinity(path.Child("affinity"), spec.Affinity)
	p.spread(path.Child("topologySpreadConstraints"), spec.TopologySpreadConstraints)
	for i, toleration := range spec.Tolerations {
		p.toleration(path.Child("tolerations").Index(i), toleration)
	}
	return p.list
}

func (p *problems) toleration(path *field.Path, toleration corev1.Toleration) {
	exists := toleration.Operator == corev1.TolerationOpExists
	if toleration.Key == "" && !exists {
		p.add(field.Invalid(path.Child("operator"), toleration.Operator,
			"operator must be Exists when `key` is empty, which means \"match all values and all keys\""))
	}
	if exists && toleration.Value != "" {
		p.add(field.Invalid(path.Child("operator"), toleration.Value, "value must be empty when `operator` is 'Exists'"))
	}
	if toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute {
		p.add(field.Invalid(path.Child("effect"), toleration.Effect, "effect must be 'NoExecute' when `tolerationSeconds` is set"))
	}
	if !exists {
		invalid(p, path.Child("operator"), toleration.Value, validation.IsValidLabelValue(toleration.Value))
	}
	if toleration.Key != "" {
		p.qualifiedName(path.Child("key"), toleration.Key)
	}
	if toleration.Operator != "" {
		oneOf(p, path.Child("operator"), toleration.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists)
	}
	if toleration.Effect != "" {
		oneOf(p, path.Child("effect"), toleration.Effect,
			corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
	}
}

func (p *problems) container(path *field.Path, container *corev1.Container, names sets.Set[string], pod *corev1.PodSpec) {
	p.uniqueLabel(path.Child("name"), container.Name, names)
	if container.Image == "" {
		p.add(field.Required(path.Child("image"), ""))
	} else if strings.TrimSpace(container.Image) != container.Image {
		p.add(field.Invalid(path.Child("image"), container.Image, "must not have leading or trailing whitespace"))
	}
	oneOf(p, path.Child("imagePullPolicy"), container.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	p.containerPorts(path.Child("ports"), container.Ports)
	p.environment(path, container)
	p.mounts(path, container, pod.Volumes)
	p.resources(path.Child("resources"), container.Resources)
	p.usedClaims(path.Child("resources", "claims"), container.Resources.Claims, pod.ResourceClaims)
	p.resizePolicies(path.Child("resizePolicy"), container.ResizePolicy, pod.RestartPolicy)
	p.privileges(path.Child("securityContext"), container.SecurityContext, pod.HostUsers)
	oneOf(p, path.Child("terminationMessagePolicy"), container.TerminationMessagePolicy, corev1.TerminationMessageReadFile, corev1.TerminationMessageFallbackToLogsOnError)
}
