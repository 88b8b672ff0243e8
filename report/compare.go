package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/raysim/raysim/internal/checkname"
	"github.com/raysim/raysim/sim"
)

// DefaultTolerance lets a metric change by a tenth before it is reported.
const DefaultTolerance = 0.1

// RunID is what runs are matched by.
type RunID struct {
	Scenario string
	Seed     int64
	Varied   map[string]string
}

func idOf(run *sim.Result) RunID { return RunID{run.Scenario, run.Seed, run.Varied} }

// String names a run for a reader.
func (id RunID) String() string {
	return fmt.Sprintf("%s (seed %d)", variedName(id.Scenario, id.Varied), id.Seed)
}

// Comparison is a baseline, and how to compare reports with it.
type Comparison struct {
	Baseline *Report
	// Tolerance is the fraction by which a metric may change before it is reported.
	Tolerance float64
	// Job lists the runs of all shards, if the report is one shard. Without it the job is taken to be the baseline's.
	Job []RunID
}

// Check refuses a baseline against which regressions of that shard, or of a whole job, could go unseen.
func (c Comparison) Check(shard sim.Shard) error {
	switch b := c.Baseline; {
	case b.Interrupted:
		return b.errorf("this report was interrupted, so it cannot be a baseline")
	case b.Shard != nil && b.Shard.Count > 1 && b.Shard.Shard != shard:
		return b.errorf("this is only shard %s; raysim merge joins the shards into a baseline", b.Shard)
	case len(b.Runs) == 0 && (b.Shard == nil || len(b.Errors) > 0):
		return b.errorf("this report has no runs, so it cannot be a baseline")
	}
	return nil
}

// Diff compares a report with the baseline.
func (c Comparison) Diff(r *Report) (*Diff, error) {
	var shard sim.Shard
	if r.Shard != nil {
		shard = r.Shard.Shard
	}
	if err := c.Check(shard); err != nil {
		return nil, err
	}
	diff := &Diff{Baseline: c.Baseline.identity(), File: c.Baseline.origin.File, Tolerance: c.Tolerance, Runs: []RunDiff{}}
	unmatched := c.expected(shard, r)
	for _, after := range r.Runs {
		before, found := unmatched.take(idOf(after))
		// A run that ended in an error in the baseline is not new, and nothing shows that it failed there.
		errored := slices.ContainsFunc(c.Baseline.Errors, func(e RunError) bool { return e.Scenario == after.Scenario })
		change := RunDiff{Change: Added, After: after.Verdict, Regression: errored && after.Outcome() == sim.Fail}
		if found {
			change = compareRuns(before, after, c.Tolerance)
			change.addFindings(c.Baseline, r, before, after)
		}
		if change.Before == change.After && len(change.Checks)+len(change.Metrics) == 0 && change.Parting == nil {
			diff.Unchanged++
			continue
		}
		diff.add(after, change)
	}
	if r.Interrupted {
		clear(unmatched) // they had not been reached
	}
	for _, key := range slices.Sorted(maps.Keys(unmatched)) {
		for _, before := range unmatched[key] {
			diff.add(before, RunDiff{Change: Gone, Regression: true, Before: before.Verdict})
		}
	}
	diff.sort()
	return diff, nil
}

// queues holds values by run. Runs that share an ID are matched in order.
type queues[T any] map[string][]T

func (id RunID) key() string { return fmt.Sprintf("%q %d %q", id.Scenario, id.Seed, id.Varied) }

func (q queues[T]) put(id RunID, value T) { q[id.key()] = append(q[id.key()], value) }

func (q queues[T]) take(id RunID) (value T, found bool) {
	key := id.key()
	if found = len(q[key]) > 0; found {
		value, q[key] = q[key][0], q[key][1:]
	}
	return value, found
}

// expected returns the baseline's runs that the shard answers for. A run that has left the job falls to one shard too,
// by its place in the baseline, so that it is missed exactly once.
func (c Comparison) expected(shard sim.Shard, r *Report) queues[*sim.Result] {
	owned := queues[bool]{}
	for i, id := range c.Job {
		owned.put(id, shard.Owns(i))
	}
	if c.Job == nil {
		for _, run := range r.Runs {
			owned.put(idOf(run), true)
		}
	}
	expected := queues[*sim.Result]{}
	for i, run := range c.Baseline.Runs {
		if c.Baseline.Explore != nil {
			i-- // only the trials, which follow the clean run, are dealt out
		}
		isOwned, inJob := owned.take(idOf(run))
		if isOwned || !inJob && shard.Owns(i) || c.Baseline.Shard != nil && c.Baseline.Shard.Shard == shard {
			expected.put(idOf(run), run)
		}
	}
	return expected
}

