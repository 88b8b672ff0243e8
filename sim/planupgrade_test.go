package sim_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/sim"
)

func planUpgrade(t *testing.T, manifests string, upgrade sim.Upgrade, sets ...string) (*sim.Plan, []*sim.Result) {
	t.Helper()
	plan, runs, err := planRunner.PlanUpgrade(t.Context(), planManifests(t, manifests), upgrade, planSettings(sets...))
	require.NoError(t, err)
	return plan, runs
}

func planEffects(plan *sim.Plan) map[sim.Order]sim.Effect {
	effects := map[sim.Order]sim.Effect{}
	for _, trial := range plan.Trials {
		effects[trial.Order] = trial.Services[0].Effect
	}
	return effects
}

func TestPlanUpgradeFindsThatOperatorFirstReplacesTheCluster(t *testing.T) {
	t.Parallel()
	plan, runs := planUpgrade(t, planText(t, "ranker"), sim.Upgrade{From: "v1.5.1", To: "v1.8.0"})
	assert.Equal(t, map[sim.Order]sim.Effect{sim.CRDsFirst: sim.Rewritten, sim.OperatorFirst: sim.Replaced, sim.CRDsNever: sim.Rewritten}, planEffects(plan))
	assert.Equal(t, sim.CRDsFirst, plan.SafeOrder)
	assert.Nil(t, plan.Trials[0].Services[0].Seconds)
	assert.InDelta(t, 37, *plan.Trials[1].Services[0].Seconds, 10)
	assert.Equal(t, sim.Pass, plan.Verdict)
	assert.Equal(t, []int{1, 2}, []int{runs[0].Metrics.ClustersCreated, runs[1].Metrics.ClustersCreated})
	assert.Contains(t, strings.Join(plan.Trials[1].Services[0].Details, "\n"), "workerGroupSpecs[0].priority")
}

func TestPlanUpgradeOfOneOrderIsJudgedByThatOrder(t *testing.T) {
	t.Parallel()
	plan, _ := planUpgrade(t, planText(t, "ranker"), sim.Upgrade{From: "v1.5.1", To: "v1.8.0", Orders: []sim.Order{sim.OperatorFirst}})
	assert.Equal(t, sim.Fail, plan.Verdict)
	assert.Empty(t, plan.SafeOrder)
}

func TestPlanUpgradeWithLateCRDsHasNoSafeOrder(t *testing.T) {
	t.Parallel()
	plan, _ := planUpgrade(t, planText(t, "ranker"), sim.Upgrade{From: "v1.8.0", To: "v1.8.0", FromCRDs: "v1.5.1"})
	assert.Equal(t, map[sim.Order]sim.Effect{sim.CRDsFirst: sim.Replaced, sim.OperatorFirst: sim.Replaced, sim.CRDsNever: sim.Untouched}, planEffects(plan))
	assert.Equal(t, sim.Fail, plan.Verdict)
	assert.Equal(t, "v1.5.1", plan.FromCRDs)
	assert.Contains(t, plan.Summary, "Neither order is safe")
}

func TestPlanUpgradeFindsAServiceNowInvalid(t *testing.T) {
	t.Parallel()
	plan, _ := planUpgrade(t, planText(t, "ranker-incremental"), sim.Upgrade{From: "v1.8.0", To: "v1.4.0", Orders: []sim.Order{sim.CRDsNever}})
	assert.Equal(t, sim.Invalid, plan.Trials[0].Services[0].Effect, plan.Trials[0].Services[0].Details)
	assert.Equal(t, sim.Fail, plan.Verdict)
}

func TestPlanUpgradeServicesShareTheNodes(t *testing.T) {
	t.Parallel()
	both := planText(t, "ranker-gpu") + "---\n" + planText(t, "ranker-gpu", "metadata:\n  name: ranker", "metadata:\n  name: second")
	plan, _ := planUpgrade(t, both, sim.Upgrade{From: "v1.8.0", To: "v1.8.0", Orders: []sim.Order{sim.CRDsFirst}},
		"cluster.nodes=[{name: gpu, resources: {nvidia.com/gpu: 3}}]", "settleTimeout=1m")
	assert.Equal(t, sim.Inconclusive, plan.Verdict)
	assert.Empty(t, plan.SafeOrder)
}
