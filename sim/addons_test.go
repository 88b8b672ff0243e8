package sim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim"
)

// addonRunner is shared, so that each program is built once.
var addonRunner = &sim.Runner{KeepLogs: true}

// playBesideLibrary runs a scenario that can name the library's manifests.
func playBesideLibrary(t *testing.T, runner *sim.Runner, body string) *sim.Result {
	t.Helper()
	scenario, err := scenarios.Parse([]byte("apiVersion: raysim/v1\nkind: Scenario\n"+body), "../scenarios/library/test.yaml")
	require.NoError(t, err)
	result, err := runner.Run(t.Context(), scenario)
	require.NoError(t, err)
	return result
}

func assertAddonsPass(t *testing.T, result *sim.Result) {
	t.Helper()
	assert.Empty(t, result.Unfinished)
	for _, name := range result.Failures() {
		assert.Fail(t, name, result.Check(name).Message)
	}
}

// twoGreeters runs two copies of one operator beside KubeRay and a bare RayCluster.
func twoGreeters(steps string) string {
	return `
addons:
  - {path: ../../sim/testdata/greeter, args: [--class=en], env: {SALUTATION: Hello}, crds: ../../sim/testdata/greeter/crd.yaml}
  - {name: french, path: ../../sim/testdata/greeter, args: [--class=fr], env: {SALUTATION: Bonjour}}
manifests:
  - manifests/exposure-cluster.yaml
  - {apiVersion: example.com/v1, kind: Greeting, metadata: {name: en}, spec: {class: en, who: Ann}}
  - {apiVersion: example.com/v1, kind: Greeting, metadata: {name: fr}, spec: {class: fr, who: Luc}}
steps:
  - wait: ready` + steps
}

func greet(name, who string) string {
	return fmt.Sprintf("\n  - patch: {target: greeting/%s, merge: {spec: {who: %s}}}", name, who)
}

func texts(english, french string) string {
	return fmt.Sprintf("\n  - assert: object('configmap/en').data.text == 'Hello %s' && object('configmap/fr').data.text == 'Bonjour %s'", english, french)
}

func loggedAt(result *sim.Result, controller, text string) (seconds []float64) {
	for _, line := range result.Logs {
		if line.Controller == controller && strings.Contains(line.Text, text) {
			seconds = append(seconds, line.Seconds)
		}
	}
	return seconds
}

func TestEachAddonHasItsOwnSettingsLogsAndCalls(t *testing.T) {
	result := playBesideLibrary(t, addonRunner, twoGreeters(texts("Ann", "Luc")+greet("fr", "Zoe")+"\n  - sleep: 1s"+texts("Ann", "Zoe")))
	assertAddonsPass(t, result)
	assert.Equal(t, sim.Skipped, result.Check("dashboard-exposed").Status)

	assert.NotEmpty(t, loggedAt(result, "greeter", "Greeting Ann"))
	assert.NotEmpty(t, loggedAt(result, "french", "Greeting Luc"))
	assert.Empty(t, loggedAt(result, "french", "Greeting Ann"))
	assert.Empty(t, loggedAt(result, "kuberay", "Greeting"))

	assert.Equal(t, 1, result.Calls["greeter"]["create configmaps"])
	assert.Zero(t, result.Calls["greeter"]["update configmaps"])
	assert.Equal(t, 1, result.Calls["french"]["update configmaps"])
	assert.Equal(t, 2, result.Calls["kuberay"]["create pods"])
}

func TestControllersHearOfEachOtherOnTime(t *testing.T) {
	result := playBesideLibrary(t, addonRunner, twoGreeters("\n  - sleep: 10s"+greet("fr", "Zoe")))
	// One call updates the ConfigMap, and the watch event of the next reaches the other controller.
	const apiCall, watchEvent = 0.005, 0.005
	assert.InDelta(t, apiCall+watchEvent, loggedAt(result, "greeter", "greeted Zoe")[0]-loggedAt(result, "french", "Greeting Zoe")[0], 1e-6)
}

func TestFaultsStrikeOnlyTheNamedController(t *testing.T) {
	for _, fault := range []string{
		"kind: operator-restart", "kind: api-errors, resource: configmaps", "kind: watch-lag, resource: greetings, delay: 3s",
	} {
		t.Run(fault, func(t *testing.T) {
			result := playBesideLibrary(t, addonRunner, twoGreeters("\n  - fault: {"+fault+", controller: french, for: 2s}"+
				greet("en", "Bob")+greet("fr", "Zoe")+"\n  - sleep: 1s"+texts("Bob", "Luc")+"\n  - wait: settled"+texts("Bob", "Zoe")))
			assertAddonsPass(t, result)
			assert.Equal(t, 1, result.Calls["greeter"]["watch greetings"], "the other add-on went on")
		})
	}
}

func TestAnAddonThatFailsIsNamedAndRecovers(t *testing.T) {
	for who, want := range map[string]string{"a panic": "french panicked on greeting default/fr: asked to panic", "an exit": "french exited with code 3: asked to exit"} {
		t.Run(who, func(t *testing.T) {
			result := playBesideLibrary(t, addonRunner, twoGreeters(greet("fr", who)+"\n  - sleep: 1s"+greet("fr", "Zoe")+"\n  - wait: settled"+texts("Ann", "Zoe")))
			assert.Equal(t, []string{"operator-healthy"}, result.Failures())
			assert.Contains(t, result.Check("operator-healthy").Message, want)
		})
	}
}

func TestRunsWithSeveralControllersRepeat(t *testing.T) {
	body := strings.NewReplacer(
		"addons:", "cluster: {platform: openshift}\naddons:\n  - {name: dashboard-exposure, behavior: BEHAVIOR}",
		"manifests:", "manifests:\n  - manifests/ranker.yaml",
	).Replace(twoGreeters(`
  - let: {cookie: object("secret/lab-oauth-config").data.cookie_secret}
  - patch: {target: raycluster/lab, merge: {metadata: {annotations: {shownInTheReport: "${cookie}"}}}}
  - rollout: ranker
  - fault: {kind: api-errors, controller: dashboard-exposure, count: 3}
  - sleep: 5s
  - fault: {kind: operator-restart, controller: dashboard-exposure, for: 3s}
  - fault: {kind: operator-restart, controller: french}`))
	for _, behavior := range []string{"original", "recommended"} {
		var results []*sim.Result
		for _, runner := range []*sim.Runner{addonRunner, addonRunner, {}} {
			result := playBesideLibrary(t, runner, strings.Replace(body, "BEHAVIOR", behavior, 1))
			result.Cost, result.Logs = sim.Cost{}, nil
			results = append(results, result)
			assert.Equal(t, results[0], result, behavior)
		}
		assertAddonsPass(t, results[0])
		assert.True(t, slices.ContainsFunc(results[0].Timeline, func(event sim.Event) bool { return strings.Contains(event.Text, "behind OAuth") }))
	}
}
