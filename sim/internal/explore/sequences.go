package explore

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/model/clock"
	"github.com/raysim/raysim/scenarios"
)

// These are tried like kinds of fault, and take several steps.
const (
	Pairs = "pairs"
	Edits = "edits"
)

const (
	// sequencesAtAMoment is how many of each sort are drawn for one moment.
	sequencesAtAMoment = 4
	// singlesToASequence is how many single faults are tried for each sequence, while both last.
	singlesToASequence = 3
	// deletionPause lets a deleted service's address go. Clients would otherwise take its last answers for the new one's first.
	deletionPause = 5 * time.Second
)

// pauses reach from within one pass of the operator to past the deletion of an old cluster.
var pauses = []time.Duration{50 * time.Millisecond, time.Second, 3 * time.Second, 10 * time.Second, 30 * time.Second, 70 * time.Second}

// Choices lists all that Options.Faults may hold.
func Choices() []string { return append(Kinds(), Pairs, Edits) }

func pick[T any](random *rand.Rand, items []T) T { return items[random.IntN(len(items))] }

// PlanAll is Plan with the sequences mixed in. The seed decides which are drawn.
func PlanAll(moments []Moment, choices []string, scenario *scenarios.Scenario) []Trial {
	kinds := slices.DeleteFunc(slices.Clone(choices), func(name string) bool { return name == Pairs || name == Edits })
	singles := Plan(moments, kinds, scenario.Addons)
	if len(kinds) == 0 {
		kinds = Kinds()
	}
	var pairs, edits []Trial
	forPairs, forEdits := clock.Stream(scenario.Seed, Pairs), clock.Stream(scenario.Seed, Edits)
	for round := range sequencesAtAMoment {
		for _, moment := range spread(moments, round) {
			if slices.Contains(choices, Pairs) {
				pairs = append(pairs, drawPair(forPairs, moment, kinds, scenario.Addons)...)
			}
			if slices.Contains(choices, Edits) && moment.Service.Kind() == object.RayService && !moment.Service.Deleting() {
				edits = append(edits, drawEdits(forEdits, moment))
			}
		}
	}
	var all []Trial
	for _, sequence := range interleave([][]Trial{edits, pairs}) {
		first := min(len(singles), singlesToASequence)
		all, singles = append(append(all, singles[:first]...), sequence), singles[first:]
	}
	return append(all, singles...)
}

func drawPair(random *rand.Rand, moment Moment, kinds []string, addons []scenarios.Addon) []Trial {
	var byKind [][]scenarios.Step
	for _, kind := range kinds {
		if steps := actions(kind, moment, addons); len(steps) > 0 && steps[0].Fault != nil {
			byKind = append(byKind, steps)
		}
	}
	if len(byKind) == 0 {
		return nil
	}
	first, pause, second := pick(random, pick(random, byKind)), pick(random, pauses), pick(random, pick(random, byKind))
	return []Trial{{Moment: moment, Action: first, Then: []scenarios.Step{sleep(pause), second}}}
}

// drawEdits draws two to four valid things that a user may do to the service, whatever it is in the middle of.
func drawEdits(random *rand.Rand, moment Moment) Trial {
	name := moment.Service.Namespace() + "/" + moment.Service.Name()
	target := "rayservice/" + name
	patch := func(value any, field string) scenarios.Step {
		merge, _ := json.Marshal(object.Object{}.With(value, "spec", field))
		return scenarios.Step{Patch: &scenarios.Patch{Target: target, Merge: merge}}
	}
	var steps []scenarios.Step
	edited, suspended := moment.Edited, moment.Service.Bool("spec", "suspend")
	for count := 2 + random.IntN(3); count > 0; count-- {
		switch move := random.IntN(8); {
		case move < 2 && edited:
			// The spec that comes back is not known here, and either next move of suspend is valid.
			steps = append(steps, scenarios.Step{Revert: name})
		case move < 4:
			steps, edited = append(steps, scenarios.Step{Rollout: name}), true
		case move == 4:
			steps, edited = append(steps, patch(otherCode(moment.Service, len(steps)), "serveConfigV2")), true
		case move < 7:
			suspended = !suspended
			steps, edited = append(steps, patch(suspended, "suspend")), true
		default:
			steps = append(steps, scenarios.Step{Delete: target}, scenarios.Step{Wait: &scenarios.Wait{Until: fmt.Sprintf("!present(%q)", target)}},
				sleep(deletionPause), scenarios.Step{Apply: scenarios.Manifests{{Object: asManifest(moment.Service)}}})
			edited, suspended = false, moment.Service.Bool("spec", "suspend")
		}
		steps = append(steps, sleep(pick(random, pauses)))
	}
	return Trial{Moment: moment, Action: steps[0], Then: steps[1:]}
}

// otherCode returns the service's Serve config with a variable more, which restarts the replicas.
func otherCode(service object.Object, version int) string {
	config := rayservice.ServeConfig(service.Text("spec", "serveConfigV2")).Copy()
	for _, app := range config.List("applications") {
		app["runtime_env"] = map[string]any(app.Map("runtime_env").With(fmt.Sprint(version), "env_vars", "RAYSIM_EDIT"))
	}
	text, _ := json.Marshal(config)
	return string(text)
}

func asManifest(stored object.Object) object.Object {
	manifest := object.Object{"apiVersion": stored["apiVersion"], "kind": stored["kind"], "spec": stored["spec"]}
	for _, key := range []string{"name", "namespace", "labels", "annotations"} {
		manifest = manifest.With(stored.Get("metadata", key), "metadata", key)
	}
	return manifest.Copy()
}
