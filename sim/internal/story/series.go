package story

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/model/history"
)

// Series is a run as values over time.
type Series struct {
	Operator, CRDs Track[string]
	GPUs, CPUs     Track[float64]
	Services       []*ServiceSeries
}

// ServiceSeries is one RayService or, with a zero Ref, the RayClusters that belong to none.
type ServiceSeries struct {
	Ref          object.Ref
	Sent, Failed Track[float64]
	Clusters     []*ClusterSeries
	Conditions   []*ConditionSeries

	living []*ClusterSeries
	// related holds the routes and Gateways that it has used, and route the latest of its routes.
	related      []object.Ref
	route        object.Ref
	sent, failed []change
}

// ClusterSeries is one RayCluster, from its creation.
type ClusterSeries struct {
	Ref                                    object.Ref
	Role                                   Track[string]
	Share, Capacity, Ready, TargetReplicas Track[float64]
}

// ConditionSeries is one condition of one object: its status and, unless that is True, its reason.
type ConditionSeries struct {
	Object object.Ref
	Type   string
	Status Track[string]
}

type plotter struct {
	Series
	at         time.Duration
	state      *State
	services   map[object.Ref]*ServiceSeries
	clusters   map[object.Ref]*ClusterSeries
	conditions map[object.Ref][]*ConditionSeries
	// selected holds the cluster that each Service selects.
	selected        map[object.Ref]string
	rates, topRates map[history.Source]float64
	use             Measures
}

// Plot returns the series of a run, with services in order of name and clusters in order of creation.
func Plot(record *history.History) *Series {
	p := &plotter{
		services: map[object.Ref]*ServiceSeries{}, clusters: map[object.Ref]*ClusterSeries{}, conditions: map[object.Ref][]*ConditionSeries{},
		selected: map[object.Ref]string{}, rates: map[history.Source]float64{}, topRates: map[history.Source]float64{},
	}
	for entry, state := range Replay(record) {
		p.at, p.state = entry.At, state
		p.plot(entry.Fact)
	}
	for _, ref := range slices.SortedFunc(maps.Keys(p.services), object.Ref.Compare) {
		service := p.services[ref]
		service.Sent, service.Failed = accumulate(service.sent), accumulate(service.failed)
		for _, related := range append([]object.Ref{ref}, service.related...) {
			service.Conditions = append(service.Conditions, p.conditions[related]...)
		}
		p.Services = append(p.Services, service)
	}
	return &p.Series
}

func (p *plotter) service(ref object.Ref) *ServiceSeries {
	if p.services[ref] == nil {
		p.services[ref] = &ServiceSeries{Ref: ref}
	}
	return p.services[ref]
}

func (p *plotter) plot(fact history.Fact) {
	switch fact := fact.(type) {
	case history.Write:
		p.plotWrite(fact)
	case history.ControllerStarted:
		p.plotOperator(fact.Controller, fact.Version)
	case history.ControllerStopped:
		p.plotOperator(fact.Controller, "stopped")
	case history.ControllerExited:
		p.plotOperator(fact.Controller, "exited")
	case history.CRDsInstalled:
		p.CRDs.set(p.at, fact.Source)
	case history.Placement:
		p.use.place(fact)
		p.GPUs.set(p.at, float64(p.use.gpus))
		p.CPUs.set(p.at, float64(p.use.milliCPUs)/1000)
	case history.ServeConfigured:
		if cluster := p.clusters[fact.Cluster]; cluster != nil {
			cluster.Capacity.set(p.at, fact.Capacity)
		}
	case history.ServeChanged:
		if cluster := p.clusters[fact.Cluster]; cluster != nil {
			cluster.Ready.set(p.at, float64(fact.Running))
			cluster.TargetReplicas.set(p.at, float64(fact.Target))
		}
	case history.TrafficChanged:
		service := p.service(fact.Service)
		service.sent = append(service.sent, change{p.at, fact.RPS - p.rates[fact.Source]})
		p.rates[fact.Source], p.topRates[fact.Source] = fact.RPS, max(fact.RPS, p.topRates[fact.Source])
	case history.TrafficTotal:
		p.plotLosses(fact)
	}
}

func (p *plotter) plotOperator(controller history.Actor, state string) {
	if controller == history.Operator {
		p.Operator.set(p.at, state)
	}
}

// plotLosses spreads each loss evenly, over at least the time that sending so many requests takes.
func (p *plotter) plotLosses(total history.TrafficTotal) {
	service := p.service(total.Service)
	for _, loss := range joinFlickers(total.Losses) {
		sending := time.Duration(loss.Count / cmp.Or(p.topRates[total.Source], 1) * float64(time.Second))
		from := loss.From.Round(time.Millisecond)
		to := max(max(loss.To, loss.From+sending).Round(time.Millisecond), from+time.Millisecond)
		rate := loss.Count / (to - from).Seconds()
		service.failed = append(service.failed, change{from, rate}, change{to, -rate})
	}
}

