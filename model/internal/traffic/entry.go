package traffic

import (
	"slices"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/model/clock"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/spec"
)

// entry is one entry of the scenario's traffic. It has a source for each application and each way in.
type entry struct {
	model    *Model
	service  object.Ref
	settings spec.Source
	sources  []*source
	// main is the path that gets the entry's whole rate.
	main string

	sending bool
	// phase has been in force since phaseBegan.
	phase      int
	phaseBegan time.Duration
	nextPhase  *clock.Timer
	// phasesBegun is the most phases that any stretch of sending has reached.
	phasesBegun int
}

// target is an application, and the path by which Serve is asked for it.
type target struct{ app, path string }

// targets lists what the entry sends requests to. The first application or the entry's own path comes first.
func (e *entry) targets(service object.Object, routes rayservice.Routes) []target {
	if path := e.settings.Path; path != "" || len(routes) == 0 {
		if path == "" {
			path = "/"
		}
		return []target{{routes.Match(path).App, path}}
	}
	entries := e.model.entries[e.service]
	firstWithoutPath := entries[slices.IndexFunc(entries, func(other *entry) bool { return other.settings.Path == "" })]
	// A route of the user's own need not lead to every application.
	spreads := e == firstWithoutPath && (e.settings.Via == spec.ViaService || !e.namesWay() || rayservice.Incremental(service))
	var targets []target
	for i, route := range routes {
		named := slices.ContainsFunc(entries, func(other *entry) bool {
			return other.settings.Path != "" && routes.Match(other.settings.Path) == route
		})
		if i == 0 || route.Prefix == e.main || spreads && !named {
			targets = append(targets, target{route.App, route.Prefix})
		}
	}
	return targets
}

func (e *entry) namesWay() bool {
	return e.settings.Via == spec.ViaService || e.settings.Via == spec.ViaGateway || e.settings.Host != ""
}

// discover brings the entry's sources into line with the service's applications and the ways that lead to it.
// Clients that are sending keep their address, whatever becomes of it, unless their application is removed.
func (e *entry) discover() {
	service := e.model.env.API.Get(e.service)
	if service == nil {
		return
	}
	routes := rayservice.RoutesOf(service)
	targets := e.targets(service, routes)
	removed := func(s *source) bool {
		return e.settings.Path == "" && len(routes) > 0 &&
			!slices.ContainsFunc(routes, func(route rayservice.AppRoute) bool { return route.App == s.app || route.Prefix == s.path })
	}
	goesOn := func(path string) bool {
		return slices.ContainsFunc(e.sources, func(s *source) bool { return s.path == path && s.sending && !removed(s) })
	}
	// An application that takes the place of the first takes its load too.
	if first := targets[0].path; !e.sending || !goesOn(e.main) && !goesOn(first) && routes.Match(e.main).Prefix != e.main {
		e.main = first
	}

	for _, s := range e.sources {
		s.removed = s.removed || s.sending && removed(s)
		s.retired = !s.sending || removed(s)
	}
	for _, t := range targets {
		e.ensure(t, object.Ref{}, address{})
	}
	if !e.namesWay() && len(e.model.own) > 0 {
		ways := e.model.ownWays()
		entrances := e.model.entrances(service, routes, ways, targets, e.settings.Path != "")
		for _, entrance := range entrances {
			if !entrance.address.isRedirected(entrances, ways) {
				e.ensure(entrance.target, entrance.way, entrance.address)
			}
		}
		for _, s := range e.sources {
			if s.way.Name == "" {
				continue
			}
			if s.noteDiversion(service, ways); s.address.isRedirected(entrances, ways) {
				s.retired, s.removed = true, true
			}
		}
	}
}

func (e *entry) ensure(t target, way object.Ref, at address) {
	i := slices.IndexFunc(e.sources, func(s *source) bool {
		return s.path == t.path && (s.way.Name == "" && way.Name == "" || s.way.Name != "" && s.address == at)
	})
	if i < 0 {
		m := e.model
		s := newSource(m, history.Source{Index: len(m.sources), Service: e.service}, e.settings)
		s.entry, s.address, s.added = e, at, e.sending
		s.addRetries()
		i, e.sources, m.sources = len(e.sources), append(e.sources, s), append(m.sources, s)
		m.watch(s, e.service)
	}
	s := e.sources[i]
	s.target, s.way, s.retired = t, way, false
}

// usual returns a source that uses KubeRay's own address, and if possible one that is sending.
func (e *entry) usual() *source {
	return e.sources[max(0, slices.IndexFunc(e.sources, func(s *source) bool { return s.sending && s.way.Name == "" }))]
}

// start has a source begin to send, and with the first one, the entry's phases.
func (e *entry) start(s *source) {
	s.sending, s.started = true, true
	if !e.sending {
		e.sending = true
		e.enterPhase(0)
		if len(e.sources) > 1 || len(e.model.own) > 0 {
			// The other sources have waited for this, and there are now pods by which to know the user's Services.
			e.model.Reroute(e.service)
		}
	}
	e.share(func(other *source) bool { return other == s })
}

func (e *entry) enterPhase(index int) {
	ticks := e.model.env.Clock
	e.phase, e.phaseBegan, e.phasesBegun = index, ticks.Now(), max(e.phasesBegun, index+1)
	if index+1 < len(e.settings.RPS) {
		e.nextPhase = ticks.After(time.Duration(e.settings.RPS[index].For), func() {
			e.enterPhase(index + 1)
			e.share(func(*source) bool { return true })
		})
	}
}

func (e *entry) rest() {
	e.sending = false
	e.nextPhase.Stop()
}

// share gives each source that sends its rate. It records those that change, and those that announced picks.
func (e *entry) share(announced func(*source) bool) {
	for _, s := range e.sources {
		if rate := e.rateOf(s, e.phase); s.sending && (rate != s.rate || announced(s)) {
			s.count()
			s.rate = rate
			s.announce()
			s.replan()
		}
	}
}

// rateOf divides an application's requests among the ways to it. The load of any application but the main one is not
// known, so that gets at most one request at a time, which any replica can take.
func (e *entry) rateOf(s *source, phase int) float64 {
	rate, ways := e.settings.RPS[phase].RPS, 0
	if s.path != e.main {
		rate = min(rate, 1/s.latency.Seconds())
	}
	for _, other := range e.sources {
		if other.sending && other.path == s.path {
			ways++
		}
	}
	return rate / float64(max(ways, 1))
}

// laterPhases returns when each of the phases still to come begins.
func (e *entry) laterPhases() (starts []time.Duration) {
	at := e.phaseBegan
	for _, phase := range e.settings.RPS[e.phase : len(e.settings.RPS)-1] {
		at += time.Duration(phase.For)
		starts = append(starts, at)
	}
	return starts
}

// phaseAt returns the phase that will be in force at a time that is not past.
func (e *entry) phaseAt(at time.Duration) int {
	begun, _ := slices.BinarySearch(e.laterPhases(), at+1)
	return e.phase + begun
}
