package main

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/sim"
)

// behaviour is what the operator did in a run, without its wording or the exact times. It owes nothing to the checks,
// so it can tell a mutant that they miss from one that changes nothing.
type behaviour struct {
	deeds           sets.Set[string]
	writes, seconds float64
}

var (
	unsteadyField = regexp.MustCompile(`(^|\.)(message|uid|resourceVersion|generation|observedGeneration|managedFields.*|ray\.io/hash.*)"?\]?$`)
	// Generated names, times, addresses, UIDs, node ports and places in lists.
	unsteadyText = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5}\b|\d{4}-\d\d-\d\dT[\d:.]+Z|\b\d+\.\d+\.\d+\.\d+\b|[0-9a-f-]{36}|\b3[012]\d{3}\b|\[\d+\]`)
	secretField  = regexp.MustCompile(`^(data|stringData)\b`)
)

func behaviourOf(run *sim.Result) behaviour {
	b := behaviour{deeds: sets.New[string](), seconds: run.VirtualSeconds}
	did := func(deed string) { b.deeds.Insert(unsteadyText.ReplaceAllString(deed, "")) }
	for _, entry := range run.History.Entries {
		switch fact := entry.Fact.(type) {
		case history.ServeConfigured:
			did(fact.String())
		case history.Write:
			if fact.Actor != history.Operator || fact.Ref.Kind.Kind == "Event" {
				continue
			}
			b.writes++
			if fact.Verb == history.Deleted || fact.After == nil {
				did("deleted " + fact.Ref.String())
				continue
			}
			for _, edit := range object.Edits(fact.After, fact.Before) {
				if path := edit.Path.String(); unsteadyField.MatchString(path) || secretField.MatchString(path) {
					did(fmt.Sprintf("%s %s", fact.Ref, path))
				} else {
					did(fmt.Sprintf("%s %s=%v", fact.Ref, path, edit.Want))
				}
			}
		}
	}
	return b
}

// change names one way in which a run differs from b, or returns "".
func (b behaviour) change(now behaviour) string {
	differ := func(a, b, least float64) bool { return math.Abs(a-b) > max(least, a/4) }
	lost, gained := slices.Sorted(maps.Keys(b.deeds.Difference(now.deeds))), slices.Sorted(maps.Keys(now.deeds.Difference(b.deeds)))
	switch {
	case len(lost) > 0:
		return fmt.Sprintf("no longer: %.200s", lost[0])
	case len(gained) > 0:
		return fmt.Sprintf("now: %.200s", gained[0])
	case differ(b.writes, now.writes, 10):
		return fmt.Sprintf("%g writes, not %g", now.writes, b.writes)
	case differ(b.seconds, now.seconds, 10):
		return fmt.Sprintf("it takes %gs, not %gs", now.seconds, b.seconds)
	}
	return ""
}
