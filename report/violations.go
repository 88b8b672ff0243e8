package report

import (
	"github.com/raysim/raysim/internal/checkname"
	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/sim"
)

// newViolations keeps a check that already failed from hiding that it now fails for something more.
func newViolations(before, after *sim.Result) (diffs []CheckDiff) {
	for _, check := range after.Checks {
		earlier := before.Check(check.Name)
		// Failed requests are counted, whatever their cause.
		if check.Status != sim.Failed || earlier.Status != sim.Failed || check.Name == checkname.NoDroppedRequests {
			continue
		}
		if violation, found := result.NewViolation(earlier, check); found {
			diffs = append(diffs, CheckDiff{Name: check.Name, Change: NewlyFailing, Regression: true, Before: sim.Failed, After: sim.Failed, Message: violation.Seen})
		}
	}
	return diffs
}
