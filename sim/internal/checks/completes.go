package checks

import (
	"fmt"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/model/history"
)

func upgradeCompletes(r *run) Outcome {
	at, stuck, found := history.Last[history.Stuck](r.history)
	if !found {
		if r.ended.Settled {
			return judged(nil, "settled at %s", words.Time(r.endedAt))
		}
		return skipped("the run was cut short before it could settle")
	}
	var violations []Violation
	for _, awaited := range stuck.Awaited {
		what := awaited.What
		if awaited.Object.Name != "" {
			what = awaited.Object.String() + " " + what
		}
		violations = append(violations, Violation{
			At: at, Object: awaited.Object, Expected: "progress within " + r.scenario.SettleTimeout.String(), Reasons: awaited.Reasons,
			Seen: fmt.Sprintf("%s (since %s), and nothing has moved since %s", what, words.Time(awaited.Since), words.Time(stuck.LastProgress)),
		})
	}
	if len(violations) == 0 {
		violations = []Violation{{At: at, Expected: "a quiet period", Seen: "the run never came to rest"}}
	}
	return judged(violations, "")
}