func (r *Report) identity() string {
	if r.Shard != nil {
		return r.Shard.Job
	}
	hash := sha256.New()
	for _, run := range r.Runs {
		fmt.Fprintln(hash, idOf(run).key(), run.Digest, run.Verdict)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

func (d *Diff) add(run *sim.Result, change RunDiff) {
	change.Scenario, change.Seed, change.Varied = run.Scenario, run.Seed, run.Varied
	d.Runs = append(d.Runs, change)
}

// ID names the run.
func (d RunDiff) ID() RunID { return RunID{d.Scenario, d.Seed, d.Varied} }

// sort gives an order that does not depend on how the job was sharded.
func (d *Diff) sort() {
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(d.Runs, func(a, b RunDiff) int {
		if order := cmp.Or(rank[a.Regression]-rank[b.Regression], cmp.Compare(a.Scenario, b.Scenario)); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(fmt.Sprint(a.Varied), fmt.Sprint(b.Varied)), cmp.Compare(a.Seed, b.Seed),
			cmp.Compare(a.Change, b.Change), cmp.Compare(fmt.Sprint(a.Checks), fmt.Sprint(b.Checks)))
	})
}

func compareRuns(before, after *sim.Result, tolerance float64) RunDiff {
	diff := compareOutcomes(before, after, tolerance)
	diff.Parting = firstDifference(before, after)
	diff.excuseNoise(before, after, tolerance)
	isExcused := slices.ContainsFunc(diff.Checks, func(check CheckDiff) bool { return check.NotWithSeed != nil })
	diff.Regression = before.Verdict != sim.Fail && after.Verdict == sim.Fail && !isExcused ||
		slices.ContainsFunc(diff.Checks, func(check CheckDiff) bool { return check.Regression }) ||
		slices.ContainsFunc(diff.Metrics, func(metric MetricDiff) bool { return metric.Regression })
	return diff
}

func compareOutcomes(before, after *sim.Result, tolerance float64) RunDiff {
	diff := RunDiff{
		Change: Changed, Before: before.Verdict, After: after.Verdict, Checks: append(compareChecks(before, after), newViolations(before, after)...),
		Metrics: compareMetrics("", before, after, tolerance),
	}
	// One service's losses may hide behind another's gains.
	for _, service := range slices.Sorted(maps.Keys(after.Services)) {
		if _, found := before.Services[service]; found && len(after.Services) > 1 {
			diff.Metrics = append(diff.Metrics, compareMetrics(service, partOf(before, service), partOf(after, service), tolerance)...)
		}
	}
	return diff
}

func compareChecks(before, after *sim.Result) []CheckDiff {
	var diffs []CheckDiff
	seen := map[string]bool{}
	for _, check := range slices.Concat(after.Checks, before.Checks) {
		now := after.Check(check.Name)
		diff := CheckDiff{Name: check.Name, Change: Changed, Before: cmp.Or(before.Check(check.Name).Status, sim.Skipped), After: now.Status, Message: now.Message}
		if now.Status == "" {
			diff.After, diff.Message = sim.Skipped, "the run has no such check"
		}
		// A built-in check that is newer than the baseline has nothing to be compared with, unless it overturns the verdict.
		isNewer := before.Check(check.Name).Status == "" && slices.Contains(checkname.All(), check.Name)
		if seen[check.Name] || diff.Before == diff.After || isNewer && (diff.After != sim.Failed || before.Verdict == sim.Fail) {
			continue
		}
		switch {
		case diff.After == sim.Failed:
			diff.Change, diff.Regression = NewlyFailing, true
		case diff.After == sim.Skipped:
			diff.Change, diff.Regression = NoLongerJudged, diff.Before == sim.Passed
		case diff.Before == sim.Failed:
			diff.Change = Fixed
		}
		diffs, seen[check.Name] = append(diffs, diff), true
	}
	return diffs
}

func compareMetrics(service string, before, after *sim.Result, tolerance float64) []MetricDiff {
	var diffs []MetricDiff
	for _, name := range sim.MetricNames() {
		a, hadIt := before.Metric(name)
		b, hasIt := after.Metric(name)
		diff, allowed := MetricDiff{Name: name, Service: service}, tolerance*math.Abs(a)
		if name == "failedRequests" {
			diff.Regression, allowed = b > a+allowedRise(before), 0
		} else if name == "virtualSeconds" && service != "" {
			continue
		}
		// A baseline lacks the metrics that are younger than it is, and queue delays if it had no requests, which shows anyway.
		if !hadIt && name != "upgradeSeconds" {
			continue
		}
		if hadIt == hasIt && math.Abs(b-a) <= allowed {
			continue
		}
		if hadIt {
			diff.Before = &a
		}
		if hasIt {
			diff.After = &b
		}
		diffs = append(diffs, diff)
	}
	return diffs
}
