package apiserver_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/apiserver/apitest"
)

func TestUnknownFieldsFollowFieldValidation(t *testing.T) {
	const dropped = "the v1.2.2 CRDs dropped spec.upgradeStrategy from rayservice/shop"
	f := newFixture(t, "v1.2.2")
	sent := f.parse(rayService).With("NewCluster", "spec", "upgradeStrategy", "type").With("", "spec", "blank")

	strict := f.call(http.MethodPost, rayServices+"?fieldValidation=Strict", sent)
	require.Equal(t, `RayService in version "v1" cannot be handled as a RayService: strict decoding error: `+
		`unknown field "spec.blank", unknown field "spec.upgradeStrategy"`, strict.Text("message"))
	require.Empty(t, f.facts())

	warned := f.call(http.MethodPost, rayServices, sent)
	require.Equal(t, []string{`unknown field "spec.blank"`, `unknown field "spec.upgradeStrategy"`}, warned.Warnings)
	require.Nil(t, warned.Get("spec", "upgradeStrategy"))
	require.Equal(t, []string{"user created rayservice/shop", dropped}, f.facts())

	again := sent.With(version(warned.Object), "metadata", "resourceVersion")
	ignored := f.call(http.MethodPut, rayServices+"/shop?fieldValidation=Ignore", again)
	require.Empty(t, ignored.Warnings)
	require.Equal(t, version(warned.Object), version(ignored.Object), "pruning makes it a no-op")
	require.Equal(t, []string{dropped}, f.facts())

	for range 3 {
		_, err := f.Update(history.Operator, again)
		require.NoError(t, err)
	}
	require.Equal(t, []string{dropped}, f.facts(), "a controller's loss is recorded once")
}

func TestSwappingCRDsChangesReadsWithoutAWrite(t *testing.T) {
	f := newFixture(t, "v1.5.1")
	created := f.must(http.MethodPost, rayServices, f.parse(rayService).With("NewCluster", "spec", "upgradeStrategy", "type"))
	open := f.watch(rayServices + "?resourceVersion=" + version(created))
	var heard [][2]object.Object
	f.Watch(object.RayService, func(before, after object.Object) { heard = append(heard, [2]object.Object{before, after}) })
	f.facts()

	f.install("v1.5.1")
	require.False(t, open.Ended, "the same definitions change nothing")

	f.install("v1.2.2")
	require.True(t, open.Ended)
	require.Equal(t, []string{"the v1.2.2 CRDs dropped spec.upgradeStrategy from rayservice/shop"}, f.facts())
	require.Equal(t, []string{"ERROR 410"}, f.events(f.watch(rayServices+"?resourceVersion="+version(created))))

	f.install("v1.8.0")
	read := f.must(http.MethodGet, rayServices+"/shop", nil)
	require.Equal(t, created["metadata"], read["metadata"])
	require.Equal(t, "NewCluster", read.Text("spec", "upgradeStrategy", "type"), "a hidden field is still stored")
	_, defaulted, _ := history.Last[history.Defaulted](f.history)
	require.Contains(t, defaulted.Paths, "spec.rayClusterConfig.workerGroupSpecs[0].priority")

	require.Empty(t, heard, "handlers run from the clock")
	f.clock.RunUntil(0)
	require.Equal(t, []object.Object{created, read}, []object.Object{heard[0][0], heard[1][1]})
	list := f.must(http.MethodGet, rayServices, nil)
	require.False(t, f.watch(rayServices+"?resourceVersion="+version(list)).Ended)
}

