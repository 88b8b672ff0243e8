// Package checks judges a run from its history alone. Each built-in check has a file.
package checks

import (
	"fmt"
	"slices"
	"time"

	"github.com/raysim/raysim/internal/checkname"
	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/scenarios"
)

// Status is how a check ended.
type Status string

// The statuses.
const (
	Pass    Status = "pass"
	Fail    Status = "fail"
	Warn    Status = "warn"
	Skipped Status = "skipped"
)

// Outcome is one check's result.
type Outcome struct {
	Name       string
	Status     Status
	Message    string
	Violations []Violation
}

// Violation is one thing that was not as it should be.
type Violation struct {
	At       time.Duration
	Object   object.Ref
	Expected string
	Seen     string
	// Reasons explain it, or say what to do.
	Reasons []string
}

// run is what checks read.
type run struct {
	history  *history.History
	scenario *scenarios.Scenario
	endedAt  time.Duration
	ended    history.Ended
	final    map[object.Ref]object.Object
}

var builtIn = map[string]func(*run) Outcome{
	checkname.NoDroppedRequests:       noDroppedRequests,
	checkname.ServiceReachable:        serviceReachable,
	checkname.UpgradeCompletes:        upgradeCompletes,
	checkname.SpecAccepted:            specAccepted,
	checkname.SpecApplied:             specApplied,
	checkname.ServeConfigApplied:      serveConfigApplied,
	checkname.NoPrunedFields:          noPrunedFields,
	checkname.NoUnrequestedRollout:    noUnrequestedRollout,
	checkname.ServeConfigIsolated:     serveConfigIsolated,
	checkname.SelectorKept:            selectorKept,
	checkname.OriginLabels:            originLabels,
	checkname.WeightsSumTo100:         weightsSumTo100,
	checkname.ShiftIsGradual:          shiftIsGradual,
	checkname.TrafficWithinCapacity:   trafficWithinCapacity,
	checkname.SurgeIsBounded:          surgeIsBounded,
	checkname.ForeignObjectsUntouched: foreignObjectsUntouched,
	checkname.NoOrphans:               noOrphans,
	checkname.DashboardExposed:        dashboardExposed,
	checkname.OperatorHealthy:         operatorHealthy,
	checkname.QuietAtRest:             quietAtRest,
	checkname.Assertions:              func(r *run) Outcome { return asserted(r, "") },
}

// Judge runs every built-in check, then the scenario's own.
func Judge(record *history.History, scenario *scenarios.Scenario) []Outcome {
	r := &run{history: record, scenario: scenario, final: map[object.Ref]object.Object{}}
	r.endedAt, r.ended, _ = history.Last[history.Ended](record)
	for _, o := range r.ended.Objects {
		r.final[o.Ref()] = o
	}
	var outcomes []Outcome
	add := func(name string, outcome Outcome) {
		switch {
		case slices.Contains(scenario.Checks.Ignore, name):
			outcome = skipped(fmt.Sprintf("ignored by the scenario (it would be %s)", outcome.Status))
		case slices.Contains(scenario.Checks.Require, name) && outcome.Status == Skipped:
			outcome.Status, outcome.Message = Fail, "required, but not judged: "+outcome.Message
		case slices.Contains(scenario.Checks.Require, name) && outcome.Status == Warn:
			outcome.Status = Fail
		}
		outcome.Name = name
		outcomes = append(outcomes, outcome)
	}
	for _, name := range checkname.All() {
		add(name, builtIn[name](r))
	}
	for _, custom := range scenario.Checks.Custom {
		add(custom.Name, asserted(r, custom.Name))
	}
	return outcomes
}

func skipped(why string) Outcome { return Outcome{Status: Skipped, Message: why} }

// judged fails with the first violation as its message, or else passes with the message given.
func judged(violations []Violation, format string, args ...any) Outcome {
	if len(violations) == 0 {
		return Outcome{Status: Pass, Message: fmt.Sprintf(format, args...)}
	}
	message := violations[0].Seen
	if more := len(violations) - 1; more > 0 {
		message += fmt.Sprintf(" (and %d more)", more)
	}
	return Outcome{Status: Fail, Message: message, Violations: violations}
}

// judgedOrWarned is judged for a check with lesser violations too.
func judgedOrWarned(failures, warnings []Violation, message string) Outcome {
	if len(failures) > 0 || len(warnings) == 0 {
		return judged(failures, "%s", message)
	}
	outcome := judged(warnings, "")
	outcome.Status = Warn
	return outcome
}

// finalOfKind lists the objects of a kind as the run left them.
func (r *run) finalOfKind(kind object.Kind) []object.Object {
	return slices.DeleteFunc(slices.Clone(r.ended.Objects), func(o object.Object) bool { return o.Kind() != kind })
}

// settledServices lists the services that have an active cluster at the end of a settled run.
func (r *run) settledServices() []object.Object {
	return slices.DeleteFunc(r.finalOfKind(object.RayService), func(service object.Object) bool {
		return !r.ended.Settled || r.final[rayservice.Active(service)] == nil
	})
}
