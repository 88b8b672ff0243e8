package margins

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/result"
)

// marginOf searches a figure of 1s, in a world that fails where fails says.
func marginOf(fails func(value float64, seed int) bool) (Margin, []*result.Result) {
	run := func(value float64, seed int) *result.Result {
		if fails(value, seed) {
			return &result.Result{Seed: int64(seed), Verdict: result.Fail, Checks: []result.Check{{Name: "c", Status: result.Failed}}}
		}
		return &result.Result{Seed: int64(seed), Verdict: result.Pass, WidestRangeSeconds: value / 2}
	}
	runs := []*result.Result{run(1, 0), run(1, 1), run(1, 2)}
	s := &search{
		figure:  figure{unit: Seconds, value: 1, factors: delayFactors, phrase: "it takes %s", origin: assumed},
		verdict: result.Pass, run: run, probes: []*probe{{1, runs[:3:3]}},
	}
	s.explore()
	return s.margin(&runs), runs
}

func TestABoundIsBackedOnEitherSideBySeveralSeeds(t *testing.T) {
	for limit, ratio := range map[float64]float64{1: closeEnough, 1.7: closeEnough, 4.2: closeEnough, 55: roughlyRight} {
		m, runs := marginOf(func(value float64, _ int) bool { return value > limit })
		require.Len(t, m.Turns, 1)
		assert.Nil(t, m.HoldsFrom)
		assert.LessOrEqual(t, *m.HoldsTo, limit)
		assert.InEpsilon(t, limit, *m.HoldsTo, ratio-1)
		assert.Equal(t, "c", m.Check)
		for verdict, side := range map[result.Verdict]Side{result.Pass: m.Turns[0].Below, result.Fail: m.Turns[0].Above} {
			require.Len(t, side.Runs, seeds)
			assert.Equal(t, verdict, runs[side.Runs[0]].Verdict)
		}
	}
}

func TestTheWorstSeedSetsTheBound(t *testing.T) {
	m, _ := marginOf(func(value float64, seed int) bool { return value > []float64{50, 20, 2}[seed] })
	assert.InEpsilon(t, 2, *m.HoldsTo, closeEnough-1)
}

func TestALuckySeedDoesNotClearAWideRange(t *testing.T) {
	m, _ := marginOf(func(value float64, seed int) bool { return seed == 1 && value > 50 })
	require.NotNil(t, m.HoldsTo)
	assert.InEpsilon(t, 50, *m.HoldsTo, roughlyRight-1)
}

func TestAVerdictMayTurnMoreThanOnce(t *testing.T) {
	m, _ := marginOf(func(value float64, _ int) bool { return value < 0.2 || value > 2 && value < 20 })
	assert.Len(t, m.Turns, 3)
	assert.InEpsilon(t, 0.2, *m.HoldsFrom, closeEnough-1)
	assert.InEpsilon(t, 2, *m.HoldsTo, closeEnough-1)
	assert.Regexp(t, `^Passes while it takes 2\d0ms to .* \(assumed: 1s\)\. Below that, c fails\. Above it, c fails\. Further out`, m.Summary)
}

func TestAFigureThatNeverMattersHasNoBound(t *testing.T) {
	m, runs := marginOf(func(float64, int) bool { return false })
	assert.Equal(t, Margin{Value: 1, Unit: Seconds, TriedTo: 100, Summary: "Passes while it takes 0s to 1m40s (assumed: 1s)."}, m)
	assert.Len(t, runs, seeds)
}
