package traffic

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/cluster"
	"github.com/raysim/raysim/model/internal/gateway"
)

// entrance is an address at which a way of the user's own leads to an application.
type entrance struct {
	target  target
	way     object.Ref
	address address
}

// wayChanged keeps track of the routes and Services that no controller owns.
func (m *Model) wayChanged(before, after object.Object) {
	o := after
	if o == nil {
		o = before
	}
	if o.Kind() != object.Gateway {
		if slices.ContainsFunc(o.List("metadata", "ownerReferences"), func(owner object.Object) bool {
			return owner.Kind().Group == object.RayService.Group || owner.Kind() == object.Gateway
		}) {
			return
		}
		if m.own[o.Ref()] = true; after == nil {
			delete(m.own, o.Ref())
		}
	}
	if len(m.own) == 0 {
		return
	}
	for _, s := range m.sources {
		// An edit that mends a way cannot have harmed its clients before.
		if s.way == o.Ref() && s.entry.sending && !s.sending && before.Int("metadata", "generation") != after.Int("metadata", "generation") {
			s.added = true
		}
		m.Reroute(s.Service)
	}
}

func (m *Model) ownWays() (ways []cluster.Way) {
	for _, ref := range slices.SortedFunc(maps.Keys(m.own), object.Ref.Compare) {
		switch o := m.env.API.Get(ref); ref.Kind {
		case object.HTTPRoute:
			ways = append(ways, m.network.Gateways.Ways(ref)...)
		case object.Service:
			for _, port := range o.List("spec", "ports") {
				ways = append(ways, cluster.Way{
					Object: ref, Via: ref, Port: port.Int("port"), Backends: []cluster.Backend{{Service: ref, Port: fmt.Sprint(port.Int("port"))}},
					Forward: func(path string) (string, bool) { return path, true },
				})
			}
		default:
			ways = append(ways, m.network.Router.Ways(o)...)
		}
	}
	return ways
}

// entrances finds an address for each target by each way that leads to it. With verbatim, Serve must be asked for
// the target's very path, and otherwise for any of its application's.
func (m *Model) entrances(service object.Object, routes rayservice.Routes, ways []cluster.Way, targets []target, verbatim bool) (found []entrance) {
	for _, way := range ways {
		if !m.leads(way, service) || m.obstacle(way, service, routes) != "" {
			continue
		}
		for _, t := range targets {
			path, reaches := pathTo(way, t.path, func(path, asked string) bool {
				return (asked == t.path || !verbatim && routes.Match(asked).Prefix == t.path) && !shadowed(way, path, ways)
			})
			if reaches {
				at := address{via: way.Via, gateway: gateway.Address{Gateway: way.Via, Host: way.Host, Port: way.Port}, path: path}
				found = append(found, entrance{t, way.Object, at})
			}
		}
	}
	m.noteUnfollowed(service, routes, ways)
	return found
}

// pathTo finds what a client must ask for so that Serve is asked for wanted, or for something else that suits.
func pathTo(way cluster.Way, wanted string, suits func(path, asked string) bool) (string, bool) {
	candidates := []string{wanted, cmp.Or(way.Prefix, "/")}
	for i, char := range wanted {
		if char == '/' {
			candidates = append(candidates, strings.TrimSuffix(way.Prefix, "/")+wanted[i:])
		}
	}
	for _, path := range candidates {
		if asked, takes := way.Forward(path); takes && suits(path, asked) {
			return path, true
		}
	}
	return "", false
}

// shadowed reports whether a more specific rule at the same address takes a path.
func shadowed(way cluster.Way, path string, ways []cluster.Way) bool {
	return slices.ContainsFunc(ways, func(other cluster.Way) bool {
		if other.Via != way.Via || other.Host != way.Host || other.Port != way.Port || len(other.Prefix) <= len(way.Prefix) {
			return false
		}
		_, takes := other.Forward(path)
		return takes
	})
}

func (m *Model) leads(way cluster.Way, service object.Object) bool {
	return slices.ContainsFunc(way.Backends, func(backend cluster.Backend) bool { return m.serves(backend, service) })
}

