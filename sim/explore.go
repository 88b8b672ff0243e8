package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/raysim/raysim/internal/checkname"
	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim/internal/engine"
	"github.com/raysim/raysim/sim/internal/explore"
)

// ExploreOptions bound a search.
type ExploreOptions struct {
	// Faults holds kinds of fault, and "revert". Default: all.
	Faults []string
	// MaxRuns bounds the trials. The clean run, and the runs that shrink findings, come on top. Default: no bound.
	MaxRuns int
	Shard   Shard
}

// ExploreKinds lists what ExploreOptions.Faults may hold.
func ExploreKinds() []string { return explore.Kinds() }

// Explore runs a scenario clean, then again with one fault at one moment of that run, for many faults and moments.
// It returns the clean run's result, then the trials' without their timelines.
//
// If ctx is cancelled after the clean run, Explore returns what it has found along with ctx's error.
func (r *Runner) Explore(ctx context.Context, scenario *scenarios.Scenario, options ExploreOptions) (*Exploration, []*Result, error) {
	if len(options.Faults) == 0 {
		options.Faults = explore.Kinds()
	}
	for _, kind := range options.Faults {
		if !slices.Contains(explore.Kinds(), kind) {
			return nil, nil, &scenarios.Error{
				Position: scenarios.Position{File: "--faults"}, Cause: fmt.Sprintf("there is no fault %q; use %s", kind, strings.Join(explore.Kinds(), ", ")),
			}
		}
	}
	scenario = withDefaults(*scenario)
	clean, record, err := r.run(ctx, scenario, engine.Options{})
	if err != nil {
		return nil, nil, err
	}
	_, ended, _ := history.Last[history.Ended](record)
	moments := explore.Moments(record)
	trials := explore.Plan(moments, options.Faults, scenario.Addons)
	s := &search{runner: r, ctx: ctx, scenario: scenario, clean: clean, endState: explore.EndStateChecks(ended)}
	s.found = &Exploration{
		Scenario: scenario.Name, Faults: options.Faults, Moments: len(moments), Possible: len(trials),
		Planned: min(len(trials), cmp.Or(options.MaxRuns, len(trials))), CleanFailures: clean.Failures(), Findings: []Finding{},
	}

	results, err := s.try(trials, options.Shard.Runs(s.found.Planned))
	if err = cmp.Or(ctx.Err(), err); err == nil || ctx.Err() != nil {
		err = errors.Join(s.shrink(trials), ctx.Err())
	}
	return s.found, append([]*Result{clean}, results...), err
}

type search struct {
	runner   *Runner
	ctx      context.Context
	scenario *scenarios.Scenario
	clean    *Result
	endState []scenarios.CustomCheck
	found    *Exploration
}

func (s *search) say(format string, args ...any) {
	if s.runner.Progress != nil {
		s.runner.Progress(fmt.Sprintf(format, args...))
	}
}

func (s *search) try(trials []explore.Trial, indexes []int) ([]*Result, error) {
	outcomes := make([]Outcome, len(indexes))
	findings := make([]Finding, len(indexes))
	var done, failing atomic.Int64
	s.runner.each(len(indexes), func(i int) {
		if s.ctx.Err() != nil {
			return
		}
		trial := trials[indexes[i]]
		result, err := s.runner.Run(s.ctx, trial.Scenario(s.scenario, s.endState))
		if err != nil {
			outcomes[i].Err = fmt.Errorf("with %s at %s: %w", trial.Action, trial.At, err)
			return
		}
		if findings[i] = s.judge(result); findings[i].Name != "" {
			failing.Add(1)
		}
		result.Varied = map[string]string{"fault": trial.Action.String(), "at": trial.At.String()}
		outcomes[i].Result = abridged(result)
		if count := int(done.Add(1)); count%max(1, len(indexes)/20) == 0 {
			s.say("[%d/%d] %d went wrong", count, len(indexes), failing.Load())
		}
	})

	var results []*Result
	var problem error
	for i, outcome := range outcomes {
		if problem = cmp.Or(problem, outcome.Err); outcome.Result == nil {
			continue
		}
		results = append(results, outcome.Result)
		if s.found.Tried++; missed(outcome.Result) {
			s.found.Missed++
		}
		if trial := trials[indexes[i]]; findings[i].Name != "" {
			findings[i].Trials = []FindingTrial{{Index: indexes[i], Fault: trial.Action.String(), Seconds: seconds(trial.At), After: trial.After}}
			s.found.add(findings[i])
		}
	}
	return results, problem
}

