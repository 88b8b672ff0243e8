package result

import (
	"regexp"
	"slices"
	"strings"
)

// MostAlike is how many violations of one kind a check keeps.
const MostAlike = 20

var (
	podName = regexp.MustCompile(`pod/[\w./#-]*\w`)
	// Kubernetes draws suffixes from an alphabet with no vowels.
	generatedSuffix = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5}\b`)
)

// WithoutGeneratedNames drops from a text the parts of names that differ from run to run.
func WithoutGeneratedNames(text string) string {
	return generatedSuffix.ReplaceAllString(podName.ReplaceAllString(strings.ReplaceAll(text, "-raycluster-", "-"), "pod"), "")
}

// violationKind leaves out when a violation happened, how it is worded, and which names were generated.
type violationKind struct{ service, object, expected, aspect string }

func kindsOf(violation Violation, withAspects bool) (kinds []violationKind) {
	kind := violationKind{service: violation.Service, object: WithoutGeneratedNames(violation.Object), expected: WithoutGeneratedNames(violation.Expected)}
	if !withAspects || len(violation.Aspects) == 0 {
		return []violationKind{kind}
	}
	for _, aspect := range violation.Aspects {
		kind.aspect = WithoutGeneratedNames(aspect)
		kinds = append(kinds, kind)
	}
	return kinds
}

// Thinned returns a check with no more than MostAlike violations of a kind, so that many of one cannot hide another.
func Thinned(check Check) Check {
	all, seen := check.Violations, map[violationKind]int{}
	check.Violations, check.ViolationCount = nil, len(all)
	for _, violation := range all {
		isKept := false
		for _, kind := range kindsOf(violation, true) {
			seen[kind]++
			isKept = isKept || seen[kind] <= MostAlike
		}
		if isKept {
			check.Violations = append(check.Violations, violation)
		}
	}
	return check
}

// NewViolation finds the first violation of a check that an earlier run's has no match for.
func NewViolation(earlier, check Check) (Violation, bool) {
	// An older report has no aspects, or only its first violations and no count.
	withAspects := slices.ContainsFunc(earlier.Violations, func(v Violation) bool { return len(v.Aspects) > 0 })
	if earlier.ViolationCount == 0 && len(earlier.Violations) == MostAlike {
		check.Violations = check.Violations[:min(len(check.Violations), MostAlike)]
	}
	known := map[violationKind]int{}
	for _, violation := range earlier.Violations {
		for _, kind := range kindsOf(violation, withAspects) {
			known[kind]++
		}
	}
	for _, violation := range check.Violations {
		for _, kind := range kindsOf(violation, withAspects) {
			if known[kind]--; known[kind] < 0 {
				return violation, true
			}
		}
	}
	if earlier.ViolationCount > 0 && check.ViolationCount > earlier.ViolationCount {
		return check.Violations[len(check.Violations)-1], true // it is among those that were left out
	}
	return Violation{}, false
}
