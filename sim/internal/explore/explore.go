// Package explore searches for the worst moment for a fault, and shrinks what it finds to small scenarios.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/raysim/raysim/internal/checkname"
	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim/internal/runner"
)

// Options bound a search.
type Options struct {
	// Faults holds kinds of fault, "revert" and "drain". Default: all.
	Faults []string
	// MaxRuns bounds the trials. The clean run, and the runs that shrink findings, come on top. Default: no bound.
	MaxRuns int
	Shard   result.Shard
}

type search struct {
	runner       runner.Runner
	ctx          context.Context
	scenario     *scenarios.Scenario
	clean        *result.Result
	cleanSettled bool
	endState     []scenarios.CustomCheck
	found        *Exploration
	controls     sync.Map
}

// Run is sim.Runner.Explore.
func Run(ctx context.Context, r runner.Runner, scenario *scenarios.Scenario, options Options) (*Exploration, []*result.Result, error) {
	if len(options.Faults) == 0 {
		options.Faults = Choices()
	}
	for _, kind := range options.Faults {
		if !slices.Contains(Choices(), kind) {
			return nil, nil, &scenarios.Error{
				Position: scenarios.Position{File: "--faults"}, Cause: fmt.Sprintf("there is no fault %q; use %s", kind, strings.Join(Choices(), ", ")),
			}
		}
	}
	scenario = scenario.WithDefaults()
	clean, record, err := r.Run(ctx, scenario)
	if err != nil {
		return nil, nil, err
	}
	_, ended, _ := history.Last[history.Ended](record)
	moments := Moments(record)
	trials := PlanAll(moments, options.Faults, scenario)
	s := &search{runner: r, ctx: ctx, scenario: scenario, clean: clean, cleanSettled: ended.Settled, endState: EndStateChecks(ended)}
	s.found = &Exploration{
		Scenario: scenario.Name, Faults: options.Faults, Moments: len(moments), Possible: len(trials),
		Planned: min(len(trials), cmp.Or(options.MaxRuns, len(trials))), CleanFailures: clean.Failures(), Findings: []Finding{},
	}

	results, err := s.try(trials, options.Shard.Runs(s.found.Planned))
	if err == nil || ctx.Err() != nil {
		err = errors.Join(s.shrink(trials), ctx.Err())
	}
	return s.found, append([]*result.Result{clean}, results...), err
}

func (s *search) try(trials []Trial, indexes []int) (results []*result.Result, problem error) {
	findings, missed := make([]Finding, len(indexes)), make([]bool, len(indexes))
	done, failing := 0, 0
	outcomes := s.runner.All(s.ctx, len(indexes), func(i int) (*result.Result, error) {
		trial := trials[indexes[i]]
		_, run, record, err := s.play(trial, trial.Scenario(s.scenario, s.endState))
		if err != nil {
			return nil, fmt.Errorf("with %s at %s: %w", trial, trial.At, err)
		}
		_, ended, _ := history.Last[history.Ended](record)
		findings[i], missed[i] = s.findingOf(run, record), len(ended.MissedFaults) > 0
		if findings[i].Name != "" {
			weighed := s.weigh(trial, run, findings[i])
			weighed.Index = indexes[i]
			findings[i].Trials, findings[i].Worse = []FindingTrial{weighed}, weighed.Worse
		}
		run.Varied = map[string]string{"fault": trial.String(), "at": trial.At.String()}
		return result.Abridged(run), nil
	}, func(i int, _ result.Outcome) {
		if findings[i].Name != "" {
			failing++
		}
		if done++; done%max(1, len(indexes)/20) == 0 {
			s.runner.Say("[%d/%d] %d went wrong", done, len(indexes), failing)
		}
	})

	for i, outcome := range outcomes {
		if problem = cmp.Or(problem, outcome.Err); outcome.Result == nil {
			continue
		}
		results = append(results, outcome.Result)
		if s.found.Tried++; missed[i] {
			s.found.Missed++
		} else if findings[i].Name == "" && len(outcome.Result.Unfinished) > 0 && len(s.clean.Unfinished) == 0 {
			s.found.Untested++
		}
		if findings[i].Name != "" {
			s.found.add(findings[i])
		}
	}
	s.found.rank()
	return results, problem
}

// shrink gives each finding its scenario. Once the search is cancelled no run is made, so they stay as they are.
func (s *search) shrink(trials []Trial) (problem error) {
	findings := s.found.Findings
	if len(findings) > 0 && s.ctx.Err() == nil {
		s.runner.Say("Shrinking %s", words.Count(len(findings), "finding"))
	}
	s.runner.All(context.WithoutCancel(s.ctx), len(findings), func(i int) (*result.Result, error) {
		finding := &findings[i]
		trial := trials[finding.Trials[0].Index]
		smallest := Shrink(trial.Scenario(s.scenario, s.endState), trial.ActionIndex(), finding.Checks, func(candidate *scenarios.Scenario) bool {
			if s.ctx.Err() != nil {
				return false
			}
			_, run, record, err := s.play(trial, candidate)
			return err == nil && s.findingOf(run, record).Name == finding.Name && (len(finding.Checks) == 0 || len(run.Unfinished) == 0)
		}).Clone()
		if trial.edits() && slices.ContainsFunc(finding.Checks, func(name string) bool { return strings.HasPrefix(name, EndState) }) {
			if checked, _, _, err := s.play(trial, smallest); err == nil {
				smallest = checked
			}
		}
		smallest.Name, smallest.Source = finding.Name, ""
		smallest.Description = fmt.Sprintf("Found by exploring %s with %s: %s", s.scenario.Name, trial, finding.Cause)
		if len(finding.Checks) == 0 {
			// Otherwise the replay of a stuck run would pass.
			smallest.Checks.Ignore = slices.DeleteFunc(smallest.Checks.Ignore, func(name string) bool { return name == checkname.UpgradeCompletes })
		}
		s.runner.Pin(smallest)
		text, err := smallest.Marshal()
		finding.Scenario = string(text)
		return nil, err
	}, func(_ int, outcome result.Outcome) { problem = errors.Join(problem, outcome.Err) })
	return problem
}
