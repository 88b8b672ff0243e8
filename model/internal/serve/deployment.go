package serve

import (
	"cmp"
	"fmt"
	"slices"
)

// Deployment is a set of like replicas.
type Deployment struct {
	app      *App
	settings *settings
	capacity capacity
	target   int
	replicas []*Replica
	deleting bool

	status string
	// byLoad marks scaling that the autoscaler asked for, which leaves the application RUNNING.
	byLoad  bool
	trouble string
	// failures counts constructors that failed since the last change, and hasRun whether any succeeded.
	failures int
	hasRun   bool
	scaler   scaler
}

// Name returns the deployment's name.
func (d *Deployment) Name() string { return d.settings.name }

// Serving lists the replicas that take requests.
func (d *Deployment) Serving() []*Replica {
	return slices.DeleteFunc(slices.Clone(d.replicas), func(r *Replica) bool { return !r.Serving() })
}

// Slots is how many requests the serving replicas take at once.
func (d *Deployment) Slots() (slots int) {
	for _, replica := range d.replicas {
		if replica.Serving() {
			slots += replica.settings.maxOngoing
		}
	}
	return slots
}

// MaxQueued is how many requests each proxy queues. It is negative for no limit.
func (d *Deployment) MaxQueued() int { return d.settings.maxQueued }

// Unavailable reports whether Serve has given up starting replicas, and so refuses every request.
func (d *Deployment) Unavailable() bool { return d.exhausted() && !d.hasRun }

func (d *Deployment) exhausted() bool {
	return d.target > 0 && d.failures >= min(d.settings.startRetries, 3*d.target)
}

// Shortage says why the deployment has no replica that takes requests.
func (d *Deployment) Shortage() string {
	switch {
	case d.target == 0 && d.capacity.percent == 0:
		return "its target_capacity is 0"
	case d.target == 0:
		return "it is scaled to zero"
	case d.app.Controller.down:
		return "there is no Serve controller to replace them"
	case d.message() != "":
		return d.message()
	case slices.ContainsFunc(d.replicas, func(r *Replica) bool { return r.state == running }):
		return "their nodes are gone"
	}
	return "they are still starting"
}

func (d *Deployment) message() string {
	waiting := d.count(func(r *Replica) bool { return r.nodes == nil })
	if waiting > 0 && d.trouble == "" {
		return fmt.Sprintf("no Ray node has %s free for %d of the %d replicas of %s", d.demand().total(), waiting, d.target, d.Name())
	}
	return d.trouble
}

func (d *Deployment) demand() Demand {
	return Demand{Deployment: d, MaxPerNode: d.settings.maxPerNode, Bundles: d.settings.bundles, Apart: d.settings.apart}
}

func (d *Deployment) count(matches func(*Replica) bool) (count int) {
	for _, replica := range d.replicas {
		if matches(replica) {
			count++
		}
	}
	return count
}

func (d *Deployment) configure(next *settings, capacity capacity) {
	changed := d.settings == nil || d.settings.key != next.key || d.deleting
	if changed || d.settings.count != next.count || d.capacity != capacity {
		d.failures, d.hasRun = 0, false
	}
	d.settings, d.capacity, d.deleting = next, capacity, false

	target := adjust(next.count, capacity.percent)
	if next.scaling != nil {
		if target = d.target; changed && next.scaling.initial >= 0 {
			target = next.scaling.initial
		}
		target = d.clamp(target)
		d.scaler.start(d)
	}
	if changed {
		d.target, d.status, d.byLoad, d.trouble = target, updating, false, ""
	} else {
		d.resize(target, false)
	}
}

func (d *Deployment) resize(target int, byLoad bool) {
	if target != d.target && (d.status == healthy || d.status == upscaling || d.status == downscaling) {
		// Load does not hide a resizing that a config asked for.
		d.byLoad = byLoad && (d.status == healthy || d.byLoad)
		if d.status = upscaling; target < d.target {
			d.status = downscaling
		}
	}
	d.target = target
}

