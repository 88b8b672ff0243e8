// Package outline is what a report says, apart from how HTML or Markdown shows it. Every string in it is plain text.
package outline

import (
	"slices"

	"github.com/raysim/raysim/sim"
)

// Tone colours a verdict.
type Tone string

// The tones.
const (
	Good    Tone = "good"
	Bad     Tone = "bad"
	Caution Tone = "caution"
	Muted   Tone = "muted"
)

// Outline is a whole report.
type Outline struct {
	Head
	Sections []Section
	Runs     []Run
	// Single means that the report is its one run, with the same Head and no Sections.
	Single bool
}

// ByUrgency indexes the runs: the urgent ones, then others that did not go as expected, then the rest.
func (o *Outline) ByUrgency() []int {
	var urgent, amiss, rest []int
	for i, run := range o.Runs {
		switch {
		case run.Urgent:
			urgent = append(urgent, i)
		case run.Result.Outcome() != sim.Pass:
			amiss = append(amiss, i)
		default:
			rest = append(rest, i)
		}
	}
	return slices.Concat(urgent, amiss, rest)
}

// Head is a verdict and what it is about.
type Head struct {
	Verdict Cell
	Title   string
	Lead    []string
}

// Run is one result.
type Run struct {
	Head
	Result *sim.Result
	// Versions and Figures are a line each.
	Versions, Figures string
	// Urgent runs are those that the command's outcome turns on.
	Urgent bool
}

// Section shows its parts in the order of its fields.
type Section struct {
	Heading    string
	Paragraphs []string
	// Charts is drawn where the format can.
	Charts  *sim.Sweep
	Columns []string
	Rows    [][]Cell
	Items   []string
	Code    []string
}

// Cell is a short text.
type Cell struct {
	Text string
	Tone Tone
	// Run is the number, from 1, of the run that it leads to.
	Run int
}

// Cells returns plain cells.
func Cells(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// OfStatus shows a check's status.
func OfStatus(status sim.Status) Cell {
	tones := map[sim.Status]Tone{sim.Passed: Good, sim.Failed: Bad, sim.Warned: Caution, sim.Skipped: Muted}
	return Cell{Text: string(status), Tone: tones[status]}
}

// OfVerdict shows a verdict.
func OfVerdict(verdict sim.Verdict) Cell {
	tones := map[sim.Verdict]Tone{sim.Pass: Good, sim.Fail: Bad, sim.Inconclusive: Caution}
	return Cell{Text: string(verdict), Tone: tones[verdict]}
}

// Checks returns the run's checks that have these statuses, in that order.
func (r Run) Checks(statuses ...sim.Status) []sim.Check {
	var checks []sim.Check
	for _, status := range statuses {
		for _, check := range r.Result.Checks {
			if check.Status == status {
				checks = append(checks, check)
			}
		}
	}
	return checks
}

// Assumptions returns those that verdicts most often turn on, and the rest.
func (r Run) Assumptions() (main, minor []string) {
	split := max(0, min(r.Result.MainAssumptions, len(r.Result.Assumptions)))
	return r.Result.Assumptions[:split], r.Result.Assumptions[split:]
}
