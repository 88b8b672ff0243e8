package sim

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/scenarios"
)

func misbehaving(how string) string {
	return blueGreenService + "settleTimeout: 1m\noperator: {overrides: [misbehave.go], env: {MISBEHAVE: " + how + "}}"
}

func TestAnOperatorThatCannotBeTrustedEndsTheRunWithAnError(t *testing.T) {
	needsOtherBuilds(t)
	for how, says := range map[string]string{
		"spin":     `hung or in a hot loop(?s).*misbehave.go`,
		"deadlock": `hung or in a hot loop(?s).*misbehave.go`,
		"hammer":   "is in a hot loop: it made",
		"killed":   "was ended from outside",
		"garble":   "broke its pipe",
	} {
		t.Run(how, func(t *testing.T) {
			if how == "spin" || how == "deadlock" {
				t.Setenv("RAYSIM_WATCHDOG", "4s")
			}
			_, err := sharedRunner.Run(t.Context(), scenarioOf(t, misbehaving(how)))
			require.Error(t, err)
			assert.Regexp(t, says, err.Error())
			assert.NotErrorAs(t, err, new(*scenarios.Error))
		})
	}
}

func TestAnOperatorThatCrashesFails(t *testing.T) {
	needsOtherBuilds(t)
	unhealthy := []string{"operator-healthy", "upgrade-completes"}
	tell(t, map[string]storyCase{
		"a recovered panic": {body: misbehaving("panic") + "\nsteps: [{sleep: 1s}]\nmaxDuration: 2s", fails: []string{"operator-healthy"},
			says: `in the loop, in ray.\(\*RayServiceReconciler\).Reconcile \(misbehave.go:\d+\)`},
		"a fatal panic, again after each back-off": {body: misbehaving("crash"), fails: unhealthy, says: `panic: out of the blue(?s).*it happened \d times`},
		"a flag that it lacks": {body: blueGreenService + "settleTimeout: 1m\noperator: {args: [--no-such-flag]}", fails: unhealthy,
			says: "exited with code 2: flag provided but not defined: -no-such-flag"},
	})
}

func TestAnOperatorThatCreatesWithoutEndIsStopped(t *testing.T) {
	needsOtherBuilds(t)
	const hour = "\ntraffic: []\nsteps: [{sleep: 1h}]"
	tell(t, map[string]storyCase{
		"pods":     {body: misbehaving("pods") + hour, fails: []string{"upgrade-completes"}, says: "gets ever more pods"},
		"clusters": {body: misbehaving("clusters") + hour, fails: []string{"upgrade-completes"}, says: "gets one new cluster after another"},
	})
}

func TestOperatorSettings(t *testing.T) {
	const upgrade = blueGreenService + "steps: [{wait: ready}, {rollout: ranker}]\n"
	tell(t, map[string]storyCase{
		"through the API server's proxy": {body: upgrade + "operator: {args: [--use-kubernetes-proxy]}", also: clustersCreated(2)},
		"with leader election, a successor waits for the lease": {body: blueGreenService + `
operator: {args: [--enable-leader-election]}
steps:
  - wait: ready
  - fault: {kind: operator-restart}
  - rollout: ranker
  - sleep: 10s
  - assert: size(objects("raycluster")) == 1 && size(objects("lease")) == 1`, also: clustersCreated(2)},
		"an edit before the first cluster is ready only leaves observedGeneration behind": {body: blueGreenService + `
steps: [{sleep: 3s}, {replace: {target: rayservice/ranker, from: "threshold: 1", to: "threshold: 2"}}]`, says: "observedGeneration"},
		"a step keeps the keys that it leaves out": {body: blueGreenService + `
operator: {env: {ENABLE_ZERO_DOWNTIME: "false"}}
steps: [{wait: ready}, {operator: {args: [--reconcile-concurrency=2]}}, {rollout: ranker}]`, says: "zero-downtime upgrades are off", also: clustersCreated(1)},
		"with no Gateway API an incremental service gets nothing": {body: incrementalService + "settleTimeout: 2m\ncrds: {gatewayAPI: none}",
			fails: []string{"upgrade-completes"}, says: "Gateway"},
	})
}

