//go:build conformance

package realapi

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"

	mergepatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/clock"
	"github.com/raysim/raysim/model/internal/apiserver/apitest"
	"github.com/raysim/raysim/model/internal/cluster"
)

// kind is an entry of testdata/kinds.yaml.
type kind struct {
	Plural          string
	Versions        []string
	Base            object.Object
	Edits, Statuses []object.Object
}

func (k kind) collection(apiVersion, namespace string) string {
	root := "/apis/"
	if apiVersion == "v1" {
		root = "/api/"
	}
	return root + apiVersion + "/namespaces/" + namespace + "/" + k.Plural
}

func (k kind) fresh(apiVersion, name string) object.Object {
	return k.Base.With(apiVersion, "apiVersion").With(name, "metadata", "name").With("blue", "metadata", "labels", "colour")
}

var metadataEdits = []string{
	`{}`,
	`{metadata: {labels: {colour: blue}}}`,
	`{metadata: {labels: {colour: green}}}`,
	`{metadata: {labels: {colour: "not a value"}}}`,
	`{metadata: {annotations: {note: "any text"}}}`,
	`{metadata: {finalizers: [example.com/hold]}}`,
	`{metadata: {finalizers: [example.com/hold]}}`,
	`{metadata: {finalizers: [unqualified]}}`,
	`{metadata: {finalizers: null}}`,
	`{metadata: {finalizers: null}}`,
	`{metadata: {misspelt: true}}`,
	`{metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: owner, controller: true}]}}`,
	`{metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: one, uid: one, controller: true},
		{apiVersion: v1, kind: ConfigMap, name: two, uid: two, controller: true}]}}`,
}

// appliedName is only ever created by server-side apply, so both servers track its managedFields.
const appliedName = "applied"

const metadataOnly = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

// sequence is one seed's calls, in a namespace of its own.
type sequence struct {
	pair
	t         *testing.T
	random    *rand.Rand
	namespace string
	kinds     []kind
	watches   []*twinWatch
	counts    map[string]int
	// bookkeeping holds the real resourceVersions at which only managedFields changed.
	bookkeeping map[string]bool
}

// operation builds its request for each side, whose UIDs and resourceVersions differ.
type operation struct {
	name    string
	request func(on *side) cluster.Request
}

