package checks

import (
	"fmt"
	"time"

	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/model/history"
)

func upgradeCompletes(r *run) result.Check {
	var violations []result.Violation
	if at, aside, found := history.Last[history.SetAside](r.history); found {
		violations = r.stuckAt(at, aside.Stuck)
	}
	if at, stuck, found := history.Last[history.Stuck](r.history); found {
		violations = append(violations, r.stuckAt(at, stuck)...)
	}
	if len(violations) == 0 && !r.ended.Settled {
		return skipped("the run was cut short before it could settle")
	}
	return judged(violations, "settled at %s", words.Time(r.endedAt))
}

func (r *run) stuckAt(at time.Duration, stuck history.Stuck) (violations []result.Violation) {
	for _, awaited := range stuck.Awaited {
		what := awaited.What
		if awaited.Object.Name != "" {
			what = awaited.Object.String() + " " + what
		}
		expected, seen := "the run to settle", fmt.Sprintf("%s (since %s)", what, words.Time(awaited.Since))
		if stuck.LastProgress < at {
			expected, seen = "progress within "+r.scenario.SettleTimeout.String(), seen+", and nothing has moved since "+words.Time(stuck.LastProgress)
		}
		violations = append(violations, result.Violation{
			Seconds: result.Seconds(at), Object: awaited.Object.String(), Expected: expected, Seen: seen, Reasons: awaited.Reasons, Aspects: []string{awaited.What},
		})
	}
	if len(violations) == 0 {
		return []result.Violation{{Seconds: result.Seconds(at), Expected: "a quiet period", Seen: "the run never settled"}}
	}
	return violations
}
