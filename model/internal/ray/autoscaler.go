package ray

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"
	"k8s.io/apimachinery/pkg/types"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/model/clock"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/cluster"
	"github.com/raysim/raysim/model/internal/serve"
	"github.com/raysim/raysim/model/spec"
)

// autoscaler is the sidecar of a head pod. It only ever patches its RayCluster; KubeRay makes and deletes the pods.
type autoscaler struct {
	runtime *Runtime
	cluster *rayCluster
	timer   *clock.Timer
	// seen is when each pod that has not joined was first noticed.
	seen map[string]time.Duration
}

// group is a worker group during one update.
type group struct {
	spec        object.Object
	hosts       int
	least, most int
	// replicas is what the RayCluster asks for, and wanted what it should.
	replicas, wanted int
	joined           []*serve.Node
	unjoined         []string
	toDelete         []string
}

func startAutoscaler(runtime *Runtime, c *rayCluster) *autoscaler {
	a := &autoscaler{runtime: runtime, cluster: c}
	a.schedule()
	return a
}

func (a *autoscaler) stop() {
	if a != nil {
		a.timer.Stop()
	}
}

func (a *autoscaler) schedule() {
	env := a.runtime.env
	// Ticking on a common grid lets many clusters share one moment.
	interval := max(env.Delay(spec.AutoscalerUpdate), 100*time.Millisecond)
	a.timer = env.Clock.After(interval-env.Clock.Now()%interval, func() {
		if stored := env.API.Get(a.cluster.ref); stored != nil && !stored.Deleting() {
			a.update(stored)
		}
		a.schedule()
	})
}

func (a *autoscaler) update(stored object.Object) {
	groups, deletionsPending := a.survey(stored)
	if deletionsPending {
		return
	}
	options := stored.Map("spec", "autoscalerOptions")
	if demands := a.cluster.serve.Unplaced(); len(demands) > 0 {
		a.grow(groups, demands, options.Text("upscalingMode") == "Conservative")
	}
	for _, g := range groups {
		if g.wanted == g.replicas {
			a.shrink(g, stored)
		}
	}
	a.patch(groups, options.Text("version") == "v1")
}

func (a *autoscaler) survey(stored object.Object) (groups []*group, deletionsPending bool) {
	env, seen := a.runtime.env, map[string]time.Duration{}
	for _, described := range stored.List("spec", "workerGroupSpecs") {
		g := &group{
			spec: described, hosts: max(described.Int("numOfHosts"), 1),
			least: described.Int("minReplicas"), most: described.IntOr(math.MaxInt32, "maxReplicas"),
		}
		if described.Bool("suspend") {
			g.least, g.most = 0, 0
		}
		g.replicas = min(max(described.Int("replicas"), g.least), g.most)
		g.wanted = g.replicas
		for _, ref := range a.cluster.pods {
			pod := env.API.Get(ref)
			if pod == nil || pod.Deleting() || pod.Label(rayservice.GroupLabel) != described.Text("groupName") {
				continue
			}
			deletionsPending = deletionsPending || slices.Contains(described.Texts("scaleStrategy", "workersToDelete"), ref.Name)
			if p := a.runtime.byIP[pod.Text("status", "podIP")]; p != nil && p.stopped == "" && p.node != nil {
				g.joined = append(g.joined, p.node)
			} else {
				g.unjoined = append(g.unjoined, ref.Name)
				seen[ref.Name] = cmp.Or(a.seen[ref.Name], env.Clock.Now())
			}
		}
		groups = append(groups, g)
	}
	a.seen = seen
	return groups, deletionsPending
}

// grow packs the demands onto the nodes that exist or are on their way, and asks for more where they do not fit.
func (a *autoscaler) grow(groups []*group, demands []serve.Demand, conservative bool) {
	rooms := []*serve.Room{a.cluster.head.node.Room()}
	shapes := map[*group]serve.Resources{}
	running, coming := 0, 0
	addRooms := func(g *group, count int) {
		for range count {
			rooms = append(rooms, serve.NewRoom(shapes[g]))
			coming++
		}
	}
	for _, g := range groups {
		shapes[g] = a.runtime.groupShape(g.spec)
		for _, node := range g.joined {
			rooms = append(rooms, node.Room())
			running++
		}
		addRooms(g, g.replicas*g.hosts-len(g.joined))
	}

	// The group with least to spare is preferred, and above all one without accelerators that would go unused.
	bySize := slices.Clone(groups)
	slices.SortStableFunc(bySize, func(x, y *group) int {
		first, second := shapes[x], shapes[y]
		return cmp.Or(cmp.Compare(first[serve.GPU]+first[serve.TPU], second[serve.GPU]+second[serve.TPU]), cmp.Compare(first[serve.CPU], second[serve.CPU]))
	})
	for _, demand := range demands {
		var taken []*serve.Room
		for bundle := range demand.Bundles {
			fits := func(room *serve.Room) bool {
				return room.Fits(demand, bundle) && (!demand.Apart || !slices.Contains(taken, room))
			}
			if !slices.ContainsFunc(rooms, fits) {
				i := slices.IndexFunc(bySize, func(g *group) bool { return g.wanted < g.most && fits(serve.NewRoom(shapes[g])) })
				if i < 0 || conservative && coming >= max(running, 1) {
					break
				}
				bySize[i].wanted++
				addRooms(bySize[i], bySize[i].hosts)
			}
			taken = append(taken, rooms[slices.IndexFunc(rooms, fits)])
			taken[bundle].Take(demand, bundle, 1)
		}
	}
}