func newSequence(t *testing.T, p pair, seed int64, counts map[string]int) *sequence {
	s := &sequence{pair: p, t: t, random: clock.Stream(seed, "differential"), namespace: fmt.Sprint("seed-", seed), counts: counts, bookkeeping: map[string]bool{}}
	text, err := os.ReadFile("testdata/kinds.yaml")
	require.NoError(t, err)
	require.NoError(t, yaml.UnmarshalStrict(text, &s.kinds))
	p.createNamespace(t, s.namespace)
	for _, k := range s.kinds {
		s.watches = append(s.watches,
			s.watch(k.collection(k.Versions[0], s.namespace)+"?", "", fromNow),
			s.watch(k.collection(pick(s.random, k.Versions...), s.namespace)+"?labelSelector=colour%3Dblue", pick(s.random, "", metadataOnly), fromNow))
	}
	return s
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// get returns nil for what does not exist.
func (s *sequence) get(on *side, target string) object.Object {
	if response := on.Do(apitest.Request(s.t, http.MethodGet, target, nil)); response.Status == http.StatusOK {
		return apitest.Parse(s.t, string(response.Body))
	}
	return nil
}

func (s *sequence) merge(o, edit object.Object) object.Object {
	merged, err := mergepatch.MergePatch(apitest.JSON(s.t, o), apitest.JSON(s.t, edit))
	require.NoError(s.t, err)
	return apitest.Parse(s.t, string(merged))
}

func (s *sequence) send(name, method, target string, contentType types.PatchType, body object.Object) operation {
	return s.build(name, method, target, contentType, func(*side) []byte {
		if body == nil {
			return nil
		}
		return apitest.JSON(s.t, body)
	})
}

func (s *sequence) build(name, method, target string, contentType types.PatchType, body func(*side) []byte) operation {
	return operation{name, func(on *side) cluster.Request {
		request := apitest.Request(s.t, method, target, body(on))
		request.ContentType = string(contentType)
		return request
	}}
}

// subject is what an operation is about, and the edit that it makes if it makes one.
type subject struct {
	kind
	apiVersion, collection, name string
	edit                         object.Object
	// subresource is "" or "/status", and query begins with "?".
	subresource, query string
}

func (u subject) path() string { return u.collection + "/" + u.name }

func (u subject) target() string { return u.path() + u.subresource + u.query }

func (s *sequence) next() operation {
	u := subject{kind: pick(s.random, s.kinds...), name: pick(s.random, "a", "b", appliedName), query: "?"}
	u.apiVersion = pick(s.random, u.Versions...)
	u.collection = u.kind.collection(u.apiVersion, s.namespace)
	u.query += pick(s.random, "", "", "", "", "", "fieldValidation=Strict", "fieldValidation=Ignore", "dryRun=All")
	u.edit = pick(s.random, u.Edits...)
	if s.random.IntN(3) == 0 {
		u.edit = apitest.Parse(s.t, pick(s.random, metadataEdits...))
	}
	exists := s.get(s.simulated, u.path()) != nil
	roll := s.random.IntN(100)
	if !exists && roll < 75 || roll < 3 {
		return s.create(u)
	}
	if len(u.Statuses) > 0 && s.random.IntN(4) == 0 {
		u.subresource, u.edit = "/status", object.Object{"status": map[string]any(pick(s.random, u.Statuses...))}
	}
	// Writing the status of an absent Service creates it on the real server, with no cluster IP. That is not copied.
	if !exists && u.Plural == "services" {
		u.subresource = ""
	}
	switch roll = s.random.IntN(100); {
	case roll < 25 && (exists || u.name != appliedName):
		return s.update(u)
	case roll < 55:
		return s.patch(u)
	case roll < 70 && u.name == appliedName:
		return s.apply(u)
	case roll < 60 && u.Plural == "pods":
		return s.send("bind", http.MethodPost, u.path()+"/binding", "", apitest.Parse(s.t,
			fmt.Sprintf(`{apiVersion: v1, kind: Binding, metadata: {name: %s}, target: {name: node-1}}`, u.name)))
	case roll < 84:
		return s.read(u)
	default:
		return s.delete(u)
	}
}

func (s *sequence) create(u subject) operation {
	if u.name == appliedName {
		return s.apply(u)
	}
	o := s.merge(u.fresh(u.apiVersion, u.name), u.edit)
	switch s.random.IntN(20) {
	case 0:
		o = o.With("Not_A_Name", "metadata", "name")
	case 1:
		o = o.With("elsewhere", "metadata", "namespace")
	case 2:
		u.collection = u.kind.collection(u.apiVersion, "absent")
	case 3:
		o, u.query = o.With(nil, "metadata", "name").With("generated-", "metadata", "generateName"), "?dryRun=All"
	case 4:
		if len(u.Statuses) > 0 {
			o = o.With(u.Statuses[0], "status")
		}
	}
	return s.send("create", http.MethodPost, u.collection+u.query, "", o)
}

// current returns the stored object, or a fresh one.
func (s *sequence) current(on *side, u subject) object.Object {
	if o := s.get(on, u.path()); o != nil {
		return o
	}
	return u.fresh(u.apiVersion, u.name)
}

func (s *sequence) update(u subject) operation {
	variant := s.random.IntN(12)
	return s.build("update"+u.subresource, http.MethodPut, u.target(), "", func(on *side) []byte {
		o := s.merge(s.current(on, u), u.edit)
		switch variant {
		case 0:
			o = o.With("1", "metadata", "resourceVersion")
		case 1:
			o = o.With(nil, "metadata", "resourceVersion")
		case 2:
			o = o.With("another", "metadata", "uid")
		}
		return apitest.JSON(s.t, o)
	})
}

func (s *sequence) patch(u subject) operation {
	patchType := pick(s.random, types.MergePatchType, types.MergePatchType, types.StrategicMergePatchType, types.JSONPatchType)
	name := strings.TrimSuffix(strings.TrimPrefix(string(patchType), "application/"), "+json") + u.subresource
	unusual := s.random.IntN(12) == 0
	if patchType != types.JSONPatchType {
		if unusual {
			u.edit = u.edit.With("1", "metadata", "resourceVersion")
		}
		return s.send(name, http.MethodPatch, u.target(), patchType, u.edit)
	}
	return s.build(name, http.MethodPatch, u.target(), patchType, func(on *side) []byte {
		current := s.current(on, u)
		steps, err := jsonpatch.CreatePatch(apitest.JSON(s.t, current), apitest.JSON(s.t, s.merge(current, u.edit)))
		require.NoError(s.t, err)
		if unusual {
			steps = append(steps, jsonpatch.NewOperation("test", "/metadata/name", "another"))
		}
		return apitest.JSON(s.t, steps)
	})
}

func (s *sequence) apply(u subject) operation {
	u.query += "&fieldManager=" + pick(s.random, "argo", "argo", "flux") + pick(s.random, "", "&force=true")
	return s.send("apply"+u.subresource, http.MethodPatch, u.target(), types.ApplyYAMLPatchType, s.merge(u.fresh(u.apiVersion, u.name), u.edit))
}

func (s *sequence) read(u subject) operation {
	name, target, accept := "get", u.path(), metadataOnly
	if s.random.IntN(3) > 0 {
		name, accept = "list", strings.Replace(accept, "Metadata", "MetadataList", 1)
		target = u.collection + "?" + pick(s.random, "", "limit=1", "limit=2&labelSelector=colour", "labelSelector=colour+in+(green)",
			"labelSelector=a+b", "fieldSelector=metadata.name!%3Da", "fieldSelector=spec.nodeName%3Dnode-1")
	}
	accept = pick(s.random, "", "", accept)
	return operation{name, func(on *side) cluster.Request {
		request := apitest.Request(s.t, http.MethodGet, target, nil)
		if strings.Contains(target, "limit=1") && u.name == "a" {
			request.URL.RawQuery += "&continue=" + s.get(on, target).Text("metadata", "continue")
		}
		request.Accept = accept
		return request
	}}
}

func (s *sequence) delete(u subject) operation {
	options := apitest.Parse(s.t, pick(s.random, `{}`, `{}`, `{propagationPolicy: Background}`, `{propagationPolicy: Background}`,
		`{propagationPolicy: Foreground}`, `{propagationPolicy: Orphan}`, `{propagationPolicy: Sideways}`,
		`{gracePeriodSeconds: 0}`, `{gracePeriodSeconds: 0}`, `{gracePeriodSeconds: 500}`, `{dryRun: [All]}`,
		`{preconditions: {uid: another}}`, `{preconditions: {resourceVersion: "1"}}`))
	if options.Get("preconditions") == nil && s.random.IntN(8) == 0 {
		return s.send("deletecollection", http.MethodDelete, u.collection+"?labelSelector=colour%3Dgreen", "", options)
	}
	return s.send("delete", http.MethodDelete, u.path(), "", options)
}
