package kube

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/raysim/raysim/model/internal/cluster"
)

// prober runs one probe on its period, but only while the outcome differs from its verdict.
type prober struct {
	pod     *Pod
	probe   *corev1.Probe
	name    string
	passing bool
	streak  int32
	last    time.Duration
	task    *cluster.Task
	flipped func(passing bool)
}

func (p *Pod) startProbes() {
	container := &p.Spec.Containers[0]
	begin := func() {
		p.probes, p.probed = nil, container.ReadinessProbe == nil
		p.watchProbe("readiness", container.ReadinessProbe, false, func(passing bool) {
			p.probed = passing
			p.Recheck()
		})
		p.watchProbe("liveness", container.LivenessProbe, true, func(bool) { p.Exit(killed, "failed its liveness probe") })
		p.Recheck()
	}
	if container.StartupProbe == nil {
		begin()
		return
	}
	// A startup probe is two races in one: to its first success, and to its failure threshold.
	p.watchProbe("startup", container.StartupProbe, false, func(bool) {
		p.probes[1].task.Stop()
		begin()
	})
	p.watchProbe("startup", container.StartupProbe, true, func(bool) { p.Exit(killed, "failed its startup probe") })
	p.Recheck()
}

func (p *Pod) watchProbe(name string, probe *corev1.Probe, passing bool, flipped func(bool)) {
	if probe != nil {
		p.probes = append(p.probes, &prober{pod: p, probe: probe, name: name, passing: passing, last: -1, flipped: flipped})
	}
}

// Recheck tells the kubelet that the pod's probes, or Cluster.Unready, may now come out differently.
func (p *Pod) Recheck() {
	if p.stage != running || p.Silent() {
		return
	}
	for _, probe := range p.probes {
		probe.recheck()
	}
	if ready := p.probed && (p.cluster.Unready == nil || !p.cluster.Unready(p.Object)); ready != p.ready {
		p.ready = ready
		p.writeStatus()
	}
}

func (r *prober) disagrees() bool {
	return (r.pod.process == nil || r.pod.process.Passes(r.probe)) != r.passing
}

func (r *prober) recheck() {
	if !r.disagrees() {
		if r.streak == 0 {
			r.task.Stop()
		}
		return
	}
	if r.task.Pending() {
		return
	}
	env := r.pod.cluster.env
	now, period := env.Clock.Now(), time.Duration(max(r.probe.PeriodSeconds, 1))*time.Second
	next := r.pod.started + time.Duration(r.probe.InitialDelaySeconds)*time.Second
	if earliest := max(now, r.last+1); next < earliest {
		next += (earliest - next + period - 1) / period * period
	}
	activity := cluster.Activity{Object: r.pod.Ref, What: "awaits its " + r.name + " probe", Retry: r.pod.Retrying()}
	r.task = env.Begin(activity, next-now, r.run)
}

func (r *prober) run() {
	r.last = r.pod.cluster.env.Clock.Now()
	if !r.disagrees() {
		r.streak = 0
		return
	}
	threshold := r.probe.SuccessThreshold
	if r.passing {
		threshold = r.probe.FailureThreshold
	}
	if r.streak++; r.streak < threshold {
		r.recheck()
		return
	}
	r.passing, r.streak = !r.passing, 0
	r.flipped(r.passing)
}
