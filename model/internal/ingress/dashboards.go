package ingress

import (
	"fmt"
	"maps"
	"slices"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/model/clock"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/cluster"
)

// dashboards records each change in how the clusters' dashboards are reached.
type dashboards struct {
	env    *cluster.Env
	router *Router
	// oauth means that every head has the proxy.
	oauth  bool
	look   *clock.Timer
	latest map[object.Ref]history.DashboardChanged
}

// FollowDashboards records from now on how each RayCluster's dashboard is reached from outside.
func (r *Router) FollowDashboards(expected history.DashboardsExpected) {
	d := &dashboards{env: r.env, router: r, oauth: expected.OAuth, latest: map[object.Ref]history.DashboardChanged{}}
	r.env.History.Record(expected)
	r.env.History.Assume(history.Assumption{Text: "Every host of a Route or Ingress resolves to the router", Minor: true})
	if expected.OAuth {
		r.env.History.Assume(history.Assumption{Text: "Each head has the OAuth proxy sidecar, which CodeFlare's SDK or webhook would add"})
	}
	r.reloaded = d.changed
	for _, kind := range []object.Kind{object.RayCluster, object.Service, object.Secret, object.HTTPRoute, serviceAccount, clusterRoleBinding} {
		r.env.API.Watch(kind, func(_, _ object.Object) { d.changed() })
	}
	r.env.API.Watch(object.Pod, func(before, after object.Object) {
		if isServingHead(before) != isServingHead(after) {
			d.changed()
		}
	})
}

func isServingHead(pod object.Object) bool {
	return pod.Label(rayservice.RoleLabel) == "head" && pod.Is("Ready") && !pod.Deleting()
}

func (d *dashboards) changed() {
	if !d.look.Pending() {
		d.look = d.env.Clock.After(0, d.record)
	}
}

func (d *dashboards) record() {
	present, rules := map[object.Ref]history.DashboardChanged{}, d.rules()
	for ref := range d.latest {
		present[ref] = history.DashboardChanged{Cluster: ref}
	}
	for _, pod := range d.env.API.List(object.Pod, "") {
		ref, _ := pod.Owner(object.RayCluster)
		if stored := d.env.API.Get(ref); isServingHead(pod) && stored != nil && !stored.Deleting() && !stored.Bool("spec", "suspend") {
			present[ref] = history.DashboardChanged{Cluster: ref, Running: true, Entrances: d.entrances(ref, pod, rules)}
		}
	}
	for _, ref := range slices.SortedFunc(maps.Keys(present), object.Ref.Compare) {
		before, now := d.latest[ref], present[ref]
		if before.Running != now.Running || !slices.Equal(before.Entrances, now.Entrances) {
			d.env.History.Record(now)
		}
		if d.latest[ref] = now; !now.Running {
			delete(d.latest, ref)
		}
	}
}

// rules lists every way in, in a fixed order.
func (d *dashboards) rules() (rules []rule) {
	for _, ref := range slices.SortedFunc(maps.Keys(d.router.rules), object.Ref.Compare) {
		rules = append(rules, d.router.rules[ref]...)
	}
	for _, route := range d.env.API.List(object.HTTPRoute, "") {
		rules = append(rules, httpRouteRules(route)...)
	}
	for _, service := range d.env.API.List(object.Service, "") {
		rules = append(rules, serviceRules(service)...)
	}
	return rules
}

func (d *dashboards) entrances(rayCluster object.Ref, head object.Object, rules []rule) (entrances []history.Entrance) {
	for _, rule := range rules {
		if rule.service.Namespace != rayCluster.Namespace {
			continue
		}
		owner, _ := d.env.API.Get(rule.source).Owner(object.RayCluster)
		if owner != rayCluster && !selects(d.env.API.Get(rule.service), head) {
			continue
		}
		entrance := history.Entrance{Object: rule.source, Address: rule.address()}
		entrance.Authenticated, entrance.Problem = d.follow(rule, rayCluster, head)
		// Services and HTTPRoutes are not meant to expose a dashboard, so they matter only if they do.
		if _, routed := d.router.rules[rule.source]; routed || entrance.Problem == "" {
			entrances = append(entrances, entrance)
		}
	}
	if port := nodePortOfDashboard(head); port != 0 {
		entrances = append(entrances, history.Entrance{Object: head.Ref(), Address: fmt.Sprintf("port %d of its node", port)})
	}
	return entrances
}
