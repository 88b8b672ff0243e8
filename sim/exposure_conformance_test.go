//go:build conformance

package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/model/spec"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim"
)

// The first scenario leans on server-side apply, the finalizer and garbage collection, the second on a host's refusal.
func TestExposureAgreesOnBothBackends(t *testing.T) {
	for name, exposed := range map[string]sim.Status{"exposure-openshift-oauth": sim.Passed, "exposure-kubernetes-no-oauth-original": sim.Failed} {
		t.Run(name, func(t *testing.T) {
			scenario, err := scenarios.Load(name)
			require.NoError(t, err)
			scenario.Timing = spec.Timing{spec.PodStart: spec.Fixed(time.Second), spec.RayStart: spec.Fixed(time.Second)}

			statuses := map[sim.Backend]map[string]sim.Status{}
			reasons := map[sim.Backend][]string{}
			for _, backend := range []sim.Backend{sim.Simulated, sim.Envtest} {
				result, err := (&sim.Runner{Backend: backend}).Run(t.Context(), scenario)
				require.NoError(t, err)
				assert.Equal(t, sim.Pass, result.Outcome(), "%s: %v %v", backend, result.Failures(), result.Unfinished)
				statuses[backend] = map[string]sim.Status{}
				for _, check := range result.Checks {
					statuses[backend][check.Name] = check.Status
				}
				for _, violation := range result.Check("dashboard-exposed").Violations {
					reasons[backend] = append(reasons[backend], violation.Reasons...)
				}
			}
			assert.Equal(t, exposed, statuses[sim.Envtest]["dashboard-exposed"])
			assert.Equal(t, statuses[sim.Simulated], statuses[sim.Envtest])
			assert.Equal(t, reasons[sim.Simulated], reasons[sim.Envtest])
		})
	}
}
