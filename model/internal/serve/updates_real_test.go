//go:build conformance && linux

package serve_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayversion"
)

func TestUpdateRulesOnRealServe(t *testing.T) {
	inEachRay(t, nil, func(t *testing.T) {
		home, stated := startRay(t, clusterCPUs)
		t.Logf("Ray %s", stated)
		version, _ := rayversion.Of("", stated)
		updateRules(t, actual{&realServe{home: home}}, rayversion.Nearest(version).Behaviour)
	})
}

// actual is real Serve as a subject.
type actual struct{ *realServe }

func (a actual) put(t *testing.T, config string) {
	// The sessions' request timeout would cut short a request that waits for a slow start.
	body := toJSON(t, strings.Replace(config, "request_timeout_s", "keep_alive_timeout_s", 1))
	status, answer := a.call(http.MethodPut, dashboardURL, body, 3*patience)
	require.Equal(t, "200", status, string(answer))
}

func (a actual) see(t *testing.T) look { return a.look(t, time.Now()) }

func (actual) pass() { time.Sleep(passTime) }

func (a actual) holdStarts(t *testing.T, held bool) {
	if gate := filepath.Join(a.home, "hold"); held {
		require.NoError(t, os.WriteFile(gate, nil, 0o600))
	} else {
		require.NoError(t, os.Remove(gate))
	}
}

func (a actual) hang(t *testing.T) func() {
	var details object.Object
	_, body := a.call(http.MethodGet, dashboardURL, nil, patience)
	require.NoError(t, json.Unmarshal(body, &details))
	pid := details.List("applications", "echo", "deployments", "Echo", "replicas")[0].Int("pid")
	require.Greater(t, pid, 1)
	require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP)) // the sandbox's PID namespace holds only this test's Ray
	return func() { require.NoError(t, syscall.Kill(pid, syscall.SIGCONT)) }
}

func (a actual) answers(expected bool) bool {
	wait := 15 * time.Second
	if expected {
		wait = 3 * patience
	}
	return strings.HasPrefix(a.request(wait), "200")
}