func TestVersionSkew(t *testing.T) {
	needsOtherBuilds(t)
	crds := filepath.Join(kubeRayDir(t), "config/crd/bases")
	tell(t, map[string]storyCase{
		"a missing CRD stops the operator until it is applied": {body: blueGreenService + `
crds: {files: [` + crds + `/ray.io_rayservices.yaml, ` + crds + `/ray.io_rayclusters.yaml]}
steps: [{sleep: 3m}, {crds: {release: current}}, {wait: ready}]`, fails: []string{"operator-healthy"}, says: "exited with code 1: problem running manager.*(?i)rayjob"},
		"a late default is named, with what followed": {body: blueGreenService + `
operator: {release: v1.5.1}
steps: [{wait: ready}, {operator: {release: v1.8.0}}, {sleep: 1m}, {crds: {release: v1.8.0}}]`, fails: []string{"no-unrequested-rollout"},
			also: func(t *testing.T, result *Result) {
				for _, skew := range result.Skew {
					if skew.Change == "defaulted" && skew.Object == "rayservice/ranker" {
						assert.Equal(t, "spec.rayClusterConfig.workerGroupSpecs[0].priority", skew.Path)
						assert.Equal(t, "v1.5.1", skew.Lacking)
						assert.Contains(t, skew.Followed, "was created to replace")
						return
					}
				}
				t.Errorf("no default in %v", result.Skew)
			}},
		"a downgrade that hides the user's field fails": {body: blueGreenService + `
steps: [{patch: {target: rayservice/ranker, merge: {spec: {rayClusterDeletionDelaySeconds: 5}}}}, {wait: ready}, {crds: {release: v1.4.0}}]
checks: {ignore: [no-unrequested-rollout]}`, fails: []string{"no-pruned-fields"}, says: "v1.4.0 CRDs lack spec.rayClusterDeletionDelaySeconds, which you wrote"},
		"a downgrade that hides only a default does not": {body: blueGreenService + `
steps: [{wait: ready}, {crds: {release: v1.5.1}}]
checks: {ignore: [no-unrequested-rollout]}`},
	})
}

func TestACheckoutIsBuiltAsItStandsAndLeftAlone(t *testing.T) {
	needsOtherBuilds(t)
	t.Parallel()
	repository := t.TempDir()
	checkout := filepath.Join(repository, "ray-operator")
	require.NoError(t, os.CopyFS(checkout, os.DirFS(kubeRayDir(t))))
	listing := func() (names []string) {
		require.NoError(t, filepath.Walk(repository, func(path string, info os.FileInfo, err error) error {
			names = append(names, path+info.ModTime().String())
			return err
		}))
		return names
	}
	scenario := scenarioOf(t, blueGreenService+"settleTimeout: 20s")

	before := listing()
	result, err := (&Runner{Operator: repository}).Run(t.Context(), scenario)
	require.NoError(t, err)
	assert.Equal(t, Pass, result.Verdict)
	assert.Equal(t, []string{repository}, result.Operators)
	assert.Equal(t, before, listing())

	main := filepath.Join(checkout, "main.go")
	code, err := os.ReadFile(main)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(main, bytes.Replace(code, []byte("func main() {"), []byte(`func main() { if len(os.Args) > 0 { panic("edited") }`), 1), 0o600))
	result, err = (&Runner{Operator: repository}).Run(t.Context(), scenario)
	require.NoError(t, err)
	assert.Contains(t, explanation(result), "panic: edited")
}

func TestBadOverrides(t *testing.T) {
	needsOtherBuilds(t)
	for code, says := range map[string]string{
		"package ray\n\nfunc noSuchFunction() {}":                            `override.go:3: KubeRay v1.8.0 has no function noSuchFunction in package ray`,
		"package nowhere\n\nfunc f() {}":                                     `override.go:1: KubeRay v1.8.0 has no package nowhere`,
		"package ray\n\nfunc (":                                              `override.go:3: expected`,
		"package utils\n\nfunc CheckName(string) string { return nameless }": `could not be built: .*override.go:3:\d+: undefined: nameless`,
	} {
		file := filepath.Join(t.TempDir(), "override.go")
		require.NoError(t, os.WriteFile(file, []byte(code), 0o600))
		_, err := sharedRunner.Run(t.Context(), scenarioOf(t, blueGreenService+"operator: {overrides: ["+file+"]}"))
		require.Error(t, err)
		assert.Regexp(t, says, err.Error())
	}
}

func TestTheOperatorWritesNoLogFile(t *testing.T) {
	log := filepath.Join(t.TempDir(), "operator.log")
	for _, operator := range []string{
		"{args: [--log-file-path=" + log + "]}", "{args: [--log-file-path, " + log + ", --qps=50]}",
		`{config: "{apiVersion: config.ray.io/v1alpha1, kind: Configuration, logFile: ` + log + `}"}`,
	} {
		result, err := sharedRunner.Run(t.Context(), scenarioOf(t, blueGreenService+"operator: "+operator))
		require.NoError(t, err)
		assert.Empty(t, result.Failures())
		assert.NoFileExists(t, log)
	}
}

func TestAnOperatorsConfigIsAFilesTextAndNotItsPath(t *testing.T) {
	_, err := scenarios.Parse([]byte("apiVersion: raysim/v1\nkind: Scenario\n"+blueGreenService+"operator: {config: ./operator.yaml}"), "s.yaml")
	assert.ErrorContains(t, err, "expected the text of a configuration file")
}

func TestNoPassIsSkippedUnderAnExpressionThatCouldTell(t *testing.T) {
	result, err := sharedRunner.Run(t.Context(), scenarioOf(t, blueGreenService+`steps: [{wait: ready}, {wait: {until: 'calls("kuberay", "get ray") > 100'}}]`))
	require.NoError(t, err)
	assert.Zero(t, result.Cost.SkippedPasses)
}
