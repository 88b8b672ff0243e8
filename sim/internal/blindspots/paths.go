package blindspots

import (
	"reflect"
	"slices"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/model/history"
)

// This file finds edits after which raysim's requests are still answered, though a client's may not be.

// takenPrefixes lists the prefixes from which an application moves away, and that another one then answers.
func (c comparison) takenPrefixes() (prefixes []string) {
	now := rayservice.RoutesOf(c.now.object())
	for _, was := range rayservice.RoutesOf(c.was.object()) {
		moved := slices.ContainsFunc(now, func(route rayservice.AppRoute) bool { return route.App == was.App && route.Prefix != was.Prefix })
		if moved && now.Match(was.Prefix).Prefix != "" {
			prefixes = append(prefixes, was.Prefix)
		}
	}
	return prefixes
}

// rewrittenPaths finds the routes that came to forward their clients' paths differently.
func rewrittenPaths(record *history.History, around *surroundings, objects input) (found []finding) {
	_, ended, _ := history.Last[history.Ended](record)
	for _, diverted := range ended.DivertedPaths {
		found = append(found, finding{divertedPath, diverted.Path, around.siteOf(objects, diverted.Object)})
	}
	return found
}

// narrowsRule is for the type of a path. An exact one takes nothing away if a prefix beside it leads the same way.
func narrowsRule(s site) bool {
	if s.text() != "Exact" {
		return false
	}
	rule, _ := s.path[:3].In(s.object()).(map[string]any)
	if s.key == "pathType" {
		return !slices.ContainsFunc(object.Object(rule).List("http", "paths"), func(other object.Object) bool {
			return other.Text("pathType") == "Prefix" && rayservice.Covers(other.Text("path"), s.parent.Text("path")) && reflect.DeepEqual(other["backend"], s.parent["backend"])
		})
	}
	return !slices.ContainsFunc(s.object().List("spec", "rules"), func(other object.Object) bool {
		return reflect.DeepEqual(other["backendRefs"], rule["backendRefs"]) && slices.ContainsFunc(other.List("matches"), func(match object.Object) bool {
			return len(match) == 1 && match.Text("path", "type") == "PathPrefix" && rayservice.Covers(match.Text("path", "value"), s.parent.Text("value"))
		})
	})
}
