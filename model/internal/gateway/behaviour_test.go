package gateway

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/clock"
)

var blueSlice = object.Ref{Kind: object.EndpointSlice, Namespace: "default", Name: "blue"}

func (w *world) routeCondition(index int) object.Object {
	return w.server.Get(demo).List("status", "parents")[0].List("conditions")[index]
}

// changesAfter requires that the answer holds until just before delay, and is then the one wanted.
func (w *world) changesAfter(delay time.Duration, want string) {
	w.t.Helper()
	before := w.answer()
	require.NotEqual(w.t, want, before)
	w.sleep(delay - ms)
	require.Equal(w.t, before, w.answer())
	require.False(w.t, w.env.Work.Idle())
	w.rerouted = nil
	w.sleep(ms)
	require.Equal(w.t, want, w.answer())
	require.Contains(w.t, w.rerouted, edge)
}

func TestProgrammedComesBeforeTraffic(t *testing.T) {
	w := newWorld(t, "{programmedAfter: 10s, routeDelay: 3s}", gatewayOf("edge", basicHTTP), routeOf("demo", toEdge+", "+sendTo("blue")))
	w.sleep(10*time.Second - ms)
	assert.True(t, w.server.Get(edge).Is("Accepted"))
	assert.False(t, w.server.Get(edge).Is("Programmed"))
	assert.Equal(t, "gateway/edge is not programmed yet", w.cause())
	w.sleep(ms)
	assert.True(t, w.server.Get(edge).Is("Programmed"))
	assert.Len(t, w.server.Get(edge).List("status", "addresses"), 1)
	assert.Equal(t, "gateway/edge has not yet applied its listener on port 80", w.cause())
	w.changesAfter(3*time.Second, allBlue)
	assert.True(t, w.env.Work.Idle())
}

func TestStatusAndDataPlaneHaveTheirOwnDelays(t *testing.T) {
	w := newServingWorld(t, "{statusDelay: 5s, routeDelay: 30s}")
	accepted := w.routeCondition(0).Text("lastTransitionTime")
	assert.Empty(t, w.Lagging(edge))
	w.shift(50)
	w.sleep(5*time.Second - ms)
	assert.Equal(t, 1, w.routeCondition(0).Int("observedGeneration"))
	w.sleep(ms)
	assert.Equal(t, 2, w.routeCondition(0).Int("observedGeneration"))
	assert.Equal(t, accepted, w.routeCondition(0).Text("lastTransitionTime"))
	assert.Equal(t, "gateway/edge applies route changes 30s late", w.Lagging(edge))
	w.changesAfter(25*time.Second, halves)
	assert.Empty(t, w.Lagging(edge))
}

func TestEveryChangeLandsInOrderAndWithinItsDelay(t *testing.T) {
	w := newServingWorld(t, "routeDelay: {min: 2s, max: 9s}")
	random := clock.Stream(1, "test")
	sent := map[int]time.Duration{}
	landed := 0
	w.env.Rerouted = func(object.Ref) {
		green := int(100*sharesOf(w.Route(edgeAt80, "/"))["192.0.2.2:8001"] + 0.5)
		if green != landed {
			landed++
			require.Equal(t, landed, green)
			assert.InDelta(t, 5500*ms, w.env.Clock.Now()-sent[green], float64(3500*ms))
		}
	}
	for green := 1; green <= 100; green++ {
		sent[green] = w.env.Clock.Now()
		w.shift(green)
		w.sleep(time.Duration(1+random.IntN(4000)) * ms)
	}
	w.settle()
	assert.Equal(t, 100, landed)
}

func TestEndpointsFollowAtTheirOwnPace(t *testing.T) {
	w := newServingWorld(t, "{routeDelay: 30s, endpointDelay: 4s}")
	w.shift(100)
	w.patch(blueSlice, "endpoints: ["+notReady("192.0.2.1")+"]")
	w.changesAfter(4*time.Second, "503=100%")
	assert.Equal(t, "httproute/demo sends requests to service/blue, which has no ready endpoint; "+
		"gateway/edge has not yet applied the latest route", w.cause())
	w.changesAfter(26*time.Second, allGreen)
}

func TestNewBackendDoesNotBringItsEndpointsEarly(t *testing.T) {
	w := newServingWorld(t, "{routeDelay: 1s, endpointDelay: 10s}")
	w.create(serviceOf("new"), sliceOf("new", ready("192.0.2.10")))
	w.sleep(3 * time.Second)
	w.patch(demo, "spec: {"+sendTo("new")+"}")
	w.changesAfter(time.Second, "503=100%")
	assert.Contains(t, w.cause(), "endpointDelay")
	w.changesAfter(6*time.Second, "192.0.2.10:8001=100%")
}

