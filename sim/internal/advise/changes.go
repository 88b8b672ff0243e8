package advise

import (
	"path"
	"slices"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim/internal/runner"
)

// change is something that a user could do. None touches the traffic, the timing, the faults or the checks, or takes
// away a step.
type change struct {
	// topic suits a file's name. A remedy has one change of each.
	topic   string
	summary string
	apply   func(*scenarios.Scenario)
}

// ladder holds ever larger changes of one topic.
type ladder []change

// findings is what went wrong, from which changes are proposed.
type findings struct {
	scenario *scenarios.Scenario
	run      *result.Result
	// services names those that the failures concern, or is empty if they name none.
	services []string
}

func laddersFor(scenario *scenarios.Scenario, run *result.Result, r runner.Runner) []ladder {
	f := findings{scenario: scenario.Clone(), run: run}
	r.Pin(f.scenario)
	for _, check := range run.Checks {
		for _, violation := range check.Violations {
			if name := path.Base(violation.Service); check.Status == result.Failed && violation.Service != "" && !slices.Contains(f.services, name) {
				f.services = append(f.services, name)
			}
		}
	}
	return slices.Concat(f.operatorChanges(), f.strategyChanges(), f.serviceChanges(), f.recoveryChanges(), f.clusterChanges())
}

// concerns takes a service's name, or a step's target.
func (f findings) concerns(name string) bool {
	return len(f.services) == 0 || slices.Contains(f.services, path.Base(name))
}

func (f findings) failed(checks ...string) bool {
	return slices.ContainsFunc(f.run.Failures(), func(name string) bool { return slices.Contains(checks, name) })
}

// anyService reports whether a test holds for the manifest of a service that went wrong, or for a patch of it.
func (f findings) anyService(test func(object.Object) bool) (found bool) {
	f.eachService(f.scenario, func(o object.Object, _ bool) object.Object {
		found = found || test(o)
		return o
	})
	return found
}

// when keeps the changes only where they could help.
func when(useful bool, changes ...change) ladder {
	if useful {
		return changes
	}
	return nil
}
