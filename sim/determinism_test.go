package sim

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/scenarios"
)

// sameEveryTime runs a scenario several times, some at once, and demands one report.
func sameEveryTime(t *testing.T, scenario *scenarios.Scenario, times int) *Result {
	outcomes := (&Runner{Jobs: 3}).RunAll(t.Context(), slices.Repeat([]*scenarios.Scenario{scenario}, times), nil)
	var first []byte
	for i, outcome := range outcomes {
		require.NoError(t, outcome.Err)
		outcome.Result.Cost = Cost{}
		text, err := json.MarshalIndent(outcome.Result, "", " ")
		require.NoError(t, err)
		if i == 0 {
			first = text
		}
		require.Equal(t, string(first), string(text), "run %d", i+1)
	}
	return outcomes[0].Result
}

func TestTwentyRunsGiveOneReport(t *testing.T) {
	t.Parallel()
	scenario := scenarioOf(t, blueGreenService+"steps: [{wait: ready}, {rollout: ranker}, {sleep: 10s}, {fault: {kind: operator-restart}}]")
	result := sameEveryTime(t, scenario, 20)
	assert.Equal(t, Pass, result.Verdict)

	logged, err := (&Runner{KeepLogs: true}).Run(t.Context(), scenario)
	require.NoError(t, err)
	assert.Equal(t, result.Digest, logged.Digest, "keeping logs changes nothing")
	assert.NotEmpty(t, logged.Logs)

	scenario.Seed = 2
	reseeded, err := sharedRunner.Run(t.Context(), scenario)
	require.NoError(t, err)
	assert.NotEqual(t, result.Digest, reseeded.Digest)
}

func TestFiveRunsOfTwentyServicesGiveOneReport(t *testing.T) {
	t.Parallel()
	scenario := scenarioOf(t, blueGreenService+`operator: {args: [--reconcile-concurrency=3]}`)
	service := object.Object(scenario.Manifests[0].Object)
	scenario.Manifests = nil
	for i := range 20 {
		name := fmt.Sprint("service", i)
		scenario.Manifests = append(scenario.Manifests, scenarios.Manifest{Object: service.With(name, "metadata", "name")})
		scenario.Steps = append(scenario.Steps, scenarios.Step{Rollout: name})
	}
	result := sameEveryTime(t, scenario, 5)
	assert.Equal(t, Pass, result.Verdict, explanation(result))
	assert.Equal(t, 40, result.Metrics.ClustersCreated)
	assert.Len(t, result.Services, 20)
}

func TestEveryTestedReleaseRepeats(t *testing.T) {
	needsOtherBuilds(t)
	for _, release := range []string{"v1.2.2", "v1.4.0", "v1.5.0", "v1.5.1", "v1.7.0"} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			result := sameEveryTime(t, scenarioOf(t, blueGreenService+"operator: {release: "+release+"}\nsteps: [{wait: ready}, {rollout: ranker}]"), 3)
			assert.Equal(t, Pass, result.Verdict, explanation(result))
			assert.Equal(t, 2, result.Metrics.ClustersCreated)
		})
	}
}
