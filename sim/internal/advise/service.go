package advise

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/raysim/raysim/internal/checkname"
	"github.com/raysim/raysim/internal/defaults"
	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/scenarios"
)

func (f findings) strategyChanges() []ladder {
	incremental := f.anyService(rayservice.Incremental)
	option := func(name string, value int64) change {
		return change{name, fmt.Sprintf("set %s to %d", name, value), f.set(rayservice.Incremental, value, "upgradeStrategy", "clusterUpgradeOptions", name)}
	}
	var surges ladder
	for _, surge := range []int64{50, 25, 10} {
		surges = append(surges, change{"incremental", fmt.Sprintf("upgrade incrementally with a surge of %d%%, once clients use the service's Gateway", surge), f.goIncremental(surge)})
	}
	return []ladder{
		when(f.anyService(func(o object.Object) bool {
			return rayservice.Strategy(o) != "" && rayservice.Strategy(o) != "NewCluster"
		}),
			change{"blue-green", "upgrade blue/green, with upgradeStrategy.type NewCluster and clients on the serve Service", f.set(nil, map[string]any{"type": "NewCluster"}, "upgradeStrategy")}),
		when(!incremental && len(f.scenario.Cluster.Nodes) > 0 && f.failed(checkname.UpgradeCompletes) || !incremental && f.failed(checkname.NoDroppedRequests), surges...),
		when(incremental, option("maxSurgePercent", 10), option("maxSurgePercent", 20), option("maxSurgePercent", 50), option("maxSurgePercent", 100)),
		when(incremental, option("stepSizePercent", 10), option("stepSizePercent", 5)),
		when(incremental && f.failed(checkname.NoDroppedRequests), option("intervalSeconds", 30), option("intervalSeconds", 120)),
		{{"one-at-a-time", "let each upgrade finish before the next edit", settleBefore(isEdit)}},
		when(f.failed(checkname.ServeConfigIsolated), change{"split-edit", "split the edit, and let its last part finish before the rest", lastEditFirst}),
	}
}

func (f findings) goIncremental(surge int64) func(*scenarios.Scenario) {
	return func(s *scenarios.Scenario) {
		class := "istio"
		if len(s.Cluster.GatewayClasses) > 0 {
			class = s.Cluster.GatewayClasses[0].Name
		}
		f.set(nil, map[string]any{"type": "NewClusterWithIncrementalUpgrade", "clusterUpgradeOptions": map[string]any{
			"gatewayClassName": class, "maxSurgePercent": surge, "stepSizePercent": int64(10), "intervalSeconds": int64(30),
		}}, "upgradeStrategy")(s)
		f.set(nil, true, "rayClusterConfig", "enableInTreeAutoscaling")(s)
		f.eachGroup(s, func(group object.Object) {
			// Pods that must exist would take their room whatever the capacity.
			most := max(group.Int("replicas"), group.Int("maxReplicas"))
			group["minReplicas"], group["maxReplicas"] = int64(0), int64(most)
			delete(group, "replicas")
		})
	}
}

// eachGroup visits the worker groups, which may be changed in place.
func (f findings) eachGroup(s *scenarios.Scenario, visit func(group object.Object)) {
	f.eachService(s, func(o object.Object, _ bool) object.Object {
		for _, group := range o.List("spec", "rayClusterConfig", "workerGroupSpecs") {
			visit(group)
		}
		return o
	})
}

