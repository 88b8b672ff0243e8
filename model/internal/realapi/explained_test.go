//go:build conformance

package realapi

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/apiserver/apitest"
	"github.com/raysim/raysim/model/internal/apiserver/jsontree"
	"github.com/raysim/raysim/model/internal/cluster"
)

// This file holds all that the API differential test forgives: arbitrary values, the wording of validation errors
// (their fields and reasons are compared), untracked managedFields, and the explained differences at the end.

// arbitrary lists the values that each server picks for itself.
var arbitrary = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "UID"},
	{regexp.MustCompile(`("(resourceVersion|continue|creationTimestamp|deletionTimestamp|time|lastTransitionTime)":)"[^"]+"`), `$1"set"`},
	{regexp.MustCompile(`(in record \(|too old resource version: )\d+( \(\d+)?`), "${1}N"},
	{regexp.MustCompile(`Key: /\S+`), "Key: KEY"},
	{regexp.MustCompile(`10\.96\.\d+\.\d+`), "CLUSTER-IP"},
	{regexp.MustCompile(`"nodePort":\d+`), `"nodePort":"set"`},
	{regexp.MustCompile(`generated-[a-z0-9]{5}`), "generated-NAME"},
}

// ruleValue is what a broken CEL rule quotes: its field's type in Kubernetes 1.34, and its value or nothing since.
var ruleValue = regexp.MustCompile(`Invalid value: ("[^"]*": )?`)

func (s *sequence) normalText(text string) object.Object {
	for _, value := range arbitrary {
		text = value.pattern.ReplaceAllString(text, value.replacement)
	}
	return apitest.Parse(s.t, text)
}

func (s *sequence) normalResponse(response cluster.Response) object.Object {
	warnings := strings.Join(slices.Sorted(slices.Values(response.Warnings)), "\n")
	warnings = ruleValue.ReplaceAllString(warnings, "Invalid value: ")
	return object.Object{"code": int64(response.Status), "warnings": warnings}.With(normalObject(s.normalText(string(response.Body))), "object")
}

func (s *sequence) normalEvent(line string) object.Object {
	event := s.normalText(line)
	return event.With(normalObject(event.Map("object")), "object")
}

func normalObject(o object.Object) object.Object {
	if o.Text("kind") == "Status" {
		return normalStatus(o)
	}
	if o["items"] != nil || strings.HasSuffix(o.Text("kind"), "List") {
		items := []any{}
		for _, item := range o.List("items") {
			// The real server leaves these out of the items of a built-in kind.
			items = append(items, map[string]any(normalObject(item).With(nil, "kind").With(nil, "apiVersion")))
		}
		if o.Text("metadata", "continue") == "" {
			o = o.With(nil, "metadata", "continue")
		}
		return o.With(items, "items")
	}
	// The simulated server tracks managedFields only for objects that have been applied to.
	if o.Name() != appliedName {
		return o.With(nil, "metadata", "managedFields")
	}
	// Their order follows their times.
	managers := object.Object{}
	for _, managed := range o.List("metadata", "managedFields") {
		managers[fmt.Sprint(managed["manager"], " ", managed["operation"], " ", managed["apiVersion"], " ", managed["subresource"])] = managed["fieldsV1"]
	}
	return o.With(managers, "metadata", "managedFields")
}

// normalStatus keeps an error's causes as a set, since the real server finds them in map order and some twice.
func normalStatus(status object.Object) object.Object {
	causes := object.Object{}
	for _, cause := range status.List("details", "causes") {
		causes[cause.Text("field")+": "+cause.Text("reason")] = true
	}
	if len(causes) == 0 {
		return status
	}
	return status.With(causes, "details", "causes").With(nil, "message")
}

// explained lists the differences that remain. Each returns true if it accounts for all that differs.
var explained = []struct {
	reason   string
	accounts func(actual, simulated object.Object) bool
}{
	{"a refusal is worded differently", func(actual, simulated object.Object) bool {
		message := actual.Text("object", "message")
		reworded := strings.HasPrefix(message, "failed to convert new object") || strings.HasSuffix(message, "not supported for Job")
		return reworded && jsontree.EqualExcept(actual.With(nil, "object", "message"), simulated.With(nil, "object", "message"))
	}},
	{"server-side apply names the first undeclared field by path, not by map order", func(actual, simulated object.Object) bool {
		undeclared := func(o object.Object) bool {
			return strings.Contains(o.Text("object", "message"), "field not declared in schema")
		}
		return undeclared(actual) && undeclared(simulated) &&
			jsontree.EqualExcept(actual.With(nil, "object", "message"), simulated.With(nil, "object", "message"))
	}},
	{"a Service with two ports of one name and inherited node ports is refused with 422, not 500", func(actual, simulated object.Object) bool {
		return strings.HasPrefix(actual.Text("object", "message"), "duplicate nodePort") && simulated.Int("code") == http.StatusUnprocessableEntity
	}},
}

const bookkeepingReason = "a write that changes only untracked managedFields is a no-op"

func onlyBookkeeping(before, after object.Object) bool {
	return after.Name() != appliedName && jsontree.EqualExcept(before, after, "metadata") &&
		jsontree.EqualExcept(before.Map("metadata"), after.Map("metadata"), "resourceVersion", "managedFields") &&
		!jsontree.Equal(before.Get("metadata", "managedFields"), after.Get("metadata", "managedFields"))
}

func (s *sequence) requireSame(actual, simulated object.Object, context string) {
	if jsontree.EqualExcept(actual, simulated) {
		return
	}
	for _, difference := range explained {
		if difference.accounts(actual, simulated) {
			s.counts["explained: "+difference.reason]++
			return
		}
	}
	s.t.Fatalf("the servers differ:\n%s\nin %s", strings.Join(differences("", map[string]any(actual), map[string]any(simulated)), "\n"), context)
}

// differences describes where two values differ.
func differences(path string, actual, simulated any) []string {
	if jsontree.Equal(actual, simulated) {
		return nil
	}
	var found []string
	actualFields, _ := actual.(map[string]any)
	simulatedFields, _ := simulated.(map[string]any)
	actualItems, _ := actual.([]any)
	simulatedItems, _ := simulated.([]any)
	switch {
	case actualFields != nil && simulatedFields != nil:
		for _, name := range sets.List(sets.KeySet(actualFields).Union(sets.KeySet(simulatedFields))) {
			found = append(found, differences(path+"."+name, actualFields[name], simulatedFields[name])...)
		}
	case len(actualItems) == len(simulatedItems):
		for i := range actualItems {
			found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), actualItems[i], simulatedItems[i])...)
		}
	}
	if found == nil {
		return []string{fmt.Sprintf("%s: real %.500s, simulated %.500s", path, fmt.Sprint(actual), fmt.Sprint(simulated))}
	}
	return found
}
