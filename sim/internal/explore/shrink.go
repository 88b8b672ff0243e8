package explore

import (
	"slices"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/spec"
	"github.com/raysim/raysim/scenarios"
)

// mostShrinkRuns bounds the cost of one finding.
const mostShrinkRuns = 30

// Shrink drops or simplifies one part of a scenario after another, and keeps each change after which shows is still
// true. The step at index action stays, as do the checks named in needed.
func Shrink(scenario *scenarios.Scenario, action int, needed []string, shows func(*scenarios.Scenario) bool) *scenarios.Scenario {
	best, runs := *scenario, 0
	try := func(change func(*scenarios.Scenario)) bool {
		candidate := best
		change(&candidate)
		if runs >= mostShrinkRuns || candidate.Validate() != nil {
			return false
		}
		if runs++; !shows(&candidate) {
			return false
		}
		best = candidate
		return true
	}

	// Checks only watch, so dropping them needs no run.
	best.Checks.Custom = slices.DeleteFunc(slices.Clone(best.Checks.Custom), func(check scenarios.CustomCheck) bool {
		return !slices.Contains(slices.Concat(needed, best.Checks.Ignore, best.Checks.Require), check.Name)
	})
	for i := len(best.Steps) - 1; i >= 0; i-- {
		if i != action && try(func(s *scenarios.Scenario) { s.Steps = without(s.Steps, i) }) {
			if i < action {
				action--
			}
		} else if pause := best.Steps[i].Sleep; pause != nil && time.Duration(*pause)%time.Second != 0 {
			try(func(s *scenarios.Scenario) {
				s.Steps = slices.Clone(s.Steps)
				s.Steps[i] = sleep(time.Duration(*pause).Truncate(time.Second) + time.Second)
			})
		}
	}
	for i := len(best.Manifests) - 1; i >= 0; i-- {
		// Without what it depends on, a service would fail for a reason of its own.
		if object.Object(best.Manifests[i].Object).Kind().Group == object.RayService.Group {
			try(func(s *scenarios.Scenario) { s.Manifests = without(s.Manifests, i) })
		}
	}
	for _, part := range []struct {
		present bool
		drop    func(*scenarios.Scenario)
	}{
		{len(best.Addons) > 0, func(s *scenarios.Scenario) { s.Addons = nil }},
		{len(best.Traffic) > 0, func(s *scenarios.Scenario) { s.Traffic = nil }},
		{len(best.Timing) > 0, func(s *scenarios.Scenario) { s.Timing = spec.Timing(nil) }},
		{len(best.Serve) > 0, func(s *scenarios.Scenario) { s.Serve = nil }},
		{len(best.Cluster.Nodes) > 0, func(s *scenarios.Scenario) { s.Cluster.Nodes = nil }},
	} {
		if part.present {
			try(part.drop)
		}
	}
	return &best
}

func without[S ~[]E, E any](items S, index int) S {
	return slices.Delete(slices.Clone(items), index, index+1)
}

// ActionIndex returns where the trial's action is among the steps of its scenario.
func (t Trial) ActionIndex() int { return t.step + 1 }