func (f findings) serviceChanges() []ladder {
	dropped, overloaded := f.failed(checkname.NoDroppedRequests), f.failed(checkname.NoDroppedRequests, checkname.LoadIsSustainable)
	longest := time.Duration(0)
	for _, source := range f.scenario.Traffic {
		longest = max(longest, defaults.Or((*time.Duration)(source.Latency), 0))
	}
	linger := func(seconds int64) change {
		return change{"deletion-delay", fmt.Sprintf("keep the old cluster for %d s, with rayClusterDeletionDelaySeconds", seconds), f.set(nil, seconds, "rayClusterDeletionDelaySeconds")}
	}
	has := func(path ...string) func(object.Object) bool {
		return func(o object.Object) bool { return o.Bool(append([]string{"spec"}, path...)...) }
	}
	const exclude = "excludeHeadPodFromServeSvc"
	ingress, inGrace := []string{"rayClusterConfig", "headGroupSpec", "enableIngress"}, int64(math.Ceil(longest.Seconds()))+30
	return []ladder{
		when(dropped, linger(max(inGrace, 90)), linger(max(2*inGrace, 300))),
		when(f.anyService(has(exclude)), change{"serving-head", "let the head take requests, by unsetting " + exclude, f.set(has(exclude), false, exclude)}),
		when(dropped && !f.anyService(has(exclude)), change{"spared-head", "keep requests off the head, with " + exclude, f.set(nil, true, exclude)}),
		{{"no-ingress", "unset enableIngress", all(f.set(has(ingress...), false, ingress...), withoutClusterIngress)}},
		{{"proxies", "run a Serve proxy on every node", f.rewriteServeConfig(func(text string) string { return headOnly.ReplaceAllString(text, "${1}EveryNode") })}},
		when(f.failed(checkname.SpecApplied, checkname.NoDroppedRequests, checkname.ServeConfigApplied),
			change{"new-cluster", "change the pod template in the same edit, so that it goes to a new cluster", f.rollOut}),
		when(overloaded, f.moreReplicas(2), f.moreReplicas(4)),
		when(dropped, change{"warm-replicas", "raise min_replicas to max_replicas during the change", f.rewriteServeConfig(warmed)}),
	}
}

var (
	headOnly     = regexp.MustCompile(`(proxy_location"?:\s*"?)HeadOnly`)
	replicaCount = regexp.MustCompile(`((?:num|min|max)_replicas"?:\s*)(\d+)`)
	mostInBlock  = regexp.MustCompile(`(?m)^( +)max_replicas: (\d+)`)
	mostInFlow   = regexp.MustCompile(`[{,] *("?)max_replicas"?: *(\d+)`)
	replicaRange = regexp.MustCompile(`(min_replicas"?:\s*)\d+((?s:.*?)max_replicas"?:\s*)(\d+)`)
)

func warmed(text string) string {
	if strings.Contains(text, "min_replicas") {
		return replicaRange.ReplaceAllString(text, "${1}${3}${2}${3}")
	}
	text = mostInBlock.ReplaceAllString(text, "${1}min_replicas: ${2}\n$0")
	return mostInFlow.ReplaceAllString(text, `$0, ${1}min_replicas${1}: ${2}`)
}

func (f findings) moreReplicas(factor int) change {
	return change{"replicas", fmt.Sprintf("run %d times the replicas, and workers for them", factor), all(
		f.rewriteServeConfig(func(text string) string {
			return replicaCount.ReplaceAllStringFunc(text, func(setting string) string {
				parts := replicaCount.FindStringSubmatch(setting)
				count, _ := strconv.Atoi(parts[2])
				return parts[1] + strconv.Itoa(count*factor)
			})
		}),
		func(s *scenarios.Scenario) {
			f.eachGroup(s, func(group object.Object) {
				for _, key := range []string{"replicas", "minReplicas", "maxReplicas"} {
					if count := group.Int(key); count > 0 && count < math.MaxInt32/factor {
						group[key] = int64(count * factor)
					}
				}
			})
		},
	)}
}

// withoutClusterIngress is for standalone RayClusters.
func withoutClusterIngress(s *scenarios.Scenario) {
	unset := func(o object.Object) object.Object {
		if path := []string{"spec", "headGroupSpec", "enableIngress"}; o.Bool(path...) {
			return o.With(false, path...)
		}
		return o
	}
	eachManifest(s, object.RayCluster, unset)
	eachMergePatch(setUp(s), func(_ string, patch object.Object) object.Object { return unset(patch) })
}

// rollOut is for a change that started no cluster.
func (f findings) rollOut(s *scenarios.Scenario) {
	for _, name := range f.services {
		if f.run.Services[name].ClustersCreated <= 1 {
			afterEachEdit(s, scenarios.Step{Rollout: name})
		}
	}
}
