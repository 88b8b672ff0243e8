package report

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/sim"
)

const sharedEventsShown = 3

var anyNumber = regexp.MustCompile(`\d[\d.,]*`)

// milestone is an event that counts when runs are compared.
type milestone struct {
	sim.Event
	// Milestones of one thread happen in a fixed order; those of different threads may swap harmlessly.
	thread string
	// gist is the text without what differs between runs that do the same.
	gist string
}

// firstDifference follows each thread through both runs, and returns the earliest place where one differs. It is nil for
// runs that do the same things, whenever they do them, and for a run that has kept no timeline.
func firstDifference(before, after *sim.Result) *Parting {
	if len(before.Timeline) == 0 || len(after.Timeline) == 0 {
		return nil
	}
	earlier, later := milestonesOf(before), milestonesOf(after)
	left, right := firstUnshared(earlier, later), firstUnshared(later, earlier)
	// Up to those places both have only shared milestones, so an index is a clock that slower runs agree on.
	var thread string
	switch {
	case left == len(earlier) && right == len(later):
		return nil
	case left == len(earlier) || right < len(later) && right <= left:
		thread = later[right].thread
	default:
		thread = earlier[left].thread
	}
	a, b := threadsOf(earlier)[thread], threadsOf(later)[thread]
	shared := 0
	for shared < min(len(a), len(b)) && a[shared].gist == b[shared].gist {
		shared++
	}
	parting := &Parting{}
	if shared < len(a) {
		parting.Before = &a[shared].Event
	}
	if shared < len(b) {
		parting.After = &b[shared].Event
	}
	end := min(left, right)
	if right < len(later) && later[right].thread == thread {
		end = right
	}
	for _, common := range later[max(end-sharedEventsShown, 0):end] {
		parting.Shared = append(parting.Shared, common.Event)
	}
	return parting
}

func threadsOf(milestones []milestone) map[string][]milestone {
	threads := map[string][]milestone{}
	for _, b := range milestones {
		threads[b.thread] = append(threads[b.thread], b)
	}
	return threads
}

// firstUnshared returns the index of the first milestone that is not next on its thread in the other run, or the length.
func firstUnshared(milestones, other []milestone) int {
	threads := threadsOf(other)
	for i, b := range milestones {
		if next := threads[b.thread]; len(next) == 0 || next[0].gist != b.gist {
			return i
		}
		threads[b.thread] = threads[b.thread][1:]
	}
	return len(milestones)
}

func milestonesOf(run *sim.Result) []milestone {
	names := stableNames(run)
	stable := func(text string) string {
		return result.WithoutGeneratedNames(names.Replace(text))
	}
	var milestones []milestone
	last := map[string]string{}
	for _, event := range run.Timeline {
		if event.Routine {
			continue
		}
		b := milestone{Event: event, thread: event.Kind + " " + event.Service + " " + stable(event.Object), gist: stable(event.Text)}
		if event.Kind == result.FailureEvent {
			b.gist = anyNumber.ReplaceAllString(stable(event.Cause), "")
		} else if event.Cause != "" {
			b.gist = stable(strings.TrimSuffix(event.Text, event.Cause)) // the cause is a log line, or the scheduler's counts
		}
		if last[b.thread] != b.gist {
			milestones, last[b.thread] = append(milestones, b), b.gist
		}
	}
	return milestones
}

// stableNames numbers each service's clusters in the order of their appearance, and hides the versions compared.
func stableNames(run *sim.Result) *strings.Replacer {
	renamed, clusters := map[string]string{}, map[string]int{}
	for _, event := range run.Timeline {
		if name := path.Base(event.Object); strings.HasPrefix(event.Object, "raycluster/") && event.Service != "" && renamed[name] == "" {
			clusters[event.Service]++
			renamed[name] = fmt.Sprintf("%s#%d", path.Base(event.Service), clusters[event.Service])
		}
	}
	for _, version := range slices.Concat(run.Operators, run.CRDs) {
		// A checkout's path could be as short as a word of the text, so it counts only where it is absolute.
		if strings.HasPrefix(version, "v") || strings.HasPrefix(version, "/") {
			renamed[version] = "KubeRay"
		}
	}
	var pairs []string
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(renamed), longestFirst) {
		pairs = append(pairs, name, renamed[name])
	}
	return strings.NewReplacer(pairs...)
}
