package serve

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/clock"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/cluster"
	"github.com/raysim/raysim/model/spec"
)

// bench is a Controller with a head that has no CPU, and workers.
type bench struct {
	*Controller
	t       *testing.T
	head    *Node
	workers []*Node
	// ongoing is the steady number of requests in the application.
	ongoing float64
}

func newBench(t *testing.T, workerCPUs ...float64) *bench {
	ticks := clock.New(time.Time{})
	b := &bench{t: t}
	b.Controller = New(&cluster.Env{Clock: ticks, History: history.New(ticks)}, object.Ref{Kind: object.RayCluster, Name: "ray"}, Options{Load: b})
	b.head = b.Join("head", true, Resources{CPU: 0})
	for i, cpus := range workerCPUs {
		b.workers = append(b.workers, b.Join(fmt.Sprint("worker", i), false, Resources{CPU: cpus}))
	}
	return b
}

func (b *bench) RequestSeconds(*App) float64 { return b.ongoing * b.env.Clock.Now().Seconds() }

func (b *bench) BusyUntil(*App) time.Duration { return 0 }

func (b *bench) run(duration time.Duration) { b.env.Clock.RunUntil(b.env.Clock.Now() + duration) }

func (b *bench) put(config string) {
	b.Put([]byte(config), func(status int, body string) { require.Equal(b.t, http.StatusOK, status, body) })
}

func oneDeployment(capacity any, fields string) string {
	return fmt.Sprintf("{target_capacity: %v, applications: [{import_path: a.b, deployments: [{name: D, %s}]}]}", capacity, fields)
}

func (b *bench) deploy(capacity any, fields string) {
	b.put(oneDeployment(capacity, fields))
	b.run(15 * time.Second)
}

func (b *bench) deployment() *Deployment { return b.apps[0].deployments[0] }

// state is what GET shows, as "application deployment running/target".
func (b *bench) state() string {
	var details Details
	_, body := b.Get()
	require.NoError(b.t, json.Unmarshal(body, &details))
	app := details.Applications["default"]
	return fmt.Sprintf("%s %s %d/%d", app.Status, app.Deployments["D"].Status, len(b.deployment().Serving()), app.Deployments["D"].TargetNumReplicas)
}

func TestCapacityRoundsHalfUpAndToAtLeastOne(t *testing.T) {
	for _, c := range [][3]int{
		{10, 25, 3}, {10, 24, 2}, {5, 50, 3}, {3, 50, 2}, {4, 10, 1}, {1, 1, 1}, {2, 20, 1}, {2, 80, 2},
		{5, 0, 0}, {5, 20, 1}, {5, 24, 1}, {5, 40, 2}, {5, 100, 5}, {0, 50, 0},
	} {
		assert.Equal(t, c[2], adjust(c[0], float64(c[1])), "%d replicas at %d%%", c[0], c[1])
	}
}

func TestInitialReplicasIsTheFloorOnlyWhileCapacityRises(t *testing.T) {
	for _, c := range []struct {
		capacities []any
		floor      int
	}{
		{[]any{50}, 4}, {[]any{50, 100}, 8}, {[]any{25, 50, 50}, 4},
		{[]any{100, 50}, 1}, {[]any{100, 50, 50}, 1}, {[]any{"null", 100}, 2}, {[]any{50, "null"}, 2},
	} {
		b := newBench(t, 10)
		for _, capacity := range c.capacities {
			b.deploy(capacity, "autoscaling_config: {min_replicas: 2, initial_replicas: 8, max_replicas: 10}")
		}
		b.run(time.Hour)
		assert.Len(t, b.deployment().Serving(), c.floor, "idle after the capacities %v", c.capacities)
	}
}

func TestLoadScalesAfterTheDelayAndLeavesTheAppRunning(t *testing.T) {
	b := newBench(t, 3)
	b.ongoing = 7
	b.deploy("null", "autoscaling_config: {max_replicas: 10}")
	b.run(20 * time.Second)
	assert.Equal(t, "RUNNING HEALTHY 1/1", b.state())
	b.run(30 * time.Second)
	assert.Equal(t, "RUNNING UPSCALING 3/4", b.state())
	assert.Len(t, b.Unplaced(), 1)
}

