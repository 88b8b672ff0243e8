package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/raysim/raysim/report"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim"
)

// gate judges mutants as raysim run --baseline does, one scenario at a time.
type gate struct {
	runner  *sim.Runner
	mutants []mutant
	trials  []*trial
	// most is how many scenarios a mechanical mutant may run, or 0 for all that reach it.
	most int
}

// trial is a scenario, and its run with no mutant.
type trial struct {
	scenario  *scenarios.Scenario
	baseline  *sim.Result
	behaviour behaviour
	reached   sets.Set[int]
}

func (t *trial) assertions() (count int) {
	for _, step := range t.scenario.Steps {
		if step.Assert != "" {
			count++
		}
	}
	return count
}

type fate string

const (
	caught    fate = "caught"
	survived  fate = "SURVIVED"
	unchanged fate = "no effect"
	unreached fate = "not reached"
)

func runsCurrent(scenario *scenarios.Scenario) bool {
	isCurrent := func(step scenarios.Step) bool {
		return step.Operator != nil && step.Operator.Release == scenarios.Current
	}
	return cmp.Or(scenario.Operator.Release, scenarios.Current) == scenarios.Current || slices.ContainsFunc(scenario.Steps, isCurrent)
}

func (g *gate) run(ctx context.Context, scenario *scenarios.Scenario, seed int64, variable, value string) (*sim.Result, error) {
	scenario = scenario.Clone()
	scenario.Seed = seed
	set := func(operator *scenarios.Operator) {
		env := map[string]string{variable: value}
		maps.Copy(env, operator.Env)
		operator.Env = env
	}
	set(&scenario.Operator)
	for _, step := range scenario.Steps {
		if step.Operator != nil && step.Operator.Env != nil {
			set(step.Operator)
		}
	}
	return g.runner.Run(ctx, scenario)
}

// record makes the trial's baseline, and notes the mutants that would have mattered in it.
func (g *gate) record(ctx context.Context, t *trial, scratch string) (err error) {
	log := filepath.Join(scratch, t.scenario.Name)
	if t.baseline, err = g.run(ctx, t.scenario, t.scenario.Seed, reachedVariable, log); err != nil {
		return fmt.Errorf("%s: %w", t.scenario.Name, err)
	}
	t.behaviour, t.baseline.History, t.reached = behaviourOf(t.baseline), nil, sets.New[int]()
	lines, _ := os.ReadFile(log) // there is none if no mutant was reached
	for line := range strings.FieldsSeq(string(lines)) {
		id, _ := strconv.Atoi(line)
		t.reached.Insert(id)
	}
	return nil
}

// reaching lists a mutant's trials. Those come first that go where few others do, above all in its own function,
// and that assert the most.
func (g *gate) reaching(m mutant) []*trial {
	trials := slices.DeleteFunc(slices.Clone(g.trials), func(t *trial) bool { return !t.reached.Has(m.id) })
	worth := map[*trial]float64{}
	for _, other := range g.mutants {
		reaching := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return !t.reached.Has(other.id) })
		for _, t := range reaching {
			if worth[t] += 1 / float64(len(reaching)); other.function == m.function {
				worth[t] += 10 / float64(len(reaching))
			}
		}
	}
	for _, t := range trials {
		worth[t] *= 1 + float64(t.assertions())
	}
	slices.SortStableFunc(trials, func(a, b *trial) int { return cmp.Compare(worth[b], worth[a]) })
	if g.most > 0 && m.kind == mechanical {
		return trials[:min(g.most, len(trials))]
	}
	return trials
}

// judge stops at the first scenario that catches the mutant. A harmless change is also tried in reverse.
func (g *gate) judge(ctx context.Context, m mutant) (_ fate, detail string) {
	outcome, trials := unreached, g.reaching(m)
	for i, t := range trials {
		with := func(id int) func(int64) (*sim.Result, error) {
			return func(seed int64) (*sim.Result, error) {
				return g.run(ctx, t.scenario, seed, mutantVariable, strconv.Itoa(id))
			}
		}
		run, err := with(m.id)(t.scenario.Seed)
		if err != nil {
			return caught, fmt.Sprintf("%s ended in an error: %.200s", t.scenario.Name, strings.Join(strings.Fields(err.Error()), " "))
		}
		why := regression(t.baseline, *run, with(m.id))
		if why == "" && m.kind == harmless {
			if why = regression(run, *t.baseline, with(0)); why != "" {
				why += ", in reverse"
			}
		}
		if why != "" {
			return caught, fmt.Sprintf("%s (run %d): %s", t.scenario.Name, i+1, why)
		}
		if outcome != survived {
			outcome, detail = unchanged, fmt.Sprintf("in %d scenarios", len(trials))
			if change := t.behaviour.change(behaviourOf(run)); change != "" {
				outcome, detail = survived, fmt.Sprintf("%s; in %s, %s", detail, t.scenario.Name, change)
			}
		}
	}
	return outcome, detail
}

// regression says what is worse in a run, or returns "".
func regression(before *sim.Result, after sim.Result, again func(seed int64) (*sim.Result, error)) string {
	comparison := report.Comparison{Baseline: &report.Report{Runs: []*sim.Result{before}}, Tolerance: report.DefaultTolerance}
	comparison.Recheck(&after, again)
	diff, _ := comparison.Diff(&report.Report{Runs: []*sim.Result{&after}}) // a baseline with a run is never refused
	if diff.Regressions() == 0 {
		return ""
	}
	for _, check := range diff.Runs[0].Checks {
		if check.Regression {
			return fmt.Sprintf("%s: %.160s", check.Name, check.Message)
		}
	}
	return fmt.Sprintf("%d failed requests, not %d", after.Metrics.FailedRequests, before.Metrics.FailedRequests)
}
