package gateway

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/raysim/raysim/internal/golden"
	"github.com/raysim/raysim/internal/object"
)

// ruleCase is a set of Gateways and routes, created in order. The transcripts and the comparison with Traefik share them.
type ruleCase struct {
	name      string
	manifests []string
	// requests are host/path, sent to port 80 of the first Gateway unless the host has a port. Default: "/".
	requests string
}

func httpListener(name string, port int, more string) string {
	return fmt.Sprintf("{name: %s, protocol: HTTP, port: %d, %s}", name, port, more)
}

func from(namespaces string) string {
	return httpListener("http", 80, "allowedRoutes: {namespaces: {from: "+namespaces+"}}")
}

func hostListener(name, hostname string) string {
	return httpListener(name, 80, "hostname: '"+hostname+"'")
}

func matching(match string, names ...string) string {
	return "{matches: [" + match + "], " + backendRefs(names...) + "}"
}

func prefix(path string) string { return "{path: {type: PathPrefix, value: " + path + "}}" }

func ruleCases() []ruleCase {
	plain := gatewayOf("edge", basicHTTP)
	twoPorts := gatewayOf("edge", basicHTTP, httpListener("alt", 443, ""))
	via := func(parents string) string { return routeOf("demo", "parentRefs: ["+parents+"], "+sendTo("blue")) }
	to := func(names ...string) string { return routeOf("demo", toEdge+", "+sendTo(names...)) }
	hosts := func(name, hostnames, backend string) string {
		return routeOf(name, toEdge+", hostnames: ["+hostnames+"], "+sendTo(backend))
	}
	rules := func(name string, rules ...string) string {
		return routeOf(name, toEdge+", rules: ["+strings.Join(rules, ", ")+"]")
	}
	remote := func(name string) string {
		return routeOf(name, "parentRefs: [{name: edge, namespace: infra}], "+sendTo("blue"))
	}
	both, someHosts := "/ :443/", "a.example.com/ x.y.example.com/ example.com/ other.org/"
	c := func(name, requests string, manifests ...string) ruleCase { return ruleCase{name, manifests, requests} }
	return []ruleCase{
		c("no route", "", plain),
		c("every listener", both, twoPorts, via("{name: edge}")),
		c("sectionName", both, twoPorts, via("{name: edge, sectionName: alt}")),
		c("port", both, twoPorts, via("{name: edge, port: 443}")),
		c("sectionName and port disagree", both, twoPorts, via("{name: edge, sectionName: http, port: 443}")),
		c("unknown sectionName", "", plain, via("{name: edge, sectionName: nope}")),
		c("one good parent of two", "", plain, via("{name: edge, sectionName: http}, {name: edge, sectionName: nope}")),
		c("missing Gateway", "", plain, via("{name: absent}")),
		c("two Gateways", "", plain, gatewayOf("other", httpListener("http", 443, "")), via("{name: edge}, {name: other}")),
		c("parent of another kind", "", plain, via("{name: edge, kind: Service, group: ''}")),
		c("namespace Same", "", gatewayOf("infra/edge", basicHTTP), remote("demo")),
		c("namespace All", "", gatewayOf("infra/edge", from("All")), remote("demo")),
		c("namespace Selector", "", gatewayOf("infra/edge", from("Selector, selector: {matchLabels: {tier: gold}}")), remote("demo"), remote("team/demo")),
		c("namespace by name", "", gatewayOf("infra/edge", from("Selector, selector: {matchLabels: {kubernetes.io/metadata.name: default}}")), remote("demo"), remote("team/demo")),
		c("wrong namespace and hostname", "", gatewayOf("infra/edge", hostListener("http", "a.example.com")),
			routeOf("demo", "parentRefs: [{name: edge, namespace: infra}], hostnames: [other.org], "+sendTo("blue"))),
		c("other route kinds only", "", gatewayOf("edge", httpListener("http", 80, "allowedRoutes: {kinds: [{kind: GRPCRoute}]}")), to("blue")),
		c("unknown route kind", "", gatewayOf("edge", httpListener("http", 80, "allowedRoutes: {kinds: [{kind: Nope}, {kind: HTTPRoute}]}")), to("blue")),
		c("no entry point", "/ :81/", gatewayOf("edge", httpListener("http", 81, "")), to("blue")),
		c("one listener of two has no entry point", "/ :81/", gatewayOf("edge", basicHTTP, httpListener("alt", 81, "")), to("blue")),
		c("unknown protocol", "", gatewayOf("edge", "{name: http, protocol: example.com/x, port: 80}"), to("blue")),
		c("one listener of two has an unknown protocol", "", gatewayOf("edge", basicHTTP, "{name: alt, protocol: example.com/x, port: 443}"), to("blue")),

		c("listener hostname", someHosts, gatewayOf("edge", hostListener("http", "a.example.com")), to("blue")),
		c("listener wildcard", someHosts, gatewayOf("edge", hostListener("http", "*.example.com")), to("blue")),
		c("route hostnames", someHosts+" A.Example.com:80/", plain, hosts("demo", "a.example.com, other.org", "blue")),
		c("route wildcard", someHosts, plain, hosts("demo", "'*.example.com'", "blue")),
		c("wildcard narrowed by the route", someHosts, gatewayOf("edge", hostListener("http", "*.example.com")), hosts("demo", "a.example.com, other.org", "blue")),
		c("wildcard narrowed by the listener", someHosts, gatewayOf("edge", hostListener("http", "a.example.com")), hosts("demo", "'*.example.com'", "blue")),
		c("nested wildcards", someHosts, gatewayOf("edge", hostListener("http", "*.example.com")), hosts("demo", "'*.y.example.com'", "blue")),
		c("wildcard and bare domain", "example.com/", gatewayOf("edge", hostListener("http", "*.example.com")), hosts("demo", "example.com", "blue")),
		c("a listener for each service", someHosts, gatewayOf("edge", hostListener("a", "a.example.com"), hostListener("b", "other.org")),
			via("{name: edge, sectionName: a}"), routeOf("second", "parentRefs: [{name: edge, sectionName: b}], "+sendTo("green"))),
		c("a specific listener with no route", someHosts, gatewayOf("edge", basicHTTP, hostListener("a", "a.example.com")), via("{name: edge, sectionName: http}")),

		c("no ReferenceGrant", "", plain, to("infra/remote")),
		c("ReferenceGrant", "", plain, grantOf("infra/all", "default", ""), to("infra/remote")),
		c("ReferenceGrant by name", "", plain, grantOf("infra/one", "default", ", name: remote"), to("infra/remote")),
		c("ReferenceGrant for another name", "", plain, grantOf("infra/one", "default", ", name: other"), to("infra/remote")),
		c("ReferenceGrant for another namespace", "", plain, grantOf("infra/all", "team", ""), to("infra/remote")),
		c("ReferenceGrant in the route's namespace", "", plain, grantOf("all", "default", ""), to("infra/remote")),

		c("missing Service", "", plain, to("absent")),
		c("one missing Service of two", "", plain, to("blue=60", "absent=40")),
		c("missing Service with weight 0", "", plain, to("blue=100", "absent=0")),
		c("missing port", "", plain, rules("demo", "{backendRefs: [{name: blue, port: 9}]}")),
		c("backend of another kind", "", plain, rules("demo", "{backendRefs: [{name: blue, kind: Nope, group: example.com}]}")),
		c("two kinds of invalid backend", "", plain, to("absent", "infra/remote")),
		c("no EndpointSlice", "", plain, to("blue", "sliceless")),
		c("empty EndpointSlice", "", plain, to("blue", "empty")),
		c("no ready endpoint", "", plain, to("blue", "unready")),
		c("unknown readiness", "", plain, to("unknown")),
		c("no backends", "", plain, rules("demo", "{}")),
		c("relative weights", "", plain, to("blue=3", "green=1")),
		c("weight 0", "", plain, to("blue=100", "green=0")),
		c("all weights 0", "", plain, to("blue=0", "green=0")),
		c("a share among ready endpoints", "", plain, to("blue=20", "pair=80")),
		c("one Service twice", "", plain, to("blue=1", "green=2", "blue=1")),

		c("equal routes", "", plain, to("blue"), routeOf("another", toEdge+", "+sendTo("green"))),
		c("equal routes on two Gateways", "", plain, gatewayOf("a-other", basicHTTP), to("blue"), routeOf("another", "parentRefs: [{name: a-other}], "+sendTo("green"))),
		c("equal rules", "", plain, rules("demo", matching(prefix("/"), "blue"), matching(prefix("/"), "green"))),
		c("more rules", "", plain, to("blue"), rules("second", matching(prefix("/"), "green"), matching(prefix("/x"), "pair"))),
		c("longest prefix", "/ /api /api/ /api/v1/x /apiary", plain, to("blue"), rules("second", matching(prefix("/api"), "green"), matching(prefix("/api/v1/"), "pair"))),
		c("exact path", "/api /api/v1", plain, rules("demo", matching(prefix("/api"), "blue"), matching("{path: {type: Exact, value: /api}}", "green"))),
		c("regular expression", "/api/v1 /api/v1/x /", plain, rules("demo", matching(prefix("/"), "blue"), matching("{path: {type: RegularExpression, value: '/api/v[0-9]'}}", "green"))),
		c("method, header and query", "/ /api /api?v=2", plain, rules("demo",
			matching("{method: POST}, {headers: [{name: x, value: z}]}, "+prefix("/api"), "blue"), matching("{method: GET}", "green"),
			matching("{path: {value: /api}, queryParams: [{name: v, value: '2'}]}", "pair"))),
		c("exact hostname and wildcard", someHosts, plain, hosts("demo", "'*.example.com'", "blue"), hosts("exact", "a.example.com", "green"), routeOf("any", toEdge+", "+sendTo("pair"))),
		c("hostname against path", "a.example.com/api other.org/api", plain, hosts("demo", "a.example.com", "blue"), rules("second", matching(prefix("/api"), "green"))),
	}
}

