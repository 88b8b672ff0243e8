package builtin

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/apiserver/served"
)

const (
	defaultFileMode          int32 = 0o644
	defaultTolerationSeconds int64 = 300
)

func defaultPod(pod *corev1.Pod) {
	spec := &pod.Spec
	defaultPodSpec(spec)
	setDefault(&spec.EnableServiceLinks, new(true))
	for _, container := range containers(spec) {
		for name, limit := range container.Resources.Limits {
			if container.Resources.Requests == nil {
				container.Resources.Requests = corev1.ResourceList{}
			}
			if _, requested := container.Resources.Requests[name]; !requested {
				container.Resources.Requests[name] = limit
			}
		}
		for i := range container.Ports {
			if spec.HostNetwork {
				setDefault(&container.Ports[i].HostPort, container.Ports[i].ContainerPort)
			}
		}
	}
	status := &pod.Status
	if status.PodIP != "" && (len(status.PodIPs) == 0 || status.PodIPs[0].IP != status.PodIP) {
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	} else if len(status.PodIPs) > 0 {
		status.PodIP = status.PodIPs[0].IP
	}
}

func containers(spec *corev1.PodSpec) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// defaultPodSpec sets what templates get as well as pods.
func defaultPodSpec(spec *corev1.PodSpec) {
	setDefault(&spec.DNSPolicy, corev1.DNSClusterFirst)
	setDefault(&spec.RestartPolicy, corev1.RestartPolicyAlways)
	setDefault(&spec.SecurityContext, &corev1.PodSecurityContext{})
	setDefault(&spec.TerminationGracePeriodSeconds, new(int64(corev1.DefaultTerminationGracePeriodSeconds)))
	setDefault(&spec.SchedulerName, corev1.DefaultSchedulerName)
	setDefault(&spec.ServiceAccountName, spec.DeprecatedServiceAccount)
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	for _, container := range containers(spec) {
		defaultContainer(container)
	}
	for i := range spec.Volumes {
		defaultVolume(&spec.Volumes[i].VolumeSource)
	}
}

