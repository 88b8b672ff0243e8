package engine

import (
	"regexp"
	"slices"

	"github.com/raysim/raysim/scenarios"
)

// tracesOfAPass finds what even an idle reconcile changes: the counts of calls, the times in a status, and Events.
var tracesOfAPass = regexp.MustCompile(`\bcalls\s*\(|resourceVersion|Time\b|["'](?i:events?)\b`)

// watchesEachPass reports whether an expression that is evaluated as time goes by could tell that a reconcile was skipped.
func watchesEachPass(scenario *scenarios.Scenario) bool {
	var watched []string
	for _, check := range scenario.Checks.Custom {
		watched = append(watched, check.Always, check.Eventually)
	}
	for _, step := range scenario.Steps {
		if step.Wait != nil {
			watched = append(watched, step.Wait.Until)
		}
	}
	return slices.ContainsFunc(watched, tracesOfAPass.MatchString)
}