func TestNewEndpointsWarmUp(t *testing.T) {
	w := newServingWorld(t, "profile: gke")
	w.shift(100)
	w.changesAfter(30*time.Second, allGreen) // it was checked while its weight was 0
	w.patch(demo, "spec: {"+sendTo("team/blue")+"}")
	w.settle()
	w.create(grantOf("team/all", "default", ""))
	w.changesAfter(30*time.Second, "503=100%")
	assert.Contains(t, w.cause(), "backendWarmUp")
	w.changesAfter(15*time.Second, "192.0.2.8:8001=100%")
	w.patch(object.Ref{Kind: object.EndpointSlice, Namespace: "team", Name: "blue"}, "endpoints: ["+ready("192.0.2.8")+", "+ready("192.0.2.9")+"]")
	w.changesAfter(20*time.Second, "192.0.2.8:8001=50% 192.0.2.9:8001=50%")
}

func TestEditErrors(t *testing.T) {
	w := newServingWorld(t, "{routeDelay: 1s, editErrors: 2s}")
	w.shift(50)
	w.changesAfter(time.Second, "503=100%")
	w.changesAfter(2*time.Second, halves)
}

func TestRoutesFollowWhatTheyReferTo(t *testing.T) {
	selector := from("Selector, selector: {matchLabels: {tier: gold}}")
	w := newWorld(t, "routeDelay: 1s", gatewayOf("edge", selector), routeOf("team/demo", "parentRefs: [{name: edge, namespace: default}], "+sendTo("infra/remote")))
	w.settle()
	w.create(grantOf("infra/all", "team", ""))
	w.changesAfter(time.Second, "192.0.2.7:8001=100%")
	w.delete(object.Ref{Kind: object.Service, Namespace: "infra", Name: "remote"})
	w.sleep(time.Second)
	assert.Equal(t, "500=100%", w.answer())
	w.patch(object.Ref{Kind: object.Namespace, Name: "team"}, "metadata: {labels: {tier: tin}}")
	w.changesAfter(time.Second, "404=100%")
	w.patch(edge, "spec: {listeners: ["+from("All")+"]}")
	w.changesAfter(time.Second, "500=100%")
}

func TestContourSharesOutAnInvalidBackend(t *testing.T) {
	w := newServingWorld(t, "profile: contour")
	w.patch(demo, "spec: {"+sendTo("blue=20", "absent=80")+"}")
	w.settle()
	assert.Equal(t, allBlue, w.answer())
	assert.Equal(t, "BackendNotFound", w.routeCondition(1).Text("reason"))
	w.patch(demo, "spec: {"+sendTo("blue=0", "absent=100")+"}")
	w.settle()
	assert.Equal(t, "500=100%", w.answer())
}

func TestOlderRouteWins(t *testing.T) {
	for gap, want := range map[time.Duration]string{900 * ms: allGreen, time.Second: allBlue} {
		w := newWorld(t, "", gatewayOf("edge", basicHTTP), routeOf("demo", toEdge+", "+sendTo("blue")))
		w.sleep(gap)
		w.create(routeOf("another", toEdge+", "+sendTo("green")))
		w.settle()
		assert.Equal(t, want, w.answer(), gap)
	}
}

func TestDeletedGatewayStopsAnsweringAndIsProgrammedAfresh(t *testing.T) {
	w := newServingWorld(t, "{routeDelay: 1s, programmedAfter: 10s}")
	w.delete(edge)
	w.changesAfter(time.Second, "0=100%")
	assert.Equal(t, "gateway/edge does not exist", w.cause())
	assert.Empty(t, w.server.Get(demo).List("status", "parents"))
	w.create(gatewayOf("edge", basicHTTP))
	w.changesAfter(11*time.Second, allBlue)

	w.delete(edge)
	w.create(gatewayOf("edge", basicHTTP))
	w.changesAfter(time.Second, "0=100%")
	w.changesAfter(10*time.Second, allBlue)
	assert.Len(t, w.server.Get(demo).List("status", "parents"), 1)
}

func TestChangeOfClass(t *testing.T) {
	w := newServingWorld(t, "profile: contour")
	w.patch(edge, "spec: {gatewayClassName: other}")
	w.changesAfter(500*ms, "0=100%")
	w.changesAfter(9620*ms, allBlue)
	parents := w.server.Get(demo).List("status", "parents")
	require.Len(t, parents, 1)
	assert.Equal(t, "istio.io/gateway-controller", parents[0].Text("controllerName"))
}

func TestRewritesThatChangeNothingCauseNothing(t *testing.T) {
	w := newServingWorld(t, "")
	entries, begun := len(w.env.History.Entries), w.env.Work.Begun()
	w.rerouted = nil
	w.shift(0)
	w.patch(edge, "metadata: {labels: {a: b}}")
	w.patch(demo, "metadata: {labels: {a: b}}")
	w.Start()
	w.settle()
	assert.Len(t, w.env.History.Entries, entries+2)
	assert.Equal(t, begun, w.env.Work.Begun())
	assert.Empty(t, w.rerouted)
}

