package kube

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
)

func (p *Pod) writeStatus() {
	env := p.cluster.env
	stored := env.API.Get(p.Ref)
	if stored.UID() != p.Object.UID() {
		return
	}
	now := env.Clock.Date().UTC().Format(time.RFC3339)
	condition := func(conditionType corev1.PodConditionType, holds bool, reason, message string) any {
		entry := map[string]any{"type": string(conditionType), "status": "True", "lastProbeTime": nil, "lastTransitionTime": now}
		if !holds {
			entry["status"], entry["reason"], entry["message"] = "False", reason, message
		}
		if previous := stored.Condition(string(conditionType)); previous.Get("status") == entry["status"] {
			entry["lastTransitionTime"] = previous.Get("lastTransitionTime")
		}
		return entry
	}

	status := stored.Map("status").With(string(p.phase()), "phase")
	conditions := []any{condition(corev1.PodScheduled, p.node != nil, corev1.PodReasonUnschedulable, p.unschedulable)}
	if p.node != nil {
		unready := "containers with unready status: [" + p.Spec.Containers[0].Name + "]"
		conditions = append(conditions,
			condition(corev1.PodInitialized, p.stage > initializing || len(p.Spec.InitContainers) == 0,
				"ContainersNotInitialized", "containers with incomplete status"),
			condition(corev1.ContainersReady, p.ready, "ContainersNotReady", unready),
			condition(corev1.PodReady, p.ready, "ContainersNotReady", unready))
		status["containerStatuses"] = p.containerStatuses()
		if status["startTime"] == nil {
			status["startTime"] = now
		}
	}
	status["conditions"] = conditions
	if p.IP != "" {
		status["podIP"], status["podIPs"] = p.IP, []any{map[string]any{"ip": p.IP}}
	}
	// A kubelet patches, so it never conflicts.
	_, _ = env.API.UpdateStatus(history.Kubernetes, stored.With(status, "status").With(nil, "metadata", "resourceVersion"))
}

func (p *Pod) phase() corev1.PodPhase {
	switch {
	case p.stage <= initializing:
		return corev1.PodPending
	case p.stage < finished:
		return corev1.PodRunning
	case p.exitCode == 0:
		return corev1.PodSucceeded
	}
	return corev1.PodFailed
}

func (p *Pod) containerStatuses() []any {
	var statuses []any
	for i, container := range p.Spec.Containers {
		status := map[string]any{
			"name": container.Name, "image": container.Image, "imageID": "", "lastState": map[string]any{},
			"ready": p.ready, "restartCount": int64(p.restarts), "state": map[string]any(p.containerState()),
		}
		if i > 0 {
			status["restartCount"] = int64(0)
		}
		statuses = append(statuses, status)
	}
	return statuses
}

func (p *Pod) containerState() object.Object {
	var state object.Object
	switch {
	case p.pullError != "":
		return state.With("ImagePullBackOff", "waiting", "reason")
	case p.stage == pulling:
		return state.With("ContainerCreating", "waiting", "reason")
	case p.stage == initializing:
		return state.With("PodInitializing", "waiting", "reason")
	case p.stage == backingOff:
		return state.With("CrashLoopBackOff", "waiting", "reason")
	case p.stage == finished:
		return state.With(int64(p.exitCode), "terminated", "exitCode")
	}
	clock := p.cluster.env.Clock
	return state.With(clock.Date().Add(p.started-clock.Now()).UTC().Format(time.RFC3339), "running", "startedAt")
}
