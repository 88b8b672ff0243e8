package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/report/internal/outline"
	"github.com/raysim/raysim/sim"
)

// ExploreVerdict is Fail if a search found anything or its clean run fails, and Pass only if some fault struck and
// the search ran to its end.
func (r *Report) ExploreVerdict() sim.Verdict {
	switch e := r.Explore; {
	case len(e.Findings) > 0:
		return sim.Fail
	case len(r.Runs) > 0 && r.Runs[0].Outcome() != sim.Pass:
		return r.Runs[0].Outcome()
	case r.Interrupted || e.Tried == e.Missed+e.Untested && (r.Shard == nil || r.Shard.Count == 1 || e.Planned == 0):
		return sim.Inconclusive
	}
	return sim.Pass
}

// exploreAnswer lets findings speak for the trials, of which hundreds may fail alike.
func (r *Report) exploreAnswer() answer {
	e := r.Explore
	a := answer{
		question: "search", verdict: r.ExploreVerdict(), lead: []string{coverage(e) + "."},
		title: fmt.Sprintf("Exploration of %s: %s", e.Scenario, words.Count(len(e.Findings), "finding")),
	}
	if len(e.CleanFailures) > 0 {
		a.lead = append(a.lead, "With no fault at all, these checks fail already: "+strings.Join(e.CleanFailures, ", ")+".")
	}
	a.whyNotCounted = func(run *sim.Result, _ string) string {
		if run == r.Runs[0] {
			return ""
		}
		return "only findings decide the search"
	}
	a.level = func(run *sim.Result) outline.Level {
		if run == r.Runs[0] {
			return shownIf(run.Outcome() != sim.Pass)
		}
		return outline.HTMLOnly
	}
	var sections []outline.Section
	for i, finding := range e.Findings {
		items := []outline.Item{{Title: "What", Text: finding.Cause}, {Title: "When", Text: triggers(finding), Command: finding.Replay}}
		if harm := harmOf(finding); harm != "" {
			items = slices.Insert(items, 1, outline.Item{Title: "Harm", Text: harm})
		}
		heading := fmt.Sprintf("Finding %d: %s", i+1, cmp.Or(strings.Join(finding.Checks, ", "), "the run does not finish"))
		sections = append(sections, outline.Section{Heading: heading, Items: items})
		a.cases = append(a.cases, outline.Case{Name: finding.Name, Status: sim.Failed, Message: finding.Cause, Details: items[len(items)-1:]})
	}
	a.sections = func() []outline.Section {
		return slices.Concat(sections, sharedSections(nil, r.Runs[:min(len(r.Runs), 1)]))
	}
	return a
}

func coverage(e *sim.Exploration) string {
	text := fmt.Sprintf("Tried %s of %s possible (%.3g%%), at %s", words.Number(e.Tried), words.Number(e.Possible),
		100*float64(e.Tried)/float64(max(e.Possible, 1)), words.Count(e.Moments, "moment"))
	if e.Missed > 0 {
		text += fmt.Sprintf("; in %s the fault hit nothing", words.Number(e.Missed))
	}
	if e.Untested > 0 {
		text += fmt.Sprintf("; in %s a change met no requests, so nothing shows whether it drops them", words.Number(e.Untested))
	}
	return text
}

// harmOf compares a finding with the same fault outside an upgrade. An older report has no such comparison.
func harmOf(finding sim.Finding) string {
	i := slices.IndexFunc(finding.Trials, func(trial sim.FindingTrial) bool { return trial.Worse == finding.Worse && trial.FailedAtRest != nil })
	if i < 0 {
		return ""
	}
	trial, text := finding.Trials[i], "no more than outside an upgrade"
	if finding.Worse {
		text = "worse than outside an upgrade"
	}
	if trial.FailedRequests+*trial.FailedAtRest > 0 {
		text += fmt.Sprintf(" (%s failed, against %s)", words.Count(trial.FailedRequests, "request"), words.Number(*trial.FailedAtRest))
	}
	return text
}

// triggers says which faults led to a finding, and when.
func triggers(finding sim.Finding) string {
	var faults []string
	var times []float64
	for _, trial := range finding.Trials {
		if times = append(times, trial.Seconds); !slices.Contains(faults, trial.Fault) {
			faults = append(faults, trial.Fault)
		}
	}
	if len(times) == 0 {
		return ""
	}
	if len(times) == 1 {
		return fmt.Sprintf("%s at %s, just after %s", faults[0], words.Seconds(times[0]), finding.Trials[0].After)
	}
	return fmt.Sprintf("%s between %s and %s: %s", words.Count(len(times), "trial"), words.Seconds(slices.Min(times)), words.Seconds(slices.Max(times)), words.List(faults, 3))
}
