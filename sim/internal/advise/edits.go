package advise

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/scenarios"
)

// eachManifest visits every object of a kind that the scenario applies, at the start or in a step. visit returns it, changed or not.
func eachManifest(s *scenarios.Scenario, kind object.Kind, visit func(object.Object) object.Object) {
	lists := []scenarios.Manifests{s.Manifests}
	for _, step := range s.Steps {
		lists = append(lists, step.Apply)
	}
	for _, manifests := range lists {
		for i, manifest := range manifests {
			if o := object.Object(manifest.Object); o.Kind() == kind {
				manifests[i].Object = visit(o)
			}
		}
	}
}

// eachService is eachManifest for the RayServices that went wrong. It also visits each merge patch, as a part of one.
func (f findings) eachService(s *scenarios.Scenario, visit func(o object.Object, isPatch bool) object.Object) {
	eachManifest(s, object.RayService, func(o object.Object) object.Object {
		if f.concerns(o.Name()) {
			return visit(o, false)
		}
		return o
	})
	eachMergePatch(s.Steps, func(target string, patch object.Object) object.Object {
		if f.concerns(target) {
			return visit(patch, true)
		}
		return patch
	})
}

func eachMergePatch(steps []scenarios.Step, visit func(target string, patch object.Object) object.Object) {
	for _, step := range steps {
		var patch object.Object
		if step.Patch == nil || json.Unmarshal(step.Patch.Merge, &patch) != nil {
			continue
		}
		before, _ := json.Marshal(patch)
		if after, _ := json.Marshal(visit(step.Patch.Target, patch)); !bytes.Equal(before, after) {
			step.Patch.Merge = after
		}
	}
}

// set gives a field of the spec one value throughout the scenario, in the services that test picks by their manifests.
func (f findings) set(test func(object.Object) bool, value any, path ...string) func(*scenarios.Scenario) {
	path = append([]string{"spec"}, path...)
	return func(s *scenarios.Scenario) {
		f.eachService(s, func(o object.Object, isPatch bool) object.Object {
			if isPatch && o.Get(path...) == nil || !isPatch && test != nil && !test(o) {
				return o
			}
			return o.With(value, path...)
		})
		for _, step := range setUp(s) {
			var operations []object.Object
			if step.Patch == nil || !f.concerns(step.Patch.Target) || json.Unmarshal(step.Patch.JSON, &operations) != nil {
				continue
			}
			for _, operation := range operations {
				if operation.Text("path") == "/"+strings.Join(path, "/") && operation["value"] != nil {
					operation["value"] = value
					step.Patch.JSON, _ = json.Marshal(operations)
				}
			}
		}
	}
}

// rewriteServeConfig edits the text, so that its comments stay and the scenario's replace steps still match.
func (f findings) rewriteServeConfig(rewrite func(string) string) func(*scenarios.Scenario) {
	return func(s *scenarios.Scenario) {
		f.eachService(s, func(o object.Object, _ bool) object.Object {
			if text := o.Text("spec", "serveConfigV2"); text != "" {
				return o.With(rewrite(text), "spec", "serveConfigV2")
			}
			return o
		})
		for _, step := range setUp(s) {
			if step.Replace != nil && f.concerns(step.Replace.Target) {
				step.Replace.From, step.Replace.To = rewrite(step.Replace.From), rewrite(step.Replace.To)
			}
		}
	}
}

// setUp returns the steps before any time passes, which only shape what is deployed first.
func setUp(s *scenarios.Scenario) []scenarios.Step {
	if first := slices.IndexFunc(s.Steps, waits); first >= 0 {
		return s.Steps[:first]
	}
	return s.Steps
}

func all(edits ...func(*scenarios.Scenario)) func(*scenarios.Scenario) {
	return func(s *scenarios.Scenario) {
		for _, edit := range edits {
			edit(s)
		}
	}
}

func isEdit(step scenarios.Step) bool {
	return step.Apply != nil || step.Patch != nil || step.Replace != nil || step.Rollout != "" || step.Revert != ""
}

func waits(step scenarios.Step) bool { return step.Wait != nil || step.Sleep != nil }

// settleBefore has each step that a test picks wait until what an earlier edit began is over.
func settleBefore(picks func(scenarios.Step) bool) func(*scenarios.Scenario) {
	return func(s *scenarios.Scenario) {
		var steps []scenarios.Step
		running, edited, underWay := false, false, false
		for _, step := range s.Steps {
			if underWay && picks(step) {
				steps, edited, underWay = append(steps, scenarios.Step{Wait: &scenarios.Wait{State: scenarios.Settled}}), false, false
			}
			switch steps = append(steps, step); {
			case step.Wait != nil && step.Wait.State == scenarios.Settled:
				running, edited, underWay = true, false, false
			case waits(step):
				running, underWay = true, edited
			case isEdit(step):
				edited = running
			}
		}
		s.Steps = steps
	}
}

// afterEachEdit adds steps to each run of edits that comes once time has passed, where they become part of the same write.
func afterEachEdit(s *scenarios.Scenario, added ...scenarios.Step) {
	first := slices.IndexFunc(s.Steps, waits)
	for i := len(s.Steps) - 1; i > first && first >= 0; i-- {
		if isEdit(s.Steps[i]) && (i+1 == len(s.Steps) || !isEdit(s.Steps[i+1])) {
			s.Steps = slices.Insert(s.Steps, i+1, added...)
		}
	}
}

// lastEditFirst takes the last of several edits that are made together, and makes it on its own before the others.
func lastEditFirst(s *scenarios.Scenario) {
	for end := len(s.Steps); end > len(setUp(s)); end-- {
		start := end
		for start > 0 && s.Steps[start-1].Replace != nil {
			start--
		}
		if end-start > 1 {
			settled := scenarios.Step{Wait: &scenarios.Wait{State: scenarios.Settled}}
			s.Steps = slices.Concat(s.Steps[:start], []scenarios.Step{s.Steps[end-1], settled}, s.Steps[start:end-1], s.Steps[end:])
			return
		}
	}
}
