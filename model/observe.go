package model

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/model/history"
)

// Get returns an object, or nil.
func (w *World) Get(ref object.Ref) object.Object {
	if edited := w.drafted(ref); edited != nil {
		return edited
	}
	return w.server.Get(ref)
}

// List returns a kind's objects in every namespace, in order.
func (w *World) List(kind object.Kind) []object.Object {
	return w.withDrafts(kind, w.server.List(kind, ""))
}

// Version rises with every change that a step or a check could notice.
func (w *World) Version() int { return len(w.env.History.Entries) + w.reroutes }

// Progress is a summary of the models' work.
type Progress struct {
	// Idle means that nothing is under way, and Moving that something other than a retry is.
	Idle, Moving bool
	// Begun counts all that has been begun, retries aside.
	Begun int
	// Expected is when the last wait that ends by itself will be over.
	Expected time.Duration
}

// Progress says whether the models are at work.
func (w *World) Progress() Progress {
	work := &w.env.Work
	return Progress{Idle: work.Idle(), Moving: work.Progressing(), Begun: work.Begun(), Expected: work.Expected()}
}

// Activities lists what the models are in the middle of.
func (w *World) Activities() []history.Awaited {
	var awaited []history.Awaited
	for _, activity := range w.env.Work.Activities() {
		awaited = append(awaited, history.Awaited{Object: activity.Object, What: activity.What, Since: activity.Since})
	}
	return awaited
}

// Serve returns the state of Serve on a cluster, if its head runs.
func (w *World) Serve(cluster object.Ref) (state history.Serve, up bool) {
	controller := w.ray.Serve(cluster)
	if controller == nil {
		return state, false
	}
	state.Config, state.BootConfig = controller.Config(), controller.BootConfig()
	for _, app := range controller.Apps() {
		status, message := app.Status()
		state.Apps = append(state.Apps, history.App{Name: app.Name, Status: status, Message: message})
	}
	return state, true
}

// Troubles says what is wrong with a cluster's pods.
func (w *World) Troubles(cluster object.Ref) []string {
	var troubles, order []string
	alike := map[string][]object.Ref{}
	hasHead := false
	for _, ref := range w.ray.Pods(cluster) {
		pod := w.kube.Pod(ref)
		if pod == nil {
			continue
		}
		trouble := pod.Trouble()
		if pod.Object.Label(rayservice.RoleLabel) == "head" {
			if hasHead {
				trouble = "is a second head of " + cluster.String() + ": delete one of the two"
			} else if trouble == "" && pod.Running() && !pod.Object.Is("Ready") {
				trouble = "is the head, and is not ready"
			}
			hasHead = true
		}
		if trouble != "" {
			if alike[trouble] = append(alike[trouble], ref); len(alike[trouble]) == 1 {
				order = append(order, trouble)
			}
		}
	}
	for _, trouble := range order {
		text := fmt.Sprintf("%s %s", alike[trouble][0], trouble)
		if more := len(alike[trouble]) - 1; more > 0 {
			text += fmt.Sprintf(" (and %d more like it)", more)
		}
		troubles = append(troubles, text)
	}
	if stored := w.Get(cluster); stored != nil && !stored.Deleting() && !hasHead {
		troubles = append(troubles, cluster.String()+" has no head pod")
	}
	return append(troubles, w.ray.Troubles(cluster)...)
}

// Obstacles says what in a service's Gateway and route, and which lasting faults, stand in its way.
func (w *World) Obstacles(owner object.Ref) []string {
	var obstacles []string
	if service := w.Get(owner); rayservice.Incremental(service) {
		route := rayservice.Route(service)
		// A service gets its route only once it has an active cluster, so until then the route's absence explains nothing.
		if w.Get(route) != nil || rayservice.Active(service).Name != "" || w.Get(w.gatewayOf(owner)) == nil {
			obstacles = w.gateways.Diagnose(route, w.gatewayOf(owner))
		}
		// KubeRay makes no Gateway for a service that it rejects, and making one by hand would not help.
		if rayservice.Rejection(service) != "" || rayservice.UpgradeOptions(service) == nil {
			obstacles = nil
		}
	}
	for _, fault := range w.faults.Lasting(owner) {
		obstacles = append(obstacles, "the "+fault+" is still in force")
	}
	return obstacles
}

func (w *World) gatewayOf(service object.Ref) object.Ref {
	_, gateway := w.gateways.Entrance(w.Get(service))
	return gateway
}

// Request says how a request to a service would fare now. status is 0 where there would be no answer.
func (w *World) Request(service object.Ref, path string) (status int, cluster string, userConfig object.Object) {
	answer := w.traffic.Request(service, path)
	return answer.Status, answer.Cluster, answer.UserConfig
}

// TrafficWaiting reports whether a source has yet to start, though its service is not at rest.
func (w *World) TrafficWaiting() bool { return w.traffic.Waiting() }

// Calls counts the controllers' calls so far.
func (w *World) Calls() map[history.CallKind]int { return maps.Clone(w.calls) }

// Misses describes the faults that hit nothing.
func (w *World) Misses() []string { return w.faults.Misses() }

// UnusedServeHints returns the indexes in Config.Serve of the entries that no Serve config so far has matched.
func (w *World) UnusedServeHints() []int { return w.ray.UnusedHints() }

// MisnamedGatewayClasses returns the configured classes that went unused while another had to be guessed.
func (w *World) MisnamedGatewayClasses() []string { return w.gateways.Misnamed() }

// Snapshot describes the world as it is.
func (w *World) Snapshot() history.Ended {
	ended := history.Ended{
		Serve: map[object.Ref]history.Serve{}, Unreachable: w.traffic.Unreachable(), Calls: w.Calls(),
		MissedFaults: w.Misses(), UnusedServeHints: w.UnusedServeHints(), MisnamedGatewayClasses: w.MisnamedGatewayClasses(),
		Overloads: w.traffic.Overloads(), UnfollowedWays: w.traffic.Unfollowed(), DivertedPaths: w.traffic.Diverted(),
	}
	for _, resource := range w.server.Resources() {
		if resource.Kind != object.Event && resource.Kind != object.EventV1 {
			ended.Objects = append(ended.Objects, w.List(resource.Kind)...)
		}
	}
	slices.SortStableFunc(ended.Objects, func(a, b object.Object) int { return a.Ref().Compare(b.Ref()) })
	for _, cluster := range w.List(object.RayCluster) {
		if state, up := w.Serve(cluster.Ref()); up {
			ended.Serve[cluster.Ref()] = state
		}
	}
	return ended
}

// Drain stops new requests, has advance run the world until those in flight are done, and records the totals.
func (w *World) Drain(advance func(limit time.Duration) error) error {
	const look = 100 * time.Millisecond
	w.traffic.Stop()
	for wait := look; !w.traffic.Drained(); wait = min(2*wait, 10*time.Second) {
		for limit := w.Clock().Now() + wait; w.Clock().Now() < limit; {
			if err := advance(limit); err != nil {
				return err
			}
		}
	}
	w.traffic.Record()
	return nil
}
