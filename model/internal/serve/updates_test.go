package serve_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/rayversion"
	"github.com/raysim/raysim/model/internal/serve"
	"github.com/raysim/raysim/model/spec"
)

// subject is a Serve on which the rules of updates are tried. They wait for states, and never measure time.
type subject interface {
	put(t *testing.T, config string)
	see(t *testing.T) look
	// pass lets a little time go by.
	pass()
	// holdStarts keeps constructors from returning, or lets them.
	holdStarts(t *testing.T, held bool)
	// hang stops the only replica's process, until resume is called.
	hang(t *testing.T) (resume func())
	// answers reports whether a request succeeds. It waits long only for an answer that is expected.
	answers(expected bool) bool
}

const (
	// aWhile is how many passes a state must last to be said to stay, and atLength how many one may take to come.
	aWhile, atLength = 20, 900
	passTime         = 200 * time.Millisecond
)

type updates struct {
	*testing.T
	subject
}

func (u updates) await(what string, reached func(look) bool) (l look) {
	for range atLength {
		if l = u.see(u.T); reached(l) {
			return l
		}
		u.pass()
	}
	require.FailNow(u, "never "+what, l.String())
	return l
}

func (u updates) stays(what string, holds func(look) bool) {
	for range aWhile {
		u.pass()
		l := u.see(u.T)
		require.True(u, holds(l), "%s: %s", what, l)
	}
}

func healthy(l look) bool {
	return l.statuses() == "RUNNING/HEALTHY:1" && len(l.replicas()) == 1
}

func has(replica serve.ReplicaDetails) func(look) bool {
	return func(l look) bool { return slices.Contains(l.replicas(), replica) }
}

// deploy sends a config for one replica, and returns the one that then runs.
func (u updates) deploy(config string) serve.ReplicaDetails {
	u.put(u.T, config)
	return u.await("healthy", healthy).replicas()[0]
}

func heldConfig(capacity, code, fields string) string {
	return document(capacity, application("held:"+code, "graceful_shutdown_wait_loop_s: 0.1, "+fields))
}

// hangRules starts a replica of its own, since what an edit does to one in Ray 2.52 depends on the edits that it has had.
func (u updates) hangRules(ray rayversion.Behaviour) {
	checkedEvery := func(seconds string) string {
		return heldConfig("100", "app", "graceful_shutdown_timeout_s: 1, health_check_timeout_s: 2, health_check_period_s: "+seconds)
	}
	hung := u.deploy(checkedEvery("3600"))
	resume := u.hang(u.T)
	u.stays("a hung replica is not found between two checks", has(hung))
	u.stays("nor after three timeouts' time", has(hung))

	u.put(u.T, checkedEvery("1"))
	if !ray.TimeoutEditsSpareReplicas {
		updating := hung
		updating.State = "UPDATING"
		u.await("reconfiguring the hung replica", has(updating))
		u.stays("a replica that is being reconfigured is not checked", has(updating))
		u.stays("so it outlasts three timeouts", has(updating))
		resume()
		assert.Equal(u, hung, u.await("healthy", healthy).replicas()[0], "it runs again once it answers")
		u.hang(u.T)
	}
	u.await("rid of the hung replica", func(l look) bool { return len(l.replicas()) == 1 && l.replicas()[0].ID != hung.ID })
}

func updateRules(t *testing.T, s subject, ray rayversion.Behaviour) {
	u := updates{t, s}

	first := u.deploy(heldConfig("null", "app", "max_replicas_per_node: 2"))
	assert.Equal(t, first, u.deploy(heldConfig("null", "app", "max_replicas_per_node: 3")), "a new value of a placement option restarts nothing")
	second := u.deploy(heldConfig("100", "app", "max_replicas_per_node: 3"))
	assert.NotEqual(t, first, second, "until the next change, even of target_capacity")

	u.deploy(document("100", "{name: echo, import_path: 'held:app'}"))
	assert.Equal(t, route, u.see(t).details.Applications["echo"].RoutePrefix, "a route_prefix that is left out stays")

	// With so long a loop, only the deadline ends a replica.
	const stubborn = "graceful_shutdown_wait_loop_s: 3600, graceful_shutdown_timeout_s: "
	assert.Equal(t, second, u.deploy(document("100", application("held:app", stubborn+"1"))), "a new shutdown timeout restarts nothing")
	u.holdStarts(t, true)
	u.put(t, heldConfig("100", "other", "user_config: {version: 1}, graceful_shutdown_timeout_s: 3600"))
	starting := u.await("rid of the old replica by its own timeout", func(l look) bool {
		return len(l.replicas()) == 1 && l.replicas()[0].State == "STARTING"
	}).replicas()[0]
	u.put(t, heldConfig("100", "other", "user_config: {version: 2}, graceful_shutdown_timeout_s: 1"))
	u.stays("a replica goes on starting", has(starting))
	u.holdStarts(t, false)
	assert.Equal(t, starting.ID, u.await("healthy", healthy).replicas()[0].ID, "and is then reconfigured")

	u.hangRules(ray)
	unscaled := u.deploy(heldConfig("100", "other", ""))

	const scaled = "autoscaling_config: {min_replicas: %d, max_replicas: 1, initial_replicas: %[1]d}"
	assert.Equal(t, ray.AutoscalingKeepsReplicas, unscaled == u.deploy(heldConfig("100", "other", fmt.Sprintf(scaled, 1))), "whether gaining autoscaling keeps a replica")

	asleep := func(l look) bool { return l.statuses() == "RUNNING/HEALTHY:0" }
	u.put(t, heldConfig("100", "other", fmt.Sprintf(scaled, 0)))
	u.await("scaled to zero", asleep)
	u.put(t, document("100", application("missing:app", "")))
	u.await("failed", func(l look) bool { return l.statuses() == "DEPLOY_FAILED" })
	assert.Equal(t, ray.AutoscalesDuringImport, u.answers(ray.AutoscalesDuringImport), "whether a request wakes it after a failed import")
}

// modelled is the model as a subject.
type modelled struct{ *simulated }

func (m modelled) put(t *testing.T, config string) {
	status := 0
	m.network.Ray.Call(m.headIP, 8265, http.MethodPut, servePath, toJSON(t, onEveryAddress.Replace(config)), func(answer int, _ []byte) { status = answer })
	for status == 0 {
		m.pass()
	}
	require.Equal(t, http.StatusOK, status)
}

func (m modelled) see(t *testing.T) look { return m.look(t, 0) }

func (m modelled) pass() { m.env.Clock.RunUntil(m.env.Clock.Now() + passTime) }

func (m modelled) holdStarts(_ *testing.T, held bool) {
	if m.env.Timing[spec.ReplicaStart] = spec.ReplicaStart.Default(); held {
		m.env.Timing[spec.ReplicaStart] = spec.Fixed(time.Minute)
	}
}

func (m modelled) hang(t *testing.T) func() {
	resume, found := m.network.Ray.Dial(m.headIP, 8000).Node.Controller.Hang("", "", func(string) bool { return true }, serve.Forever)
	require.True(t, found)
	return resume
}

func (m modelled) answers(bool) bool { return m.Request(service, route).Status == http.StatusOK }

func TestUpdateRules(t *testing.T) {
	updateRules(t, modelled{newSimulated(t)}, rayversion.Behaviour{})
}
