package sim

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"unique"

	"github.com/raysim/raysim/reconcile"
	"github.com/raysim/raysim/scenarios"
)

const (
	// detailedRuns is the size of the largest sweep whose results are kept whole.
	detailedRuns  = 50
	mostBadValues = 10
)

// SweepRequest asks what a scenario does with each combination of some values.
type SweepRequest struct {
	// Scenario is a file or a name in the library. Options apply before each variant's values.
	Scenario string
	Options  []scenarios.Option
	Axes     []Axis
	// Seeds counts up from the scenario's seed.
	Seeds int
	// Prefer defaults to PreferGPUs.
	Prefer Preference
}

// SweepJob is a sweep that is ready to run.
type SweepJob struct {
	Plan SweepPlan
	// Variants holds the scenario of each.
	Variants []*scenarios.Scenario
}

// Load loads every variant, so that a bad value is found before any run. Every error is a *scenarios.Error, or
// several joined.
func (request SweepRequest) Load() (*SweepJob, error) {
	job := &SweepJob{Plan: SweepPlan{Axes: append([]Axis{}, request.Axes...), Prefer: cmp.Or(request.Prefer, PreferGPUs)}}
	plan := &job.Plan
	if err := plan.validate(request.Seeds); err != nil {
		return nil, &scenarios.Error{Position: scenarios.Position{File: "sweep"}, Cause: err.Error()}
	}
	var problems []error
	for i := 0; i < plan.variantCount() && len(problems) < mostBadValues; i++ {
		options := slices.Clone(request.Options)
		for _, assignment := range plan.Assignments(i) {
			options = append(options, scenarios.Set(assignment))
		}
		variant, err := scenarios.Load(request.Scenario, options...)
		job.Variants, problems = append(job.Variants, variant), addProblems(problems, err, plan.Assignments(i))
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	first := job.Variants[0]
	if first.Seed > math.MaxInt64-int64(request.Seeds) {
		return nil, &scenarios.Error{Position: scenarios.Position{File: "sweep"}, Cause: "the seed is too large to count up from"}
	}
	plan.Scenario = first.Name
	for i := range int64(request.Seeds) {
		plan.Seeds = append(plan.Seeds, first.Seed+i)
	}
	for _, variant := range job.Variants {
		text, err := fragment(variant, plan.Axes)
		if err != nil {
			return nil, err
		}
		plan.Fragments, plan.ClusterGPUs = append(plan.Fragments, text), append(plan.ClusterGPUs, clusterGPUs(variant))
	}
	return job, nil
}

// addProblems keeps each problem once, however many variants have it, and blames --vary for its values.
func addProblems(problems []error, err error, varied []string) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			problems = addProblems(problems, inner, varied)
		}
		return problems
	}
	if bad, ok := errors.AsType[*scenarios.Error](err); ok {
		if assignment := strings.TrimPrefix(bad.Position.File, "--set "); slices.Contains(varied, assignment) {
			bad.Position.File = "--vary " + assignment
		}
	}
	if err == nil || slices.ContainsFunc(problems, func(known error) bool { return known.Error() == err.Error() }) {
		return problems
	}
	return append(problems, err)
}

func clusterGPUs(scenario *scenarios.Scenario) (total int64) {
	for _, pool := range scenario.Cluster.Nodes {
		count := 1
		if pool.Count != nil {
			count = *pool.Count
		}
		for name, amount := range pool.Resources {
			if strings.HasSuffix(name, "gpu") {
				total += int64(count) * amount.Value()
			}
		}
	}
	return total
}

// RunSweep does the shard's runs, Jobs at a time, and returns the outcomes of the whole job in order. Those of other
// shards, and those that had not ended when ctx was cancelled, are zero. done, if not nil, hears of each run as it
// ends, one call at a time. The results of a sweep of more than 50 runs keep only verdicts, checks and figures.
// An error means that no run began.
func (r *Runner) RunSweep(ctx context.Context, job *SweepJob, shard Shard, done func(index int, outcome Outcome)) ([]Outcome, error) {
	if err := r.buildReleases(ctx, job.Variants); err != nil {
		return nil, err
	}
	plan := &job.Plan
	outcomes, owned := make([]Outcome, plan.Size()), shard.Runs(plan.Size())
	var reporting sync.Mutex
	r.each(len(owned), func(i int) {
		if ctx.Err() != nil {
			return
		}
		index := owned[i]
		variant := index / len(plan.Seeds)
		scenario := job.Variants[variant].Clone()
		scenario.Seed = plan.Seeds[index%len(plan.Seeds)]
		result, err := r.Run(ctx, scenario)
		if ctx.Err() != nil {
			return // the interruption may be what ended it
		}
		if err == nil {
			if result.Varied = plan.values(variant); len(outcomes) > detailedRuns {
				result = result.brief()
			}
		}
		reporting.Lock()
		defer reporting.Unlock()
		if outcomes[index] = (Outcome{Result: result, Err: err}); done != nil {
			done(index, outcomes[index])
		}
	})
	return outcomes, nil
}

// buildReleases finds a release that does not exist before the other variants have taken their time.
func (r *Runner) buildReleases(ctx context.Context, variants []*scenarios.Scenario) error {
	r.initialized.Do(func() { r.builder.Progress = r.Progress })
	current, err := ParseOperator(r.Operator)
	if err != nil {
		return err
	}
	for _, variant := range variants {
		program := reconcile.Program{Release: variant.Operator.Release}
		if program.Release == scenarios.Current {
			program = current
		}
		if variant.Operator.Release != "" && len(variant.Operator.Overrides) == 0 {
			if _, err := r.builder.Build(ctx, program); err != nil {
				return err
			}
		}
	}
	return nil
}

// brief leaves out all that grows with the length of a run, and shares the text that runs repeat.
func (r *Result) brief() *Result {
	short := &Result{
		Scenario: r.Scenario, Seed: r.Seed, Verdict: r.Verdict, ExpectedFailures: r.ExpectedFailures, Expectation: r.Expectation,
		Unfinished: r.Unfinished, Digest: r.Digest, VirtualSeconds: r.VirtualSeconds, Operators: r.Operators, CRDs: r.CRDs,
		Varied: r.Varied, Checks: make([]Check, len(r.Checks)), Metrics: r.Metrics, Services: r.Services,
		Assumptions: []string{}, MainAssumptions: r.MainAssumptions, Timeline: []Event{}, Cost: r.Cost,
	}
	for i, check := range r.Checks {
		short.Checks[i] = Check{Name: check.Name, Status: check.Status, Message: unique.Make(check.Message).Value()}
	}
	for _, assumption := range r.Assumptions[:r.MainAssumptions] {
		short.Assumptions = append(short.Assumptions, unique.Make(assumption).Value())
	}
	return short
}
