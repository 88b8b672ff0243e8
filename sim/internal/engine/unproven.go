package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/scenarios"
)

// HitNothing ends the entry of Record.Unfinished for a fault that missed.
const HitNothing = " hit nothing"

// unproven lists the ways in which a run that has ended did not try what its scenario describes.
func (e *engine) unproven(ended history.Ended) (reasons []string) {
	for _, fault := range e.world.Misses() {
		reasons = append(reasons, "the "+fault+HitNothing)
	}
	for _, index := range e.world.UnusedServeHints() {
		reasons = append(reasons, fmt.Sprintf("serve[%d] matched nothing in any serveConfigV2; check its app, deployment and when", index))
	}
	for _, name := range e.world.MisnamedGatewayClasses() {
		reasons = append(reasons, fmt.Sprintf("no Gateway used the class %s of cluster.gatewayClasses, and one used a class that is not listed there", name))
	}
	reasons = append(reasons, lateSources(e.world.History())...)
	if ended.Settled && !judgesItsOwnEnd(e.scenario) {
		reasons = append(reasons, e.neverServed(ended)...)
	}
	return reasons
}

// judgesItsOwnEnd reports whether a scenario says what end it wants, which may be a service that is down.
func judgesItsOwnEnd(scenario *scenarios.Scenario) bool {
	return len(scenario.Steps) > 0 && scenario.Steps[len(scenario.Steps)-1].Assert != "" ||
		slices.ContainsFunc(scenario.Checks.Custom, func(check scenarios.CustomCheck) bool { return check.Finally != "" })
}

// neverServed finds the services that ended down without a request failing, because no client ever got through.
func (e *engine) neverServed(ended history.Ended) (reasons []string) {
	sending := map[history.Source]bool{}
	for _, entry := range e.world.History().Entries {
		if change, ok := entry.Fact.(history.TrafficChanged); ok {
			sending[change.Source] = change.Via.Name != ""
		}
	}
	kept := map[object.Ref]bool{}
	for source := range ended.Unreachable {
		kept[source.Service] = kept[source.Service] || !sending[source]
	}
	for _, service := range e.world.List(object.RayService) {
		switch ready := service.Condition("Ready"); {
		case rayservice.Ready(service) || rayservice.ManagedElsewhere(service) || rayservice.Rejection(service) != "":
		case isTerminal(service):
			reasons = append(reasons, fmt.Sprintf("KubeRay gave up on %s (%s): %s", service.Ref(), ready.Text("reason"), ready.Text("message")))
		case kept[service.Ref()]:
			reasons = append(reasons, fmt.Sprintf("%s is not ready, and traffic to it could not start", service.Ref()))
		}
	}
	return reasons
}

// lateSources finds the sources that missed part of an upgrade, whose lack of failures would prove nothing.
func lateSources(record *history.History) []string {
	upgraded, started := map[object.Ref]time.Duration{}, map[history.Source]bool{}
	activeSeen := map[object.Ref]bool{}
	var late []string
	missed := func(source history.Source, how string) {
		if at, found := upgraded[source.Service]; found && !started[source] {
			text := fmt.Sprintf("traffic to %s %s, so it missed the upgrade that began at %s", source.Service.Short(), how, words.Time(at))
			if !slices.Contains(late, text) {
				late = append(late, text)
			}
		}
		started[source] = true
	}
	for _, entry := range record.Entries {
		switch fact := entry.Fact.(type) {
		case history.Write:
			if fact.Ref.Kind == object.RayService {
				activeSeen[fact.Ref] = fact.After.Text("status", "activeServiceStatus", "rayClusterName") != ""
			} else if service, owned := fact.After.Owner(object.RayService); owned && fact.Ref.Kind == object.RayCluster && fact.Verb == history.Created && activeSeen[service] {
				upgraded[service] = cmp.Or(upgraded[service], entry.At)
			}
		case history.TrafficChanged:
			missed(fact.Source, "started only at "+words.Time(entry.At))
		case history.TrafficTotal:
			missed(fact.Source, "never started")
		}
	}
	return late
}
