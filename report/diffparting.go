package report

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/raysim/raysim/sim"
)

const sharedEventsShown = 3

var (
	podName = regexp.MustCompile(`pod/[\w./#-]*\w`)
	// Kubernetes draws suffixes from an alphabet with no vowels.
	generatedSuffix = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5}\b`)
	anyNumber       = regexp.MustCompile(`\d[\d.,]*`)
)

// beat is an event that counts when runs are compared.
type beat struct {
	sim.Event
	// Beats of one thread happen in a fixed order; those of different threads may swap harmlessly.
	thread string
	// gist is the text without what differs between runs that do the same.
	gist string
}

// findParting follows each thread through both runs, and returns the earliest place where one differs. It is nil for
// runs that do the same things, whenever they do them, and for a run that has kept no timeline.
func findParting(before, after *sim.Result) *Parting {
	if len(before.Timeline) == 0 || len(after.Timeline) == 0 {
		return nil
	}
	earlier, later := beatsOf(before), beatsOf(after)
	left, right := firstUnshared(earlier, later), firstUnshared(later, earlier)
	// Up to those places both have only shared beats, so an index is a clock that slower runs agree on.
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

func threadsOf(beats []beat) map[string][]beat {
	threads := map[string][]beat{}
	for _, b := range beats {
		threads[b.thread] = append(threads[b.thread], b)
	}
	return threads
}

// firstUnshared returns the index of the first beat that is not next on its thread in the other run, or the length.
func firstUnshared(beats, other []beat) int {
	threads := threadsOf(other)
	for i, b := range beats {
		if next := threads[b.thread]; len(next) == 0 || next[0].gist != b.gist {
			return i
		}
		threads[b.thread] = threads[b.thread][1:]
	}
	return len(beats)
}

func beatsOf(run *sim.Result) []beat {
	names := stableNames(run)
	stable := func(text string) string {
		return generatedSuffix.ReplaceAllString(podName.ReplaceAllString(names.Replace(text), "pod"), "")
	}
	var beats []beat
	last := map[string]string{}
	for _, event := range run.Timeline {
		if !counts(event) {
			continue
		}
		b := beat{Event: event, thread: event.Kind + " " + event.Service + " " + stable(event.Object), gist: stable(event.Text)}
		switch event.Kind {
		case "failure":
			_, cause, _ := strings.Cut(b.gist, " failed: ")
			b.gist = anyNumber.ReplaceAllString(cause, "")
		case "operator", "pod":
			b.gist, _, _ = strings.Cut(b.gist, ": ") // the rest is a log line, or the scheduler's counts
		}
		if last[b.thread] != b.gist {
			beats, last[b.thread] = append(beats, b), b.gist
		}
	}
	return beats
}

// counts leaves out what follows from timing alone: errors that the operator retries, pods and replicas coming and
// going, and the autoscaler's steps.
func counts(event sim.Event) bool {
	switch event.Kind {
	case "serve":
		return strings.Contains(event.Text, " Serve config")
	case "operator", "pod", "cluster", "crds":
		return event.Major
	}
	return true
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
