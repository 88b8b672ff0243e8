package advise

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/raysim/raysim/internal/rayservice"
)

func TestQuickHealthChecksReachEachDeploymentHoweverTheConfigIsWritten(t *testing.T) {
	for style, text := range map[string]string{
		"block":       "applications:\n- deployments:\n  - name: A\n    num_replicas: 1\n  - name: B\n    num_replicas: 2 # two\n",
		"autoscaling": "applications:\n- deployments:\n  - name: A\n    autoscaling_config:\n      max_replicas: 2\n  - name: B\n    autoscaling_config: {}\n",
		"comments":    "# no health_check_period_s, max_ongoing_requests: 5\napplications:\n- deployments:\n  - name: A\n    num_replicas: 1\n  - name: B\n    num_replicas: 2\n",
		"flow":        "applications: [{deployments: [{name: A, num_replicas: 1}, {num_replicas: 2, name: B}]}]",
		"JSON":        `{"applications":[{"deployments":[{"name":"A","num_replicas":1},` + "\n  {\n  " + `"num_replicas" : 2, "name": "B"}]}]}`,
	} {
		var settings [][2]int
		for _, app := range rayservice.ServeConfig(quickHealthChecks(text)).List("applications") {
			for _, deployment := range app.List("deployments") {
				settings = append(settings, [2]int{deployment.Int("health_check_period_s"), deployment.Int("health_check_timeout_s")})
			}
		}
		assert.Equal(t, [][2]int{{2, 5}, {2, 5}}, settings, style)
	}
}

func TestQuickHealthChecksKeepTheUsersOwnFigures(t *testing.T) {
	const text = "applications: [{deployments: [{name: A, num_replicas: 1, health_check_period_s: 60}]}]"
	assert.Equal(t, text, quickHealthChecks(text))
}
