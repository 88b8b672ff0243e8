package traffic

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/raysim/raysim/internal/defaults"
	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/cluster"
	"github.com/raysim/raysim/model/internal/gateway"
	"github.com/raysim/raysim/model/internal/ingress"
	"github.com/raysim/raysim/model/spec"
)

// keepAliveTimeout is how long Serve keeps an idle connection.
const keepAliveTimeout = 90 * time.Second

// source is one stream of requests: an entry's, to one application by one way in.
type source struct {
	history.Source
	target
	model    *Model
	entry    *entry
	settings spec.Source
	latency  time.Duration
	wasted   float64
	timeout  time.Duration
	// way is the user's own route or Service, and zero for the address that KubeRay gives the service.
	way object.Ref
	// forwarded holds what that way made of some paths when the source began to send.
	forwarded map[string]string
	// added is set where an edit made the application or the way in, retired while nothing calls for the source, and
	// removed once an edit has taken its application away or redirects its clients.
	added, retired, removed bool

	sending, started bool
	address          address
	rate             float64
	// pinned is where kept-alive connections go, and lastSent when they were last used.
	pinned   []cluster.Path
	lastSent time.Duration

	// plan has been in force since counted.
	plan    plan
	counted time.Duration
	// queues holds every queue that this source has used.
	queues []*queue
	sent   float64
	losses []history.Loss
	// waits counts requests by how long they queued.
	waits map[time.Duration]float64

	// retries is shared by a client and its later tries. next takes this source's failures, and due is what it is to resend.
	retries *retries
	next    *source
	due     []resend
}

// address is what clients are configured with.
type address struct {
	// via is a Service, a Gateway, an Ingress or a Route.
	via object.Ref
	// gateway holds the host and port, of any of them.
	gateway gateway.Address
	path    string
}

func newSource(m *Model, id history.Source, settings spec.Source) *source {
	return &source{
		Source: id, model: m, settings: settings, forwarded: map[string]string{}, wasted: defaults.Or(settings.WastedCapacity, defaults.WastedCapacity),
		latency: defaults.Or((*time.Duration)(settings.Latency), defaults.Latency), timeout: defaults.Or((*time.Duration)(settings.Timeout), defaults.Timeout),
	}
}

func (s *source) rests() bool { return s.retired || s.serviceRests() }

func (s *source) serviceRests() bool {
	service := s.model.env.API.Get(s.Service)
	if service == nil || service.Deleting() {
		return !s.model.config.OutlivesServices || !s.sending
	}
	return rayservice.Suspended(service)
}

// locate picks the address that a client starting now would be given.
func (s *source) locate() address {
	api := s.model.env.API
	service := api.Get(s.Service)
	located := address{via: rayservice.ServeService(service), path: s.path}
	located.gateway.Port = servePort(api.Get(located.via))

	// An operator with the feature gate off takes the strategy but makes no Service for each cluster.
	newest := cmp.Or(rayservice.Pending(service), rayservice.Active(service))
	incremental := rayservice.Incremental(service) &&
		(api.Get(rayservice.Route(service)) != nil || api.Get(newest.Sibling(object.Service, newest.Name+"-serve-svc")) != nil)
	if s.settings.Via == spec.ViaGateway || s.settings.Via != spec.ViaService && incremental {
		listener := rayservice.UpgradeOptions(service).Map("gatewayRef")
		route, via := s.model.network.Gateways.Entrance(service)
		located.via = via
		located.gateway = s.model.network.Gateways.Address(route, via, listener.Text("sectionName"), listener.Int("port"))
		located.gateway.Host = cmp.Or(s.settings.Host, located.gateway.Host)
	}
	return located
}

// servePort returns the number that clients of one of KubeRay's Services are given, and keep.
func servePort(service object.Object) int {
	ports := append(service.List("spec", "ports"), nil)
	return ports[max(0, slices.IndexFunc(ports, func(port object.Object) bool { return port.Text("name") == "serve" }))].Int("port")
}

