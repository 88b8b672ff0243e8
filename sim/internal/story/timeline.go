package story

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/model/history"
)

// Event is one line of a timeline.
type Event struct {
	At time.Duration
	// Kind is step, fault, operator, crds, service, cluster, pod, serve, gateway, route, traffic or failure.
	Kind string
	// Service is zero for what concerns the whole run.
	Service, Object object.Ref
	Text            string
	// Major events make the short version of the story.
	Major bool
}

type narrator struct {
	events []Event
	entry  history.Entry
	state  *State
	// clusters holds each pod's cluster, and said the last thing said under each key.
	clusters map[object.Ref]object.Ref
	said     map[string]string
}

// Timeline tells a run in words.
func Timeline(record *history.History) []Event {
	n := &narrator{clusters: map[object.Ref]object.Ref{}, said: map[string]string{}}
	for n.entry, n.state = range Replay(record) {
		n.tell()
	}
	slices.SortStableFunc(n.events, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
	return n.events
}

const (
	minor = false
	major = true
)

func (n *narrator) say(kind string, isMajor bool, format string, args ...any) *Event {
	subject := Subject(n.entry.Fact)
	n.events = append(n.events, Event{
		At: n.entry.At, Kind: kind, Major: isMajor, Text: fmt.Sprintf(format, args...),
		Object: subject, Service: n.state.ServiceOf(cmp.Or(n.clusters[subject], subject)),
	})
	return &n.events[len(n.events)-1]
}

// isNews reports whether text differs from the last under that key.
func (n *narrator) isNews(key, text string) bool {
	before := n.said[key]
	n.said[key] = text
	return text != before
}

func (n *narrator) tell() {
	switch fact := n.entry.Fact.(type) {
	case history.Write:
		n.tellWrite(fact)
	case history.StepBegan:
		if fact.Acts && !strings.HasPrefix(fact.Text, "fault ") {
			n.say("step", major, "step %d: %s", fact.Index+1, fact.Text)
		}
	case history.FaultBegan:
		n.say("fault", major, "%s", fact.Text)
	case history.FaultEnded:
		n.say("fault", minor, "the %s ended", fact.Text)
	case history.ControllerStarted:
		n.say("operator", minor, "%s started", fact.Controller)
	case history.ControllerExited:
		if n.isNews(string(fact.Controller), fact.LastWords) {
			n.say("operator", major, "%s: %s", fact, fact.LastWords)
		}
	case history.Reconciled:
		// Conflicts are how Kubernetes' clients take turns.
		if n.isNews(fmt.Sprint(fact.Controller, fact.Loop, fact.Key), fact.Error) && fact.Error != "" && !strings.Contains(fact.Error, "the object has been modified") {
			event := n.say("operator", fact.Panicked, "%s: %s", fact, Gist(fact.Error))
			namespace, name, _ := strings.Cut(fact.Key, "/")
			for _, kind := range []object.Kind{object.RayService, object.RayCluster} {
				if ref := (object.Ref{Kind: kind, Namespace: namespace, Name: name}); n.state.Get(ref) != nil {
					event.Object, event.Service = ref, n.state.ServiceOf(ref)
				}
			}
		}
	case history.Pruned:
		n.say("crds", fact.Actor == history.User, "the %s CRDs dropped %s from %s", fact.CRDs, words.List(fact.Paths, 3), fact.Ref)
	case history.Defaulted:
		n.say("crds", fact.Ref.Kind == object.RayService, "the %s CRDs defaulted %s in %s", fact.CRDs, words.List(fact.Paths, 3), fact.Ref)
	case history.Refused:
		n.say("step", major, "the API server refused the write to %s", fact.Ref)
	case history.ServeConfigured, history.ServeRejected, history.ServeChanged:
		if text := fact.String(); n.isNews(fmt.Sprint(reflect.TypeOf(fact), Subject(fact)), text) {
			n.say("serve", minor, "%s", text)
		}
	case history.DashboardChanged:
		if fact.Running && n.isNews(fmt.Sprint("dashboard", fact.Cluster), fact.String()) {
			n.say("route", minor, "%s", fact)
		}
	case history.Unschedulable:
		n.say("pod", n.isNews(fmt.Sprint("pending", n.clusters[fact.Pod]), "said"), "%s", fact)
	case history.ContainerExited:
		n.say("pod", minor, "%s", fact)
	case history.TrafficChanged:
		n.say("traffic", minor, "%s", fact)
	case history.TrafficTotal:
		for _, loss := range fact.Losses {
			event := n.say("failure", minor, "%s sent to %s over the next %s failed: %s",
				words.Count(Whole(loss.Count), "request"), fact.Service.Short(), words.Time(loss.To-loss.From), loss.Cause)
			event.At, event.Service, event.Object = loss.From, fact.Service, fact.Service
		}
	}
}

// Gist drops the advice that KubeRay puts before the cause of a failed call to Serve.
func Gist(message string) string {
	if _, cause, found := strings.Cut(message, "for more details. err: "); found {
		message = cause
	}
	return words.Clip(message, 400)
}

func (n *narrator) tellWrite(write history.Write) {
	before, after := write.Before, write.After
	switch write.Ref.Kind {
	case object.RayService:
		n.tellService(write)
	case object.RayCluster:
		n.tellCluster(write)
	case object.Pod:
		if cluster, owned := after.Owner(object.RayCluster); owned {
			n.clusters[write.Ref] = cluster
		}
		if write.Verb == history.Deleted && n.state.Get(n.clusters[write.Ref]) != nil {
			n.say("pod", minor, "%s", write)
		} else if after != nil && !after.Deleting() && before.Is("Ready") != after.Is("Ready") && after.Label(rayservice.RoleLabel) == "head" {
			n.say("pod", minor, "the head of %s is %s", n.clusters[write.Ref], readiness(after.Is("Ready")))
		}
	case object.Service:
		selected := func(service object.Object) string { return service.Text("spec", "selector", rayservice.ClusterLabel) }
		if owner, owned := after.Owner(object.RayService); owned && (before == nil || selected(before) != selected(after)) {
			target := "no cluster"
			if selected(after) != "" {
				target = write.Ref.Sibling(object.RayCluster, selected(after)).String()
			}
			n.say("service", minor, "%s selects %s", write.Ref, target).Service = owner
		}
	case object.Gateway:
		owner, _ := after.Owner(object.RayService)
		if before.Is("Programmed") != after.Is("Programmed") && after != nil {
			n.say("gateway", minor, "%s has Programmed=%s", write.Ref, after.Condition("Programmed").Text("status")).Service = owner
		} else if write.Actor.UnderTest() && (before == nil || after == nil) {
			n.say("gateway", after == nil, "%s", write).Service = owner
		}
	case object.HTTPRoute:
		if after == nil {
			n.say("route", minor, "%s", write)
		} else if !slices.Equal(rayservice.Backends(before), rayservice.Backends(after)) {
			var weights []string
			for _, backend := range rayservice.Backends(after) {
				weights = append(weights, fmt.Sprintf("%s %d", backend.Cluster().Name, backend.Weight))
			}
			shares := rayservice.Shares(after)
			moved := before != nil && slices.ContainsFunc(slices.Collect(maps.Keys(shares)), func(cluster object.Ref) bool {
				return shares[cluster] != rayservice.Shares(before)[cluster]
			})
			n.say("route", moved, "%s weighs %s", write.Ref, strings.Join(weights, ", "))
		}
	default:
		if write.Actor.UnderTest() && write.Actor != history.Operator && (before == nil || after == nil) && write.Ref.Kind.Kind != "Event" {
			n.say("operator", minor, "%s", write)
		}
	}
}

func readiness(ready bool) string {
	if ready {
		return "ready"
	}
	return "not ready"
}

func (n *narrator) tellService(write history.Write) {
	before, after, name := write.Before, write.After, write.Ref.Short()
	if after == nil {
		n.say("service", major, "%s is gone", name)
		return
	}
	if active := rayservice.Active(after); active != rayservice.Active(before) && active.Name != "" {
		n.say("cluster", major, "%s became the active cluster", active).Object = active
	}
	if rayservice.Ready(before) != rayservice.Ready(after) {
		n.say("service", major, "%s reports %s", name, readiness(rayservice.Ready(after)))
	}
	for _, change := range [][2]string{{"RollbackInProgress", "began to roll back"}, {"Suspended", "is suspended"}} {
		if after.Is(change[0]) && !before.Is(change[0]) {
			n.say("service", major, "%s %s", name, change[1])
		}
	}
	if before.Is("RollbackInProgress") && !after.Is("RollbackInProgress") {
		n.say("service", major, "%s is no longer rolling back", name)
	}
}

func (n *narrator) tellCluster(write history.Write) {
	switch active, replaces := n.state.Replaces(write); {
	case replaces:
		n.say("cluster", major, "%s, to replace %s", write, active.Name)
	case write.Verb == history.Created || write.Verb == history.Deleted:
		n.say("cluster", major, "%s", write)
	case write.Verb == history.Removed:
		n.say("cluster", minor, "%s is gone", write.Ref)
	case write.Actor == history.Autoscaler:
		groups := write.Before.List("spec", "workerGroupSpecs")
		for i, group := range write.After.List("spec", "workerGroupSpecs") {
			if group.Int("replicas") != groups[i].Int("replicas") {
				n.say("cluster", minor, "the autoscaler of %s asked for %s in group %s", write.Ref, words.Count(group.Int("replicas"), "worker"), group.Text("groupName"))
			}
		}
	case write.Verb == history.Updated && !reflect.DeepEqual(write.Before.Get("metadata", "annotations"), write.After.Get("metadata", "annotations")):
		n.say("cluster", major, "%s rewrote %s in place", write.Actor, write.Ref)
	}
}
