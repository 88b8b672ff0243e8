package serve

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/model/spec"
)

// timeUntil runs until the state is the one given, and returns how long that took.
func (b *bench) timeUntil(state string) time.Duration {
	began := b.env.Clock.Now()
	for b.state() != state {
		require.Less(b.t, b.env.Clock.Now()-began, time.Hour, "never %s, but %s", state, b.state())
		b.run(time.Second)
	}
	return b.env.Clock.Now() - began
}

// checked deploys two replicas, whose first health check was 5 s ago.
func checked(t *testing.T, fields string) *bench {
	b := newBench(t, 1, 1)
	b.env.Timing = spec.Timing{spec.ServeStart: spec.Fixed(0), spec.ServeApply: spec.Fixed(0), spec.AppBuild: spec.Fixed(0), spec.ReplicaStart: spec.Fixed(10 * time.Second)}
	b.deploy("null", "num_replicas: 2, "+fields)
	return b
}

func (b *bench) hang(lasts time.Duration) (heal func()) {
	heal, found := b.Hang("", "", func(string) bool { return true }, lasts)
	require.True(b.t, found)
	return heal
}

func TestADeadReplicaIsFoundAtItsNextHealthCheck(t *testing.T) {
	for _, c := range []struct {
		fields        string
		noticed, want time.Duration
	}{
		{"", 0, 5 * time.Second},
		{"", 15 * time.Second, 15 * time.Second},
		{"health_check_period_s: 600", 15 * time.Second, 595 * time.Second},
		{"health_check_period_s: 6, health_check_timeout_s: 2", time.Minute, 15 * time.Second},
	} {
		b := checked(t, c.fields)
		b.workers[0].Die("it crashed", c.noticed)
		assert.Equal(t, c.want, b.timeUntil("UNHEALTHY UNHEALTHY 1/2"), "%+v", c)
	}
}

func TestANewControllerFindsDeadReplicasAtOnce(t *testing.T) {
	b := checked(t, "health_check_period_s: 1e30")
	b.workers[0].Die("it crashed", 0)
	b.run(time.Minute)
	require.Equal(t, "RUNNING HEALTHY 1/2", b.state())
	b.Suspend()
	b.Resume()
	b.run(time.Second)
	assert.Equal(t, "UNHEALTHY UNHEALTHY 1/2", b.state())
}

func TestAHungReplicaHoldsItsPlaceForThreeChecksAndItsShutdownTimeout(t *testing.T) {
	b := checked(t, "")
	b.hang(Forever)
	assert.Equal(t, (5+3*30)*time.Second, b.timeUntil("UNHEALTHY UNHEALTHY 1/2"))
	assert.Equal(t, (20+10)*time.Second, b.timeUntil("RUNNING HEALTHY 2/2"))
}

func TestAReplicaThatRecoversInTimeIsKept(t *testing.T) {
	b := checked(t, "")
	heal := b.hang(90 * time.Second)
	b.run(90 * time.Second)
	heal()
	b.run(time.Hour)
	assert.Equal(t, "RUNNING HEALTHY 2/2", b.state())
	assert.Equal(t, 2, b.replicasMade)
}

func TestAHungReplicaIsNotCheckedWhileItIsReconfigured(t *testing.T) {
	b := checked(t, "")
	heal := b.hang(2 * time.Hour)
	b.deploy("null", "num_replicas: 2, user_config: {a: 1}")
	b.run(time.Hour)
	assert.Contains(t, b.state(), "DEPLOYING UPDATING")
	heal()
	b.timeUntil("RUNNING HEALTHY 2/2")
	assert.Equal(t, 2, b.replicasMade)
}

func TestRollingUpdatePercentageCountsOnlyWhereRayHasIt(t *testing.T) {
	for has, fewest := range map[bool]int{false: 8, true: 5} {
		b := newBench(t, 20)
		b.options.Ray.RollingUpdatePercentage = has
		b.deploy("null", "num_replicas: 10, rolling_update_percentage: 0.55")
		b.put(oneDeployment("null", "num_replicas: 10, ray_actor_options: {num_cpus: 0.5}"))
		b.run(time.Second)
		assert.Equal(t, fmt.Sprintf("DEPLOYING UPDATING %d/10", fewest), b.state())
	}
}

