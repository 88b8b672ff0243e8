package checks

import (
	"fmt"
	"strings"

	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/sim/internal/story"
)

func noPrunedFields(r *run) Outcome {
	var failures, warnings []Violation
	for _, skew := range story.Skews(r.history) {
		if skew.Defaulted {
			continue
		}
		violation := Violation{
			At: skew.At, Object: skew.Object, Expected: "the CRD to keep every field", Reasons: []string{"what followed: " + skew.Followed},
			Seen: fmt.Sprintf("the %s CRDs lack %s, which %s wrote in %s", skew.Lacking, skew.Path, skew.Writer, skew.Object),
		}
		if skew.Writer == history.User {
			violation.Seen = strings.Replace(violation.Seen, "which user wrote", "which you wrote", 1)
			failures = append(failures, violation)
		} else {
			warnings = append(warnings, violation)
		}
	}
	return judgedOrWarned(failures, warnings, "the CRDs dropped no field")
}
