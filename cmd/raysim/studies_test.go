package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/report"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim"
)

// study runs a command, and reads back the report that it wrote beside its text.
func study(t *testing.T, args ...string) (invocation, *report.Report) {
	t.Helper()
	if testing.Short() {
		t.Skip("makes dozens of runs")
	}
	file := filepath.Join(t.TempDir(), "report.json")
	result := invoke(t, append(args, "--report", file)...)
	r, err := report.Read(file)
	require.NoError(t, err, result.stderr)
	return result, r
}

// replayed runs a replay command whose arguments need no quotes but single ones.
func replayed(t *testing.T, command string) exitCode {
	t.Helper()
	return invoke(t, strings.Fields(strings.ReplaceAll(command, "'", ""))[1:]...).code
}

func TestMarginsFindTheBoundOnARoutesDelay(t *testing.T) {
	t.Parallel()
	page := filepath.Join(t.TempDir(), "margins.html")
	result, r := study(t, "margins", "incremental", "--report", page)
	assert.Equal(t, exitOK, result.code, result.stderr)
	i := slices.IndexFunc(r.Margins, func(m sim.Margin) bool { return m.Setting == "cluster.gatewayClasses[0].routeDelay" })
	require.GreaterOrEqual(t, i, 0)
	margin := r.Margins[i]
	assert.Nil(t, margin.HoldsFrom)
	require.NotNil(t, margin.HoldsTo)
	assert.InDelta(t, 2.1, *margin.HoldsTo, 0.3, "KubeRay stops the old replicas one pass after the last shift")
	assert.Equal(t, "no-dropped-requests", margin.Check)
	assert.Equal(t, exitOK, replayed(t, r.Runs[margin.Turns[0].Below.Runs[0]].Replay))
	assert.Equal(t, exitFailed, replayed(t, r.Runs[margin.Turns[0].Above.Runs[0]].Replay))

	html, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Contains(t, string(html), `<rect class="bad"`)
}

func TestAdviceProvesEachRemedy(t *testing.T) {
	t.Parallel()
	for name, remedy := range map[string]string{
		"long-requests": "rayClusterDeletionDelaySeconds", "gpu-shortage": "add 1 node to the pool gpu", "slow-gateway": "blue/green",
		"operator-first": "CRDs before", "llm-gpu-shortage": "add 3 nodes to the pool gpu",
		"autoscaler-outlives-head": "version 2", "deploy-failure-not-retried": "another cluster", "failed-import-stops-autoscaling": "min_replicas",
		"head-lost": "GCS fault tolerance", "hung-replica": "health", "initializing-timeout-is-final": "to 1h", "job-head-lost": "backoffLimit",
		"llm-accelerator-unstated": "accelerator type", "restart-leaks-serve-config": "split the edit", "exposure-oauth-bypass": "enableIngress",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, r := study(t, "advise", name, "--out", t.TempDir())
			require.Equal(t, exitOK, result.code, result.stdout)
			assert.True(t, slices.ContainsFunc(r.Advice, func(found sim.Remedy) bool { return strings.Contains(found.Summary, remedy) }), result.stdout)
			assert.True(t, slices.IsSortedFunc(r.Advice, func(a, b sim.Remedy) int { return int(a.PeakGPUs - b.PeakGPUs) }))

			original, err := scenarios.Load(name)
			require.NoError(t, err)
			for _, found := range r.Advice {
				proof, err := scenarios.Load(found.File)
				require.NoError(t, err)
				assert.Equal(t, []any{original.Traffic, original.Timing, original.Checks}, []any{proof.Traffic, proof.Timing, proof.Checks})
				assert.GreaterOrEqual(t, len(proof.Steps), len(original.Steps))
			}
			assert.Equal(t, exitOK, invoke(t, "run", r.Advice[0].File).code)
		})
	}
}

func TestAdviceForAPlan(t *testing.T) {
	t.Parallel()
	const old = "../../scenarios/library/manifests/ranker.yaml"
	text, err := os.ReadFile(old)
	require.NoError(t, err)
	edited := filepath.Join(t.TempDir(), "new.yaml")
	require.NoError(t, os.WriteFile(edited, []byte(strings.Replace(string(text), "maxReplicas: 4", "maxReplicas: 8", 1)), 0o600))
	assert.Contains(t, invoke(t, "plan", old, edited).stdout, "raysim advise")

	result, r := study(t, "advise", old, edited, "--out", t.TempDir())
	require.Equal(t, exitOK, result.code, result.stdout)
	assert.Equal(t, "new-cluster", r.Advice[0].Name)
	assert.Contains(t, r.Advice[0].Scenario, "maxReplicas: 8")
}

func TestAdviceWhereNoneIsNeededOrNoneHelps(t *testing.T) {
	t.Parallel()
	result, r := study(t, "advise", scenarioFile(t, ""), "--out", t.TempDir())
	assert.Equal(t, exitOK, result.code)
	assert.Equal(t, []sim.Remedy{}, r.Advice)

	result, r = study(t, "advise", scenarioFile(t, "steps: [{wait: ready}, {sleep: 5s}, {fault: {kind: pod-kill, role: worker}}]"), "--out", t.TempDir())
	assert.Equal(t, exitFailed, result.code)
	assert.Empty(t, r.Advice)
	assert.Contains(t, result.stdout, "Tried, and not enough")
}

func TestAdviceKeepsTheEditAndReachesWhatASetUpPatchSets(t *testing.T) {
	t.Parallel()
	const slow = "traffic: [{rps: 0.5, latency: 80s, timeout: 5m}]\n"
	delays := func(steps string) bool {
		_, r := study(t, "advise", scenarioFile(t, slow+"steps: "+steps), "--out", t.TempDir())
		require.Equal(t, sim.Fail, r.Runs[0].Verdict)
		return slices.ContainsFunc(r.Advice, func(found sim.Remedy) bool { return found.Name == "deletion-delay" })
	}
	assert.True(t, delays("[{patch: {target: rayservice/ranker, json: [{op: add, path: /spec/rayClusterDeletionDelaySeconds, value: 5}]}}, {wait: ready}, {sleep: 2m}, {rollout: ranker}]"))
	assert.False(t, delays("[{wait: ready}, {sleep: 2m}, {patch: {target: rayservice/ranker, merge: {spec: {rayClusterDeletionDelaySeconds: 5}}}}, {rollout: ranker}]"))
}

func TestNoRemedyMakesTheEditBeforehand(t *testing.T) {
	t.Parallel()
	for _, edit := range []string{
		"merge: {spec: {rayClusterConfig: {enableInTreeAutoscaling: true}}}", "json: [{op: add, path: /spec/rayClusterConfig/enableInTreeAutoscaling, value: true}]",
	} {
		scenario := "traffic: [{rps: 0.5, latency: 2m, timeout: 5m}]\nsteps: [{wait: ready}, {sleep: 2m}, {patch: {target: rayservice/ranker, " + edit + "}}]"
		result, r := study(t, "advise", scenarioFile(t, scenario), "--out", t.TempDir(), "--verbose")
		require.NotEmpty(t, r.Advice)
		for _, remedy := range r.Advice {
			assert.NotNil(t, remedy.UpgradeSeconds, result.stdout)
		}
	}
}
