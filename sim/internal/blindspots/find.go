package blindspots

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/scenarios"
)

// namedSubjects is how many of the things that a blind spot groups its text names.
const namedSubjects = 5

// Find returns the blind spots of a run, those that its change touches first. notes say what checks.accept did.
func Find(record *history.History, scenario *scenarios.Scenario, unread ...Unread) (spots []result.BlindSpot, notes []string) {
	around := observe(record, scenario)
	touched, others := findingsOf(unread)
	objects, originals := input{}, input{}
	for _, e := range editsOf(record, scenario) {
		before, after := maps.Clone(objects), maps.Clone(objects)
		for ref, change := range e.changes {
			if originals[ref] == nil && e.underTest {
				originals.set(ref, change.before)
			}
			before.set(ref, change.before)
			after.set(ref, change.after)
			if change.before == nil || objects[ref] != nil {
				objects.set(ref, change.after)
			} else if change.after == nil {
				delete(before, ref) // controllers make their objects again
			}
		}
		now := take(around, after, e.at)
		if e.underTest {
			touched = slices.Concat(touched, differing(take(around, before, e.at), now, e.changes), cuts(around, originals, after, e.changes))
		}
		others = append(others, slices.DeleteFunc(now, func(f finding) bool { return f.topic.onlyIfEdited || objects[f.site.owner] == nil })...)
	}
	touched = slices.Concat(touched, unseenMachines(record, scenario, around, objects), lostRedis(record, around, objects), lostOperator(record, around, objects),
		rewrittenPaths(record, around, objects))
	return group(touched, append(others, around.findings...), scenario.Checks.Accept)
}

func (in input) set(ref object.Ref, o object.Object) {
	if in[ref] = o; o == nil {
		delete(in, ref)
	}
}

// edit is what the user changed between two waits.
type edit struct {
	at time.Duration
	// underTest is false for the manifests, and for steps that adjust them before any time has passed.
	underTest bool
	changes   map[object.Ref]change
}

type change struct{ before, after object.Object }

func editsOf(record *history.History, scenario *scenarios.Scenario) []*edit {
	edits := []*edit{{changes: map[object.Ref]change{}}}
	note := func(at time.Duration, ref object.Ref, before, after object.Object) {
		e := edits[len(edits)-1]
		if earlier, found := e.changes[ref]; found {
			before = earlier.before
		}
		e.at, e.changes[ref] = at, change{before, after}
	}
	for _, entry := range record.Entries {
		switch fact := entry.Fact.(type) {
		case history.StepBegan:
			if steps := scenario.Steps; fact.Index < len(steps) && (steps[fact.Index].Wait != nil || steps[fact.Index].Sleep != nil) {
				edits = append(edits, &edit{underTest: true, changes: map[object.Ref]change{}})
			}
		case history.Inert:
			note(entry.At, fact.Ref, fact.Before, fact.After)
		case history.Write:
			if fact.Actor == history.User && fact.Verb == history.Deleted {
				note(entry.At, fact.Ref, fact.Before, nil)
			} else if fact.Actor == history.User {
				note(entry.At, fact.Ref, fact.Before, fact.After)
			}
		}
	}
	return slices.DeleteFunc(edits, func(e *edit) bool { return len(e.changes) == 0 })
}

// differing returns the findings that an edit adds, alters or removes.
func differing(before, after []finding, changes map[object.Ref]change) (touched []finding) {
	only := func(these, those []finding, counts func(finding) bool) {
		known := map[string]bool{}
		for _, f := range those {
			known[f.identity()] = true
		}
		for _, f := range these {
			c, edited := changes[f.site.owner]
			// With no earlier value, nothing shows that a setting used to work; and a service that is gone needs none.
			isNew, isGone := edited && c.before == nil, edited && c.after == nil
			moot := f.topic.onlyIfEdited && (isNew || isGone) || isGone && f.site.owner.Kind.Group == object.RayService.Group
			if !known[f.identity()] && counts(f) && !moot {
				touched = append(touched, f)
			}
		}
	}
	only(after, before, func(f finding) bool { return !f.topic.safeToAdd })
	only(before, after, func(f finding) bool { return !f.topic.safeToRemove })
	return touched
}

// group makes one blind spot of each topic's findings, apart from those that are accepted.
func group(touched, others []finding, accept []string) (spots []result.BlindSpot, notes []string) {
	spots = []result.BlindSpot{}
	first, accepted := map[string]finding{}, map[string][]string{}
	for n, f := range slices.Concat(touched, others) {
		name, isAccepted := f.topic.name, false
		for _, entry := range accept {
			if strings.EqualFold(entry, name) || strings.EqualFold(entry, name+"/"+f.subject) {
				accepted[entry], isAccepted = appendNew(accepted[entry], f.subject), true
			}
		}
		if isAccepted {
			continue
		}
		if _, listed := first[name]; !listed {
			first[name] = f
			spots = append(spots, result.BlindSpot{Name: name, Object: cmp.Or(f.site.where, f.site.owner.String()), Field: f.site.path.String(), Remedy: f.topic.remedy})
		}
		spot := &spots[slices.IndexFunc(spots, func(spot result.BlindSpot) bool { return spot.Name == name })]
		if spot.Subjects = appendNew(spot.Subjects, f.subject); n < len(touched) {
			spot.Changed = appendNew(spot.Changed, f.subject)
		}
	}
	for i, spot := range spots {
		f, named := first[spot.Name], slices.Clone(spot.Subjects)
		if f.topic == untestedRoute && f.site.unfollowed[f.site.owner] != "" {
			named[0] += " (" + f.site.unfollowed[f.site.owner] + ")"
		}
		spots[i].Why = fmt.Sprintf(f.topic.why, words.List(named, namedSubjects))
	}
	slices.SortStableFunc(spots, func(a, b result.BlindSpot) int {
		return cmp.Or(min(len(b.Changed), 1)-min(len(a.Changed), 1), cmp.Compare(a.Name, b.Name))
	})
	for _, entry := range accept {
		if subjects := accepted[entry]; len(subjects) > 0 {
			name, _, _ := strings.Cut(entry, "/")
			notes = append(notes, fmt.Sprintf("The blind spot %s is harmless for %s (checks.accept)", name, words.List(subjects, namedSubjects)))
		} else {
			notes = append(notes, fmt.Sprintf("This run has no blind spot named %s, so accepting it does nothing (checks.accept)", entry))
		}
	}
	return spots, notes
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
