package kube

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/cluster"
	"github.com/raysim/raysim/model/spec"
)

// Proxy is kube-proxy: where a new connection to a Service goes, which lags behind what the API server holds.
type Proxy struct {
	env      *cluster.Env
	services map[object.Ref]*proxied
}

type proxied struct {
	stored, live rules
	// applied is when the latest change takes effect.
	applied time.Duration
}

type rules struct {
	service object.Object
	slices  map[string]object.Object
}

// NewProxy starts a Proxy.
func NewProxy(env *cluster.Env) *Proxy {
	p := &Proxy{env: env, services: map[object.Ref]*proxied{}}
	env.API.Watch(object.Service, func(before, after object.Object) {
		p.change(either(before, after).Ref(), func(r *rules) { r.service = after })
	})
	env.API.Watch(object.EndpointSlice, func(before, after object.Object) {
		slice := either(before, after)
		p.change(slice.Ref().Sibling(object.Service, slice.Label(serviceNameLabel)), func(r *rules) {
			kept := map[string]object.Object{}
			maps.Copy(kept, r.slices)
			if delete(kept, slice.Name()); after != nil {
				kept[slice.Name()] = after
			}
			r.slices = kept
		})
	})
	return p
}

func either(before, after object.Object) object.Object {
	if after != nil {
		return after
	}
	return before
}

func (p *Proxy) change(service object.Ref, edit func(*rules)) {
	state := p.services[service]
	if state == nil {
		state = &proxied{}
		p.services[service] = state
	}
	edit(&state.stored)
	next, now := state.stored, p.env.Clock.Now()
	state.applied = max(state.applied, now+p.env.Delay(spec.KubeProxy))
	p.env.Begin(cluster.Activity{Object: service, What: "awaits kube-proxy", Retry: true}, state.applied-now, func() {
		state.live = next
		p.env.Reroute(service)
	})
}

// Route returns where new connections to a Service go. port is a name or a number; an unknown name means the first.
func (p *Proxy) Route(service object.Ref, port string) []cluster.Path {
	fail := func(format string, args ...any) []cluster.Path {
		return []cluster.Path{{Share: 1, Cause: service.String() + " " + fmt.Sprintf(format, args...)}}
	}
	state := p.services[service]
	if state == nil || state.live.service == nil {
		return fail("does not exist, so its name does not resolve")
	}
	ports := state.live.service.List("spec", "ports")
	chosen := slices.IndexFunc(ports, func(offered object.Object) bool {
		return offered.Text("name") == port || fmt.Sprint(offered.Int("port")) == port
	})
	if isNumber := port[0] >= '0' && port[0] <= '9'; len(ports) == 0 || chosen < 0 && isNumber {
		return fail("has no port %s", port)
	}

	var ready, terminating []cluster.Path
	for _, name := range slices.Sorted(maps.Keys(state.live.slices)) {
		slice := state.live.slices[name]
		for _, target := range slice.List("ports") {
			if target.Text("name") != ports[max(chosen, 0)].Text("name") {
				continue
			}
			for _, endpoint := range slice.List("endpoints") {
				for _, ip := range endpoint.Texts("addresses") {
					path := cluster.Path{Backend: service.String(), IP: ip, Port: target.Int("port")}
					if endpoint.Get("conditions", "ready") != false {
						ready = append(ready, path)
					} else if endpoint.Bool("conditions", "serving") {
						terminating = append(terminating, path)
					}
				}
			}
		}
	}
	if len(ready) == 0 {
		ready = terminating
	}
	if len(ready) == 0 {
		return fail("has no ready endpoint, so connections are refused")
	}
	for i := range ready {
		ready[i].Share = 1 / float64(len(ready))
	}
	return ready
}
