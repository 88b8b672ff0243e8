package blindspots

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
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

// rewrittenPaths lists the paths that a route takes before and after an edit, and forwards differently.
func rewrittenPaths(c change) (paths []string) {
	was, now := rewritesOf(c.before), rewritesOf(c.after)
	for _, path := range slices.Sorted(maps.Keys(was)) {
		if rewrite, kept := now[path]; kept && rewrite != was[path] {
			paths = append(paths, path)
		}
	}
	return paths
}

// rewritesOf says how a route changes the path of each of its matches.
func rewritesOf(route object.Object) map[string]string {
	rewrites, annotations := map[string]string{}, route.Map("metadata", "annotations")
	if route.Kind().Group == "route.openshift.io" {
		rewrites[cmp.Or(route.Text("spec", "path"), "/")] = annotations.Text("haproxy.router.openshift.io/rewrite-target")
	}
	for _, rule := range route.List("spec", "rules") {
		for _, path := range rule.List("http", "paths") {
			rewrites[cmp.Or(path.Text("path"), "/")] = annotations.Text("nginx.ingress.kubernetes.io/rewrite-target")
		}
		for _, match := range rule.List("matches") {
			path := match.Text("path", "value")
			rewrites[path] += rewriteOf(rule, path)
		}
	}
	return rewrites
}

func rewriteOf(rule object.Object, path string) string {
	for _, filter := range rule.List("filters") {
		modifier := filter.Map("urlRewrite", "path")
		keepsPath := modifier.Text("type") == "ReplacePrefixMatch" && strings.TrimSuffix(modifier.Text("replacePrefixMatch"), "/") == strings.TrimSuffix(path, "/")
		if modifier != nil && !keepsPath {
			return fmt.Sprint(modifier)
		}
	}
	return ""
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