// paths returns where new connections go.
func (s *source) paths() gateway.Routing {
	if s.way.Name != "" {
		return s.ownPaths()
	}
	if !s.sending {
		s.address = s.locate()
		// Whichever comes to work first may change what locate says.
		service := s.model.env.API.Get(s.Service)
		s.model.watch(s, rayservice.ServeService(service))
		s.model.watch(s, rayservice.Gateway(service))
		s.model.watch(s, s.address.via)
	}
	if s.address.via.Kind == object.Gateway {
		return s.model.network.Gateways.Route(s.address.gateway, s.address.path)
	}
	return gateway.Routing{Paths: s.model.network.Services.Route(s.address.via, strconv.Itoa(s.address.gateway.Port))}
}

// ownPaths is paths for a way of the user's own. The router learns of endpoints when kube-proxy does.
func (s *source) ownPaths() gateway.Routing {
	network, at := s.model.network, s.address
	s.model.watch(s, at.via)
	switch at.via.Kind {
	case object.Gateway:
		return network.Gateways.Route(at.gateway, at.path)
	case object.Service:
		return gateway.Routing{Route: s.way, Paths: network.Services.Route(at.via, strconv.Itoa(at.gateway.Port))}
	}
	s.model.watch(s, ingress.Reloads)
	forwarding := network.Router.Forward(at.via, at.gateway.Host, at.path)
	routing := gateway.Routing{Route: forwarding.Source, Path: forwarding.Path}
	for _, share := range forwarding.Shares {
		s.model.watch(s, share.Service)
		if share.Cause != "" {
			routing.Paths = append(routing.Paths, cluster.Path{Share: share.Share, Status: http.StatusServiceUnavailable, Cause: share.Cause})
			continue
		}
		for _, path := range network.Services.Route(share.Service, share.Port) {
			path.Share *= share.Share
			routing.Paths = append(routing.Paths, path)
		}
	}
	return routing
}

// keptAlive keeps connections on their pods for as long as those answer, whatever the Service now selects.
// A Gateway or router picks a backend for each request.
func (s *source) keptAlive(routing gateway.Routing) gateway.Routing {
	if !s.settings.KeepAlive || s.address.via.Kind != object.Service {
		return routing
	}
	answers := func(path cluster.Path) bool {
		endpoint := s.model.network.Ray.Dial(path.IP, path.Port)
		return path.Cause == "" && (endpoint.Node != nil || endpoint.Hangs && slices.ContainsFunc(routing.Paths, func(fresh cluster.Path) bool {
			return fresh.IP == path.IP
		}))
	}
	if s.model.env.Clock.Now()-s.lastSent > keepAliveTimeout || s.rate*keepAliveTimeout.Seconds() < 1 && s.rate > 0 {
		s.pinned = nil
	}
	paths := slices.DeleteFunc(s.pinned, func(path cluster.Path) bool { return !answers(path) })
	loose := 1.0
	for _, path := range paths {
		loose -= path.Share
	}
	if loose > negligible {
		for _, path := range routing.Paths {
			path.Share *= loose
			paths = append(paths, path)
		}
	}
	s.pinned, routing.Paths = paths, paths
	return routing
}

// count accounts for the time since the plan was last counted.
func (s *source) count() {
	now := s.model.env.Clock.Now()
	if sent := s.rate * (now - s.counted).Seconds(); sent > 0 {
		s.sent, s.lastSent = s.sent+sent, now
		for _, failure := range s.plan.failures {
			s.fail(s.counted, now, now+failure.after, sent*failure.share, failure.cause)
		}
	}
	s.counted = now
	for _, f := range s.plan.flows {
		f.queue.advance()
	}
}

func (s *source) unplan() {
	s.count()
	for _, f := range s.plan.flows {
		f.queue.flows = slices.DeleteFunc(f.queue.flows, func(other *flow) bool { return other == f })
	}
	s.plan = plan{}
}