// conditionLines sums up the status of Gateways and routes.
func conditionLines(objects []object.Object) []string {
	summary := func(holder object.Object) string {
		var parts []string
		for _, c := range holder.List("conditions") {
			part := c.Text("type") + "=" + c.Text("status")
			if c.Text("reason") != c.Text("type") {
				part += "(" + c.Text("reason") + ")"
			}
			parts = append(parts, fmt.Sprintf("%s@%d", part, c.Int("observedGeneration")))
		}
		slices.Sort(parts)
		return strings.Join(parts, " ")
	}
	var lines []string
	for _, o := range objects {
		if o.Kind() == object.Gateway {
			lines = append(lines, fmt.Sprintf("%s: %s", o.Ref(), summary(o.Map("status"))))
		}
		for _, l := range o.List("status", "listeners") {
			lines = append(lines, fmt.Sprintf("%s listener %s: %d attached, %s", o.Ref(), l.Text("name"), l.Int("attachedRoutes"), summary(l)))
		}
		for _, p := range o.List("status", "parents") {
			parent := strings.TrimSpace(p.Text("parentRef", "name") + " " + p.Text("parentRef", "sectionName"))
			lines = append(lines, fmt.Sprintf("%s on %s: %s", o.Ref(), parent, summary(p)))
		}
	}
	slices.Sort(lines)
	return lines
}

