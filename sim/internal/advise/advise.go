// Package advise looks for changes that a user could make, and offers those that pass in simulation.
package advise

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim/internal/runner"
)

const (
	// seeds is how many a remedy must pass on.
	seeds = 3
	// mostRounds is how many changes one remedy may combine, and mostKept how many half remedies each round builds on.
	mostRounds = 3
	mostKept   = 3
)

// Advice is what a search for remedies found.
type Advice struct {
	// Remedies are cheapest first.
	Remedies []Remedy
	// Tried holds what did not pass.
	Tried []Attempt
}

// Remedy is a change with which the same scenario passes.
type Remedy struct {
	Summary string `json:"summary"`
	// Name suits a file, and File is where the caller has written Scenario, the YAML that proves it.
	Name     string `json:"name"`
	File     string `json:"file"`
	Scenario string `json:"scenario"`
	// Diff is the change to the scenario, as a unified diff without headers.
	Diff string `json:"diff"`
	// PeakGPUs and UpgradeSeconds are its cost: the most over its Runs, which index the study's runs, one for each seed.
	PeakGPUs       int64    `json:"peakGPUs"`
	UpgradeSeconds *float64 `json:"upgradeSeconds"`
	Runs           []int    `json:"runs"`
}

// Attempt is a change that did not help enough, and what came of it.
type Attempt struct {
	Summary string `json:"summary"`
	Outcome string `json:"outcome"`
}

type search struct {
	ctx      context.Context
	runner   runner.Runner
	question runner.Question
	base     runner.Answer
}

// Run is sim.Runner.Advise.
func Run(ctx context.Context, r runner.Runner, question runner.Question) (*Advice, []*result.Result, error) {
	base, err := r.Ask(ctx, question, nil)
	if err != nil {
		return nil, nil, err
	}
	s := &search{ctx: ctx, runner: r, question: question, base: base}
	var all []*trial
	starts := []*trial{{runs: []*result.Result{base.Result}, played: base.Played}}
	for round := 0; round < mostRounds && base.Verdict == result.Fail && err == nil && !slices.ContainsFunc(all, (*trial).passes); round++ {
		var tried []*trial
		tried, err = s.extend(starts)
		all, starts = append(all, tried...), mostPromising(tried)
	}
	advice, runs := s.advice(all)
	return advice, runs, err
}

// extend adds one change to each start. Of each ladder it climbs only as far as the first change that passes.
func (s *search) extend(starts []*trial) (tried []*trial, problem error) {
	type climb struct {
		from   *trial
		ladder ladder
		tried  []*trial
	}
	var climbs []climb
	for _, start := range starts {
		for _, l := range laddersFor(start.played, start.runs[len(start.runs)-1], s.runner) {
			if l = slices.DeleteFunc(l, start.rulesOut); len(l) > 0 {
				climbs = append(climbs, climb{from: start, ladder: l})
			}
		}
	}
	done := 0
	outcomes := s.runner.All(s.ctx, len(climbs), func(i int) (*result.Result, error) {
		for _, c := range climbs[i].ladder {
			t, err := s.try(climbs[i].from, c)
			if err != nil {
				return nil, err
			}
			if climbs[i].tried = append(climbs[i].tried, t); t.passes() {
				break
			}
		}
		return nil, nil
	}, func(i int, _ result.Outcome) {
		if done++; len(climbs[i].tried) > 0 {
			last := climbs[i].tried[len(climbs[i].tried)-1]
			s.runner.Say("[%d/%d] %s: %s", done, len(climbs), last.summary(), last.outcome())
		}
	})
	for i, outcome := range outcomes {
		problem = cmp.Or(problem, outcome.Err)
		// Two orders of the same changes are one trial, which the first in this list keeps.
		for _, t := range climbs[i].tried {
			if !slices.ContainsFunc(tried, func(other *trial) bool { return other.text == t.text }) {
				tried = append(tried, t)
			}
		}
	}
	return tried, problem
}

// mostPromising picks the trials that cured something, even if something else then failed.
func mostPromising(tried []*trial) []*trial {
	promising := slices.DeleteFunc(slices.Clone(tried), func(t *trial) bool { return t.refusal != nil || !t.helped() })
	slices.SortStableFunc(promising, func(a, b *trial) int {
		return cmp.Or(cmp.Compare(len(a.last().Failures()), len(b.last().Failures())), cmp.Compare(a.last().Metrics.FailedRequests, b.last().Metrics.FailedRequests))
	})
	return promising[:min(len(promising), mostKept)]
}

func (s *search) advice(all []*trial) (*Advice, []*result.Result) {
	advice, runs := &Advice{Remedies: []Remedy{}}, []*result.Result{s.base.Result}
	passing := slices.DeleteFunc(slices.Clone(all), func(t *trial) bool { return !t.passes() })
	slices.SortStableFunc(passing, func(a, b *trial) int {
		aGPUs, aSeconds := a.cost()
		bGPUs, bSeconds := b.cost()
		return cmp.Or(cmp.Compare(aGPUs, bGPUs), cmp.Compare(*cmp.Or(aSeconds, new(0.0)), *cmp.Or(bSeconds, new(0.0))))
	})
	for i, t := range passing {
		if slices.ContainsFunc(passing[:i], func(cheaper *trial) bool { return slices.Equal(cheaper.topics(), t.topics()) }) {
			continue
		}
		remedy := Remedy{Summary: t.summary(), Name: t.name(), Scenario: t.proof, Diff: difference(s.base.Played, t.played)}
		remedy.PeakGPUs, remedy.UpgradeSeconds = t.cost()
		for _, run := range t.runs {
			remedy.Runs, runs = append(remedy.Runs, len(runs)), append(runs, run)
		}
		advice.Remedies = append(advice.Remedies, remedy)
	}
	for _, t := range all {
		if !t.passes() {
			advice.Tried = append(advice.Tried, Attempt{Summary: t.summary(), Outcome: t.outcome()})
		}
	}
	return advice, runs
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*scenarios.Error](err)
	return refused
}
