package explore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/reconcile"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim/internal/runner"
)

func TestEditsMustEndAsAFreshInstallDoes(t *testing.T) {
	failures := func(timeout string) []string {
		clean, err := scenarios.Parse([]byte(`
apiVersion: raysim/v1
kind: Scenario
manifests: [library:manifests/ranker.yaml]
traffic: []
steps:
  - patch: {target: rayservice/ranker, merge: {metadata: {annotations: {ray.io/initializing-timeout: `+timeout+`}}}}
  - fault: {kind: image-pull-failure, for: 2m}
  - sleep: 3m
`), "inline.yaml")
		require.NoError(t, err)
		s := &search{runner: runner.Runner{Builder: &reconcile.Builder{}}, ctx: t.Context(), scenario: clean}
		trial := Trial{Moment: Moment{At: 150 * time.Second, step: 2}, Action: scenarios.Step{Rollout: "ranker"}}
		played, run, _, err := s.play(trial, trial.Scenario(clean, nil))
		require.NoError(t, err)
		assert.Equal(t, len(run.Failures()) > 0, len(played.Checks.Custom) > 0, "a finding's scenario holds the checks that it fails")
		return run.Failures()
	}
	assert.Empty(t, failures("1h"))
	assert.Contains(t, failures("1m"), EndState+"-raycluster", "once KubeRay has given up, no edit starts a cluster, though a new service gets one")
}

func TestAnEditThatMeetsNoTrafficIsNoFinding(t *testing.T) {
	clean, err := scenarios.Parse([]byte(`
apiVersion: raysim/v1
kind: Scenario
manifests: [library:manifests/ranker.yaml]
traffic: [{rps: [{rps: 0, for: 10m}, {rps: 10}]}]
steps: [{sleep: 12m}]
`), "inline.yaml")
	require.NoError(t, err)
	s := &search{runner: runner.Runner{Builder: &reconcile.Builder{}}, ctx: t.Context(), scenario: clean, clean: &result.Result{}, cleanSettled: true, found: &Exploration{}}
	trial := Trial{Moment: Moment{At: 2 * time.Minute}, Action: scenarios.Step{Rollout: "ranker"}}
	_, run, record, err := s.play(trial, trial.Scenario(clean, nil))
	require.NoError(t, err)
	require.NotEmpty(t, run.Unfinished)
	assert.Empty(t, s.findingOf(run, record).Name)

	run.Unfinished = append(run.Unfinished, "the service has no head")
	assert.Equal(t, "the service has no head", s.findingOf(run, record).Cause, "any other reason still counts")
}
