//go:build conformance

package sim

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/scenarios"
)

const brisk = `
timing: {podStart: 1s, rayStart: 1s, kubeProxy: 200ms, proxyDrain: 5s}
`

var randomSuffix = regexp.MustCompile(`ranker-[a-z0-9]{5}\b`)

// milestones lists the major events, with clusters numbered in their order of appearance.
func milestones(result *Result) (texts []string) {
	numbers := map[string]rune{}
	for _, event := range result.Timeline {
		if event.Major {
			texts = append(texts, randomSuffix.ReplaceAllStringFunc(event.Text, func(name string) string {
				if numbers[name] == 0 {
					numbers[name] = 'A' + rune(len(numbers))
				}
				return string(numbers[name])
			}))
		}
	}
	return texts
}

func TestBothBackendsAgree(t *testing.T) {
	const promptDeletion = "  - patch: {target: rayservice/ranker, merge: {spec: {rayClusterDeletionDelaySeconds: 10}}}\n"
	for name, c := range map[string]struct {
		body  string
		fails []string
	}{
		"blue-green": {body: blueGreenService + "steps:\n" + promptDeletion + "  - wait: ready\n  - rollout: ranker"},
		"incremental": {body: incrementalService + "cluster: {gatewayClasses: [{name: mesh, programmedAfter: 1s}]}\ntraffic: [{rps: 5}]\nsteps:\n" + promptDeletion + `
  - patch: {target: rayservice/ranker, merge: {spec: {upgradeStrategy: {clusterUpgradeOptions: {stepSizePercent: 50, maxSurgePercent: 50, intervalSeconds: 2}}}}}
  - wait: ready
  - rollout: ranker`},
		"never-programmed": {body: incrementalService + `
cluster: {gatewayClasses: [{name: mesh, profile: contour-static, gateway: infra/shared}]}
settleTimeout: 20s
steps: [{wait: ready}, {rollout: ranker}]`, fails: []string{"service-reachable", "upgrade-completes"}},
		"upgrade-without-crds": {body: blueGreenService + `
operator: {release: v1.2.2}
steps: [{wait: ready}, {operator: {release: v1.4.0}}, {sleep: 10s}, {rollout: ranker}]`},
		"operator-first": {body: blueGreenService + "operator: {release: v1.5.1}\nsteps:\n" + promptDeletion + `
  - wait: ready
  - operator: {release: v1.8.0}
  - sleep: 10s
  - crds: {release: v1.8.0}`, fails: []string{"no-unrequested-rollout"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			simulated := play(t, brisk+c.body)
			require.ElementsMatch(t, c.fails, simulated.Failures(), explanation(simulated))
			onReal, err := (&Runner{Backend: Envtest}).Run(t.Context(), scenarioOf(t, brisk+c.body))
			require.NoError(t, err)

			for _, check := range simulated.Checks {
				assert.Equal(t, check.Status, onReal.Check(check.Name).Status, "%s\n%s", check.Name, explanation(onReal))
			}
			assert.Equal(t, milestones(simulated), milestones(onReal))
			t.Logf("%d checks and %d milestones; %.0fs simulated, %.0fs real", len(simulated.Checks), len(milestones(simulated)), simulated.VirtualSeconds, onReal.VirtualSeconds)
		})
	}
}

func TestEnvtestRefusesFaultsByName(t *testing.T) {
	_, err := (&Runner{Backend: Envtest}).Run(t.Context(), scenarioOf(t, blueGreenService+"steps: [{fault: {kind: watch-lag}}]"))
	require.ErrorAs(t, err, new(*scenarios.Error))
	assert.ErrorContains(t, err, "cannot inject the fault watch-lag")
}
