package sim

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/scenarios"
)

// The library's manifests, each with a service named ranker.
const (
	blueGreenService   = "manifests: [library:manifests/ranker.yaml]\n"
	incrementalService = "manifests: [library:manifests/ranker-incremental.yaml]\n"
	gpuService         = "manifests: [library:manifests/ranker-gpu.yaml]\n"
)

// sharedRunner reads each release's CRDs once for all the tests.
var sharedRunner = &Runner{}

func scenarioOf(t *testing.T, body string) *scenarios.Scenario {
	t.Helper()
	scenario, err := scenarios.Parse([]byte("apiVersion: raysim/v1\nkind: Scenario\n"+body), "testdata/inline.yaml")
	require.NoError(t, err)
	return scenario
}

func play(t *testing.T, body string) *Result {
	t.Helper()
	result, err := sharedRunner.Run(t.Context(), scenarioOf(t, body))
	require.NoError(t, err)
	return result
}

// explanation is all that a result says about what went wrong.
func explanation(result *Result) (text string) {
	for _, check := range result.Checks {
		if check.Status == Failed || check.Status == Warned {
			text += check.Name + ": " + check.Message + "\n"
			for _, violation := range check.Violations {
				text += violation.Seen + "\n"
				for _, reason := range violation.Reasons {
					text += reason + "\n"
				}
			}
		}
	}
	for _, reason := range result.Unfinished {
		text += reason + "\n"
	}
	return text
}

// storyCase is a scenario, and what must come of it.
type storyCase struct {
	body string
	// fails is exactly the checks that fail. With none, the verdict is a pass unless inconclusive is set.
	fails        []string
	inconclusive bool
	says         string
	also         func(*testing.T, *Result)
}

func tell(t *testing.T, stories map[string]storyCase) {
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := play(t, story.body)
			why := explanation(result)
			require.ElementsMatch(t, story.fails, result.Failures(), why)
			if len(story.fails) == 0 {
				require.Equal(t, story.inconclusive, result.Verdict == Inconclusive, why)
			}
			require.Regexp(t, story.says, why)
			if story.also != nil {
				story.also(t, result)
			}
		})
	}
}

func needsOtherBuilds(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("builds another operator")
	}
}
