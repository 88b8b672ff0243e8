package checks

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/raysim/raysim/internal/checkname"
	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim/internal/story"
)

// unfinished lists the ways in which a run did not try what its scenario describes, and so cannot pass.
func (r *run) unfinished() (reasons []string) {
	add := func(format string, args ...any) { reasons = append(reasons, fmt.Sprintf(format, args...)) }
	_, step, _ := history.Last[history.StepBegan](r.history)
	if r.ended.GaveUp != "" {
		add("%s", r.ended.GaveUp)
	} else if step.Index+1 < len(r.scenario.Steps) && r.toleratesBeingStuck() {
		// With its check ignored or expected to fail, a stuck wait would let the steps that never ran pass.
		add("the run got stuck in step %d, so the later steps never ran", step.Index+1)
	}
	for _, fault := range r.ended.MissedFaults {
		add("the %s hit nothing", fault)
	}
	for _, index := range r.ended.UnusedServeHints {
		add("serve[%d] matched nothing in any serveConfigV2; check its app, deployment and when", index)
	}
	for _, name := range r.ended.MisnamedGatewayClasses {
		add("no Gateway used the class %s of cluster.gatewayClasses, and one used a class that is not listed there", name)
	}
	for _, claim := range history.All[history.ClaimLowered](r.history) {
		add("the new Serve config fits on %s only if the code of %s in application %s claims less than %s for each replica; say what it claims under serve",
			claim.Cluster, claim.Deployment, claim.App, claim.Was)
	}
	reasons = append(reasons, lateSources(r.history, r.shownUnreachable())...)
	reasons = append(reasons, r.untestedChanges()...)
	if r.ended.Settled && !judgesItsOwnEnd(r.scenario) {
		reasons = slices.Concat(reasons, r.neverServed(), r.headless())
	}
	return reasons
}

func (r *run) toleratesBeingStuck() bool {
	expect := r.scenario.Expect
	return slices.Contains(r.scenario.Checks.Ignore, checkname.UpgradeCompletes) || expect != nil && slices.Contains(expect.Fail, checkname.UpgradeCompletes)
}

// judgesItsOwnEnd reports whether a scenario says what end it wants, which may be a service that is down.
func judgesItsOwnEnd(scenario *scenarios.Scenario) bool {
	return len(scenario.Steps) > 0 && scenario.Steps[len(scenario.Steps)-1].Assert != "" ||
		slices.ContainsFunc(scenario.Checks.Custom, func(check scenarios.CustomCheck) bool { return check.Finally != "" })
}

// neverServed finds the services that ended down without a request failing, because no client ever got through.
func (r *run) neverServed() (reasons []string) {
	sending := map[history.Source]bool{}
	for _, change := range history.All[history.TrafficChanged](r.history) {
		sending[change.Source] = change.Via.Name != ""
	}
	kept := map[object.Ref]bool{}
	for source := range r.ended.Unreachable {
		kept[source.Service] = kept[source.Service] || !sending[source]
	}
	for _, service := range r.finalOfKind(object.RayService) {
		switch ready := service.Condition("Ready"); {
		case rayservice.Ready(service) || rayservice.ManagedElsewhere(service) || rayservice.Rejection(service) != "":
		case slices.Contains(r.change.NotRunning, service.Ref().Short()):
		case rayservice.GivenUp(service):
			reasons = append(reasons, fmt.Sprintf("KubeRay gave up on %s (%s): %s", service.Ref(), ready.Text("reason"), ready.Text("message")))
		case kept[service.Ref()]:
			reasons = append(reasons, fmt.Sprintf("%s is not ready, and traffic to it could not start", service.Ref()))
		}
	}
	return reasons
}

// shownUnreachable names the services that fail service-reachable. That their traffic never started is the finding
// itself, and not something left untested.
func (r *run) shownUnreachable() map[string]bool {
	shown := map[string]bool{}
	for _, violation := range serviceReachable(r).Violations {
		shown[violation.Object] = !slices.Contains(r.scenario.Checks.Ignore, checkname.ServiceReachable)
	}
	return shown
}

// TrafficGaps returns those of a run's reasons to be unfinished that only say that a change met no requests.
func TrafficGaps(record *history.History, scenario *scenarios.Scenario) []string {
	return append(lateSources(record, nil), newRun(record, scenario, Change{}).untestedChanges()...)
}

// lateSources finds the sources that missed part of an upgrade, whose lack of failures would prove nothing.
func lateSources(record *history.History, unreachable map[string]bool) []string {
	upgraded, started := map[object.Ref]time.Duration{}, map[history.Source]bool{}
	var late []string
	missed := func(source history.Source, added bool, how string) {
		if at, found := upgraded[source.Service]; found && !started[source] && !added {
			text := fmt.Sprintf("traffic to %s %s, so it missed the upgrade that began at %s", source.Service.Short(), how, words.Time(at))
			if !slices.Contains(late, text) {
				late = append(late, text)
			}
		}
		started[source] = true
	}
	for entry, state := range story.Replay(record) {
		switch fact := entry.Fact.(type) {
		case history.Write:
			service := state.Owner(fact.Ref)
			if fact.Ref.Kind == object.RayCluster && fact.Verb == history.Created && rayservice.Active(state.Get(service)).Name != "" {
				upgraded[service] = cmp.Or(upgraded[service], entry.At)
			}
		case history.TrafficChanged:
			missed(fact.Source, fact.Added, "started only at "+words.Time(entry.At))
		case history.TrafficTotal:
			if !unreachable[fact.Service.String()] {
				missed(fact.Source, fact.Added, "never started")
			}
		}
	}
	return late
}
