package engine

import (
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
)

const (
	// mostClusters is how many one RayService may get between two steps.
	mostClusters = 50
	// A cluster may have sparePods, and podsPerWanted for each that its spec has asked for, since old ones take time to go.
	sparePods, podsPerWanted = 50, 5
)

// runaway notices a controller that creates pods or clusters without end. Each looks like progress, so the run would
// last until maxDuration or the end of memory.
type runaway struct {
	// made counts, for each owner, what controllers have created since the last step.
	made, pods, wanted map[object.Ref]int
	since              time.Duration
	found              *history.Awaited
}

func watchForRunaway(world World) *runaway {
	r := &runaway{made: map[object.Ref]int{}, pods: map[object.Ref]int{}, wanted: map[object.Ref]int{}}
	world.History().Follow(func(entry history.Entry) {
		switch fact := entry.Fact.(type) {
		case history.StepBegan:
			clear(r.made)
			r.since = entry.At
		case history.Write:
			r.follow(fact)
		}
	})
	return r
}

func (r *runaway) follow(write history.Write) {
	isMade := write.Before == nil && write.Actor.UnderTest()
	switch write.Ref.Kind {
	case object.RayCluster:
		r.wanted[write.Ref] = max(r.wanted[write.Ref], wantedPods(write.After))
		if service, owned := write.After.Owner(object.RayService); owned && isMade {
			if r.made[service]++; r.made[service] > mostClusters {
				r.found = &history.Awaited{Object: service, What: "gets one new cluster after another", Since: r.since}
			}
		}
	case object.Pod:
		if cluster, owned := write.Before.Owner(object.RayCluster); owned && write.After == nil {
			r.pods[cluster]--
		}
		if cluster, owned := write.After.Owner(object.RayCluster); owned && isMade {
			r.pods[cluster]++
			if r.made[cluster]++; min(r.made[cluster], r.pods[cluster]) > sparePods+podsPerWanted*r.wanted[cluster] {
				r.found = &history.Awaited{Object: cluster, What: "gets ever more pods, far beyond what its spec asks for", Since: r.since}
			}
		}
	}
}

func wantedPods(cluster object.Object) int {
	wanted := 1
	for _, group := range cluster.List("spec", "workerGroupSpecs") {
		wanted += max(group.Int("replicas"), group.Int("minReplicas")) * max(group.Int("numOfHosts"), 1)
	}
	return wanted
}
