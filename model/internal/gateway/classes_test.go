package gateway

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/golden"
	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/spec"
)

func (w *world) assumptions() (texts []string) {
	for _, assumption := range w.env.History.Assumptions {
		texts = append(texts, assumption.Text)
	}
	return texts
}

func TestUnconfiguredClassIsIstio(t *testing.T) {
	w := newBareWorld(t)
	w.installCRDs()
	w.Start()
	w.sleep(time.Minute)
	w.create(gatewayOf("edge", basicHTTP))
	w.settle()
	assert.True(t, w.server.Get(classRef("class")).Is("Accepted"))
	assert.True(t, w.server.Get(edge).Is("Programmed"))
	assert.Equal(t, []string{
		"Gateway class class is taken to be istio, since cluster.gatewayClasses does not list it",
		"Gateway class class (istio) programs a Gateway in 10s, and applies route changes in 120ms and endpoint changes in 120ms " +
			"(cluster.gatewayClasses: programmedAfter, routeDelay, endpointDelay)",
	}, w.assumptions())
}

const rayServiceCRD = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "rayservices.ray.io"},
 "spec": {"group": "ray.io", "scope": "Namespaced", "names": {"kind": "RayService", "plural": "rayservices"}, "versions": [{"name": "v1",
  "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}`

func TestOperatorsGatewayGetsOnlyAClassThatTheUserNamed(t *testing.T) {
	w := newBareWorld(t)
	w.installCRDs()
	require.NoError(t, w.server.InstallCRDs("test", [][]byte{[]byte(rayServiceCRD)}))
	w.Start()
	owner := "metadata: {ownerReferences: [{apiVersion: ray.io/v1, kind: RayService, name: demo, uid: x}], "
	w.create(manifestOf("ray.io/v1", "RayService", "demo", "spec: {}"), strings.Replace(gatewayOf("edge", basicHTTP), "metadata: {", owner, 1))
	w.settle()
	assert.Equal(t, "gateway/edge has no proxy: there is no GatewayClass class", w.cause())
	w.patch(demo.Sibling(object.RayService, "demo"), "spec: {upgradeStrategy: {clusterUpgradeOptions: {gatewayClassName: class}}}")
	w.settle()
	assert.True(t, w.server.Get(edge).Is("Programmed"))
}

func TestClassFromTheManifests(t *testing.T) {
	for controllerName, profile := range map[string]string{
		"networking.gke.io/gateway": "gke", "projectcontour.io/gateway-controller": "contour", "example.com/unknown": "istio",
	} {
		w := newBareWorld(t)
		w.installCRDs()
		w.create(gatewayOf("edge", basicHTTP), classOf("class", controllerName), routeOf("demo", toEdge))
		w.Start()
		w.settle()
		assert.Contains(t, w.assumptions()[0], "is taken to be "+profile)
		assert.Equal(t, controllerName, w.server.Get(demo).List("status", "parents")[0].Text("controllerName"))
	}
}

func TestClassesFollowTheCRDsAndStayDeleted(t *testing.T) {
	w := newBareWorld(t, spec.GatewayClass{Name: "class"})
	w.Start()
	w.settle()
	assert.Equal(t, []string{"Gateway API is not installed, so gateway/edge and httproute/demo cannot exist; install its CRDs (crds.gatewayAPI)"}, w.Diagnose(demo, edge))
	w.installCRDs()
	w.Start()
	w.settle()
	w.delete(classRef("class"))
	w.Start()
	w.settle()
	assert.Nil(t, w.server.Get(classRef("class")))
}

func TestGatewaysWithNoControllerAreNotTouched(t *testing.T) {
	for _, settings := range []string{"profile: none", "{profile: contour-static, gateway: infra/shared}"} {
		w := newServingWorld(t, settings)
		assert.Equal(t, "Unknown", w.server.Get(edge).Condition("Programmed").Text("status"))
		assert.Equal(t, "0=100%", w.answer())
		for _, write := range history.All[history.Write](w.env.History) {
			assert.False(t, write.Actor == history.Gateway && write.Ref.Kind != object.GatewayClass, write)
		}
	}
}

func TestDiagnose(t *testing.T) {
	plain, served := gatewayOf("edge", basicHTTP), routeOf("demo", toEdge+", "+sendTo("blue"))
	static, shared := "{profile: contour-static, gateway: infra/shared}", gatewayOf("infra/shared", basicHTTP)
	var transcript strings.Builder
	for _, c := range []struct {
		name, settings string
		// The first come 5s before the rest.
		first, rest []string
		fault       func(*Model, object.Ref) (func(), bool)
	}{
		{name: "healthy", rest: []string{plain, served}},
		{name: "missing Gateway", rest: []string{served}},
		{name: "missing route", rest: []string{plain}},
		{name: "route on another Gateway", rest: []string{plain, routeOf("demo", "parentRefs: [{name: other}]")}},
		{name: "no controller", settings: "profile: none", rest: []string{plain, served}},
		{name: "static controller", settings: static, first: []string{shared}, rest: []string{plain, served}},
		{name: "being programmed", settings: "profile: gke", rest: []string{plain, served}},
		{name: "no address", settings: "noAddress: true", rest: []string{plain, served}},
		{name: "no address, yet Programmed", settings: "{profile: contour, noAddress: true}", rest: []string{plain, served}},
		{name: "Traefik's Helm chart", settings: "{profile: traefik, entryPoints: [8000, 8443]}", rest: []string{plain, served}},
		{name: "protocols clash", rest: []string{gatewayOf("edge", basicHTTP, "{name: tcp, protocol: TCP, port: 80}"), served}},
		{name: "not allowed", rest: []string{gatewayOf("edge", from("Selector, selector: {matchLabels: {a: b}}")), served}},
		{name: "missing backend", rest: []string{plain, routeOf("demo", toEdge+", "+sendTo("absent"))}},
		{name: "no endpoints", rest: []string{plain, routeOf("demo", toEdge+", "+sendTo("blue", "empty"))}},
		{name: "older route", first: []string{routeOf("older", toEdge)}, rest: []string{plain, served}},
		{name: "route of the same age", rest: []string{plain, served, routeOf("another", toEdge)}},
		{name: "newer route", first: []string{served}, rest: []string{plain, routeOf("another", toEdge)}},
		{
			name: "merged Gateways", settings: "profile: traefik",
			first: []string{gatewayOf("other", basicHTTP), routeOf("older", "parentRefs: [{name: other}], "+sendTo("green"))}, rest: []string{plain, served},
		},
		{name: "proxy down", rest: []string{plain, served}, fault: (*Model).Down},
		{name: "controller down", rest: []string{plain, served}, fault: (*Model).Freeze},
	} {
		w := newWorld(t, c.settings, c.first...)
		w.sleep(5 * time.Second)
		w.create(c.rest...)
		if c.fault != nil {
			c.fault(w.Model, edge)
		}
		w.sleep(time.Minute)
		fmt.Fprintf(&transcript, "# %s\n%s\n", c.name, strings.Join(append(w.Diagnose(demo, edge), ""), "\n"))
	}
	golden.Equal(t, "testdata/diagnoses.txt", transcript.String())
}