func TestTimeoutsRetriesAndFilters(t *testing.T) {
	w := newServingWorld(t, "{profile: envoy-gateway, retries: 3}")
	routing := w.Route(edgeAt80, "/x")
	assert.Equal(t, Routing{Paths: routing.Paths, Route: demo, Path: "/x", Timeout: 15 * time.Second, Retries: 3}, routing)
	withRule := func(fields, path string) Routing {
		w.patch(demo, "spec: {rules: [{"+fields+"}]}")
		w.settle()
		return w.Route(edgeAt80, path)
	}
	for timeouts, want := range map[string]time.Duration{"request: 1m": time.Minute, "request: 0s": 0, "request: 9s, backendRequest: 2s": 2 * time.Second} {
		assert.Equal(t, want, withRule("timeouts: {"+timeouts+"}", "/").Timeout, timeouts)
	}
	strip := "matches: [" + prefix("/api") + "], filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}]"
	assert.Equal(t, "/v1", withRule(strip, "/api/v1").Path)
	assert.Equal(t, "/", withRule(strip, "/api").Path)
	assert.Equal(t, 302, withRule("filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]", "/").Paths[0].Status)
}

func TestDown(t *testing.T) {
	w := newServingWorld(t, "")
	entries := len(w.env.History.Entries)
	healFirst, found := w.Down(edge)
	require.True(t, found)
	healSecond, _ := w.Down(edge)
	assert.Equal(t, "the proxy of gateway/edge is down", w.cause())
	healFirst()
	healFirst()
	assert.Equal(t, "0=100%", w.answer())
	w.rerouted = nil
	healSecond()
	assert.Equal(t, allBlue, w.answer())
	assert.Contains(t, w.rerouted, edge)
	w.settle()
	assert.Len(t, w.env.History.Entries, entries)

	_, found = w.Down(edge.Sibling(object.Gateway, "absent"))
	assert.False(t, found)
}

func TestFreeze(t *testing.T) {
	w := newServingWorld(t, "routeDelay: 5s")
	w.shift(50)
	w.sleep(time.Second)
	healFirst, _ := w.Freeze(edge)
	healSecond, _ := w.Freeze(edge)
	w.shift(100)
	w.patch(blueSlice, "endpoints: []")
	healFirst()
	w.settle()
	assert.Equal(t, allBlue, w.answer())
	assert.Equal(t, 2, w.routeCondition(0).Int("observedGeneration"))
	assert.Contains(t, w.Lagging(edge), "controller is down")
	healSecond()
	w.changesAfter(120*ms, "503=100%")
	w.changesAfter(4880*ms, allGreen)
	assert.Equal(t, 3, w.routeCondition(0).Int("observedGeneration"))
}

func TestAddress(t *testing.T) {
	w := newWorld(t, "")
	assert.Equal(t, edgeAt80, w.Address(demo, edge, "", 0))
	assert.Equal(t, Address{edge, 8080, ""}, w.Address(demo, edge, "", 8080))
	w.create(gatewayOf("edge", "{name: tcp, protocol: TCP, port: 9}",
		httpListener("closed", 81, "allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {a: b}}}}"),
		httpListener("wild", 82, "hostname: '*.example.com'"), httpListener("exact", 83, "hostname: other.org")))
	assert.Equal(t, Address{edge, 82, "any.example.com"}, w.Address(demo, edge, "", 0))
	assert.Equal(t, Address{edge, 83, "other.org"}, w.Address(demo, edge, "exact", 0))
	assert.Equal(t, Address{edge, 81, ""}, w.Address(demo, edge, "", 81))
	w.create(routeOf("demo", toEdge+", hostnames: [unrelated.org, a.example.com], "+sendTo("blue")))
	w.settle()
	address := w.Address(demo, edge, "", 0)
	assert.Equal(t, Address{edge, 82, "a.example.com"}, address)
	assert.Equal(t, demo, w.Route(address, "/").Route)
}

// BenchmarkShift shifts every route once. The time for each route should hardly grow with their number.
func BenchmarkShift(b *testing.B) {
	for _, shared := range []bool{false, true} {
		for _, count := range []int{10, 100} {
			b.Run(fmt.Sprintf("shared=%t/routes=%d", shared, count), func(b *testing.B) {
				w := newWorld(b, "", gatewayOf("edge", basicHTTP))
				for i := range count {
					parent := "edge"
					if !shared {
						parent = fmt.Sprint("edge-", i)
						w.create(gatewayOf(parent, basicHTTP))
					}
					w.create(routeOf(fmt.Sprint("route-", i), "parentRefs: [{name: "+parent+"}], "+weights(100, 0)))
				}
				w.env.Rerouted = func(gateway object.Ref) { w.Route(Address{Gateway: gateway, Port: 80}, "/") }
				w.settle()
				for round := 1; b.Loop(); round++ {
					for i := range count {
						w.patch(demo.Sibling(object.HTTPRoute, fmt.Sprint("route-", i)), "spec: {"+weights(100, round)+"}")
						w.settle()
					}
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/route")
			})
		}
	}
}
