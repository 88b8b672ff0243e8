package builtin

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// life checks a container's hooks and probes. Of init containers, only a sidecar may have those.
func (p *problems) life(path *field.Path, container *corev1.Container, isInit bool, grace *int64) {
	allowed := func(name string, set bool) bool {
		if set && isInit && !keepsRunning(container) {
			p.add(field.Forbidden(path.Child(name), "may not be set for init containers without restartPolicy=Always"))
			return false
		}
		return set
	}
	if hooks := container.Lifecycle; allowed("lifecycle", hooks != nil) {
		p.hook(path.Child("lifecycle", "postStart"), hooks.PostStart, grace)
		p.hook(path.Child("lifecycle", "preStop"), hooks.PreStop, grace)
	}
	if allowed("livenessProbe", container.LivenessProbe != nil) {
		p.probe(path.Child("livenessProbe"), container.LivenessProbe, true)
	}
	if allowed("readinessProbe", container.ReadinessProbe != nil) {
		p.probe(path.Child("readinessProbe"), container.ReadinessProbe, false)
	}
	if allowed("startupProbe", container.StartupProbe != nil) {
		p.probe(path.Child("startupProbe"), container.StartupProbe, true)
	}
}

func keepsRunning(container *corev1.Container) bool {
	return container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// dropRestartPolicies keeps only a sidecar's. The others are behind a feature gate, and vanish without an error.
func dropRestartPolicies(spec *corev1.PodSpec) {
	for i, container := range containers(spec) {
		if container.RestartPolicyRules = nil; i < len(spec.Containers) || !keepsRunning(container) {
			container.RestartPolicy = nil
		}
	}
}

func (p *problems) hook(path *field.Path, hook *corev1.LifecycleHandler, grace *int64) {
	if hook == nil {
		return
	}
	common := corev1.ProbeHandler{Exec: hook.Exec, HTTPGet: hook.HTTPGet, TCPSocket: hook.TCPSocket}
	if p.handler(path, common, hook.Sleep != nil) == "sleep" && grace != nil && (hook.Sleep.Seconds < 0 || hook.Sleep.Seconds > *grace) {
		p.add(field.Invalid(path.Child("sleep"), hook.Sleep.Seconds,
			fmt.Sprintf("must be non-negative and less than terminationGracePeriodSeconds (%d)", *grace)))
	}
}

// probe takes kills for a probe whose failure ends the container.
func (p *problems) probe(path *field.Path, probe *corev1.Probe, kills bool) {
	p.handler(path, probe.ProbeHandler, false)
	notNegative := func(name string, value int32) {
		p.add(apivalidation.ValidateNonnegativeField(int64(value), path.Child(name))...)
	}
	notNegative("initialDelaySeconds", probe.InitialDelaySeconds)
	notNegative("timeoutSeconds", probe.TimeoutSeconds)
	notNegative("periodSeconds", probe.PeriodSeconds)
	notNegative("successThreshold", probe.SuccessThreshold)
	notNegative("failureThreshold", probe.FailureThreshold)
	if grace := probe.TerminationGracePeriodSeconds; grace != nil && (*grace <= 0 || !kills) {
		p.add(field.Invalid(path.Child("terminationGracePeriodSeconds"), *grace, "must be greater than 0, and must not be set for readinessProbes"))
	}
	if kills && probe.SuccessThreshold != 1 {
		p.add(field.Invalid(path.Child("successThreshold"), probe.SuccessThreshold, "must be 1"))
	}
}

// handler checks that there is just one action, and returns the name of the first.
func (p *problems) handler(path *field.Path, h corev1.ProbeHandler, sleeps bool) (first string) {
	for _, action := range []struct {
		name string
		set  bool
	}{{"exec", h.Exec != nil}, {"httpGet", h.HTTPGet != nil}, {"tcpSocket", h.TCPSocket != nil}, {"grpc", h.GRPC != nil}, {"sleep", sleeps}} {
		if action.set && first != "" {
			p.add(field.Forbidden(path.Child(action.name), "may not specify more than 1 handler type"))
		} else if action.set {
			first = action.name
		}
	}
	switch first {
	case "":
		p.add(field.Required(path, "must specify a handler type"))
	case "exec":
		p.required(path.Child(first, "command"), len(h.Exec.Command) > 0)
	case "httpGet":
		p.portOrName(path.Child(first, "port"), h.HTTPGet.Port)
		oneOf(p, path.Child(first, "scheme"), h.HTTPGet.Scheme, corev1.URISchemeHTTP, corev1.URISchemeHTTPS)
		for _, header := range h.HTTPGet.HTTPHeaders {
			invalid(p, path.Child(first, "httpHeaders"), header.Name, validation.IsHTTPHeaderName(header.Name))
		}
	case "tcpSocket":
		p.portOrName(path.Child(first, "port"), h.TCPSocket.Port)
	case "grpc":
		p.portOrName(path.Child(first, "port"), intstr.FromInt32(h.GRPC.Port))
	}
	return first
}
