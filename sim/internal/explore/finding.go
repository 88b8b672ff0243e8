package explore

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/checkname"
	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/sim/internal/checks"
)

var (
	// incidental matches what differs between two occurrences of one cause: names, numbers and times.
	incidental     = regexp.MustCompile(`\b(?:raycluster|pod|service|gateway|httproute|rayservice)/[\w./-]+|\S*\d\S*|\b(?:a fraction of a )?requests?\b`)
	notInFileNames = regexp.MustCompile(`[^\w-]+`)
)

// findingOf returns what a trial shows that the clean run does not, or the zero Finding.
func (s *search) findingOf(run *result.Result, record *history.History) Finding {
	finding := Finding{Checks: []string{}}
	_, ended, _ := history.Last[history.Ended](record)
	causes := map[string]string{}
	for _, name := range run.Failures() {
		// A run that never ended has no end state to compare.
		if cause, isNew := s.newFailure(run, name); isNew && (ended.Settled || !strings.HasPrefix(name, EndState)) {
			finding.Checks, causes[name] = append(finding.Checks, name), cause
		}
	}
	// Failed requests follow from most other failures, so they explain least.
	slices.SortStableFunc(finding.Checks, func(a, b string) int { return cmp.Compare(explains(b), explains(a)) })

	label, stuck := "unfinished", !ended.Settled && ended.GaveUp == "" && s.cleanSettled
	switch {
	case stuck && !slices.Contains(finding.Checks, checkname.UpgradeCompletes):
		// The scenario ignores that check, but it still knows why the run got stuck.
		finding.Cause = causeOf(checks.Violations(record, s.scenario, checkname.UpgradeCompletes)[0])
	case len(finding.Checks) > 0:
		label, finding.Cause = finding.Checks[0], causes[finding.Checks[0]]
	case len(run.Unfinished) > 0 && len(s.clean.Unfinished) == 0 && len(ended.MissedFaults) == 0:
		// A trial may move a change to when no requests flow. That leaves it untested, which is nobody's fault.
		gaps := checks.TrafficGaps(record, s.scenario)
		first := slices.IndexFunc(run.Unfinished, func(reason string) bool { return !slices.Contains(gaps, reason) })
		if first < 0 {
			return Finding{}
		}
		finding.Cause = run.Unfinished[first]
	default:
		return Finding{}
	}
	signature := fmt.Sprint(finding.Checks, incidental.ReplaceAllString(finding.Cause, "_"))
	finding.Name = fmt.Sprintf("%s-%06x", notInFileNames.ReplaceAllString(label, "-"), crc32.ChecksumIEEE([]byte(signature))>>8)
	return finding
}

// newFailure says why a check failed, and whether that is more than it does in the clean run.
func (s *search) newFailure(run *result.Result, name string) (cause string, isNew bool) {
	check := run.Check(name)
	if !slices.Contains(s.found.CleanFailures, name) {
		return causeOf(check), true
	}
	known := s.clean.Check(name)
	if name != checkname.NoDroppedRequests {
		violation, isNew := result.NewViolation(known, check)
		return causeOf(result.Check{Violations: []result.Violation{violation}}), isNew
	}
	// Only their words tell one cause of failed requests from another.
	gist := func(violation result.Violation) string { return incidental.ReplaceAllString(violation.Seen, "_") }
	first := slices.IndexFunc(check.Violations, func(violation result.Violation) bool {
		return !slices.ContainsFunc(known.Violations, func(other result.Violation) bool { return gist(other) == gist(violation) })
	})
	check.Violations = check.Violations[max(first, 0):]
	return causeOf(check), clearlyMore(run.Metrics.FailedRequests, s.clean.Metrics.FailedRequests)
}

// clearlyMore compares failed requests, with the tolerance to which the models are held to a real cluster.
func clearlyMore(failed, than int64) bool { return failed > than+max(than/5, min(than, 5)) }

func causeOf(check result.Check) string {
	if len(check.Violations) == 0 {
		return check.Message
	}
	first := check.Violations[0]
	return strings.Join(append([]string{first.Seen}, first.Reasons[:min(len(first.Reasons), 1)]...), ": ")
}

func explains(check string) int {
	switch check {
	case checkname.OperatorHealthy, checkname.UpgradeCompletes:
		return 2
	case checkname.NoDroppedRequests, checkname.ServiceReachable:
		return 0
	}
	return 1
}
