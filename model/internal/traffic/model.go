package traffic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/raysim/raysim/internal/defaults"
	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/cluster"
	"github.com/raysim/raysim/model/internal/gateway"
	"github.com/raysim/raysim/model/internal/ingress"
	"github.com/raysim/raysim/model/internal/kube"
	"github.com/raysim/raysim/model/internal/ray"
	"github.com/raysim/raysim/model/internal/serve"
	"github.com/raysim/raysim/model/spec"
)

// Network is what lies between clients and replicas.
type Network struct {
	Services *kube.Proxy
	Gateways *gateway.Model
	Router   *ingress.Router
	Ray      *ray.Runtime
}

// Config says which sources there are.
type Config struct {
	// Sources is nil for a default one to each RayService.
	Sources   []spec.Source
	Namespace string
	// OutlivesServices keeps sources sending to a service that is deleted.
	OutlivesServices bool
}

// Model is all the traffic of a run. It implements serve.Load.
type Model struct {
	env     *cluster.Env
	network Network
	config  Config

	sources []*source
	// entries holds those of each service, and own the routes and Services that are the user's.
	entries    map[object.Ref][]*entry
	own        map[object.Ref]bool
	unfollowed []history.UnfollowedWay
	diverted   []history.DivertedPath
	// watchers holds the sources whose routes may pass through each Service, Gateway or RayCluster.
	watchers map[object.Ref][]*source
	queues   map[object.Ref][]*queue
	changed  []object.Ref
	ending   bool
}

// New returns a Model whose sources appear with their services.
func New(env *cluster.Env, network Network, config Config) *Model {
	m := &Model{
		env: env, network: network, config: config,
		entries: map[object.Ref][]*entry{}, own: map[object.Ref]bool{},
		watchers: map[object.Ref][]*source{}, queues: map[object.Ref][]*queue{},
	}
	env.API.Watch(object.RayService, m.serviceChanged)
	for _, kind := range []object.Kind{object.Service, object.HTTPRoute, object.Ingress, object.Route, object.Gateway} {
		env.API.Watch(kind, m.wayChanged)
	}
	return m
}

func (m *Model) serviceChanged(before, after object.Object) {
	if after == nil {
		m.Reroute(before.Ref())
		return
	}
	if _, known := m.entries[after.Ref()]; !known {
		m.addEntries(after.Ref())
	}
	if before.Int("metadata", "generation") != after.Int("metadata", "generation") ||
		rayservice.Suspended(before) != rayservice.Suspended(after) || rayservice.Active(before) != rayservice.Active(after) ||
		len(m.own) > 0 && rayservice.Ready(before) != rayservice.Ready(after) {
		m.Reroute(after.Ref())
	}
}

func (m *Model) addEntries(service object.Ref) {
	described := m.config.Sources
	if described == nil {
		described = []spec.Source{{Service: service.Namespace + "/" + service.Name}}
		m.env.History.Assume(history.Assumption{Text: fmt.Sprintf(
			"Each service gets %d requests a second of %s each, with a %s timeout and no keep-alive (traffic)", defaults.RPS, defaults.Latency, defaults.Timeout)})
	}
	isFirst := len(m.entries) == 0
	m.entries[service] = nil
	for _, settings := range described {
		if settings.Service == "" && isFirst || m.names(settings.Service, service) {
			if len(settings.RPS) == 0 {
				settings.RPS = spec.Rate{{RPS: defaults.RPS}}
			}
			m.entries[service] = append(m.entries[service], &entry{model: m, service: service, settings: settings})
		}
	}
	for _, e := range m.entries[service] {
		e.discover()
	}
}

// names also takes a bare name for a service in another namespace, unless the default one has a service of that name.
func (m *Model) names(name string, service object.Ref) bool {
	if namespace, bare, qualified := strings.Cut(name, "/"); qualified {
		return namespace == service.Namespace && bare == service.Name
	}
	return name == service.Name && (service.Namespace == m.config.Namespace ||
		m.env.API.Get(object.Ref{Kind: object.RayService, Namespace: m.config.Namespace, Name: name}) == nil)
}

func (m *Model) watch(s *source, ref object.Ref) {
	if s.Index >= 0 && !slices.Contains(m.watchers[ref], s) {
		m.watchers[ref] = append(m.watchers[ref], s)
	}
}

// Reroute has the traffic through an object looked at again, once the present event is over.
func (m *Model) Reroute(ref object.Ref) {
	if len(m.watchers[ref]) == 0 || slices.Contains(m.changed, ref) {
		return
	}
	if m.changed = append(m.changed, ref); len(m.changed) > 1 {
		return
	}
	m.env.Clock.After(0, func() {
		var affected []*source
		changed := m.changed
		m.changed = nil
		for _, ref := range changed {
			for _, e := range m.entries[ref] {
				e.discover()
			}
			affected = append(affected, m.watchers[ref]...)
			for _, q := range m.queues[ref] {
				q.refresh()
			}
		}
		slices.SortFunc(affected, func(a, b *source) int { return cmp.Compare(a.Index, b.Index) })
		for _, s := range slices.Compact(affected) {
			s.replan()
		}
	})
}