func (p *plotter) plotWrite(write history.Write) {
	ref, after, owner := write.Ref, write.After, p.state.ServiceOf(write.Ref)
	switch ref.Kind {
	case object.RayService:
		ready := after.Condition("Ready")
		// Older CRDs have no conditions.
		if status := after.Text("status", "serviceStatus"); ready == nil && status != "" {
			ready = object.Object{"status": map[bool]string{true: "True", false: "False"}[rayservice.Ready(after)], "reason": status}
		}
		p.plotCondition(ref, "Ready", after, ready)
		if rayservice.Incremental(after) {
			p.service(ref).relate(rayservice.Gateway(after))
		}
	case object.RayCluster:
		if service := p.service(owner); write.Before == nil {
			cluster := &ClusterSeries{Ref: ref}
			p.clusters[ref], service.Clusters, service.living = cluster, append(service.Clusters, cluster), append(service.living, cluster)
		} else if cluster := p.clusters[ref]; cluster != nil && after == nil {
			p.plotEnd(cluster)
		}
	case object.Gateway:
		for _, name := range []string{"Accepted", "Programmed"} {
			p.plotCondition(ref, name, after, after.Condition(name))
		}
		return
	case object.HTTPRoute:
		if owner.Name == "" {
			return
		}
		p.service(owner).route = ref
		p.service(owner).relate(ref)
		for _, name := range []string{"Accepted", "ResolvedRefs"} {
			p.plotCondition(ref, name, after, routeCondition(after, name))
		}
	case object.Service:
		p.selected[ref] = after.Text("spec", "selector", rayservice.ClusterLabel)
		if after == nil {
			after = write.Before
		}
		if owner, _ = after.Owner(object.RayService); owner.Name == "" {
			return
		}
	default:
		return
	}
	p.plotClusters(p.service(owner))
}

func (s *ServiceSeries) relate(ref object.Ref) {
	if !slices.Contains(s.related, ref) {
		s.related = append(s.related, ref)
	}
}

// routeCondition returns the condition as the first parent that objects has it, or else as the last has it.
func routeCondition(route object.Object, name string) (condition object.Object) {
	for _, parent := range route.List("status", "parents") {
		if condition = (object.Object{"status": map[string]any(parent)}).Condition(name); condition.Text("status") != "True" {
			break
		}
	}
	return condition
}

func (p *plotter) plotCondition(ref object.Ref, name string, holder, condition object.Object) {
	i := slices.IndexFunc(p.conditions[ref], func(series *ConditionSeries) bool { return series.Type == name })
	if i < 0 {
		i, p.conditions[ref] = len(p.conditions[ref]), append(p.conditions[ref], &ConditionSeries{Object: ref, Type: name})
	}
	status := cmp.Or(condition.Text("status"), "Unknown")
	if reason := condition.Text("reason"); holder == nil {
		status = ""
	} else if status != "True" && reason != "" {
		status += ": " + reason
	}
	p.conditions[ref][i].Status.set(p.at, status)
}

func (p *plotter) plotEnd(cluster *ClusterSeries) {
	delete(p.clusters, cluster.Ref)
	cluster.Role.set(p.at, "")
	for _, track := range []*Track[float64]{&cluster.Capacity, &cluster.Ready, &cluster.TargetReplicas} {
		track.set(p.at, 0)
	}
}

func (p *plotter) plotClusters(series *ServiceSeries) {
	service := p.state.Get(series.Ref)
	var shares map[object.Ref]float64
	if route := p.state.Get(series.route); route != nil {
		shares = rayservice.Shares(route)
	} else if service != nil {
		shares = map[object.Ref]float64{series.Ref.Sibling(object.RayCluster, p.selected[rayservice.ServeService(service)]): 100}
	}
	// A cluster that is gone keeps its share for as long as traffic is still sent its way.
	series.living = slices.DeleteFunc(series.living, func(cluster *ClusterSeries) bool {
		share, successor := rounded(shares[cluster.Ref]), p.clusters[cluster.Ref]
		if successor == cluster {
			cluster.Role.set(p.at, p.roleOf(cluster, series.Ref))
		} else if successor != nil {
			share = 0
		}
		cluster.Share.set(p.at, share)
		return successor != cluster && share == 0
	})
}

func (p *plotter) roleOf(cluster *ClusterSeries, owner object.Ref) string {
	switch service, before := p.state.Get(owner), cluster.Role.last(); {
	case p.state.Get(cluster.Ref).Deleting():
		return "deleting"
	case owner.Name == "":
		return "standalone"
	case rayservice.Active(service) == cluster.Ref:
		return "active"
	case rayservice.Pending(service) == cluster.Ref:
		return "pending"
	case before == "" || before == "new":
		return "new"
	}
	return "retired"
}
