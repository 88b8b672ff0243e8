package gateway

import (
	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/cluster"
)

// proxy is the data plane of one Gateway, or of all those that a controller merges. It holds only what has landed.
type proxy struct {
	env        *cluster.Env
	controller *controller
	// members are the Gateways that it runs or has run.
	members []object.Ref

	statusLane, routeLane, endpointLane *lane

	sockets  map[object.Ref][]socket
	routes   map[routeKey]*liveRoute
	backends map[servicePort]*backend

	// These count the faults in force.
	down, frozen int
}

type routeKey struct{ gateway, route object.Ref }

type liveRoute struct {
	routeKey
	*routeConfig
	// settling is pending while the route fails after an edit.
	settling *cluster.Task
}

func newProxy(env *cluster.Env, c *controller) *proxy {
	return &proxy{
		env: env, controller: c,
		statusLane:   newLane(env, "gateway.statusDelay", *c.StatusDelay),
		routeLane:    newLane(env, "gateway.routeDelay", *c.RouteDelay),
		endpointLane: newLane(env, "gateway.endpointDelay", *c.EndpointDelay),
		sockets:      map[object.Ref][]socket{},
		routes:       map[routeKey]*liveRoute{},
		backends:     map[servicePort]*backend{},
	}
}

func (p *proxy) reroute() {
	for _, gateway := range p.members {
		p.env.Reroute(gateway)
	}
}

func (p *proxy) setSockets(gateway object.Ref, sockets []socket) {
	if p.sockets[gateway] = sockets; len(sockets) == 0 {
		delete(p.sockets, gateway)
	}
	p.reroute()
}

// setRoute makes a route live, or removes it for a nil config, and returns the config that it replaces.
func (p *proxy) setRoute(key routeKey, config *routeConfig) (replaced *routeConfig) {
	defer p.reroute()
	if old := p.routes[key]; old != nil {
		old.settling.Stop()
		replaced = old.routeConfig
		delete(p.routes, key)
	}
	if config == nil {
		return replaced
	}
	live := &liveRoute{routeKey: key, routeConfig: config}
	p.routes[key] = live
	for used := range config.backends() {
		p.backends[used].startChecks()
	}
	if window := *p.controller.EditErrors; replaced != nil && window.Max > 0 {
		delay := p.env.Draw("gateway.editErrors", window)
		live.settling = p.env.Begin(activity(key.gateway, "is settling after an edit of "+key.route.String()), delay, p.reroute)
	}
	return replaced
}
