package gateway

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/cluster"
)

// Ways lists an HTTPRoute's matches, at each address that it has.
func (m *Model) Ways(ref object.Ref) (ways []cluster.Way) {
	route := stored[gatewayv1.HTTPRoute](m, ref)
	if route == nil {
		return nil
	}
	for _, parent := range route.Spec.ParentRefs {
		gateway, isGateway := parentOf(ref, parent)
		addresses, obstacle := []Address{{Gateway: gateway}}, ""
		var c *controller
		switch g := stored[gatewayv1.Gateway](m, gateway); {
		case !isGateway:
			obstacle = fmt.Sprintf("its parent, %s, is not a Gateway", gateway)
		case g == nil:
			obstacle = fmt.Sprintf("the manifests lack its parent, %s", gateway)
		default:
			c = m.controllerOf(string(g.Spec.GatewayClassName))
			addresses = m.addresses(route, parent, gateway, m.readListeners(g, c))
		}
		for _, address := range addresses {
			for _, written := range route.Spec.Rules {
				for _, way := range ruleWays(route, written, c) {
					way.Object, way.Via, way.Host, way.Port, way.Obstacle = ref, gateway, address.Host, address.Port, cmp.Or(obstacle, way.Obstacle)
					way.Redirect = redirectOf(route, written, address.Port)
					ways = append(ways, way)
				}
			}
		}
	}
	return ways
}

// addresses returns one for each hostname and port.
func (m *Model) addresses(route *gatewayv1.HTTPRoute, parent gatewayv1.ParentReference, gateway object.Ref, listeners []listener) (all []Address) {
	attachments, refusal := m.attach(route, parent, gateway, listeners)
	if refusal.exists() {
		name, port := section(parent)
		return []Address{m.Address(routeRef(route), gateway, name, port)}
	}
	for _, a := range attachments {
		for _, hostname := range a.hostnames {
			if host := concreteHost([]string{hostname}); a.open() {
				all = append(all, Address{gateway, a.socket.port, host})
			}
		}
	}
	slices.SortFunc(all, func(a, b Address) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(b.Port, a.Port)) })
	return slices.Compact(all)
}

// redirectOf returns a rule's Way.Redirect at one port, or nil.
func redirectOf(route *gatewayv1.HTTPRoute, rule gatewayv1.HTTPRouteRule, port int) func(string) (string, int, bool) {
	for _, filter := range rule.Filters {
		if to := filter.RequestRedirect; to != nil && to.Path == nil {
			port = cmp.Or(int(ptr.Deref(to.Port, 0)), map[string]int{"http": 80, "https": 443}[ptr.Deref(to.Scheme, "")], port)
			return func(host string) (string, int, bool) {
				takes := slices.ContainsFunc(route.Spec.Hostnames, func(pattern gatewayv1.Hostname) bool { return covers(string(pattern), host) })
				return cmp.Or(string(ptr.Deref(to.Hostname, "")), host), port, takes || len(route.Spec.Hostnames) == 0
			}
		}
	}
	return nil
}

func ruleWays(route *gatewayv1.HTTPRoute, written gatewayv1.HTTPRouteRule, c *controller) (ways []cluster.Way) {
	var common cluster.Way
	var modifier *gatewayv1.HTTPPathModifier
	for _, backend := range written.BackendRefs {
		if ptr.Deref(backend.Weight, 1) > 0 {
			common.Backends = append(common.Backends, cluster.Backend{Service: backendOf(route, backend), Port: fmt.Sprint(ptr.Deref(backend.Port, 0))})
		}
		if len(backend.Filters) > 0 {
			common.Obstacle = "a backend has filters of its own"
		}
	}
	for _, filter := range written.Filters {
		if filter.ExtensionRef != nil {
			common.Obstacle = fmt.Sprintf("a rule has a filter of the kind %s", filter.ExtensionRef.Kind)
		} else if filter.URLRewrite != nil {
			modifier = filter.URLRewrite.Path
		}
	}
	if len(written.Matches) == 0 {
		written.Matches = []gatewayv1.HTTPRouteMatch{{}}
	}
	for _, match := range written.Matches {
		way := common
		matchType, value := pathOf(match)
		if way.Prefix = value; matchType == gatewayv1.PathMatchRegularExpression {
			way.Prefix = cluster.LiteralPrefix(value)
		}
		if len(match.Headers)+len(match.QueryParams) > 0 || ptr.Deref(match.Method, gatewayv1.HTTPMethodGet) != gatewayv1.HTTPMethodGet {
			way.Obstacle = "a rule matches on headers, query parameters or a method other than GET"
		}
		way.Forward = func(path string) (string, bool) {
			takes := c.fits(match, request{path: path})
			if takes && modifier != nil {
				path = rewrite(path, match, *modifier)
			}
			return path, takes
		}
		ways = append(ways, way)
	}
	return ways
}
