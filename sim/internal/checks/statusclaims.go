package checks

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/internal/words"
)

// claims gathers what one object's status says, and the world does not bear out.
type claims struct {
	*statusWorld
	of    object.Object
	found []contradiction
}

func (w *statusWorld) contradictions(ref object.Ref) []contradiction {
	c := &claims{statusWorld: w, of: w.objects[ref]}
	switch {
	case c.of.Get("status") == nil || c.of.Deleting() || rayservice.ManagedElsewhere(c.of) || w.pruned.Has(ref):
	case ref.Kind == object.RayCluster:
		c.ofCluster()
	// A service has no conditions before KubeRay v1.3, and one that KubeRay has given up on says so.
	case c.of.Condition("Ready") != nil && !rayservice.GivenUp(c.of):
		c.ofService()
	}
	return c.found
}

func (c *claims) require(holds bool, expected, format string, args ...any) {
	if !holds {
		c.found = append(c.found, contradiction{expected: expected, seen: fmt.Sprintf(format, args...)})
	}
}

func (c *claims) condition(name string, truth bool, when string) {
	c.require(c.of.Is(name) == truth, name+" to be True exactly when "+when, "said that %s was %t", name, !truth)
}

func (c *claims) count(field string, truth int, noun string) {
	said := c.of.Int("status", field)
	c.require(said == truth, field+" to count each "+noun, "gave %s as %d, with %s", field, said, words.Count(truth, noun))
}

func (c *claims) generation(observed int, of string, mayLag bool) {
	if generation := c.of.Int("metadata", "generation"); observed != generation {
		c.found = append(c.found, contradiction{
			expected: "observedGeneration to follow the spec", isMinor: mayLag && observed > 0 && observed < generation,
			seen: fmt.Sprintf("gave the observedGeneration of %s as %d, at generation %d", of, observed, generation),
		})
	}
}

func (c *claims) ofService() {
	service := c.of
	active, pending := rayservice.Active(service), rayservice.Pending(service)
	endpoints, clusters := c.endpoints(service), c.owned(service.Ref(), object.RayCluster)
	// KubeRay writes no status for a new generation alone, and only a Ready service has a condition that changes with it.
	c.generation(service.Int("status", "observedGeneration"), "its status", rayservice.Suspended(service) || !service.Is("Ready"))
	if service.Is("Ready") {
		c.generation(service.Condition("Ready").Int("observedGeneration"), "Ready", false)
	}
	c.condition("Ready", endpoints > 0, "a serve Service has a ready endpoint")
	c.count("numServeEndpoints", endpoints, "ready endpoint")
	c.require(service.Is("Ready") == (service.Text("status", "serviceStatus") == "Running"), "serviceStatus to agree with Ready",
		"gave serviceStatus as %q while Ready was %t", service.Text("status", "serviceStatus"), service.Is("Ready"))
	c.condition("UpgradeInProgress", rayservice.Upgrading(service), "there are an active and a pending cluster")
	c.require(!service.Is("RollbackInProgress") || pending.Name != "", "a rollback to have a pending cluster", "said that it was rolling back, with no pending cluster")
	c.require(!service.Is("Suspended") || len(clusters) == 0 && !service.Is("Suspending"), "a suspended service to have nothing left to delete",
		"said that it was suspended, with %s and Suspending %t", words.Count(len(clusters), "cluster"), service.Is("Suspending"))

	// A lost active cluster keeps its place until the pending one takes it.
	side, newest := "activeServiceStatus", active
	if pending.Name != "" {
		side, newest = "pendingServiceStatus", pending
	}
	c.require(newest.Name == "" || c.objects[newest] != nil, "the cluster that it names to exist", "named %s, which does not exist", newest)
	c.applications(service.Map("status", side, "applicationStatuses"), newest)
	if selected := c.objects[rayservice.ServeService(service)].Text("spec", "selector", rayservice.ClusterLabel); selected != "" && c.objects[active] != nil {
		c.require(selected == active.Name, "the active cluster to be the one that the serve Service selects", "called %s active, while its serve Service selected %s", active.Name, selected)
	}
	if rayservice.Incremental(service) {
		c.shift(service.Map("status", "activeServiceStatus"), active)
		c.shift(service.Map("status", "pendingServiceStatus"), pending)
	}
}

