//go:build conformance && linux

package serve_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/rayversion"
)

func TestVersionsAgainstRealRay(t *testing.T) {
	inEachRay(t, configFlags(), func(t *testing.T) {
		actual, version := startEmptyNode(t, "HeadOnly")
		release := rayversion.Nearest(version)
		require.Equal(t, release.Version, version, "the table has a row for it")

		table := release.Behaviour
		table.JoinTimeout = cmp.Or(table.JoinTimeout, 5*time.Minute)
		measured := table // the rows that one node cannot show stay as they are
		actual.askAutoscaler(t, &measured)
		actual.updateDeployment(t, &measured)
		assert.Equal(t, table, measured)

		if version != rayversion.Default {
			actual.compareConfigs(t, version, *configCount/2)
		}
	})
}

func (r *realServe) askAutoscaler(t *testing.T, measured *rayversion.Behaviour) {
	command := exec.CommandContext(t.Context(), os.Getenv(pythonVariable), "autoscaler.py")
	command.Dir, command.Env, command.Stderr = r.home, []string{"HOME=" + r.home}, os.Stderr
	output, err := command.Output()
	require.NoError(t, err)
	decoder := json.NewDecoder(strings.NewReader(string(output)))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(measured))
}

// updateDeployment edits a running deployment of two replicas, which take no CPU.
func (r *realServe) updateDeployment(t *testing.T, measured *rayversion.Behaviour) {
	deploy := func(args, fields, until string) look {
		config := fmt.Sprintf("{applications: [{route_prefix: %s, import_path: 'configured:single', args: {%s}, deployments: [{name: Front, %s}]}]}", route, args, fields)
		status, body := r.call(http.MethodPut, dashboardURL, toJSON(t, config), 2*patience)
		require.Equal(t, "200", status, string(body))
		for began := time.Now(); ; time.Sleep(5 * pollTime) {
			l := r.look(t, began)
			if strings.HasPrefix(l.statuses(), until) {
				return l
			}
			require.Less(t, l.at, 5*patience, "still %s", l)
		}
	}
	const (
		free   = "ray_actor_options: {num_cpus: 0}, "
		scaled = free + "autoscaling_config: {min_replicas: 2, max_replicas: 2}"
	)
	first := deploy("", free+"num_replicas: 1", "RUNNING/HEALTHY:1")
	elsewhere, _ := r.call(http.MethodGet, "http://127.0.0.2:8000/-/healthz", nil, patience)
	assert.Equal(t, refused, elsewhere, "a proxy on loopback, at another address of its node")

	second := deploy("", scaled, "RUNNING/HEALTHY:2")
	measured.AutoscalingKeepsReplicas = outcome{before: first, looks: []look{second}}.kept() == 1

	deploy("broken: true", scaled, "DEPLOY_FAILED/")
	// The proxy hears of the failure a moment later, so only a long run of answers shows that it goes on serving.
	measured.ServesAfterFailedStart = true
	for range 50 {
		time.Sleep(pollTime)
		measured.ServesAfterFailedStart = measured.ServesAfterFailedStart && r.request(patience) == "200 served"
	}

	// A release that does not know a field takes any value for it.
	knows := func(fields string) bool {
		status, _ := r.call(http.MethodPut, dashboardURL, toJSON(t, "{target_capacity: 0, applications: [{import_path: 'configured:single', "+fields+"}]}"), patience)
		return status == "400"
	}
	measured.LabelSelector = knows("deployments: [{name: Front, ray_actor_options: {label_selector: 5}}]")
	measured.RollingUpdatePercentage = knows("deployments: [{name: Front, rolling_update_percentage: 5}]")
	measured.ExternalScaler = knows("external_scaler_enabled: 5")
	measured.EarlyConfig = !knows("deployments: [{name: Front, request_router_config: 5}]")
	measured.TarArchives = !knows("runtime_env: {working_dir: 'file:///code.tar.gz'}")
}
