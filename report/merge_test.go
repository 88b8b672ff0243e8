package report_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/report"
	"github.com/raysim/raysim/sim"
)

func TestMergeRefusesWhatIsNotOneWholeJob(t *testing.T) {
	whole := report.New(runWith("a", sim.Passed), runWith("b", sim.Passed), runWith("c", sim.Passed))
	for cause, spoil := range map[string]func(*report.Report){
		"shard 1/2 is repeated":   func(r *report.Report) { r.Shard.Index = 1 },
		"split differently":       func(r *report.Report) { r.Shard.Count = 3 },
		"does not match":          func(r *report.Report) { r.Shard.Job = "other" },
		"baselines":               func(r *report.Report) { r.Diff = &report.Diff{} },
		"is not a shard":          func(r *report.Report) { r.Shard = nil },
		"was interrupted":         func(r *report.Report) { r.Interrupted = true },
		"lacks run 2":             func(r *report.Report) { r.Runs = r.Runs[:0] },
		"more runs than its shar": func(r *report.Report) { r.Runs = whole.Runs },
	} {
		second := shardOf(whole, 2, 2)
		spoil(second)
		_, err := report.Merge(shardOf(whole, 1, 2), second)
		require.ErrorContains(t, err, cause)
	}
	_, err := report.Merge(shardOf(whole, 2, 3))
	assert.ErrorContains(t, err, "missing 2 shards: 1/3, 3/3")
}

func TestMergeKeepsTheOrderAroundErrors(t *testing.T) {
	whole := report.New(runWith("a", sim.Passed), runWith("b", sim.Passed), runWith("c", sim.Passed))
	first := shardOf(whole, 1, 2)
	first.Runs, first.Errors, first.Shard.Errors = first.Runs[1:], []report.RunError{{Scenario: "a"}}, []int{0}
	merged, err := report.Merge(shardOf(whole, 2, 2), first)
	require.NoError(t, err)
	assert.Equal(t, whole.Runs[1:], merged.Runs)
	assert.Equal(t, first.Errors, merged.Errors)
}
