package report

import (
	"fmt"
	"strings"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/sim"
)

const shortChangedRuns = 30

func (p *page) regressionReport(r *Report) {
	if p.Verbose {
		p.suite(r)
	}
	diff, replays, verdicts := r.Diff, map[string]string{}, map[sim.Verdict]int{}
	for _, run := range r.Runs {
		replays[idOf(run).key()] = run.Replay
		verdicts[run.Outcome()]++
	}
	shown := p.most(len(diff.Runs), shortChangedRuns)
	for _, run := range diff.Runs[:shown] {
		p.changedRun(run)
		if replay := replays[run.ID().key()]; replay != "" && (run.Regression || run.After != sim.Pass) {
			p.WriteString("  " + p.paint(bold, "Replay") + "  " + printable(replay) + "\n")
		}
	}
	p.WriteString("\n")
	if hidden := len(diff.Runs) - shown; hidden > 0 {
		p.item("", faint, "… %d more (--verbose)", hidden)
	}
	p.runErrors(r.Errors)
	changes := map[Change]int{}
	for _, run := range diff.Runs {
		changes[run.Change]++
	}
	headline := p.paint(green, "No regression")
	if count := diff.Regressions(); count > 0 {
		headline = p.paint(red, words.Count(count, "regression"))
	}
	fmt.Fprintf(p, "%s against the baseline: %d unchanged, %d changed, %d added, %d gone\n", headline, diff.Unchanged, changes[Changed], changes[Added], changes[Gone])
	fmt.Fprintf(p, "Now: %d passed or failed as expected, %d failed, %d inconclusive\n", verdicts[sim.Pass], verdicts[sim.Fail], verdicts[sim.Inconclusive])
}

// runErrors says each cause once.
func (p *page) runErrors(failures []RunError) {
	repeats := map[RunError]int{}
	for _, failure := range failures {
		repeats[failure]++
	}
	for _, failure := range failures {
		if count := repeats[failure]; count > 0 {
			p.item(p.paint(red, "ERROR")+"  ", plain, "%s (%s): %s", failure.Scenario, words.Count(count, "run"), words.Clip(failure.Message, 200))
		}
		delete(repeats, failure)
	}
}

func (p *page) changedRun(run RunDiff) {
	label, verdicts := p.paint(yellow, strings.ToUpper(string(run.Change))), fmt.Sprintf("%s → %s", run.Before, run.After)
	if run.Regression {
		label = p.paint(red, "REGRESSION")
	}
	switch {
	case run.Change == Gone:
		verdicts = "gone: it is in the baseline and has no result now"
	case run.Change == Added:
		verdicts = fmt.Sprintf("%s, with nothing to compare it with", run.After)
	case run.Before == run.After:
		verdicts = "still " + string(run.After)
	}
	p.WriteString("\n")
	p.item(label+"  ", bold, "%s: %s", run.ID(), verdicts)
	for _, check := range run.Checks {
		p.item("  "+p.paint(severity(check.Regression), printable(string(check.Change)))+"  ", plain, "%s (%s → %s): %s", check.Name, check.Before, check.After, check.Message)
	}
	for _, metric := range run.Metrics {
		name := metric.Name
		if metric.Service != "" {
			name += " of " + metric.Service
		}
		p.item("  "+p.paint(severity(metric.Regression), "moved")+"  ", plain, "%s: %s", name, movement(metric))
	}
	if run.Parting != nil {
		p.parting(run.Parting)
	}
}

func severity(regression bool) style {
	if regression {
		return red
	}
	return plain
}

func movement(metric MetricDiff) string {
	show := func(value *float64) string {
		if value == nil {
			return "none"
		}
		return quantity(metric.Name, *value)
	}
	text := show(metric.Before) + " → " + show(metric.After)
	if metric.Before != nil && metric.After != nil && *metric.Before != 0 {
		text += fmt.Sprintf(" (%+.0f%%)", 100*(*metric.After / *metric.Before - 1))
	}
	return text
}

func (p *page) parting(parting *Parting) {
	p.WriteString("  The runs part here:\n")
	for _, event := range parting.Shared {
		p.event("    both    ", faint, event)
	}
	for i, event := range []*sim.Event{parting.Before, parting.After} {
		if label := []string{"    baseline", "    now     "}[i]; event != nil {
			p.event(label, plain, *event)
		} else {
			p.item(p.paint(faint, label+strings.Repeat(" ", 10)), plain, "nothing of the kind")
		}
	}
}