func (d *Deployment) retire() { d.deleting, d.target, d.status, d.byLoad = true, 0, updating, false }

func (d *Deployment) outdated(r *Replica) bool {
	return r.settings.restartKey != d.settings.restartKey || r.settings.reconfigureKey != d.settings.reconfigureKey
}

func (d *Deployment) step() {
	d.dropDead()
	d.roll()
	live := slices.DeleteFunc(slices.Clone(d.replicas), func(r *Replica) bool { return r.state == stopping })
	for len(live) > d.target {
		surplus := slices.MinFunc(live, compareForStopping)
		live = slices.DeleteFunc(live, func(r *Replica) bool { return r == surplus })
		surplus.stop()
	}
	for missing := d.target - len(live); missing > 0 && !d.Unavailable(); missing-- {
		d.app.Controller.replicasMade++
		d.replicas = append(d.replicas, &Replica{id: d.app.Controller.replicasMade, deployment: d, settings: d.settings, state: starting})
	}
	d.replicas = slices.DeleteFunc(d.replicas, func(r *Replica) bool { return r.state == stopped })
	for _, replica := range d.replicas {
		if replica.nodes == nil && !replica.place() {
			break // the rest need the same
		}
	}
	d.judge()
}

// dropDead replaces the replicas of nodes that Ray has found to be gone.
func (d *Deployment) dropDead() {
	for _, replica := range d.replicas {
		if !slices.ContainsFunc(replica.nodes, func(node *Node) bool { return node.forgotten }) {
			continue
		}
		if replica.state == running && !d.outdated(replica) {
			d.fail("a replica of " + d.Name() + " died with its node")
		}
		replica.exit(replica.Death())
	}
	d.replicas = slices.DeleteFunc(d.replicas, func(r *Replica) bool { return r.state == stopped })
}

func (d *Deployment) fail(trouble string) {
	if d.trouble = trouble; d.status == updating || d.status == DeployFailed {
		d.status = DeployFailed
	} else {
		d.status = Unhealthy
	}
}

// roll updates a fifth of the replicas at a time. It stops before it starts, with no surge.
func (d *Deployment) roll() {
	old := slices.DeleteFunc(slices.Clone(d.replicas), func(r *Replica) bool { return !d.outdated(r) || r.state == stopping })
	if len(old) == 0 || d.target < d.count(d.outdated) {
		return
	}
	current := d.count(func(r *Replica) bool { return r.state == running && !d.outdated(r) })
	batch := max(1, d.target/5) - (d.target - current - len(old))
	slices.SortStableFunc(old, func(a, b *Replica) int { return compareBools(a.state == running, b.state == running) })
	for _, replica := range old[:max(0, min(batch, len(old)))] {
		if replica.settings.restartKey != d.settings.restartKey || replica.state == starting {
			replica.stop()
		} else {
			replica.reconfigure()
		}
	}
	d.replicas = slices.DeleteFunc(d.replicas, func(r *Replica) bool { return r.state == stopped })
}

func (d *Deployment) judge() {
	current := d.count(func(r *Replica) bool { return r.state == running && !d.outdated(r) })
	d.hasRun = d.hasRun || current > 0
	switch {
	case current == d.target && len(d.replicas) == current:
		d.status, d.byLoad, d.trouble, d.failures = healthy, false, "", 0
	case d.exhausted() && current == 0:
		d.fail(fmt.Sprintf("the constructor of %s failed %d times", d.Name(), d.failures))
	}
}

// compareForStopping puts first the replicas that are not running, then those on the emptiest nodes, the head last.
func compareForStopping(a, b *Replica) int {
	if a.nodes == nil || b.nodes == nil {
		return compareBools(a.nodes != nil, b.nodes != nil)
	}
	return cmp.Or(
		compareBools(a.state == running, b.state == running),
		compareBools(a.nodes[0].Head, b.nodes[0].Head),
		cmp.Compare(a.nodes[0].hosting, b.nodes[0].hosting),
	)
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