func TestStatusAndSpecAreWrittenApart(t *testing.T) {
	f := newFixture(t, "v1.8.0")
	o := f.must(http.MethodPost, rayServices, f.parse(rayService).With("Running", "status", "serviceStatus"))
	require.Nil(t, o["status"])
	stream := f.watch(rayServices + "?resourceVersion=" + version(o))
	f.facts()

	o = f.must(http.MethodPut, rayServices+"/shop/status", o.With("2026-01-01T00:00:00Z", "status", "lastUpdateTime").With("x", "spec", "serveConfigV2"))
	require.Equal(t, "applications: []", o.Text("spec", "serveConfigV2"))
	stale := o
	o = f.must(http.MethodPut, rayServices+"/shop/status", o.With("2026-01-01T00:00:02Z", "status", "lastUpdateTime"))
	require.Equal(t, 1, o.Int("metadata", "generation"))
	o = f.must(http.MethodPut, rayServices+"/shop", o.With(nil, "status").With("x", "spec", "serveConfigV2"))
	require.Equal(t, 2, o.Int("metadata", "generation"))
	require.Equal(t, "2026-01-01T00:00:02Z", o.Text("status", "lastUpdateTime"))

	require.Len(t, stream.Lines, 3)
	require.Equal(t, []string{"user updated the status of rayservice/shop", "user updated rayservice/shop"}, f.facts())
	require.Equal(t, http.StatusConflict, f.call(http.MethodPut, rayServices+"/shop/status", stale).Status)
	require.Equal(t, http.StatusUnprocessableEntity, f.call(http.MethodPut, rayServices+"/shop", o.With(nil, "metadata", "resourceVersion")).Status)
}

func TestCustomResourcesAreValidated(t *testing.T) {
	f := newFixture(t, "v1.8.0")
	f.must(http.MethodPost, rayServices, f.parse(rayService).With("ray.io/kuberay-operator", "spec", "managedBy"))
	const condition = `{"type": "Ready", "status": "True", "reason": "Up", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}`
	for _, c := range []struct{ subresource, patch, message string }{
		{"", `{"spec": {"serveConfigV2": 7}}`, "spec.serveConfigV2 in body must be of type string"},
		{"", `{"spec": {"rayClusterConfig": {"headGroupSpec": {"template": null}}}}`, "headGroupSpec.template: Required value"},
		{"", `{"spec": {"managedBy": "kueue.x-k8s.io/multikueue"}}`, "the managedBy field is immutable"},
		{"", `{"metadata": {"labels": {"a": "b c"}}}`, `metadata.labels: Invalid value: "b c"`},
		{"/status", `{"status": {"lastUpdateTime": "yesterday"}}`, "must be of type date-time"},
		{"/status", `{"status": {"conditions": [` + condition + "," + condition + `]}}`, "status.conditions[1]: Duplicate value"},
	} {
		got := f.patch(rayServices+"/shop"+c.subresource, types.MergePatchType, c.patch)
		require.Equal(t, http.StatusUnprocessableEntity, got.Status, c.patch)
		require.Contains(t, got.Text("message"), c.message)
	}
}

func widgets(t *testing.T, spec string) [][]byte {
	return [][]byte{apitest.JSON(t, apitest.Parse(t, `{metadata: {name: widgets.example.com}, spec: {group: example.com, scope: Cluster,
		names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
		schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: `+spec+`}}}}}]}}`))}
}

func TestStricterCRDsForgiveUnchangedValues(t *testing.T) {
	const widget = "/apis/example.com/v1/widgets"
	f := newFixture(t)
	require.NoError(t, f.InstallCRDs("lax", widgets(t, `{size: {type: integer}, name: {type: string}, note: {type: string}}`)))
	f.must(http.MethodPost, widget, f.parse(`{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 9, name: long}}`))
	require.NoError(t, f.InstallCRDs("strict", widgets(t, `{size: {type: integer, maximum: 5}, note: {type: string},
		name: {type: string, x-kubernetes-validations: [{rule: "size(self) < 3", message: too long}]}}`)))

	for _, note := range []string{"first", "second"} {
		forgiven := f.patch(widget+"/w", types.MergePatchType, `{"spec": {"note": "`+note+`"}}`)
		require.Equal(t, http.StatusOK, forgiven.Status)
		require.Equal(t, []string{`spec.name: Invalid value: "long": too long`}, forgiven.Warnings)
	}
	require.Contains(t, f.patch(widget+"/w", types.MergePatchType, `{"spec": {"size": 8}}`).Text("message"), "less than or equal to 5")
	require.Contains(t, f.patch(widget+"/w", types.MergePatchType, `{"spec": {"name": "longer"}}`).Text("message"), "too long")
}

