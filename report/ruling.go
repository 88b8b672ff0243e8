package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/sim"
)

// ruling is what a command came to, runs with no result aside. It is what its exit code says.
type ruling struct {
	verdict sim.Verdict
	// question names what the command asked, unless that is simply whether each run passes.
	question       string
	title, summary string
	// excuse says why a run's failing check, or with no name the run's being inconclusive, does not count. It
	// returns "" if it does.
	excuse func(run *sim.Result, check string) string
}

func (r *Report) ruling() ruling {
	var ruled ruling
	switch {
	case r.Diff != nil:
		ruled = r.baselineRuling()
	case r.Plan != nil:
		ruled = ruling{question: "plan", verdict: r.Plan.Verdict, title: "Plan of an edit", summary: r.Plan.Summary}
		if r.Plan.Kind == sim.UpgradePlan {
			ruled.title = "Plan of an upgrade of KubeRay from " + r.Plan.From + " to " + r.Plan.To
		}
	case r.Explore != nil:
		ruled = r.exploreRuling()
	case r.Sweep != nil:
		ruled = r.sweepRuling()
	default:
		ruled = r.suiteRuling()
	}
	if ruled.excuse == nil {
		excuse := ""
		if ruled.question != "" && ruled.verdict != sim.Fail {
			excuse = "does not decide the " + ruled.question
		}
		ruled.excuse = func(*sim.Result, string) string { return excuse }
	}
	return ruled
}

func (r *Report) suiteRuling() ruling {
	counts := map[sim.Verdict]int{}
	for _, run := range r.Runs {
		counts[run.Outcome()]++
	}
	ruled := ruling{
		verdict: sim.Pass, title: words.Count(len(r.Runs)+len(r.Errors), "run"),
		summary: fmt.Sprintf("%d passed or failed as expected, %d failed, %d inconclusive.", counts[sim.Pass], counts[sim.Fail], counts[sim.Inconclusive]),
	}
	for _, verdict := range []sim.Verdict{sim.Inconclusive, sim.Fail} {
		if counts[verdict] > 0 {
			ruled.verdict = verdict
		}
	}
	return ruled
}

func (r *Report) sweepRuling() ruling {
	sweep := r.Sweep
	ruled := ruling{question: "sweep", verdict: sim.Pass, title: "Sweep of " + sweep.Scenario}
	if len(sweep.Variants) == 0 {
		ruled.summary = "The sweep is judged once its shards are merged."
		return ruled
	}
	passing, failing := 0, 0
	for _, variant := range sweep.Variants {
		if variant.Passing {
			passing++
		} else if variant.Failed > 0 {
			failing++
		}
	}
	ruled.summary = fmt.Sprintf("%d of %s passed on every seed (%s each).", passing, words.Count(len(sweep.Variants), "variant"), words.Count(len(sweep.Seeds), "seed"))
	if passing == 0 && failing > 0 && !r.Interrupted {
		ruled.verdict = sim.Fail
	} else if passing == 0 {
		ruled.verdict = sim.Inconclusive
	}
	return ruled
}

func (r *Report) baselineRuling() ruling {
	diff := r.Diff
	ruled := ruling{question: "baseline", verdict: sim.Pass, title: "No regression against the baseline"}
	ruled.summary = fmt.Sprintf("%s changed and %d did not.", words.Count(len(diff.Runs), "run"), diff.Unchanged)
	if slices.ContainsFunc(r.Runs, func(run *sim.Result) bool { return run.Verdict == sim.Inconclusive }) {
		ruled.verdict, ruled.title = sim.Inconclusive, "No regression against the baseline, but not every run could be judged"
	}
	if count := diff.Regressions(); count > 0 {
		ruled.verdict, ruled.title = sim.Fail, words.Count(count, "regression")+" against the baseline"
	}
	ruled.excuse = func(run *sim.Result, check string) string {
		if run.Verdict == sim.Inconclusive {
			return ""
		}
		for _, changed := range diff.Runs {
			if changed.isOf(run) && slices.ContainsFunc(changed.Checks, func(c CheckDiff) bool { return c.Name == check && c.Regression }) {
				return ""
			}
		}
		return "is no regression against the baseline"
	}
	return ruled
}

func (d RunDiff) isOf(run *sim.Result) bool {
	return d.Scenario == run.Scenario && d.Seed == run.Seed && maps.Equal(d.Varied, run.Varied)
}

// variedName is a scenario's name with what sets one of its runs apart.
func variedName(scenario string, varied map[string]string) string {
	parts := []string{scenario}
	for _, path := range slices.Sorted(maps.Keys(varied)) {
		parts = append(parts, path+"="+varied[path])
	}
	return strings.Join(parts, " ")
}

// runNames returns a different name for each run, as short as that allows.
func (r *Report) runNames() []string {
	names, counts := make([]string, len(r.Runs)), map[string]int{}
	for i, run := range r.Runs {
		names[i] = variedName(run.Scenario, run.Varied)
		counts[names[i]]++
	}
	taken := map[string]int{}
	for i, run := range r.Runs {
		if counts[names[i]] > 1 {
			names[i] += fmt.Sprintf(" (seed %d)", run.Seed)
		}
		if taken[names[i]]++; taken[names[i]] > 1 {
			names[i] += fmt.Sprintf(" (%d)", taken[names[i]])
		}
	}
	return names
}
