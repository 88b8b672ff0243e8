package kube

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/raysim/raysim/model/internal/cluster"
)

// prober runs one probe on its period, but only while the outcome differs from its verdict.
type prober struct {
	of      *container
	probe   *corev1.Probe
	name    string
	passing bool
	streak  int32
	last    time.Duration
	task    *cluster.Task
	flipped func(passing bool)
}

func (c *container) startProbes() {
	if c.StartupProbe == nil {
		c.cameUp()
		return
	}
	// A startup probe is two races in one: to its first success, and to its failure threshold.
	c.watchProbe("startup", c.StartupProbe, false, func(bool) {
		c.probes[1].task.Stop()
		c.cameUp()
		c.pod.report()
	})
	c.watchProbe("startup", c.StartupProbe, true, func(bool) { c.kill("failed its startup probe") })
}

func (c *container) cameUp() {
	c.probes, c.up, c.probed = nil, true, c.ReadinessProbe == nil
	c.watchProbe("readiness", c.ReadinessProbe, false, func(passing bool) {
		c.probed = passing
		c.pod.report()
	})
	c.watchProbe("liveness", c.LivenessProbe, true, func(bool) { c.kill("failed its liveness probe") })
	if next := c.whenUp; next != nil {
		c.whenUp = nil
		next()
	}
}

func (c *container) watchProbe(name string, probe *corev1.Probe, passing bool, flipped func(bool)) {
	if probe == nil {
		return
	}
	if name += " probe"; c != c.pod.main {
		name = "container " + c.Name + "'s " + name
	}
	c.probes = append(c.probes, &prober{of: c, probe: probe, name: name, passing: passing, last: -1, flipped: flipped})
}

func (r *prober) disagrees() bool { return r.of.passes(r.probe) != r.passing }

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
	env := r.of.pod.cluster.env
	now, period := env.Clock.Now(), time.Duration(max(r.probe.PeriodSeconds, 1))*time.Second
	next := r.of.started + time.Duration(r.probe.InitialDelaySeconds)*time.Second
	if earliest := max(now, r.last+1); next < earliest {
		next += (earliest - next + period - 1) / period * period
	}
	activity, left := r.of.activity("awaits its "+r.name), r.threshold()-r.streak
	if left <= 2 {
		r.task = env.Begin(activity, next-now, r.run)
		return
	}
	// Until the last few, a probe only adds to the streak, so reconciles may be skipped across it.
	r.task = env.BeginRoutinely(activity, next-now, func() time.Duration {
		if !r.disagrees() {
			return 0
		}
		return next + time.Duration(left-3)*period
	}, r.run)
}

func (r *prober) threshold() int32 {
	if r.passing {
		return r.probe.FailureThreshold
	}
	return r.probe.SuccessThreshold
}

func (r *prober) run() {
	r.last = r.of.pod.cluster.env.Clock.Now()
	if !r.disagrees() {
		r.streak = 0
		return
	}
	if r.streak++; r.streak < r.threshold() {
		r.recheck()
		return
	}
	r.passing, r.streak = !r.passing, 0
	r.flipped(r.passing)
}