func TestBadDefinitionsInstallNothing(t *testing.T) {
	f := newFixture(t)
	err := f.InstallCRDs("mine", append(widgets(t, `{}`), []byte(`{"metadata": {"name": "gadgets.example.com"}}`)))
	require.EqualError(t, err, "the mine CRDs: definition gadgets.example.com: it needs spec.group, spec.names.kind and spec.names.plural")
	_, served := f.Resolve("widget")
	require.False(t, served)
}

func TestOlderVersionsAreServed(t *testing.T) {
	f := newFixture(t, "v1.8.0")
	const old = "/apis/ray.io/v1alpha1/namespaces/default/rayservices"
	created := f.call(http.MethodPost, old, f.parse(rayService).With("ray.io/v1alpha1", "apiVersion"))
	require.Equal(t, "ray.io/v1alpha1", created.Text("apiVersion"))
	require.Contains(t, created.Warnings[0], "ray.io/v1alpha1 RayService is deprecated")
	stored := f.Get(created.Ref())
	require.Equal(t, "ray.io/v1", stored.Text("apiVersion"))
	require.Equal(t, 1, stored.List("spec", "rayClusterConfig", "workerGroupSpecs")[0].Int("numOfHosts"), "a default of v1 alone")
}

func TestGatewayAPIDefaultsAndRules(t *testing.T) {
	const root = "/apis/gateway.networking.k8s.io/v1/namespaces/default/"
	f := newFixture(t)
	require.NoError(t, f.InstallCRDs("v1.4.1", apitest.GatewayCRDs(t)))
	gateway := f.must(http.MethodPost, root+"gateways", f.parse(`{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway,
		metadata: {name: front}, spec: {gatewayClassName: istio, listeners: [{name: http, port: 80, protocol: HTTP}]}}`))
	require.Equal(t, "Pending", gateway.Condition("Programmed").Text("reason"))
	portless := f.call(http.MethodPost, root+"httproutes", f.parse(`{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute,
		metadata: {name: shop}, spec: {rules: [{backendRefs: [{name: blue}]}]}}`))
	require.Contains(t, portless.Text("message"), "Must have port for Service reference")
}

func TestServerSideApplyTracksOwnersInVirtualTime(t *testing.T) {
	f := newFixture(t, "v1.8.0")
	apply := func(query string, o object.Object) answer {
		return f.patch(rayServices+"/shop?fieldManager="+query, types.ApplyYAMLPatchType, string(apitest.JSON(t, o)))
	}
	base := f.parse(rayService)
	created := apply("argo", base.With("a", "metadata", "labels", "team"))
	require.Equal(t, http.StatusCreated, created.Status)
	require.Equal(t, "2026-01-01T00:00:00Z", created.List("metadata", "managedFields")[0].Text("time"))

	f.clock.RunUntil(60e9)
	require.Equal(t, created.Object, apply("argo", base.With("a", "metadata", "labels", "team")).Object, "the same again is a no-op")
	require.Nil(t, apply("argo", base).Get("metadata", "labels"), "what a manager stops applying goes")

	for range 10 {
		misspelt := apply("argo", base.With(true, "spec", "one").With(true, "spec", "two"))
		require.Contains(t, misspelt.Text("message"), ".spec.one: field not declared in schema")
	}

	changed := base.With("x", "spec", "serveConfigV2")
	require.Contains(t, apply("flux", changed).Text("message"), `conflict with "argo": .spec.serveConfigV2`)
	require.Equal(t, "x", apply("flux&force=true", changed).Text("spec", "serveConfigV2"))
}