func (c *claims) applications(listed object.Object, cluster object.Ref) {
	serve, started := c.serve[cluster]
	if heads := c.pods(cluster, "head"); !started || len(heads) != 1 || !heads[0].Is("Ready") {
		return
	}
	allRun := len(listed) > 0
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		allRun = allRun && listed.Text(name, "status") == "RUNNING"
	}
	const expected = "applicationStatuses to be as Serve has them"
	c.require(!allRun || serve.Status == "RUNNING", expected, "listed every application as RUNNING, while Serve on %s was %s", cluster, serve.Status)
	c.require(allRun || serve.Status != "RUNNING" || serve.Running == 0, expected, "did not list the applications on %s as RUNNING, which they were", cluster)
}

// shift holds one side of an incremental upgrade to the route and to Serve.
func (c *claims) shift(side object.Object, cluster object.Ref) {
	if said, given := side.Number("trafficRoutedPercent"); given && c.objects[cluster] != nil && c.objects[rayservice.Route(c.of)] != nil {
		share := rayservice.Shares(c.objects[rayservice.Route(c.of)])[cluster]
		c.require(math.Abs(said-share) < 1, "trafficRoutedPercent to be the route's", "gave %s %g%% of the traffic, while the route sent it %.0f%%", cluster, said, share)
	}
	if said, given := side.Number("targetCapacity"); given && c.sent[cluster].Config != "" {
		c.require(said == c.sent[cluster].Capacity, "targetCapacity to be Serve's", "gave the capacity of %s as %g%%, while Serve had %g%%", cluster, said, c.sent[cluster].Capacity)
	}
}

func (c *claims) ofCluster() {
	cluster := c.of
	heads, workers := c.pods(cluster.Ref(), "head"), c.pods(cluster.Ref(), "worker")
	// KubeRay writes no status for a new generation alone, so that of a cluster which others scale is behind as a rule.
	if observed := cluster.Int("status", "observedGeneration"); observed == 0 || cluster.Get("metadata", "ownerReferences") == nil && !cluster.Bool("spec", "enableInTreeAutoscaling") {
		c.generation(observed, "its status", true)
	}
	running, ready := 0, 0
	for _, pod := range workers {
		if pod.Text("status", "phase") == "Running" {
			if running++; pod.Is("Ready") {
				ready++
			}
		}
	}
	c.count("availableWorkerReplicas", running, "running worker")
	c.count("readyWorkerReplicas", ready, "ready worker")
	c.require(!cluster.Is("RayClusterSuspended") && cluster.Text("status", "state") != "suspended" || len(heads)+len(workers) == 0 || !rayservice.ClusterSuspended(cluster),
		"a suspended cluster to have no pods", "said that it was suspended, with %s", words.Count(len(heads)+len(workers), "pod"))
	if len(heads) > 1 {
		return
	}
	head := append(heads, nil)[0]
	if said, address := cluster.Text("status", "head", "podIP"), head.Text("status", "podIP"); address != "" {
		c.require(said == address, "head.podIP to be the head pod's address", "gave its head's address as %q, and not %s", said, address)
	}
	if said := cluster.Text("status", "head", "podName"); head != nil && cluster.Condition("HeadPodReady") != nil {
		c.require(said == head.Name(), "head.podName to be the head pod's name", "gave its head's name as %q, and not %s", said, head.Name())
	}
	if cluster.Condition("HeadPodReady") != nil {
		c.condition("HeadPodReady", head.Is("Ready"), "the head pod is ready")
	}
	if provisioned := cluster.Condition("RayClusterProvisioned"); provisioned != nil && head.Is("Ready") && ready == len(workers) && ready == cluster.Int("status", "desiredWorkerReplicas") {
		c.require(cluster.Is("RayClusterProvisioned"), "a cluster whose pods are all ready to be provisioned", "said that it was not provisioned")
	}
}