// serves reports whether a backend is a service's HTTP proxies, or is its serve Service and so is meant to be.
func (m *Model) serves(backend cluster.Backend, service object.Object) bool {
	stored := m.env.API.Get(backend.Service)
	ports := stored.List("spec", "ports")
	i := slices.IndexFunc(ports, func(port object.Object) bool {
		return port.Text("name") == backend.Port || fmt.Sprint(port.Int("port")) == backend.Port
	})
	isServeService := backend.Service == rayservice.ServeService(service)
	if i < 0 || isServeService && (len(ports) == 1 || ports[i].Text("name") == "serve") {
		return isServeService
	}
	selector := stored.TextMap("spec", "selector")
	if len(selector) == 0 || backend.Service.Namespace != service.Namespace() {
		return false
	}
	httpPort := rayservice.BootSettings(rayservice.ServeConfig(service.Text("spec", "serveConfigV2"))).Int("http_options", "port")
	return slices.ContainsFunc(m.network.Ray.Pods(rayservice.Active(service)), func(ref object.Ref) bool {
		pod := m.env.API.Get(ref)
		return labels.SelectorFromSet(selector).Matches(labels.Set(pod.TextMap("metadata", "labels"))) && targetPort(ports[i], pod) == httpPort
	})
}

func targetPort(port, pod object.Object) int {
	for _, container := range pod.List("spec", "containers") {
		for _, declared := range container.List("ports") {
			if name := port.Text("targetPort"); name != "" && declared.Text("name") == name {
				return declared.Int("containerPort")
			}
		}
	}
	return port.Int("targetPort")
}

// obstacle says why no request can be sent by a way that leads to a service, or returns "".
func (m *Model) obstacle(way cluster.Way, service object.Object, routes rayservice.Routes) string {
	if way.Obstacle != "" {
		return way.Obstacle
	}
	for _, backend := range way.Backends {
		if !m.serves(backend, service) && !slices.ContainsFunc(m.env.API.List(object.RayService, ""), func(other object.Object) bool { return m.serves(backend, other) }) {
			return fmt.Sprintf("a rule shares its requests with %s, which belongs to no RayService", backend.Service)
		}
	}
	if len(routes) > 0 && !slices.ContainsFunc(routes, func(route rayservice.AppRoute) bool {
		_, reaches := pathTo(way, route.Prefix, func(_, asked string) bool { return routes.Match(asked) == route })
		return reaches
	}) {
		return fmt.Sprintf("its rule for %s leads to no application's route_prefix", cmp.Or(way.Prefix, "/"))
	}
	return ""
}

// noteUnfollowed remembers the ways to a service that carry no request, even if an edit later removes them.
func (m *Model) noteUnfollowed(service object.Object, routes rayservice.Routes, ways []cluster.Way) {
	if !rayservice.Ready(service) {
		return
	}
	note := func(way object.Ref, why string) {
		if found := (history.UnfollowedWay{Object: way, Service: service.Ref(), Why: why}); why != "" && !slices.Contains(m.unfollowed, found) {
			m.unfollowed = append(m.unfollowed, found)
		}
	}
	for _, way := range ways {
		if m.leads(way, service) {
			note(way.Object, m.obstacle(way, service, routes))
			continue
		}
		for _, backend := range way.Backends {
			if m.env.API.Get(backend.Service) == nil && backend.Service.Namespace == service.Namespace() && m.namedAfter(backend.Service) == service.Ref() {
				note(way.Object, fmt.Sprintf("the manifests lack its backend, %s", backend.Service))
			}
		}
	}
	for _, ref := range slices.SortedFunc(maps.Keys(m.own), object.Ref.Compare) {
		alias := strings.Split(m.env.API.Get(ref).Text("spec", "externalName"), ".")
		if len(alias) > 1 && m.namedAfter(object.Ref{Namespace: alias[1], Name: alias[0]}) == service.Ref() {
			note(ref, "it is an ExternalName Service")
		}
	}
}

// namedAfter returns the RayService whose name best explains a Service's, as it does those that KubeRay makes.
func (m *Model) namedAfter(ref object.Ref) (owner object.Ref) {
	for _, service := range m.env.API.List(object.RayService, ref.Namespace) {
		if (strings.HasPrefix(ref.Name, service.Name()+"-") || ref.Name == rayservice.ServeService(service).Name) && len(service.Name()) > len(owner.Name) {
			owner = service.Ref()
		}
	}
	return owner
}

// Unfollowed lists the user's own ways to a service by which the models cannot send requests.
func (m *Model) Unfollowed() []history.UnfollowedWay { return m.unfollowed }
