package report_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/report"
	"github.com/raysim/raysim/sim"
)

// outage is a run of 100 s at 10 requests a second, all of which fail for a while.
func outage(seconds int64) *sim.Result {
	run := runWith("a", sim.Failed)
	run.VirtualSeconds = 100
	run.Metrics = sim.Metrics{Requests: 1000, FailedRequests: 10 * seconds, LongestOutageSeconds: float64(seconds)}
	return run
}

func isRegression(t *testing.T, before, after *sim.Result) bool {
	t.Helper()
	runs := changesBetween(t, before, after)
	return len(runs) > 0 && runs[0].Regression
}

func TestAnOutageMayShiftByOnePassOfTheOperator(t *testing.T) {
	assert.False(t, isRegression(t, outage(10), outage(13)))
	assert.True(t, isRegression(t, outage(10), outage(14)))
	assert.False(t, isRegression(t, outage(80), outage(87)), "a long one spans many passes")
	assert.True(t, isRegression(t, outage(80), outage(88)))
	assert.True(t, isRegression(t, outage(0), outage(1)), "a first failed request is never noise")
}

func TestAnOutageAtAPeakMayShiftAsMuch(t *testing.T) {
	atPeak := func(seconds int64) *sim.Result {
		run := outage(seconds)
		run.VirtualSeconds, run.Series = 10_000, &sim.Series{Services: make([]sim.ServiceSeries, 1)}
		run.Series.Services[0].Sent.Seconds, run.Series.Services[0].Sent.Values = []float64{0, 9900}, []float64{0, 10}
		return run
	}
	assert.False(t, isRegression(t, atPeak(10), atPeak(13)))
	assert.True(t, isRegression(t, atPeak(10), atPeak(14)))
}

func TestMoreSeedsTellNoiseFromARealRise(t *testing.T) {
	for name, test := range map[string]struct {
		other      func(seed int64) (*sim.Result, error)
		seeds      int
		regression bool
	}{
		"every seed shows it":        {func(int64) (*sim.Result, error) { return outage(20), nil }, 6, true},
		"the second does not":        {func(seed int64) (*sim.Result, error) { return outage(map[int64]int64{2: 20, 3: 10}[seed]), nil }, 2, false},
		"the others end in an error": {func(int64) (*sim.Result, error) { return nil, errors.New("no") }, 0, true},
	} {
		before, after := outage(10), outage(20)
		report.Comparison{Baseline: report.New(before), Tolerance: 0.1}.Recheck(after, test.other)
		assert.Len(t, after.OtherSeeds, test.seeds, name)
		assert.Equal(t, test.regression, isRegression(t, before, after), name)
	}
}

func TestNoSeedIsTriedWhereItWouldDrawVeryDifferentDelays(t *testing.T) {
	before, after := outage(10), outage(20)
	after.WidestRangeSeconds = 170
	report.Comparison{Baseline: report.New(before), Tolerance: 0.1}.Recheck(after, func(int64) (*sim.Result, error) { return outage(5), nil })
	assert.True(t, isRegression(t, before, after))
}

func TestNoSeedExcusesACheckThatUsedToPass(t *testing.T) {
	before, after := runWith("a", sim.Passed), runWith("a", sim.Failed)
	after.OtherSeeds = []*sim.Result{runWith("a", sim.Passed)}
	assert.True(t, isRegression(t, before, after))
}

func TestANewViolationInAFailingCheckIsARegression(t *testing.T) {
	failing := func(violations ...sim.Violation) *sim.Result {
		run := runWith("a", sim.Failed)
		run.Checks[0].Violations = violations
		return run
	}
	known := sim.Violation{Seconds: 1, Object: "raycluster/ranker-jzl7h", Expected: "the spec", Seen: "it differs", Aspects: []string{"image"}}
	reworded := sim.Violation{Seconds: 9, Object: "raycluster/ranker-87b89", Expected: "the spec", Seen: "it is not the same", Aspects: []string{"image"}}
	wider, elsewhere := known, known
	wider.Aspects, elsewhere.Object = []string{"image", "tolerations"}, "service/ranker-serve-svc"

	assert.False(t, isRegression(t, failing(known), failing(reworded)))
	assert.False(t, isRegression(t, failing(known, elsewhere), failing(known)))
	assert.True(t, isRegression(t, failing(known), failing(wider)))
	assert.True(t, isRegression(t, failing(known), failing(known, reworded)), "it happens twice")
	runs := changesBetween(t, failing(known), failing(known, elsewhere))
	require.Len(t, runs, 1)
	assert.Equal(t, report.NewlyFailing, runs[0].Checks[0].Change)
}
