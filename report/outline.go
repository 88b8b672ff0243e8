package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/report/internal/outline"
	"github.com/raysim/raysim/sim"
)

const interruptedNote = "The command was interrupted: these are only the runs that had ended."

// outline decides what the HTML and Markdown formats say.
func (r *Report) outline() *outline.Outline {
	ruled, names := r.ruling(), r.runNames()
	o := &outline.Outline{Head: outline.Head{Verdict: outline.OfVerdict(ruled.verdict), Title: ruled.title, Lead: []string{ruled.summary}}}
	for i, run := range r.Runs {
		o.Runs = append(o.Runs, outline.Run{
			Head: headOfRun(run, names[i]), Result: run, Figures: figures(run.Metrics), Urgent: ruled.turnsOn(run),
			Versions: fmt.Sprintf("%s; %s of virtual time", versions(run), words.Seconds(run.VirtualSeconds)),
		})
	}
	if len(r.Runs) == 1 && len(r.Errors) == 0 && ruled.question == "" && !r.Interrupted && r.Shard == nil {
		o.Head, o.Single = o.Runs[0].Head, true
		return o
	}
	if r.Shard != nil {
		o.Lead = append(o.Lead, fmt.Sprintf("This is shard %s of a job of %s.", r.Shard.Shard, words.Count(r.Shard.Total, "run")))
	}
	if r.Interrupted {
		if o.Lead = append(o.Lead, interruptedNote); ruled.verdict == sim.Pass {
			o.Verdict = outline.OfVerdict(sim.Inconclusive)
		}
	}
	if len(r.Errors) > 0 {
		o.Verdict, o.Lead = outline.Cell{Text: "error", Tone: outline.Bad}, append(o.Lead, words.Count(len(r.Errors), "run")+" gave no result.")
		section := outline.Section{Heading: "Runs with no result", Columns: []string{"Scenario", "Error"}}
		for _, failure := range r.Errors {
			section.Rows = append(section.Rows, outline.Cells(failure.Scenario, failure.Message))
		}
		o.Sections = append(o.Sections, section)
	}
	if r.Diff != nil {
		o.Sections = append(o.Sections, r.diffSections()...)
	}
	if r.Plan != nil {
		o.Sections = append(o.Sections, r.planSections()...)
	}
	if r.Explore != nil {
		o.Sections = append(o.Sections, findingSections(r.Explore)...)
	}
	if r.Sweep != nil {
		o.Sections = append(o.Sections, sweepSections(r.Sweep)...)
	}
	if assumptions := r.sharedAssumptions(); len(assumptions) > 0 {
		o.Sections = append(o.Sections, outline.Section{Heading: "Assumptions", Items: assumptions})
	}
	if len(o.Runs) > 0 {
		o.Sections = append(o.Sections, indexSection(o))
	}
	return o
}

// sharedAssumptions are the main ones of a command whose runs are all of one scenario.
func (r *Report) sharedAssumptions() (assumptions []string) {
	if r.Plan != nil {
		assumptions = slices.Clone(r.Plan.Assumptions)
	} else if r.Sweep == nil && r.Explore == nil {
		return nil
	}
	for _, run := range r.Runs {
		main, _ := outline.Run{Result: run}.Assumptions()
		for _, assumption := range main {
			if !slices.Contains(assumptions, assumption) {
				assumptions = append(assumptions, assumption)
			}
		}
	}
	return assumptions
}

// turnsOn reports whether the run is a reason for the command not to pass.
func (r ruling) turnsOn(run *sim.Result) bool {
	counts := func(check string) bool { return r.excuse(run, check) == "" }
	return run.Outcome() != sim.Pass && slices.ContainsFunc(append(run.Failures(), ""), counts)
}

func headOfRun(run *sim.Result, name string) outline.Head {
	head := outline.Head{Verdict: outline.OfVerdict(run.Outcome()), Title: name}
	head.Verdict.Text = string(run.Verdict)
	if run.Description != "" {
		head.Lead = append(head.Lead, run.Description)
	}
	switch run.Expectation {
	case sim.Met:
		head.Verdict.Text += " (as expected)"
	case sim.Unmet:
		head.Verdict.Text += " (not as expected)"
		head.Lead = append(head.Lead, "Expected exactly these checks to fail: "+strings.Join(run.ExpectedFailures, ", "))
	}
	for _, reason := range run.Unfinished {
		head.Lead = append(head.Lead, "Unfinished: "+reason)
	}
	return head
}

func secondsOrDash(seconds *float64) string {
	if seconds == nil {
		return "–"
	}
	return words.Seconds(*seconds)
}

func failedOfSent(metrics sim.Metrics) string {
	return words.Number(metrics.FailedRequests) + " of " + words.Number(metrics.Requests)
}

func indexSection(o *outline.Outline) outline.Section {
	section := outline.Section{Heading: "Runs", Columns: []string{"Verdict", "Run", "Failed checks", "Failed requests", "Upgrade", "Peak GPUs", "KubeRay"}}
	for _, i := range o.ByUrgency() {
		run, result := o.Runs[i], o.Runs[i].Result
		section.Rows = append(section.Rows, append([]outline.Cell{run.Verdict, {Text: run.Title, Run: i + 1}}, outline.Cells(
			words.List(result.Failures(), 3), failedOfSent(result.Metrics), secondsOrDash(result.Metrics.UpgradeSeconds),
			words.Number(result.Metrics.PeakGPUs), strings.Join(result.Operators, " → "))...))
	}
	return section
}
