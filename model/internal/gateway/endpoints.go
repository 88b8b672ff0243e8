package gateway

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/cluster"
)

// serviceState is what hangs on one Service name.
type serviceState struct {
	slices    map[object.Ref]object.Object
	changedAt time.Duration
	// routes name the Service, and backends follow its endpoints.
	routes   refSet
	backends []*backend
}

func (m *Model) service(ref object.Ref) *serviceState {
	if m.services[ref] == nil {
		m.services[ref] = &serviceState{slices: map[object.Ref]object.Object{}, routes: refSet{}}
	}
	return m.services[ref]
}

type endpoint struct {
	ip   string
	port int
}

// backend is one proxy's view of a Service's port.
type backend struct {
	servicePort
	proxy *proxy
	// sent is the latest on its way to the proxy, and live what has arrived.
	sent, live []endpoint
	// checks holds the warm-up of each live endpoint, from when a live route first uses the backend.
	checks map[endpoint]*cluster.Task
	// holds counts the uses in routes that are live or on their way.
	holds int
}

// backends yields a route's valid backends, once for each use. The config may be nil.
func (c *routeConfig) backends() iter.Seq[servicePort] {
	return func(yield func(servicePort) bool) {
		if c == nil {
			return
		}
		for _, r := range c.rules {
			for _, t := range r.targets {
				if !t.flaw.exists() && !yield(t.servicePort) {
					return
				}
			}
		}
	}
}

func (m *Model) holdBackends(p *proxy, config *routeConfig) {
	for key := range config.backends() {
		if p.backends[key] == nil {
			b, service := &backend{servicePort: key, proxy: p}, m.service(key.service)
			p.backends[key], service.backends = b, append(service.backends, b)
			// The controller has been watching the Service all along, so its delay runs from the last change.
			remaining := service.changedAt + p.endpointLane.draw() - m.env.Clock.Now()
			if remaining > 0 {
				m.sendEndpoints(b, remaining)
			} else {
				b.sent = m.readyEndpoints(b)
				b.live = b.sent
			}
		}
		p.backends[key].holds++
	}
}

func (m *Model) releaseBackends(p *proxy, config *routeConfig) {
	for key := range config.backends() {
		b := p.backends[key]
		if b.holds--; b.holds > 0 {
			continue
		}
		b.setLive(nil)
		b.checks = nil
		delete(p.backends, key)
		service := m.service(key.service)
		service.backends = slices.DeleteFunc(service.backends, func(other *backend) bool { return other == b })
	}
}

func (m *Model) reconcileEndpoints(service object.Ref) {
	for _, b := range m.service(service).backends {
		m.sendEndpoints(b, b.proxy.endpointLane.draw())
	}
}

func (m *Model) sendEndpoints(b *backend, delay time.Duration) {
	endpoints := m.readyEndpoints(b)
	if slices.Equal(endpoints, b.sent) {
		return
	}
	b.sent = endpoints
	b.proxy.endpointLane.sendAfter(delay, b.service, "has endpoint changes on their way to a Gateway", func() {
		b.setLive(endpoints)
		b.proxy.reroute()
	})
	if len(b.live) == 0 {
		b.proxy.reroute() // the cause of its 503s changes
	}
}

func (m *Model) readyEndpoints(b *backend) []endpoint {
	name, found := portName(m.env.API.Get(b.service), b.port)
	if !found {
		return nil
	}
	var endpoints []endpoint
	for _, slice := range m.service(b.service).slices {
		ports := slice.List("ports")
		port := slices.IndexFunc(ports, func(port object.Object) bool { return port.Text("name") == name })
		if port < 0 || slice.Text("addressType") == string(discoveryv1.AddressTypeFQDN) {
			continue
		}
		for _, entry := range slice.List("endpoints") {
			ready, known := entry.Get("conditions", "ready").(bool)
			// Kubernetes asks that unknown readiness count as ready. Traefik does not follow that.
			ready = ready || !known && !b.proxy.controller.isTraefik()
			if addresses := entry.Texts("addresses"); ready && len(addresses) > 0 {
				endpoints = append(endpoints, endpoint{addresses[0], ports[port].Int("port")})
			}
		}
	}
	slices.SortFunc(endpoints, func(a, b endpoint) int { return cmp.Or(cmp.Compare(a.ip, b.ip), cmp.Compare(a.port, b.port)) })
	return slices.Compact(endpoints)
}

func (b *backend) setLive(endpoints []endpoint) {
	for e, check := range b.checks {
		if !slices.Contains(endpoints, e) {
			check.Stop()
			delete(b.checks, e)
		}
	}
	b.live = endpoints
	if b.checks != nil {
		b.startChecks()
	}
}

// startChecks begins the warm-up of the live endpoints that have had none.
func (b *backend) startChecks() {
	env, warmUp := b.proxy.env, *b.proxy.controller.BackendWarmUp
	if warmUp.Max == 0 {
		return
	}
	if b.checks == nil {
		b.checks = map[endpoint]*cluster.Task{}
	}
	for _, e := range b.live {
		if b.checks[e] == nil {
			what := fmt.Sprintf("awaits a Gateway's health check of %s", e.ip)
			b.checks[e] = env.Begin(activity(b.service, what), env.Draw("gateway.backendWarmUp", warmUp), b.proxy.reroute)
		}
	}
}

// usable returns the endpoints that get requests.
func (b *backend) usable() []endpoint {
	if len(b.checks) == 0 {
		return b.live
	}
	return slices.DeleteFunc(slices.Clone(b.live), func(e endpoint) bool { return b.checks[e].Pending() })
}