func TestAnUpdateTakesAFifthOfTheReplicasAtATime(t *testing.T) {
	for replicas, batch := range map[int]int{1: 1, 9: 1, 10: 2, 16: 3} {
		for _, edit := range []string{"user_config: {a: 1}", "ray_actor_options: {num_cpus: 0.5}"} {
			b := newBench(t, 20)
			b.deploy("null", fmt.Sprint("num_replicas: ", replicas))
			b.put(oneDeployment("null", fmt.Sprintf("num_replicas: %d, %s", replicas, edit)))
			fewest := replicas
			for range 600 {
				b.run(50 * time.Millisecond)
				fewest = min(fewest, len(b.deployment().Serving()))
			}
			assert.Equal(t, replicas-batch, fewest, "%d replicas, %s", replicas, edit)
			assert.Equal(t, fmt.Sprintf("RUNNING HEALTHY %d/%[1]d", replicas), b.state())
		}
	}
}

func TestAConstructorIsTriedThreeTimesForEachReplica(t *testing.T) {
	b := newBench(t, 4)
	b.options.Hints = []spec.ServeHint{{Fails: "constructor"}}
	b.deploy("null", "num_replicas: 1")
	b.run(time.Hour)
	assert.Equal(t, "DEPLOY_FAILED DEPLOY_FAILED 0/1", b.state())
	assert.Equal(t, 3, b.replicasMade)
	assert.True(t, b.deployment().Unavailable())
}

func TestAWorkerHasAProxyOnlyWhileItHostsAReplica(t *testing.T) {
	b := newBench(t, 1)
	health := func() []int { return []int{b.head.Healthz(8000), b.workers[0].Healthz(8000)} }
	assert.Equal(t, []int{0, 0}, health())
	b.deploy(0, "num_replicas: 1")
	assert.Equal(t, []int{200, 0}, health())
	b.deploy(100, "num_replicas: 1")
	assert.Equal(t, []int{200, 200}, health())
	b.deploy(0, "num_replicas: 1")
	assert.Equal(t, []int{200, 503}, health(), "draining")
	b.run(20 * time.Second)
	assert.Equal(t, []int{200, 0}, health())
}

func TestScalingDownEmptiesTheEmptiestNode(t *testing.T) {
	b := newBench(t, 1, 3)
	b.deploy(100, "num_replicas: 4")
	b.deploy(75, "num_replicas: 4")
	assert.Equal(t, []int{0, 3}, []int{b.workers[0].hosting, b.workers[1].hosting})
}

func TestALostReplicaIsReplacedOnceRayNotices(t *testing.T) {
	b := newBench(t, 2, 2)
	b.deploy("null", "num_replicas: 2, max_replicas_per_node: 1")
	b.workers[0].Die("it crashed", 15*time.Second)
	b.run(14 * time.Second)
	assert.Equal(t, "RUNNING HEALTHY 1/2", b.state())
	b.run(time.Minute)
	assert.Equal(t, "UNHEALTHY UNHEALTHY 1/2", b.state())
	b.Join("spare", false, Resources{CPU: 1})
	b.run(5 * time.Second)
	assert.Equal(t, "RUNNING HEALTHY 2/2", b.state())
}

func TestReplicasServeWithoutTheHead(t *testing.T) {
	b := newBench(t, 1)
	b.deploy("null", "num_replicas: 1")
	replicas := b.deployment().Serving()
	b.Suspend()
	b.run(time.Minute)
	status, _ := b.Get()
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.Equal(t, http.StatusOK, b.workers[0].Healthz(8000))
	b.Resume()
	b.run(5 * time.Second)
	assert.Equal(t, "RUNNING HEALTHY 1/1", b.state())
	assert.Same(t, replicas[0], b.deployment().Serving()[0])
}

func TestTheLongestRoutePrefixWins(t *testing.T) {
	b := newBench(t, 3)
	b.put("applications: [{name: root, import_path: a.b}, {name: a, import_path: a.b, route_prefix: /a}, {name: b, import_path: a.b, route_prefix: /a/b}]")
	assert.Nil(t, b.Match("/"))
	b.run(15 * time.Second)
	for path, app := range map[string]string{"/": "root", "/ab": "root", "/a": "a", "/a?b": "a", "/a/bc": "a", "/a/b/c": "b"} {
		assert.Equal(t, app, b.Match(path).Name, path)
	}
}