func defaultContainer(container *corev1.Container) {
	setDefault(&container.ImagePullPolicy, pullPolicy(container.Image))
	setDefault(&container.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	setDefault(&container.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	for i := range container.Ports {
		setDefault(&container.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, variable := range container.Env {
		if variable.ValueFrom != nil {
			defaultFieldRef(variable.ValueFrom.FieldRef)
		}
	}
	roundUp(container.Resources.Limits)
	roundUp(container.Resources.Requests)
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe, container.StartupProbe} {
		if probe == nil {
			continue
		}
		setDefault(&probe.TimeoutSeconds, 1)
		setDefault(&probe.PeriodSeconds, 10)
		setDefault(&probe.SuccessThreshold, 1)
		setDefault(&probe.FailureThreshold, 3)
		defaultHTTPGet(probe.HTTPGet)
		if probe.GRPC != nil {
			setDefault(&probe.GRPC.Service, new(""))
		}
	}
	if hooks := container.Lifecycle; hooks != nil {
		for _, hook := range []*corev1.LifecycleHandler{hooks.PostStart, hooks.PreStop} {
			if hook != nil {
				defaultHTTPGet(hook.HTTPGet)
			}
		}
	}
}

func pullPolicy(image string) corev1.PullPolicy {
	name, _, hasDigest := strings.Cut(image, "@")
	_, tag, hasTag := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || image != "" && !hasTag && !hasDigest {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func roundUp(resources corev1.ResourceList) {
	for name, quantity := range resources {
		quantity.RoundUp(resource.Milli)
		resources[name] = quantity
	}
}

func defaultHTTPGet(get *corev1.HTTPGetAction) {
	if get != nil {
		setDefault(&get.Path, "/")
		setDefault(&get.Scheme, corev1.URISchemeHTTP)
	}
}

func defaultFieldRef(selector *corev1.ObjectFieldSelector) {
	if selector != nil {
		setDefault(&selector.APIVersion, "v1")
	}
}

func defaultVolume(source *corev1.VolumeSource) {
	switch {
	case *source == corev1.VolumeSource{}:
		source.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case source.Secret != nil:
		setDefault(&source.Secret.DefaultMode, new(defaultFileMode))
	case source.ConfigMap != nil:
		setDefault(&source.ConfigMap.DefaultMode, new(defaultFileMode))
	case source.HostPath != nil:
		setDefault(&source.HostPath.Type, new(corev1.HostPathUnset))
	case source.DownwardAPI != nil:
		setDefault(&source.DownwardAPI.DefaultMode, new(defaultFileMode))
		for _, item := range source.DownwardAPI.Items {
			defaultFieldRef(item.FieldRef)
		}
	case source.Projected != nil:
		setDefault(&source.Projected.DefaultMode, new(defaultFileMode))
		for _, projection := range source.Projected.Sources {
			if token := projection.ServiceAccountToken; token != nil {
				setDefault(&token.ExpirationSeconds, new(int64(3600)))
			}
		}
	}
}

func admitPod(pod, old *corev1.Pod, _ served.Change) field.ErrorList {
	dropRestartPolicies(&pod.Spec)
	tolerate(&pod.Spec, corev1.TaintNodeNotReady)
	tolerate(&pod.Spec, corev1.TaintNodeUnreachable)
	errs := validatePodSpec(&pod.Spec, field.NewPath("spec"))
	if cost, given := pod.Annotations[corev1.PodDeletionCost]; given {
		if _, err := strconv.ParseInt(cost, 10, 32); err != nil {
			errs = append(errs, field.Invalid(field.NewPath("metadata", "annotations").Key(corev1.PodDeletionCost), cost, "must be a 32bit integer"))
		}
	}
	if old != nil {
		return append(errs, validatePodUpdate(&pod.Spec, &old.Spec)...)
	}
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: qosClass(&pod.Spec)}
	return errs
}

func admitPodStatus(pod, old object.Object) object.Object {
	if pod.Text("status", "qosClass") == "" {
		return pod.With(old.Get("status", "qosClass"), "status", "qosClass")
	}
	return pod
}

// tolerate does the work of the DefaultTolerationSeconds admission plugin.
func tolerate(spec *corev1.PodSpec, taint string) {
	if !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool {
		return (t.Key == taint || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
	}) {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
			Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute,
			TolerationSeconds: new(defaultTolerationSeconds),
		})
	}
}

func qosClass(spec *corev1.PodSpec) corev1.PodQOSClass {
	asks, guaranteed := false, true
	for _, container := range containers(spec) {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := container.Resources.Requests[name], container.Resources.Limits[name]
			asks = asks || request.Sign() > 0 || limit.Sign() > 0
			guaranteed = guaranteed && limit.Sign() > 0 && request.Cmp(limit) == 0
		}
	}
	switch {
	case !asks:
		return corev1.PodQOSBestEffort
	case guaranteed:
		return corev1.PodQOSGuaranteed
	default:
		return corev1.PodQOSBurstable
	}
}

func validatePodUpdate(spec, old *corev1.PodSpec) field.ErrorList {
	path := field.NewPath("spec")
	if len(spec.Containers) != len(old.Containers) {
		return field.ErrorList{field.Forbidden(path.Child("containers"), "pod updates may not add or remove containers")}
	}
	if len(spec.InitContainers) != len(old.InitContainers) {
		return field.ErrorList{field.Forbidden(path.Child("initContainers"), "pod updates may not add or remove containers")}
	}
	var errs field.ErrorList
	for _, kept := range old.Tolerations {
		if !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&kept) }) {
			errs = append(errs, field.Forbidden(path.Child("tolerations"), "existing toleration can not be modified except its tolerationSeconds"))
			break
		}
	}
	rest, oldContainers := spec.DeepCopy(), containers(old)
	for i, container := range containers(rest) {
		container.Image = oldContainers[i].Image
	}
	rest.ActiveDeadlineSeconds, rest.Tolerations, rest.SchedulingGates = old.ActiveDeadlineSeconds, old.Tolerations, old.SchedulingGates
	if !equality.Semantic.DeepEqual(rest, old) {
		errs = append(errs, field.Forbidden(path, "pod updates may not change fields other than `spec.containers[*].image`,"+
			"`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),"+
			"`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)"))
	}
	return errs
}
