package serve

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/raysim/raysim/internal/object"
)

// updateRules are the settings that only the controller acts on.
type updateRules struct {
	checkPeriod, checkTimeout time.Duration
	// rollShare is the part of the replicas that an update takes at a time.
	rollShare float64
	// A change of controlKey needs no call to the replicas.
	controlKey string
	// noticedKey covers all that Serve compares to tell whether a deployment has changed.
	noticedKey string
}

// readUpdateRules completes settings whose restartKey and reconfigureKey are set.
func (c *Controller) readUpdateRules(s *settings, app, deployment object.Object) {
	s.checkPeriod = checkTime(deployment, "health_check_period_s", 10)
	s.checkTimeout = checkTime(deployment, "health_check_timeout_s", 30)
	s.rollShare = 0.2
	if share, given := deployment.Number("rolling_update_percentage"); given && c.options.Ray.RollingUpdatePercentage {
		s.rollShare = min(max(share, 0), 1)
	} else if given {
		c.assume("This version of Ray ignores the rolling_update_percentage of %s, and updates a fifth of the replicas at a time", s.name)
	}
	s.reconfigureKey += fmt.Sprint(s.scaling != nil)
	s.controlKey = fmt.Sprint(s.shutdownDeadline, s.checkPeriod, s.checkTimeout, s.startRetries)
	if !c.options.Ray.TimeoutEditsSpareReplicas {
		// Serve takes the replica's rank to have changed too. It does not on some later edits, which the model cannot tell without ranks.
		s.reconfigureKey += s.controlKey
	}

	// Serve notices that a placement option has been added, but not that its value has changed.
	noticed := maps.Clone(deployment)
	for _, option := range []string{"placement_group_bundles", "placement_group_strategy", "max_replicas_per_node"} {
		if _, stated := noticed[option]; stated {
			noticed[option] = true
		}
	}
	encoded, _ := json.Marshal(noticed)
	s.noticedKey = c.codeVersion(app) + s.reconfigureKey + string(encoded)
}

// codeVersion is codeKey as this version of Ray has it.
func (c *Controller) codeVersion(app object.Object) string {
	if c.options.Ray.AutoscalingKeepsReplicas {
		app = app.With(nil, "deployments").With(nil, "autoscaling_policy")
	}
	return codeKey(app)
}

// overlooks reports whether Serve takes new settings for the present ones, though they place replicas differently.
func (d *Deployment) overlooks(next *settings, capacity capacity) bool {
	return d.settings != nil && !d.deleting && d.capacity == capacity &&
		d.settings.noticedKey == next.noticedKey && d.settings.restartKey != next.restartKey
}

func (r *Replica) needsRestart() bool {
	return r.settings.restartKey != r.deployment.settings.restartKey
}

func (r *Replica) needsReconfigure() bool {
	return r.settings.reconfigureKey != r.deployment.settings.reconfigureKey
}

func (d *Deployment) outdated(r *Replica) bool {
	return r.needsRestart() || r.needsReconfigure() || r.settings.controlKey != d.settings.controlKey
}

// roll updates a share of the replicas at a time. It stops before it starts, with no surge.
func (d *Deployment) roll() {
	old := slices.DeleteFunc(slices.Clone(d.replicas), func(r *Replica) bool { return !d.outdated(r) || r.state == stopping })
	if len(old) == 0 || d.target < d.count(d.outdated) {
		return
	}
	current := d.count(func(r *Replica) bool { return r.state == running && !d.outdated(r) })
	batch := max(1, int(d.settings.rollShare*float64(d.target))) - (d.target - current - len(old))

	// A replica finishes its reconfiguration, and its start too unless it must restart anyway.
	old = slices.DeleteFunc(old, func(r *Replica) bool { return r.state == reconfiguring || r.state == starting && !r.needsRestart() })
	slices.SortStableFunc(old, func(a, b *Replica) int { return compareBools(a.state == running, b.state == running) })
	for _, replica := range old[:max(0, min(batch, len(old)))] {
		switch {
		case replica.state == starting:
			replica.stopWithin(0)
		case replica.needsRestart() || replica.lost():
			replica.stop()
		case replica.needsReconfigure():
			replica.reconfigure()
		default:
			replica.settings = d.settings
			replica.restartChecks()
			d.app.Controller.touch()
		}
	}
	d.replicas = slices.DeleteFunc(d.replicas, func(r *Replica) bool { return r.state == stopped })
}
