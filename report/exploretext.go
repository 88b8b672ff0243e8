package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/words"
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
	case r.Interrupted || e.Tried == e.Missed && (r.Shard == nil || e.Planned == 0):
		return sim.Inconclusive
	}
	return sim.Pass
}

func coverage(e *sim.Exploration) string {
	text := fmt.Sprintf("Tried %s of %s possible (%.3g%%), at %s", words.Number(e.Tried), words.Number(e.Possible),
		100*float64(e.Tried)/float64(max(e.Possible, 1)), words.Count(e.Moments, "moment"))
	if e.Missed > 0 {
		text += fmt.Sprintf("; in %s the fault hit nothing", words.Number(e.Missed))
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

func (p *page) exploration(r *Report) {
	e := r.Explore
	p.item(p.verdict(&sim.Result{Verdict: r.ExploreVerdict()})+"  ", bold, "%s: %s", e.Scenario, words.Count(len(e.Findings), "finding"))
	p.item("  ", plain, "%s", coverage(e))
	if r.Interrupted {
		p.item("  ", yellow, "Interrupted: these are the findings so far.")
	}
	if len(e.CleanFailures) > 0 {
		p.item("  ", yellow, "With no fault at all, these checks fail already: %s", strings.Join(e.CleanFailures, ", "))
	}
	if len(r.Runs) > 0 {
		for _, reason := range r.Runs[0].Unfinished {
			p.item("  ", yellow, "With no fault at all, %s", reason)
		}
	}
	for i, finding := range e.Findings {
		title := strings.Join(finding.Checks, ", ")
		if title == "" {
			title = "the run does not finish"
		}
		p.heading(fmt.Sprintf("%d. %s", i+1, title))
		p.item("   What  ", plain, "%s", finding.Cause)
		p.item("   When  ", plain, "%s", triggers(finding))
		if finding.Replay != "" {
			p.WriteString("   Run   " + printable(finding.Replay) + "\n")
		}
	}
	if len(r.Runs) > 0 {
		p.assumptions(r.Runs[0].Assumptions, r.Runs[0].MainAssumptions)
	}
}
