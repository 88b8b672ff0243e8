package sim

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/scenarios"
)

// BenchmarkUpgrade is for profiling the engine. Each run has a Runner of its own, as a command does.
func BenchmarkUpgrade(b *testing.B) {
	for name, service := range map[string]string{"blue-green": blueGreenService, "incremental": incrementalService} {
		b.Run(name, func(b *testing.B) {
			text := "apiVersion: raysim/v1\nkind: Scenario\n" + service + "steps: [{wait: ready}, {rollout: ranker}, {sleep: 14m}]"
			scenario, err := scenarios.Parse([]byte(text), "inline.yaml")
			require.NoError(b, err)
			for b.Loop() {
				result, err := (&Runner{}).Run(b.Context(), scenario)
				require.NoError(b, err)
				require.Equal(b, Pass, result.Verdict)
			}
		})
	}
}
