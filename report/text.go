package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/sim"
)

// The short form of a run shows at most this much, so that it fits a screen.
const (
	shortTimeline    = 12
	shortViolations  = 2
	shortReasons     = 4
	shortSkew        = 3
	shortAssumptions = 8
)

func writeText(w io.Writer, r *Report, options Options) error {
	p := &page{Options: options}
	switch {
	case r.Diff != nil:
		p.regressionReport(r)
	case r.Sweep != nil:
		p.sweepReport(r)
	case r.Plan != nil:
		p.plan(r.Plan, r.Runs)
	case r.Explore != nil:
		p.exploration(r)
	case len(r.Runs) == 1 && len(r.Errors) == 0:
		p.run(r.Runs[0])
	default:
		p.suite(r)
	}
	p.shardNote(r)
	_, err := io.WriteString(w, strings.TrimLeft(p.String(), "\n"))
	return err
}

// most returns how many of count items to show.
func (p *page) most(count, short int) int {
	if p.Verbose {
		return count
	}
	return min(count, short)
}

func (p *page) verdict(run *sim.Result) string {
	colors := map[sim.Verdict]style{sim.Pass: green, sim.Fail: red, sim.Inconclusive: yellow}
	text := strings.ToUpper(string(run.Verdict))
	switch run.Expectation {
	case sim.Met:
		text += " (as expected)"
	case sim.Unmet:
		text += " (not as expected)"
	}
	return p.paint(colors[run.Outcome()], text)
}

// suite shows in full only the runs that need attention.
func (p *page) suite(r *Report) {
	var rows [][]string
	counts := map[sim.Verdict]int{}
	for _, run := range r.Runs {
		if counts[run.Outcome()]++; run.Outcome() != sim.Pass || p.Verbose {
			p.run(run)
			p.WriteString("\n")
		}
		rows = append(rows, []string{p.verdict(run), printable(run.Scenario), printable(words.List(run.Failures(), 3))})
	}
	for _, failure := range r.Errors {
		rows = append(rows, []string{p.paint(red, "ERROR"), printable(failure.Scenario), words.Clip(printable(failure.Message), 60)})
	}
	p.table("", rows)
	fmt.Fprintf(p, "\n%s: %d passed or failed as expected, %d failed, %d inconclusive", words.Count(len(rows), "run"), counts[sim.Pass], counts[sim.Fail], counts[sim.Inconclusive])
	if len(r.Errors) > 0 {
		fmt.Fprintf(p, ", %d could not run", len(r.Errors))
	}
	p.WriteString("\n")
}

func versions(run *sim.Result) string {
	text := "KubeRay " + strings.Join(run.Operators, " then ")
	if !slices.Equal(run.Operators, run.CRDs) {
		text += ", CRDs " + strings.Join(run.CRDs, " then ")
	}
	return text
}

func figures(metrics sim.Metrics) string {
	parts := []string{fmt.Sprintf("%s of %s failed", words.Number(metrics.FailedRequests), words.Count(metrics.Requests, "request"))}
	if metrics.UpgradeSeconds != nil {
		parts = append(parts, "the upgrade took "+words.Seconds(*metrics.UpgradeSeconds))
	}
	peak := fmt.Sprintf("at most %g CPUs", metrics.PeakCPUs)
	if metrics.PeakGPUs > 0 {
		peak += " and " + words.Count(metrics.PeakGPUs, "GPU")
	}
	return strings.Join(append(parts, words.Count(metrics.ClustersCreated, "cluster"), peak), "; ")
}

func (p *page) run(run *sim.Result) {
	p.item(p.verdict(run)+"  ", bold, "%s", run.Scenario)
	if run.Description != "" {
		p.item("  ", plain, "%s", run.Description)
	}
	p.item("  ", plain, "%s; %s of virtual time", versions(run), words.Seconds(run.VirtualSeconds))
	p.item("  ", plain, "%s", figures(run.Metrics))
	if run.Expectation == sim.Unmet {
		p.item("  ", red, "Expected exactly these checks to fail: %s", strings.Join(run.ExpectedFailures, ", "))
	}
	p.timeline(run.Timeline)
	p.checks(run)
	p.skew(run.Skew)
	p.assumptions(run.Assumptions, run.MainAssumptions)
	if run.Replay != "" {
		p.WriteString("\n" + p.paint(bold, "Replay") + "  " + printable(run.Replay) + "\n")
	}
}

func (p *page) event(indent string, s style, event sim.Event) {
	p.item(p.paint(faint, fmt.Sprintf("%s%8s  ", indent, words.Seconds(event.Seconds))), s, "%s", event.Text)
}