func (m *Model) findQueue(app *serve.App) *queue {
	for _, q := range m.queues[app.Controller.Cluster] {
		if q.app == app {
			q.advance()
			return q
		}
	}
	return nil
}

func (m *Model) queueOf(app *serve.App) *queue {
	q := m.findQueue(app)
	if q == nil {
		q = &queue{clock: m.env.Clock, app: app, at: m.env.Clock.Now()}
		q.refresh()
		m.queues[app.Controller.Cluster] = append(m.queues[app.Controller.Cluster], q)
	}
	return q
}

// RequestSeconds implements serve.Load.
func (m *Model) RequestSeconds(app *serve.App) float64 {
	if q := m.findQueue(app); q != nil {
		return q.requestSeconds()
	}
	return 0
}

// BusyUntil implements serve.Load.
func (m *Model) BusyUntil(app *serve.App) time.Duration {
	if q := m.findQueue(app); q != nil {
		return q.busyUntil()
	}
	return 0
}

// Waiting reports whether a source that no edit added has yet to start, though its service is not at rest.
func (m *Model) Waiting() bool {
	return slices.ContainsFunc(m.sources, func(s *source) bool { return !s.sending && !s.added && !s.rests() })
}

// Unreachable says, for each source that is not at rest, why its requests would fail now.
func (m *Model) Unreachable() map[history.Source][]string {
	problems := map[history.Source][]string{}
	for _, s := range m.sources {
		if !s.rests() {
			problems[s.Source] = s.route(s.paths()).problems()
		}
	}
	return problems
}

// Stop ends the sending of requests.
func (m *Model) Stop() {
	m.ending = true
	for _, s := range m.sources {
		s.replan()
	}
}

// Drained reports whether every request has finished or failed.
func (m *Model) Drained() bool {
	for _, s := range m.sources {
		for _, try := range append([]*source{s}, s.retries.all()...) {
			for _, q := range try.queues {
				if q.advance(); len(q.waiting.batches) > 0 || q.busyUntil() > m.env.Clock.Now() {
					return false
				}
			}
		}
		if s.retries.underWay() {
			return false
		}
	}
	return true
}

// Record puts each source's totals into the history.
func (m *Model) Record() {
	for _, s := range m.sources {
		if s.retired && !s.started {
			continue
		}
		slices.SortStableFunc(s.losses, func(a, b history.Loss) int { return cmp.Compare(a.From, b.From) })
		m.noteAssumptions(s)
		hidden := s.retries.settle()
		m.env.History.Record(history.TrafficTotal{Source: s.Source, Sent: max(s.sent, 0), Losses: s.losses, Hidden: hidden, Waits: s.sortedWaits(), Added: s.added})
	}
}

func (m *Model) assume(format string, args ...any) {
	m.env.History.Assume(history.Assumption{Text: fmt.Sprintf(format, args...)})
}

func (m *Model) noteAssumptions(s *source) {
	e, service := s.entry, s.Service.Short()
	if e.phasesBegun > 0 && e.phasesBegun < len(e.settings.RPS) {
		m.assume("The run ended before traffic to %s reached its phase of %g requests a second (add a sleep step)", service, e.settings.RPS[e.phasesBegun].RPS)
	}
	if s.removed {
		m.assume("Application %s of %s was removed on purpose, and its clients stopped at the edit (traffic[].path)", s.app, service)
	} else if s.path != e.main {
		m.assume("The load on %s is on %s, and its other routes get at most one request at a time (traffic[].path)", service, e.main)
	}
	if s.way.Name != "" {
		m.assume("Clients of %s use %s too, and share their requests evenly among the ways in (traffic[].via)", service, s.way)
	}
	for _, route := range rayservice.RoutesOf(m.env.API.Get(s.Service)) {
		if !slices.ContainsFunc(m.entries[s.Service], func(e *entry) bool {
			return slices.ContainsFunc(e.sources, func(s *source) bool { return s.app == route.App })
		}) {
			m.assume("Application %s of %s gets no requests (traffic[].path)", route.App, service)
		}
	}
}

// Answer is what most requests to an address would get.
type Answer struct {
	// Status is 0 where there would be no answer.
	Status     int
	Cluster    string
	UserConfig object.Object
}

// Request says how a request to a service would fare now, on a new connection to the address that its clients use.
// One to a RayCluster goes to its head's Service.
func (m *Model) Request(service object.Ref, path string) Answer {
	probe := newSource(m, history.Source{Index: -1, Service: service}, spec.Source{})
	if service.Kind == object.RayCluster {
		stored := m.env.API.Get(service)
		probe.Service, _ = stored.Owner(object.RayService)
		probe.sending, probe.address.via = true, service.Sibling(object.Service, stored.Text("status", "head", "serviceName"))
		probe.address.gateway.Port = servePort(m.env.API.Get(probe.address.via))
	} else if entries := m.entries[service]; len(entries) > 0 {
		usual := entries[0].usual()
		probe.settings, probe.sending, probe.address = usual.settings, usual.sending, usual.address
	}
	if path == "" {
		path = append(rayservice.RoutesOf(m.env.API.Get(probe.Service)).Prefixes(), "/")[0]
	}
	probe.path, probe.address.path = path, path
	return probe.route(probe.paths()).likeliest(path)
}
