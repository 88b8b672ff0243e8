package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/report/internal/outline"
	"github.com/raysim/raysim/sim"
)

// exploreRuling lets findings speak for the trials, of which hundreds may fail alike.
func (r *Report) exploreRuling() ruling {
	e := r.Explore
	ruled := ruling{
		question: "search", verdict: r.ExploreVerdict(), summary: coverage(e) + ".",
		title: fmt.Sprintf("Exploration of %s: %s", e.Scenario, words.Count(len(e.Findings), "finding")),
		excuse: func(run *sim.Result, _ string) string {
			if run == r.Runs[0] {
				return ""
			}
			return "a trial counts only through its finding"
		},
	}
	if len(e.CleanFailures) > 0 {
		ruled.summary += " With no fault at all, these checks fail already: " + strings.Join(e.CleanFailures, ", ") + "."
	}
	return ruled
}

func findingSections(e *sim.Exploration) (sections []outline.Section) {
	for i, finding := range e.Findings {
		section := outline.Section{
			Heading:    fmt.Sprintf("Finding %d: %s", i+1, cmp.Or(strings.Join(finding.Checks, ", "), "the run does not finish")),
			Paragraphs: []string{"What: " + finding.Cause, "When: " + triggers(finding)},
		}
		if finding.Replay != "" {
			section.Code = []string{finding.Replay}
		}
		sections = append(sections, section)
	}
	return sections
}
