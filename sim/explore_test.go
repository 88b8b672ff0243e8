package sim

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/scenarios"
)

const upgradeWithNewServeConfig = incrementalService + `
timing: {podStart: 2s}
steps:
  - patch: {target: rayservice/ranker, merge: {spec: {upgradeStrategy: {clusterUpgradeOptions: {stepSizePercent: 50, maxSurgePercent: 50}}}}}
  - wait: ready
  - rollout: ranker
  - replace: {target: rayservice/ranker, from: "threshold: 1", to: "threshold: 2"}
  - wait: settled
  - assert: present("httproute/ranker-httproute")
`

func TestExploreFindsAndShrinksTheLeakAfterARestart(t *testing.T) {
	t.Parallel()
	scenario, options := scenarioOf(t, upgradeWithNewServeConfig), ExploreOptions{Faults: []string{"operator-restart"}, MaxRuns: 4}
	found, runs, err := sharedRunner.Explore(t.Context(), scenario, options)
	require.NoError(t, err)
	require.Len(t, runs, 5)
	assert.Equal(t, Pass, runs[0].Verdict)
	assert.Equal(t, 4, found.Tried)
	assert.Greater(t, found.Possible, 20)
	require.Len(t, found.Findings, 1)
	assert.Equal(t, []string{"serve-config-isolated"}, found.Findings[0].Checks)

	smallest, err := scenarios.Parse([]byte(found.Findings[0].Scenario), "finding.yaml")
	require.NoError(t, err)
	assert.Less(t, len(smallest.Steps), len(scenario.Steps))
	replayed, err := sharedRunner.Run(t.Context(), smallest)
	require.NoError(t, err)
	assert.Equal(t, []string{"serve-config-isolated"}, replayed.Failures())

	var shards []*Exploration
	for index := range 2 {
		options.Shard = Shard{Index: index + 1, Count: 2}
		shard, _, err := sharedRunner.Explore(t.Context(), scenario, options)
		require.NoError(t, err)
		shards = append(shards, shard)
	}
	assert.Equal(t, found, shards[1].Join(shards[0]))
}

func TestExploreKeepsItsFindingsWhenInterrupted(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	runner := &Runner{Jobs: 1, Progress: func(line string) {
		if strings.HasSuffix(line, " 1 went wrong") {
			interrupt()
		}
	}}
	found, _, err := runner.Explore(ctx, scenarioOf(t, upgradeWithNewServeConfig), ExploreOptions{Faults: []string{"operator-restart"}, MaxRuns: 10})
	require.ErrorIs(t, err, context.Canceled)
	assert.Less(t, found.Tried, found.Planned)
	require.Len(t, found.Findings, 1)
	assert.Contains(t, found.Findings[0].Scenario, "operator-restart")
}

func TestExploreRefusesAnUnknownFault(t *testing.T) {
	_, _, err := sharedRunner.Explore(t.Context(), scenarioOf(t, blueGreenService), ExploreOptions{Faults: []string{"gremlins"}})
	require.ErrorAs(t, err, new(*scenarios.Error))
	assert.ErrorContains(t, err, "operator-restart")
}

func TestExploreTellsAFaultsOwnLossFromAWorseOne(t *testing.T) {
	t.Parallel()
	found, _, err := sharedRunner.Explore(t.Context(), scenarioOf(t, upgradeWithNewServeConfig), ExploreOptions{Faults: []string{"proxy-down", "operator-restart"}, MaxRuns: 8})
	require.NoError(t, err)
	require.Greater(t, len(found.Findings), 1)
	first, last := found.Findings[0], found.Findings[len(found.Findings)-1]
	assert.True(t, first.Worse)
	assert.False(t, last.Worse)
	assert.Equal(t, []string{"no-dropped-requests"}, last.Checks)
	assert.Positive(t, *last.Trials[0].FailedAtRest)
}

func TestExploreSeesPastWhatFailsAlready(t *testing.T) {
	t.Parallel()
	scenario, err := scenarios.Load("long-requests")
	require.NoError(t, err)
	found, _, err := sharedRunner.Explore(t.Context(), scenario, ExploreOptions{Faults: []string{"pod-kill"}, MaxRuns: 6})
	require.NoError(t, err)
	require.NotEmpty(t, found.Findings)
	assert.Equal(t, found.CleanFailures, found.Findings[0].Checks)
	assert.NotContains(t, found.Findings[0].Cause, "in flight when raycluster/", "that is the clean run's own cause")

	found, _, err = sharedRunner.Explore(t.Context(), scenario, ExploreOptions{Faults: []string{"operator-restart"}, MaxRuns: 4})
	require.NoError(t, err)
	assert.Empty(t, found.Findings, "the same loss is no finding")
}

func TestExploreCountsTheTrialsThatNoRequestTested(t *testing.T) {
	t.Parallel()
	scenario := scenarioOf(t, blueGreenService+"traffic: [{rps: [{rps: 20, for: 125s}, {rps: 0}]}]\nsteps: [{wait: ready}, {rollout: ranker}]")
	found, _, err := sharedRunner.Explore(t.Context(), scenario, ExploreOptions{Faults: []string{"image-pull-failure", "dashboard-down"}, MaxRuns: 10})
	require.NoError(t, err)
	assert.Empty(t, found.Findings)
	assert.Positive(t, found.Untested)
}
