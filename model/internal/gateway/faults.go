package gateway

import (
	"sync"

	"github.com/raysim/raysim/internal/object"
)

// Down makes a Gateway's proxy refuse connections, and so all Gateways merged with it. No status changes.
// found is false where no controller runs such a Gateway.
func (m *Model) Down(gateway object.Ref) (heal func(), found bool) {
	return m.strike(gateway, func(p *proxy, change int) { p.down += change })
}

// Freeze stops a Gateway's controller from updating its status and its proxy, which goes on serving what it has.
// Once healed, the controller catches up after its usual delays.
func (m *Model) Freeze(gateway object.Ref) (heal func(), found bool) {
	return m.strike(gateway, func(p *proxy, change int) {
		p.frozen += change
		for _, l := range []*lane{p.statusLane, p.routeLane, p.endpointLane} {
			if p.frozen > 0 {
				l.pause()
			} else {
				l.resume()
			}
		}
	})
}

// strike reads the stored Gateway, since a fault may come before the model has heard of it.
func (m *Model) strike(gateway object.Ref, count func(p *proxy, change int)) (heal func(), found bool) {
	p := m.proxyFor(gateway, m.env.API.Get(gateway).Text("spec", "gatewayClassName"))
	if p == nil {
		return func() {}, false
	}
	count(p, 1)
	p.reroute()
	return sync.OnceFunc(func() {
		count(p, -1)
		p.reroute()
	}), true
}
