package runner

import (
	"slices"

	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim/internal/blindspots"
	"github.com/raysim/raysim/sim/internal/checks"
	"github.com/raysim/raysim/sim/internal/story"
)

const leadingEvents = 6

// summarize reads a history into a result, and has it judged.
func summarize(scenario *scenarios.Scenario, record *history.History, change checks.Change, unread ...blindspots.Unread) *result.Result {
	endedAt, ended, _ := history.Last[history.Ended](record)
	r := &result.Result{
		Scenario: scenario.Name, Description: scenario.Description, Seed: scenario.Seed, Digest: record.Digest(),
		WidestRangeSeconds: record.WidestRange.Seconds(),
		VirtualSeconds:     result.Seconds(endedAt), Varied: map[string]string{}, Calls: map[string]map[string]int{},
		Skew: story.Skews(record), Series: story.Plot(record), Timeline: append([]result.Event{}, story.Timeline(record)...),
	}
	r.Metrics, r.Services = story.Measure(change.Split(record).Since)
	for _, started := range history.All[history.ControllerStarted](record) {
		if started.Controller == history.Operator {
			r.Operators = slices.Compact(append(r.Operators, started.Version))
		}
	}
	for _, installed := range history.All[history.CRDsInstalled](record) {
		r.CRDs = slices.Compact(append(r.CRDs, installed.Source))
	}
	for kind, count := range ended.Calls {
		if r.Calls[string(kind.Actor)] == nil {
			r.Calls[string(kind.Actor)] = map[string]int{}
		}
		if kind.Repeatable() {
			r.Calls[string(kind.Actor)][kind.Name()] = count
		}
	}
	r.BlindSpots, r.Assumptions = blindspots.Find(record, scenario, unread...)
	var minor []string
	for _, assumption := range record.Assumptions {
		if assumption.Minor {
			minor = append(minor, assumption.Text)
		} else {
			r.Assumptions = append(r.Assumptions, assumption.Text)
		}
	}
	r.MainAssumptions, r.Assumptions = len(r.Assumptions), append(r.Assumptions, minor...)

	checks.Judge(r, record, scenario, change)
	for _, list := range [][]result.Check{r.Checks, r.BeforeChange} {
		for i, check := range list {
			list[i] = result.Thinned(check)
			for j, violation := range list[i].Violations[:min(len(list[i].Violations), result.MostAlike)] {
				list[i].Violations[j].Events = leadingTo(violation, r.Timeline)
			}
		}
	}
	return r
}

// leadingTo returns the last events before a violation that concern its service, and the step or fault before those.
func leadingTo(violation result.Violation, timeline []result.Event) (events []result.Event) {
	sawCause := false
	for _, event := range slices.Backward(timeline) {
		isCause := event.Kind == result.StepEvent || event.Kind == result.FaultEvent
		related := violation.Service == "" || event.Service == "" || event.Service == violation.Service
		if event.Seconds <= violation.Seconds && related && event.Kind != result.FailureEvent && (len(events) < leadingEvents || isCause && !sawCause) {
			events, sawCause = append(events, event), sawCause || isCause
		}
	}
	slices.Reverse(events)
	return events
}
