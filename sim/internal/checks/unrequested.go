package checks

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/sim/internal/story"
)

const (
	clusterConfig = "spec.rayClusterConfig"
	// editLifetime is several of the operator's passes.
	editLifetime = 10 * time.Second
)

// intent is what has been asked of one service.
type intent struct {
	// edits holds, for each write by the user, the paths under rayClusterConfig that it changed.
	edits    [][]string
	editedAt time.Duration
	// answered counts the edits that came before the newest cluster, or that the operator took in without one.
	answered int
	// justWritten is set between a write and the fact that says what the user meant by it.
	justWritten bool
	newest      object.Object
	// newestDeleted is set by that cluster's deletion from outside.
	newestDeleted bool
}

func noUnrequestedRollout(r *run) result.Check {
	intents := map[object.Ref]*intent{}
	var violations []result.Violation
	everActive := false
	for entry, state := range story.Replay(r.history) {
		switch fact := entry.Fact.(type) {
		case history.StepBegan:
			for service, asked := range intents {
				asked.lapse(entry.At, state.Get(service), state)
			}
		case history.Submitted:
			if asked := intents[fact.Ref]; asked != nil {
				asked.keepOnly(fact.Changed)
			}
		}
		write, isWrite := entry.Fact.(history.Write)
		service := state.ServiceOf(write.Ref)
		if !isWrite || service.Name == "" {
			continue
		}
		intents[service] = cmp.Or(intents[service], &intent{})
		asked := intents[service]
		switch {
		case write.Ref.Kind == object.RayService:
			everActive = everActive || rayservice.Active(write.After).Name != ""
			if write.Actor == history.User && write.Before != nil {
				asked.add(entry.At, write)
			}
		case write.Ref.Kind != object.RayCluster:
		case write.Verb == history.Deleted && write.Actor == history.User && write.Ref == asked.newest.Ref():
			asked.newestDeleted = true
		case write.Verb == history.Created:
			if active, replaces := state.Replaces(write); replaces && !asked.explains(write.After) {
				violations = append(violations, result.Violation{
					Seconds: result.Seconds(entry.At), Object: write.Ref.String(), Expected: "a new cluster only after an edit of rayClusterConfig",
					Seen:    fmt.Sprintf("%s was created to replace %s, though nobody changed rayClusterConfig", write.Ref, active.Name),
					Reasons: skewBefore(r, service, entry.At),
				})
			}
			asked.answered, asked.newest, asked.newestDeleted = len(asked.edits), write.After, false
		}
	}
	if !everActive {
		return skipped("no cluster was ever active")
	}
	return judged(violations, "no cluster was replaced without an edit")
}

func (i *intent) add(at time.Duration, write history.Write) {
	var paths []string
	for _, edit := range append(object.Edits(write.After, write.Before), object.EmptyEdits(write.After, write.Before)...) {
		if edit.Path.Under(clusterConfig) {
			paths = append(paths, edit.Path.String())
		}
	}
	if i.justWritten = len(paths) > 0; i.justWritten {
		i.edits, i.editedAt = append(i.edits, paths), at
	}
}

// keepOnly drops from the latest edit what the user had written before, and the API server now stores differently.
func (i *intent) keepOnly(changed []string) {
	if last := len(i.edits) - 1; i.justWritten {
		i.edits[last] = slices.DeleteFunc(i.edits[last], func(path string) bool { return !slices.Contains(changed, path) })
	}
	i.justWritten = false
}

// lapse keeps an edit that needed no new cluster, such as one of replicas or a revert, from excusing a later rollout.
func (i *intent) lapse(now time.Duration, service object.Object, state *story.State) {
	i.justWritten = false
	if active := state.Get(rayservice.Active(service)); active != nil && rayservice.Pending(service).Name == "" && now >= i.editedAt+editLifetime && !i.newestDeleted {
		i.answered, i.newest = len(i.edits), active
	}
}

// explains reports whether the user asked for this new cluster.
func (i *intent) explains(cluster object.Object) bool {
	if i.newestDeleted || len(slices.Concat(i.edits[i.answered:]...)) > 0 {
		return true
	}
	// The operator may get to an edit late: its cache was stale, or upgrades were off.
	edited := slices.Concat(i.edits...)
	return slices.ContainsFunc(object.Edits(i.newest.Map("spec"), cluster.Map("spec")), func(difference object.Difference) bool {
		scales := slices.ContainsFunc(difference.Path, func(step object.Step) bool { return slices.Contains(scaleFields, step.Key) })
		return !scales && slices.Contains(edited, clusterConfig+"."+difference.Path.String())
	})
}

// scaleFields change over a cluster's life without making it another cluster.
var scaleFields = []string{"replicas", "minReplicas", "maxReplicas", "scaleStrategy", "suspend"}

// skewBefore lists the changes of version that can alter a spec's hash.
func skewBefore(r *run, service object.Ref, before time.Duration) (reasons []string) {
	version, swappedAt := "", time.Duration(-1)
	for at, started := range history.All[history.ControllerStarted](r.history) {
		if started.Controller != history.Operator || at > before || started.Version == version {
			continue
		}
		if version != "" {
			swappedAt = at
			reasons = []string{fmt.Sprintf("at %s KubeRay %s took over from %s, and may hash the same spec differently", words.Time(at), started.Version, version)}
		}
		version = started.Version
	}
	for at, defaulted := range history.All[history.Defaulted](r.history) {
		switch {
		case defaulted.Ref != service || at > before:
		case at > swappedAt:
			// The new operator had already accepted the cluster, so it is not the cause.
			return []string{fmt.Sprintf("at %s %s; apply CRDs before the operator that needs them", words.Time(at), defaulted)}
		default:
			reasons = append(reasons, fmt.Sprintf("at %s %s", words.Time(at), defaulted))
		}
	}
	return reasons
}