func (p *page) timeline(events []sim.Event) {
	events = slices.DeleteFunc(slices.Clone(events), func(event sim.Event) bool { return !event.Major && !p.Verbose })
	if len(events) == 0 {
		return
	}
	p.heading("Timeline")
	// The middle gives way, but for the scenario's own steps.
	hidden, spare := 0, len(events)-p.most(len(events), shortTimeline)
	for i, event := range events {
		if isStep := event.Kind == "step" || event.Kind == "fault"; spare > 0 && i >= shortTimeline/2 && i < len(events)-1 && (!isStep || len(events)-i <= spare+1) {
			hidden, spare = hidden+1, spare-1
			continue
		}
		if hidden > 0 {
			p.item(strings.Repeat(" ", 10), faint, "… %d more", hidden)
			hidden = 0
		}
		p.event("", plain, event)
	}
}

func (p *page) checks(run *sim.Result) {
	counts := map[sim.Status]int{}
	for _, check := range run.Checks {
		counts[check.Status]++
	}
	p.heading(fmt.Sprintf("Checks: %d failed, %d warned, %d passed, %d skipped", counts[sim.Failed], counts[sim.Warned], counts[sim.Passed], counts[sim.Skipped]))
	colors := map[sim.Status]style{sim.Failed: red, sim.Warned: yellow, sim.Passed: green, sim.Skipped: faint}
	for _, status := range []sim.Status{sim.Failed, sim.Warned, sim.Passed, sim.Skipped} {
		for _, check := range run.Checks {
			if check.Status == status && (status == sim.Failed || status == sim.Warned || p.Verbose) {
				p.check("  "+p.paint(colors[status], strings.ToUpper(string(status))[:4])+" ", check)
			}
		}
	}
	for _, reason := range run.Unfinished {
		p.item("  "+p.paint(yellow, "Note")+" ", plain, "%s", reason)
	}
}

func (p *page) check(label string, check sim.Check) {
	const indent = "       "
	if check.Status != sim.Failed && !p.Verbose || len(check.Violations) == 0 {
		p.item(label, plain, "%s: %s", check.Name, check.Message)
		return
	}
	if strings.HasPrefix(check.Message, check.Violations[0].Seen) {
		p.item(label, plain, "%s: expected %s", check.Name, check.Violations[0].Expected)
	} else {
		p.item(label, plain, "%s: %s", check.Name, check.Message)
	}
	shown := p.most(len(check.Violations), shortViolations)
	for _, violation := range check.Violations[:shown] {
		p.item(indent, plain, "At %s, %s", words.Seconds(violation.Seconds), violation.Seen)
		for _, reason := range violation.Reasons[:p.most(len(violation.Reasons), shortReasons)] {
			p.item(indent+"- ", plain, "%s", reason)
		}
		for _, event := range violation.Events[:p.most(len(violation.Events), 0)] {
			p.event(indent, faint, event)
		}
	}
	if hidden := len(check.Violations) - shown; hidden > 0 {
		p.item(indent, faint, "… %d more (--verbose)", hidden)
	}
}

func (p *page) skew(all []sim.Skew) {
	// A field that no-pruned-fields has shown, or that is only in a status or a RayCluster's copy, is left to --verbose.
	skews := slices.DeleteFunc(slices.Clone(all), func(skew sim.Skew) bool {
		return !p.Verbose && (skew.Change == "pruned" || !strings.HasPrefix(skew.Object, "rayservice/") || strings.HasPrefix(skew.Path, "status."))
	})
	if len(skews) > 0 {
		p.heading("Version skew")
	}
	for _, skew := range skews[:p.most(len(skews), shortSkew)] {
		lacks := fmt.Sprintf("%s wrote it, and the %s CRDs lack it", skew.Writer, skew.Lacking)
		if skew.Change == "defaulted" {
			lacks = fmt.Sprintf("the %s CRDs lacked that default", skew.Lacking)
		}
		p.item("  - ", plain, "%s in %s was %s at %s (%s). What followed: %s", skew.Path, skew.Object, skew.Change, words.Seconds(skew.Seconds), lacks, skew.Followed)
	}
}

func (p *page) assumptions(all []string, main int) {
	p.heading("Assumptions")
	shown := p.most(len(all), min(main, shortAssumptions))
	for _, assumption := range all[:shown] {
		p.item("  - ", plain, "%s", assumption)
	}
	if hidden := len(all) - shown; hidden > 0 {
		p.item("  ", faint, "… %d more (--verbose)", hidden)
	}
}