// shrink picks the nodes that have been idle too long, and the pods that have taken too long to join.
func (a *autoscaler) shrink(g *group, stored object.Object) {
	options := stored.Map("spec", "autoscalerOptions")
	timeout := time.Duration(g.spec.IntOr(options.IntOr(60, "idleTimeoutSeconds"), "idleTimeoutSeconds")) * time.Second
	var idle []string
	for _, node := range g.joined {
		if node.IdleFor() > timeout {
			idle = append(idle, node.Name)
		} else if node.IdleFor() > 0 && g.replicas > g.least {
			a.runtime.env.Work.Expect(a.runtime.env.Clock.Now() + timeout - node.IdleFor())
		}
	}
	// The hosts of one replica go together or not at all, and which ones belong together is not modelled.
	if g.hosts > 1 && len(idle) < len(g.joined) {
		idle = nil
	}
	spare := min(len(idle)/g.hosts, g.replicas-g.least)
	if g.hosts == 1 || spare*g.hosts == len(idle) {
		g.toDelete, g.wanted = idle[:spare*g.hosts], g.replicas-spare
	}

	patience := joinTimeout(stored)
	for _, name := range g.unjoined {
		if g.hosts == 1 && g.wanted > 0 && a.runtime.env.Clock.Now()-a.seen[name] > patience {
			g.toDelete = append(g.toDelete, name)
			g.wanted--
			a.cluster.gaveUp[g.spec.Text("groupName")] = true
			a.runtime.assume(fmt.Sprintf("Ray's autoscaler gives up on a pod that has not joined after %s (%s in autoscalerOptions.env)",
				spec.Duration(patience), joinTimeoutVariable))
		}
	}
}

const joinTimeoutVariable = "RAY_AUTOSCALER_RECONCILE_ALLOCATE_STATUS_TIMEOUT_S"

// joinTimeout is version 2's limit, which Ray 2.54 raised from five minutes to an hour.
func joinTimeout(stored object.Object) time.Duration {
	options, seconds := stored.Map("spec", "autoscalerOptions"), 3600.0
	if options.Text("version") == "v1" {
		return math.MaxInt64
	}
	if version := "v" + strings.TrimPrefix(stored.Text("spec", "rayVersion"), "v"); semver.IsValid(version) && semver.Compare(version, "v2.54.0") < 0 {
		seconds = 300
	}
	for _, variable := range options.List("env") {
		if variable.Text("name") == joinTimeoutVariable {
			seconds = number(variable.Text("value"), seconds)
		}
	}
	return time.Duration(seconds * float64(time.Second))
}

type patchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// patch writes the changes. Version 1 clears a finished list of deletions at once, and version 2 with its next change.
func (a *autoscaler) patch(groups []*group, clearsAtOnce bool) {
	changing := slices.ContainsFunc(groups, func(g *group) bool { return g.wanted != g.replicas })
	var operations []patchOperation
	for i, g := range groups {
		path := fmt.Sprintf("/spec/workerGroupSpecs/%d/", i)
		if g.wanted != g.replicas {
			operations = append(operations, patchOperation{"add", path + "replicas", g.wanted})
		}
		if stale := len(g.spec.Texts("scaleStrategy", "workersToDelete")) > 0; len(g.toDelete) > 0 || stale && (changing || clearsAtOnce) {
			operations = append(operations, patchOperation{"add", path + "scaleStrategy", map[string][]string{"workersToDelete": append([]string{}, g.toDelete...)}})
		}
	}
	if len(operations) > 0 {
		body, _ := json.Marshal(operations)
		_, _ = a.runtime.env.API.Patch(history.Autoscaler, a.cluster.ref, cluster.Patch{Type: types.JSONPatchType, Body: body})
	}
}