func (s *source) replan() {
	s.unplan()
	defer func() {
		s.retries.follow()
		s.retries.keepTicking()
		for _, q := range s.queues {
			q.awaitAutoscaler(s.model.env)
			for _, f := range q.flows {
				f.source.retries.keepTicking()
			}
		}
	}()
	switch {
	case s.model.ending:
		s.rate = 0
		s.entry.rest()
		return
	case s.rests():
		s.rest()
		return
	case !s.sending:
		if s.mayStart() {
			s.entry.start(s)
		}
		return
	}
	s.send(s.route(s.keptAlive(s.paths())))
}

func (s *source) send(p plan) {
	s.plan = p
	for _, f := range s.plan.flows {
		f.rate, f.queue = f.share*s.rate, s.model.queueOf(f.app)
		f.queue.flows = append(f.queue.flows, f)
		if !slices.Contains(s.queues, f.queue) {
			s.queues = append(s.queues, f.queue)
		}
		if f.rate > 0 {
			for _, deployment := range f.app.Deployments() {
				deployment.Wake()
			}
		}
	}
}

// mayStart reports whether a first request would succeed. Sources beside the main one wait for that, and wake an
// application that is scaled to zero before they count on it.
func (s *source) mayStart() bool {
	p, isMain := s.route(s.paths()), s.path == s.entry.main
	if len(p.problems()) > 0 || !isMain && !s.entry.sending {
		return false
	}
	for _, f := range p.flows {
		// Until an application has its route, one with a shorter prefix answers in its place.
		if s.settings.Path == "" && f.app.Name != s.app && s.app != "" && !f.foreign {
			return false
		}
		if !isMain && starved(f.app, true) != "" {
			for _, deployment := range f.app.Deployments() {
				deployment.Wake()
			}
			return false
		}
	}
	return true
}

func (s *source) announce() {
	change := history.TrafficChanged{Source: s.Source, App: s.app, Added: s.added}
	if s.sending {
		change.RPS, change.Via = s.rate, s.address.via
	}
	if s.way.Name != "" || s.path != s.entry.main || s.retired {
		change.URL = s.address.gateway.Host + s.address.path
	}
	s.model.env.History.Record(change)
}

func (s *source) rest() {
	if s.sending {
		s.sending, s.rate, s.pinned = false, 0, nil
		for _, q := range s.queues {
			s.sent -= q.withdraw(s)
		}
		s.sent -= s.retries.withdraw()
		s.announce()
	}
	if s.serviceRests() && !slices.ContainsFunc(s.entry.sources, func(other *source) bool { return other.sending }) {
		s.entry.rest()
	}
}

// waited notes how long some requests queued.
func (s *source) waited(delay time.Duration, count float64) {
	const resolution = 10 * time.Millisecond
	if count <= negligible {
		return
	}
	if s.waits == nil {
		s.waits = map[time.Duration]float64{}
	}
	s.waits[max(delay, 0).Round(resolution)] += count
}

func (s *source) sortedWaits() (waits []history.Wait) {
	for _, delay := range slices.Sorted(maps.Keys(s.waits)) {
		waits = append(waits, history.Wait{Delay: delay, Count: s.waits[delay]})
	}
	return waits
}

// lose notes failed requests by when they were sent, joining stretches of one cause. An overloaded queue loses some of
// each step's requests and serves the rest, which is one outage and not many.
func (s *source) lose(from, to time.Duration, count float64, cause string) {
	const lookBack = 16
	if count <= 0 {
		return
	}
	for i := len(s.losses) - 1; i >= max(0, len(s.losses)-lookBack); i-- {
		if loss := &s.losses[i]; loss.Cause == cause && from <= loss.To+longestStep && to >= loss.From-longestStep {
			loss.From, loss.To, loss.Count = min(loss.From, from), max(loss.To, to), loss.Count+count
			return
		}
	}
	s.losses = append(s.losses, history.Loss{From: from, To: to, Count: count, Cause: cause})
}
