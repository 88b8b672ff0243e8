package report

import (
	"slices"

	"github.com/raysim/raysim/internal/checkname"
	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/sim"
)

// This file tells a regression from the noise that any change of timing brings.

const (
	// smallShift is how many seconds an outage may gain from timing alone. KubeRay looks every two seconds, so a call
	// more or less can make it miss an event by that much.
	smallShift = 3
	// smallStretch is the share by which a long outage may grow, since it spans many passes that may each come later.
	smallStretch = 0.05
	// mostOtherSeeds are tried before a regression that could be noise is believed.
	mostOtherSeeds = 6
)

// allowedRise is how many more requests a small shift in timing could fail.
func allowedRise(before *sim.Result) float64 {
	m := before.Metrics
	if m.FailedRequests == 0 || m.LongestOutageSeconds == 0 || before.VirtualSeconds == 0 {
		return 0
	}
	failed := float64(m.FailedRequests)
	// Requests in flight fail all at once, but a longer outage fails them no faster than they are sent.
	return smallShift*min(failed/m.LongestOutageSeconds, peakRate(before)) + smallStretch*failed
}

// peakRate is the most requests a second that a run sent, or its average if it has no series.
func peakRate(run *sim.Result) (peak float64) {
	if run.Series == nil {
		return float64(run.Metrics.Requests) / run.VirtualSeconds
	}
	for _, service := range run.Series.Services {
		peak += slices.Max(append([]float64{0}, service.Sent.Values...))
	}
	return peak
}

// partOf returns what a run measured of one service.
func partOf(run *sim.Result, service string) *sim.Result {
	part := &sim.Result{Metrics: run.Services[service], VirtualSeconds: run.VirtualSeconds}
	if run.Series != nil {
		part.Series = &sim.Series{Services: slices.DeleteFunc(slices.Clone(run.Series.Services), func(s sim.ServiceSeries) bool { return s.Name != service })}
	}
	return part
}

// mayBeNoise reports whether a check's regression is one that timing alone can bring about: it was failing already, or
// the scenario says that it fails.
func (c CheckDiff) mayBeNoise(after *sim.Result) bool {
	return c.After == sim.Failed && (c.Before == sim.Failed || slices.Contains(after.ExpectedFailures, c.Name)) ||
		// A run that is stuck, as it is expected to be, leaves checks unjudged.
		c.After == sim.Skipped && slices.Contains(after.ExpectedFailures, checkname.UpgradeCompletes) && after.Check(checkname.UpgradeCompletes).Status == sim.Failed
}

func (d *RunDiff) isSurelyWorse(after *sim.Result) bool {
	return slices.ContainsFunc(d.Checks, func(check CheckDiff) bool { return check.Regression && !check.mayBeNoise(after) })
}

// excuseNoise withdraws each regression that could be noise, and that a run with another seed does not have.
func (d *RunDiff) excuseNoise(before, after *sim.Result, tolerance float64) {
	for _, other := range after.OtherSeeds {
		if other == nil {
			continue
		}
		// A run that went wrong in another way, or did not get as far, shows nothing.
		there := compareOutcomes(before, other, tolerance)
		if there.isSurelyWorse(other) || other.Incomplete() && !after.Incomplete() {
			continue
		}
		for i, check := range d.Checks {
			isAsBad := func(c CheckDiff) bool { return c.Name == check.Name && (c.Regression || c.After == sim.Skipped) }
			if check.Regression && check.mayBeNoise(after) && !slices.ContainsFunc(there.Checks, isAsBad) {
				d.Checks[i].Regression, d.Checks[i].NotWithSeed = false, &other.Seed
			}
		}
		for i, metric := range d.Metrics {
			if metric.Regression && !slices.ContainsFunc(there.Metrics, func(m MetricDiff) bool { return m.Regression && m.Service == metric.Service }) {
				d.Metrics[i].Regression, d.Metrics[i].NotWithSeed = false, &other.Seed
			}
		}
	}
}

// Recheck runs a scenario again with other seeds for as long as all that is worse in its run could be noise, and keeps
// those runs in OtherSeeds for Diff. A seed that ends in an error excuses nothing. It may be called from many goroutines.
func (c Comparison) Recheck(run *sim.Result, again func(seed int64) (*sim.Result, error)) {
	if run.WidestRangeSeconds > smallShift {
		return // another seed is then no small shift, and its luck could hide a rise that every seed has
	}
	i := slices.IndexFunc(c.Baseline.Runs, func(before *sim.Result) bool { return idOf(before).key() == idOf(run).key() })
	for tried := int64(1); i >= 0 && tried <= mostOtherSeeds; tried++ {
		diff := compareRuns(c.Baseline.Runs[i], run, c.Tolerance)
		if !diff.Regression || diff.isSurelyWorse(run) {
			return
		}
		other, err := again(run.Seed + tried)
		if err != nil {
			return
		}
		short := result.Abridged(other)
		short.Assumptions, short.MainAssumptions, short.Cost = []string{}, 0, sim.Cost{}
		run.OtherSeeds = append(run.OtherSeeds, short)
	}
}
