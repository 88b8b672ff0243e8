package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim/internal/checks"
	"github.com/raysim/raysim/sim/internal/engine"
	"github.com/raysim/raysim/sim/internal/story"
)

const (
	// mostViolations of one check go into a result; its message counts them all.
	mostViolations = 20
	leadingEvents  = 6
)

func seconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}

func name(ref object.Ref) string {
	if ref.Name == "" {
		return ""
	}
	return ref.String()
}

func summarize(scenario *scenarios.Scenario, record *engine.Record) *Result {
	h := record.History
	endedAt, ended, _ := history.Last[history.Ended](h)
	result := &Result{
		Scenario: scenario.Name, Description: scenario.Description, Seed: scenario.Seed, Unfinished: record.Unfinished,
		Digest: h.Digest(), VirtualSeconds: seconds(endedAt), Varied: map[string]string{}, Services: map[string]Metrics{},
		Calls: map[string]map[string]int{}, Timeline: []Event{},
	}
	for _, started := range history.All[history.ControllerStarted](h) {
		if started.Controller == history.Operator {
			result.Operators = slices.Compact(append(result.Operators, started.Version))
		}
	}
	for _, installed := range history.All[history.CRDsInstalled](h) {
		result.CRDs = slices.Compact(append(result.CRDs, installed.Source))
	}
	for kind, count := range ended.Calls {
		if result.Calls[string(kind.Actor)] == nil {
			result.Calls[string(kind.Actor)] = map[string]int{}
		}
		if kind.Repeatable() {
			result.Calls[string(kind.Actor)][kind.Name()] = count
		}
	}

	total, services := story.Measure(h)
	result.Metrics = metricsOf(total)
	for service, measures := range services {
		result.Services[service.Short()] = metricsOf(measures)
	}
	for _, skew := range story.Skews(h) {
		result.Skew = append(result.Skew, skewOf(skew))
	}
	result.Series = seriesOf(h)
	result.listAssumptions(h.Assumptions)
	timeline := story.Timeline(h)
	for _, event := range timeline {
		result.Timeline = append(result.Timeline, eventOf(event))
	}
	for _, outcome := range checks.Judge(h, scenario) {
		result.Checks = append(result.Checks, checkOf(outcome, timeline))
	}
	result.conclude(scenario.Expect)
	return result
}

func (r *Result) listAssumptions(assumptions []history.Assumption) {
	var minor []string
	for _, assumption := range assumptions {
		if assumption.Minor {
			minor = append(minor, assumption.Text)
		} else {
			r.Assumptions = append(r.Assumptions, assumption.Text)
		}
	}
	r.MainAssumptions, r.Assumptions = len(r.Assumptions), append(r.Assumptions, minor...)
}

func (r *Result) conclude(expect *scenarios.Expect) {
	failures := r.Failures()
	switch {
	case len(failures) > 0:
		r.Verdict = Fail
	case len(r.Unfinished) > 0:
		r.Verdict = Inconclusive
	default:
		r.Verdict = Pass
	}
	if expect != nil && len(expect.Fail) > 0 {
		r.ExpectedFailures, r.Expectation = expect.Fail, Unmet
		if slices.Equal(slices.Sorted(slices.Values(failures)), slices.Compact(slices.Sorted(slices.Values(expect.Fail)))) {
			r.Expectation = Met
		}
	}
}

func metricsOf(measures *story.Measures) Metrics {
	metrics := Metrics{
		Requests: measures.Requests, FailedRequests: measures.Failed, LongestOutageSeconds: seconds(measures.LongestOutage),
		ClustersCreated: measures.ClustersCreated, PeakGPUs: measures.PeakGPUs, PeakCPUs: float64(measures.PeakMilliCPUs) / 1000,
	}
	if measures.Upgrade != nil {
		metrics.UpgradeSeconds = new(seconds(*measures.Upgrade))
	}
	return metrics
}

func skewOf(skew story.Skew) Skew {
	change := "pruned"
	if skew.Defaulted {
		change = "defaulted"
	}
	return Skew{
		Seconds: seconds(skew.At), Object: skew.Object.String(), Path: skew.Path, Change: change,
		Writer: string(cmp.Or(skew.Writer, history.Kubernetes)), Lacking: skew.Lacking, Followed: skew.Followed,
	}
}

func eventOf(event story.Event) Event {
	return Event{
		Seconds: seconds(event.At), Kind: event.Kind, Service: event.Service.Short(), Object: name(event.Object), Text: event.Text, Major: event.Major,
	}
}

func checkOf(outcome checks.Outcome, timeline []story.Event) Check {
	check := Check{Name: outcome.Name, Status: Status(outcome.Status), Message: outcome.Message}
	for _, violation := range outcome.Violations[:min(len(outcome.Violations), mostViolations)] {
		check.Violations = append(check.Violations, Violation{
			Seconds: seconds(violation.At), Object: name(violation.Object), Expected: violation.Expected, Seen: violation.Seen,
			Reasons: violation.Reasons, Events: leadingTo(violation, timeline),
		})
	}
	return check
}

// leadingTo returns the last events before a violation that concern its service, and the step or fault before those.
func leadingTo(violation checks.Violation, timeline []story.Event) []Event {
	var service object.Ref
	if i := slices.IndexFunc(timeline, func(event story.Event) bool { return event.Object == violation.Object && event.Object.Name != "" }); i >= 0 {
		service = timeline[i].Service
	}
	var events []Event
	sawCause := false
	for _, event := range slices.Backward(timeline) {
		isCause := event.Kind == "step" || event.Kind == "fault"
		related := service.Name == "" || event.Service.Name == "" || event.Service == service
		if event.At <= violation.At && related && event.Kind != "failure" && (len(events) < leadingEvents || isCause && !sawCause) {
			events, sawCause = append(events, eventOf(event)), sawCause || isCause
		}
	}
	slices.Reverse(events)
	return events
}
