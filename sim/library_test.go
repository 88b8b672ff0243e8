package sim

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/checkname"
	"github.com/raysim/raysim/internal/golden"
	"github.com/raysim/raysim/scenarios"
)

func loadLibrary(t *testing.T) (library []*scenarios.Scenario) {
	for _, name := range scenarios.Library() {
		scenario, err := scenarios.Load("library:" + name)
		require.NoError(t, err)
		library = append(library, scenario)
	}
	return library
}

// versionsOf lists the operators that a scenario runs and the CRDs that it names, in order.
func versionsOf(scenario *scenarios.Scenario) (operators, crds []string) {
	add := func(list *[]string, version string) {
		if version != "" && !slices.Contains(*list, version) {
			*list = append(*list, version)
		}
	}
	release := scenarios.Current
	for _, step := range append([]scenarios.Step{{Operator: &scenario.Operator, CRDs: &scenario.CRDs}}, scenario.Steps...) {
		if operator := step.Operator; operator != nil {
			if operator.Release != "" {
				release = operator.Release
			}
			if len(operator.Overrides) > 0 {
				add(&operators, release+" with overrides")
			} else {
				add(&operators, release)
			}
		}
		if step.CRDs != nil {
			add(&crds, step.CRDs.Release)
		}
	}
	return operators, crds
}

func needsOnlyDefaultOperator(scenario *scenarios.Scenario) bool {
	operators, crds := versionsOf(scenario)
	return slices.Equal(operators, []string{scenarios.Current}) && len(crds) == 0 && len(scenario.Addons) == 0
}

func TestLibrary(t *testing.T) {
	t.Parallel()
	library := slices.DeleteFunc(loadLibrary(t), func(scenario *scenarios.Scenario) bool {
		// TestUpstream runs those that restate KubeRay's tests.
		return strings.HasPrefix(scenario.Name, upstreamPrefix) || testing.Short() && !needsOnlyDefaultOperator(scenario)
	})
	hazards, seen := 0, map[string][]Status{}
	for i, outcome := range new(Runner).RunAll(t.Context(), library, nil) {
		t.Run(library[i].Name, func(t *testing.T) {
			require.NoError(t, outcome.Err)
			result := outcome.Result
			for _, name := range result.Failures() {
				t.Logf("%s: %s", name, result.Check(name).Message)
			}
			require.Equal(t, Pass, result.Outcome(), "expected to fail: %v; unfinished: %v", result.ExpectedFailures, result.Unfinished)
			if result.Cost.SkippedPasses > 0 && !testing.Short() {
				t.Parallel()
				requireSameWithEveryPass(t, library[i], result)
			}
		})
		if outcome.Err != nil {
			continue
		}
		if outcome.Result.Expectation == Met {
			hazards++
		}
		for _, check := range outcome.Result.Checks {
			// A required check that was not judged fails with no violation, which shows nothing about the check.
			if check.Status != Failed || len(check.Violations) > 0 {
				seen[check.Name] = append(seen[check.Name], check.Status)
			}
		}
	}
	assert.GreaterOrEqual(t, hazards, 20)
	if testing.Short() {
		return
	}
	t.Run("every check can fail", func(t *testing.T) {
		for _, name := range checkname.All() {
			worst := Failed
			if name == checkname.QuietAtRest {
				worst = Warned
			}
			assert.True(t, slices.Contains(seen[name], worst), "no scenario of the library makes %s %s", name, worst)
			assert.True(t, slices.Contains(seen[name], Passed), "no scenario of the library passes %s", name)
		}
	})
}

func TestLibraryPage(t *testing.T) {
	const page, marker = "../docs/library.md", "<!-- generated: library -->\n"
	asText := strings.NewReplacer(`\`, `\\`, "|", `\|`, "*", `\*`, "<", `\<`, "[", `\[`, "`", "\\`", "\n", " ").Replace
	table := "| Command | What happens | Fails | KubeRay | Source |\n|---|---|---|---|---|\n"
	for _, scenario := range loadLibrary(t) {
		assert.NotEmpty(t, scenario.Description, scenario.Name)
		fails := ""
		if scenario.Expect != nil {
			fails = "`" + strings.Join(scenario.Expect.Fail, "`, `") + "`"
		}
		operators, crds := versionsOf(scenario)
		releases := strings.Join(operators, ", then ")
		if len(crds) > 0 && !slices.Equal(crds, operators[1:]) {
			releases += "; CRDs of " + strings.Join(crds, ", then ")
		}
		table += fmt.Sprintf("| `raysim run %s` | %s | %s | %s | %s |\n",
			scenario.Name, asText(strings.TrimSpace(scenario.Description)), fails, releases, asText(scenario.Source))
	}

	written, err := os.ReadFile(page)
	require.NoError(t, err)
	require.Contains(t, string(written), marker)
	wanted := regexp.MustCompile(marker+`(\|.*\n)*`).ReplaceAllLiteral(written, []byte(marker+table))
	golden.Equal(t, page, string(wanted))
}

// An assertion of the symptom would fail once the problem is cured, so the symptoms that no check names are held here.
func TestHazardsFailForTheirOwnReason(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs other builds of the operator")
	}
	t.Parallel()
	for name, reason := range map[string]string{
		"exposure-oauth-bypass":     "OAuth",
		"exposure-suspend-original": "clusterrolebinding/lab-default-auth",
		"proposal-origin-labels":    "RAY_SERVE_KV_TIMEOUT_S",
		"proposal-suspend-gateway":  "deleted gateway/edge/public",
		"proposal-suspend-orphan":   "gateway/ranker-gateway",
	} {
		scenario, err := scenarios.Load("library:" + name)
		require.NoError(t, err)
		result, err := new(Runner).Run(t.Context(), scenario)
		require.NoError(t, err)
		assert.Contains(t, fmt.Sprint(result.Checks), reason, name)
	}
}