func TestAnOlderRayKeepsServingAndKeepsTryingAConstructor(t *testing.T) {
	b, failing := newBench(t, 5), false
	b.options.Ray.ServesAfterFailedStart, b.options.StartFails = true, func(string) bool { return failing }
	b.deploy("null", "num_replicas: 5")
	failing = true
	b.deploy("null", "num_replicas: 5, ray_actor_options: {num_cpus: 0.5}")
	b.run(time.Hour)
	assert.Equal(t, "DEPLOY_FAILED DEPLOY_FAILED 4/5", b.state())
	assert.False(t, b.deployment().Unavailable())
	assert.InDelta(t, 5+15+6+3600/66, b.replicasMade, 3, "about one try in 64 s")
	failing = false
	assert.Less(t, b.timeUntil("RUNNING HEALTHY 5/5"), 90*time.Second)
}

func TestLoadScalesNothingAfterAFailedImport(t *testing.T) {
	const fields = "autoscaling_config: {max_replicas: 10}"
	for older, target := range map[bool]int{false: 1, true: 4} {
		b := newBench(t, 10)
		b.options.Ray.AutoscalesDuringImport, b.options.Hints = older, []spec.ServeHint{{Fails: "import", When: "a.bad"}}
		b.deploy("null", fields)
		b.put("applications: [{import_path: a.bad}]")
		b.ongoing = 8
		b.run(time.Hour)
		assert.Equal(t, target, b.deployment().target)
		b.deploy("null", fields)
		b.timeUntil("RUNNING HEALTHY 4/4")
	}
}

func TestReplicasThatWaitForRoomAreRolledLikeAnyOther(t *testing.T) {
	b := checked(t, "ray_actor_options: {num_cpus: 2}")
	b.put(oneDeployment("null", "num_replicas: 2, ray_actor_options: {num_cpus: 1}"))
	assert.Equal(t, 20*time.Second, b.timeUntil("RUNNING HEALTHY 2/2"), "one after the other")
}

func TestGainingAutoscalingRestartsNothingInAnOlderRay(t *testing.T) {
	for older, made := range map[bool]int{false: 2, true: 1} {
		b := newBench(t, 2)
		b.options.Ray.AutoscalingKeepsReplicas = older
		b.deploy("null", "")
		b.deploy("null", "autoscaling_config: {max_replicas: 2}")
		assert.Equal(t, "RUNNING HEALTHY 1/1", b.state())
		assert.Equal(t, made, b.replicasMade)
	}
}

func TestQuickerChecksFindAHungReplicaOnlyIfTheEditSparesIt(t *testing.T) {
	for spares, made := range map[bool]int{false: 1, true: 2} {
		b := newBench(t, 2)
		b.options.Ray.TimeoutEditsSpareReplicas = spares
		b.deploy("null", "health_check_period_s: 3600")
		_, found := b.Hang("", "", func(string) bool { return true }, Forever)
		require.True(t, found)
		b.put(oneDeployment("null", "health_check_period_s: 1"))
		b.run(2 * time.Hour)
		assert.Equal(t, made, b.replicasMade)
		assert.Equal(t, spares, b.state() == "RUNNING HEALTHY 1/1", b.state())
	}
}

func TestAConfigDuringAnImportStartsItAgain(t *testing.T) {
	b := newBench(t, 2)
	b.env.Timing = spec.Timing{spec.AppBuild: spec.Fixed(time.Minute)}
	b.deploy("null", "num_replicas: 1")
	b.deploy("null", "num_replicas: 2")
	b.run(45 * time.Second)
	assert.Zero(t, b.replicasMade)
	b.run(time.Second)
	assert.Equal(t, 2, b.replicasMade)
}