// abridged drops the bulk of a result, of which there may be thousands.
func abridged(r *Result) *Result {
	return &Result{
		Scenario: r.Scenario, Seed: r.Seed, Verdict: r.Verdict, Unfinished: r.Unfinished, Digest: r.Digest, VirtualSeconds: r.VirtualSeconds,
		Operators: r.Operators, CRDs: r.CRDs, Varied: r.Varied, Checks: r.Checks, Metrics: r.Metrics, Services: r.Services,
		Assumptions: r.Assumptions, MainAssumptions: r.MainAssumptions, Timeline: []Event{}, Cost: r.Cost,
	}
}

func missed(result *Result) bool {
	return slices.ContainsFunc(result.Unfinished, func(reason string) bool { return strings.HasSuffix(reason, engine.HitNothing) })
}

// incidental matches what differs between two occurrences of one cause: names, numbers and times.
var incidental = regexp.MustCompile(`\b(?:raycluster|pod|service|gateway|httproute|rayservice)/[\w./-]+|\S*\d\S*|\brequests?\b`)

// judge returns what a trial shows that the clean run does not, or the zero Finding.
func (s *search) judge(result *Result) Finding {
	finding := Finding{Checks: []string{}}
	unsettled := result.Check(checkname.UpgradeCompletes).Status != Passed
	for _, name := range result.Failures() {
		// A run that never ended has no end state to compare.
		if !slices.Contains(s.found.CleanFailures, name) && (!unsettled || !strings.HasPrefix(name, explore.EndState)) {
			finding.Checks = append(finding.Checks, name)
		}
	}
	// Failed requests follow from most other failures, so they explain least.
	slices.SortStableFunc(finding.Checks, func(a, b string) int { return cmp.Compare(explains(b), explains(a)) })

	label := "unfinished"
	switch {
	case len(finding.Checks) > 0:
		check := result.Check(finding.Checks[0])
		if label, finding.Cause = check.Name, check.Message; len(check.Violations) > 0 {
			first := check.Violations[0]
			finding.Cause = strings.Join(append([]string{first.Seen}, first.Reasons[:min(len(first.Reasons), 1)]...), ": ")
		}
	case len(result.Unfinished) > 0 && len(s.clean.Unfinished) == 0 && !missed(result):
		finding.Cause = result.Unfinished[0]
	default:
		return Finding{}
	}
	signature := fmt.Sprint(finding.Checks, incidental.ReplaceAllString(finding.Cause, "_"))
	finding.Name = fmt.Sprintf("%s-%06x", notInFileNames.ReplaceAllString(label, "-"), crc32.ChecksumIEEE([]byte(signature))>>8)
	return finding
}

var notInFileNames = regexp.MustCompile(`[^\w-]+`)

func explains(check string) int {
	switch check {
	case checkname.OperatorHealthy, checkname.UpgradeCompletes:
		return 2
	case checkname.NoDroppedRequests, checkname.ServiceReachable:
		return 0
	}
	return 1
}

// shrink gives each finding its scenario. Once the search is cancelled no run succeeds, so they stay as they are.
func (s *search) shrink(trials []explore.Trial) error {
	findings := s.found.Findings
	if len(findings) > 0 && s.ctx.Err() == nil {
		s.say("Shrinking %s", words.Count(len(findings), "finding"))
	}
	problems := make([]error, len(findings))
	s.runner.each(len(findings), func(i int) {
		finding := &findings[i]
		trial := trials[finding.Trials[0].Index]
		smallest := explore.Shrink(trial.Scenario(s.scenario, s.endState), trial.ActionIndex(), finding.Checks, func(candidate *scenarios.Scenario) bool {
			if s.ctx.Err() != nil {
				return false
			}
			result, err := s.runner.Run(s.ctx, candidate)
			return err == nil && s.judge(result).Name == finding.Name && (len(finding.Checks) == 0 || len(result.Unfinished) == 0)
		})
		smallest.Name, smallest.Source = finding.Name, ""
		smallest.Description = fmt.Sprintf("Found by exploring %s with %s: %s", s.scenario.Name, trial.Action, finding.Cause)
		s.pinOperator(smallest)
		text, err := smallest.Marshal()
		finding.Scenario, problems[i] = string(text), err
	})
	return errors.Join(problems...)
}

// pinOperator makes a scenario replay on the operator that it was found on, whatever is current then.
func (s *search) pinOperator(scenario *scenarios.Scenario) {
	current, _ := ParseOperator(s.runner.Operator) // the clean run has parsed it
	pin := func(release, path *string) {
		if *release == scenarios.Current {
			*release, *path = current.Release, current.Path
		}
	}
	*scenario = *scenario.Clone()
	pin(&scenario.Operator.Release, &scenario.Operator.Path)
	pin(&scenario.CRDs.Release, &scenario.CRDs.Path)
	for _, step := range scenario.Steps {
		if step.Operator != nil {
			pin(&step.Operator.Release, &step.Operator.Path)
		} else if step.CRDs != nil {
			pin(&step.CRDs.Release, &step.CRDs.Path)
		}
	}
}
