package advise

import (
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/scenarios"
)

// intentOf lists each value that the scenario's edits give once it runs. A remedy must keep them all. The upgrade
// strategy is left out, since it says how a change is made.
func intentOf(s *scenarios.Scenario) sets.Set[string] {
	intent, applied := sets.New[string](), map[object.Ref]object.Object{}
	note := func(target string, after, before object.Object) {
		for _, edit := range object.Edits(withParsedServeConfig(after), withParsedServeConfig(before)) {
			addValues(intent, target+" "+edit.Path.String(), edit.Want)
		}
	}
	for _, manifest := range s.Manifests {
		applied[object.Object(manifest.Object).Ref()] = manifest.Object
	}
	for i, step := range s.Steps {
		isRunning := i >= len(setUp(s))
		for _, manifest := range step.Apply {
			ref := object.Object(manifest.Object).Ref()
			if before := applied[ref]; isRunning && before != nil {
				note(ref.String(), manifest.Object, before)
			}
			applied[ref] = manifest.Object
		}
		var patch object.Object
		if isRunning && step.Patch != nil && json.Unmarshal(step.Patch.Merge, &patch) == nil {
			note(step.Patch.Target, patch, nil)
		}
	}
	return intent
}

// editedIn lists the fields that the user's steps really changed, in whatever way, once time had passed. A remedy that
// sets one of them from the start leaves the edit nothing to do.
func editedIn(record *history.History) sets.Set[string] {
	edited := sets.New[string]()
	for at, write := range history.All[history.Write](record) {
		if at == 0 || write.Actor != history.User || write.Verb != history.Updated {
			continue
		}
		for _, edit := range object.Edits(withParsedServeConfig(write.After).Map("spec"), withParsedServeConfig(write.Before).Map("spec")) {
			if edit.Path[0].Key != "upgradeStrategy" {
				edited.Insert(write.Ref.String() + " spec." + edit.Path.String())
			}
		}
	}
	return edited
}

func addValues(intent sets.Set[string], path string, value any) {
	if fields, isMap := value.(map[string]any); isMap {
		for key, field := range fields {
			addValues(intent, path+"."+key, field)
		}
	} else if !strings.Contains(path, "spec.upgradeStrategy") {
		intent.Insert(fmt.Sprint(path, "=", value))
	}
}

func withParsedServeConfig(o object.Object) object.Object {
	if text := o.Text("spec", "serveConfigV2"); text != "" {
		return o.With(map[string]any(rayservice.ServeConfig(text)), "spec", "serveConfigV2")
	}
	return o
}