func (w *world) conditionLines() []string {
	return conditionLines(slices.Concat(w.server.List(object.Gateway, ""), w.server.List(object.HTTPRoute, "")))
}

func TestRules(t *testing.T) {
	for _, profile := range []string{"istio", "traefik"} {
		t.Run(profile, func(t *testing.T) {
			w := newWorld(t, "profile: "+profile)
			var transcript strings.Builder
			for _, c := range ruleCases() {
				w.create(c.manifests...)
				w.settle()
				fmt.Fprintf(&transcript, "# %s\n%s\n", c.name, strings.Join(w.conditionLines(), "\n"))
				for request := range strings.SplitSeq(c.requests, " ") {
					host, path, _ := strings.Cut(request, "/")
					address := Address{parse(t, c.manifests[0]).Ref(), 80, host}
					if _, port, found := strings.Cut(host, ":"); found {
						_, _ = fmt.Sscan(port, &address.Port)
					}
					routing := w.Route(address, "/"+path)
					fmt.Fprintf(&transcript, "GET %s/%s -> %s\n", host, path, sharesOf(routing))
					for _, failing := range routing.Paths {
						if failing.Cause != "" {
							fmt.Fprintf(&transcript, "  %s\n", failing.Cause)
						}
					}
				}
				transcript.WriteString("\n")
				for _, manifest := range c.manifests {
					w.delete(parse(t, manifest).Ref())
				}
				w.settle()
			}
			golden.Equal(t, "testdata/rules-"+profile+".txt", transcript.String())
		})
	}
}
