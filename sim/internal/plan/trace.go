package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/sim/internal/checks"
)

// tracer looks in the history for where an edited field went.
type tracer struct {
	*Observation
	service *Service
	// cluster is the one that serves, or is meant to, at the end.
	cluster object.Ref
}

// Fields says what came of each field in which two manifests of a service differ.
func (o *Observation) Fields(ref object.Ref, before, after object.Object) []FieldChange {
	service := o.Service(ref)
	t := tracer{o, service, cmp.Or(rayservice.Pending(service.After), rayservice.Active(service.After))}
	fate := func(at object.Path) FieldChange {
		_, refused := o.Refused[ref]
		switch {
		case refused:
			return FieldChange{Effect: Rejected}
		case slices.ContainsFunc(service.Pruned, at.Under) && at.In(after) != nil:
			return ignored("the CRDs lack it, and dropped it", checkSpelling)
		case at.Same(at.In(service.Before), at.In(service.Edited)):
			return FieldChange{Effect: Unchanged}
		}
		field := t.trace(at)
		if len(service.Rejections) > 0 && (field.Effect == Ignored || field.Effect == Stored) {
			return FieldChange{Effect: Rejected}
		}
		return field
	}
	fields := editedFields(before, after, func(at object.Path) FieldChange {
		field := fate(at)
		field.Allowed = field.Effect == Ignored && slices.ContainsFunc(o.ignoreFields, at.Matches)
		return field
	})
	if t.isReplaced() && !slices.ContainsFunc(fields, func(field FieldChange) bool { return field.Effect == NewCluster }) {
		for _, edit := range object.EmptyEdits(after, before) {
			if edit.Path.Under("spec.rayClusterConfig") {
				fields = append(fields, FieldChange{Path: edit.Path.String(), Effect: NewCluster})
			}
		}
	}
	return fields
}

func (t tracer) trace(at object.Path) FieldChange {
	switch {
	case at.Under("spec.suspend"):
		if t.service.Edited.Bool("spec", "suspend") == (t.cluster.Name == "") || len(t.service.Stuck) > 0 {
			return FieldChange{Effect: InPlace}
		}
	case rayservice.Suspended(t.service.After) || rayservice.ManagedElsewhere(t.service.After):
		return FieldChange{Effect: Stored}
	case at.Under("spec.upgradeStrategy") && !t.isReplaced() && (t.service.rewrote(object.Gateway) || t.service.rewrote(object.HTTPRoute)) && movesRoute(at):
		return FieldChange{Effect: InPlace}
	// These say how to upgrade, so a service at rest has nothing to show for them.
	case at.Under("spec.upgradeStrategy"), at.Under("spec.rayClusterDeletionDelaySeconds"), at.Under("metadata.annotations.ray.io/initializing-timeout"):
		return FieldChange{Effect: Stored}
	case at.Under("spec.rayClusterConfig"):
		return t.traceClusterConfig(at)
	case at.Under("spec.serveConfigV2"):
		return t.traceServeConfig()
	case at.Under("spec.serveService"):
		return t.traceServeService(at)
	case at.Under("metadata"):
		if t.reachedCluster(at, at) {
			return FieldChange{Effect: t.applied()}
		}
		if isBookkeeping(at) {
			return FieldChange{Effect: Unchanged}
		}
		return ignored("it is on the RayService, but did not reach "+t.cluster.String(), withTemplate)
	case at.Under("spec.excludeHeadPodFromServeSvc"):
		if t.isReplaced() || t.service.rewrote(object.Pod) {
			return FieldChange{Effect: t.applied()}
		}
	}
	if at.Alike(at.In(t.service.Before), at.In(t.service.Edited)) {
		return FieldChange{Effect: Unchanged}
	}
	return ignored("the operator did nothing with it", removeTheField)
}

// isBookkeeping reports whether a label or annotation only tells Helm, Argo CD or Flux what it has applied.
func isBookkeeping(at object.Path) bool {
	return bookkeeping.MatchString(at[len(at)-1].Key)
}

var bookkeeping = regexp.MustCompile(`^(chart|heritage|app\.kubernetes\.io/(version|managed-by)|((meta\.)?helm\.sh|argocd\.argoproj\.io|\w+\.toolkit\.fluxcd\.io)/.*)$`)

// movesRoute leaves out the options that only pace an upgrade.
func movesRoute(at object.Path) bool {
	return !slices.ContainsFunc([]string{"maxSurgePercent", "stepSizePercent", "intervalSeconds"}, func(option string) bool {
		return at.Under("spec.upgradeStrategy.clusterUpgradeOptions." + option)
	})
}

func (t tracer) isReplaced() bool { return slices.Contains(t.service.Created, t.cluster) }

func (t tracer) applied() Effect {
	if t.isReplaced() {
		return NewCluster
	}
	return InPlace
}

// reachedCluster also looks at what the operator wrote, since an autoscaler may have changed it since.
func (t tracer) reachedCluster(inService, inCluster object.Path) bool {
	has := func(cluster object.Object) bool {
		return cluster != nil && inService.Alike(inService.In(t.service.Edited), inCluster.In(cluster))
	}
	return has(t.final[t.cluster]) || slices.ContainsFunc(t.service.Writes, func(write history.Write) bool { return write.Ref == t.cluster && has(write.After) })
}

func (t tracer) traceClusterConfig(at object.Path) FieldChange {
	inCluster := slices.Delete(slices.Clone(at), 1, 2)
	switch stranded := t.strandedPod(); {
	case !t.reachedCluster(at, inCluster):
		if checks.UpgradesAreOff(t.record, t.service.Edited) {
			return ignored("it did not reach "+t.cluster.String(), upgradesAreOff)
		}
		return ignored("on its own it never reaches the running "+t.cluster.String(), withTemplate)
	case t.isReplaced():
		return FieldChange{Effect: NewCluster}
	case rayservice.Upgrading(t.service.Before) && t.cluster == rayservice.Active(t.service.Before):
		return FieldChange{Effect: RolledBack}
	case !t.service.rewrote(object.RayCluster):
		return FieldChange{Effect: Unchanged}
	case stranded != nil:
		return ignored(fmt.Sprintf("%s has it, but %s is Pending: %s", t.cluster, stranded.Ref(), stranded.Condition("PodScheduled").Text("message")), makeRoom)
	case t.keepsOldPods(inCluster):
		return ignored(t.cluster.String()+" has it, but its pods were not made again", withNextCluster)
	}
	return FieldChange{Effect: InPlace}
}

// strandedPod returns a pod that the edit made and that found no node, or nil.
func (t tracer) strandedPod() object.Object {
	for _, write := range t.service.Writes {
		if pod := t.final[write.Ref]; write.Ref.Kind == object.Pod && write.Verb == history.Created && pod != nil && pod.Text("spec", "nodeName") == "" {
			return pod
		}
	}
	return nil
}

// keepsOldPods reports whether a field describes pods of which some date from before the edit.
func (t tracer) keepsOldPods(inCluster object.Path) bool {
	depth := slices.IndexFunc(inCluster, func(s object.Step) bool { return s.Key == "template" || s.Key == "rayStartParams" })
	if depth < 0 {
		return false
	}
	group, _ := inCluster[:depth].In(t.final[t.cluster]).(map[string]any)
	name := object.Object(group).Text("groupName")
	for ref, pod := range t.final {
		if cluster, _ := pod.Owner(object.RayCluster); ref.Kind != object.Pod || cluster != t.cluster {
			continue
		}
		isHead := pod.Label(rayservice.RoleLabel) == "head"
		if isHead == (name == "") && (isHead || pod.Label(rayservice.GroupLabel) == name) &&
			!slices.ContainsFunc(t.service.Writes, func(write history.Write) bool { return write.Ref == ref && write.Verb == history.Created }) {
			return true
		}
	}
	return false
}

func (t tracer) traceServeConfig() FieldChange {
	old := rayservice.ServeConfig(t.service.Before.Text("spec", "serveConfigV2"))
	wanted := rayservice.ServeConfig(t.service.Edited.Text("spec", "serveConfigV2"))
	running, capacity := t.serve[t.cluster].Config, func(config object.Object) int { return config.IntOr(100, "target_capacity") }
	matches := func(config object.Object) bool {
		return wanted != nil && rayservice.CanonicalServeConfig(config) == rayservice.CanonicalServeConfig(wanted)
	}
	switch {
	case matches(old) && capacity(old) == capacity(wanted):
		return FieldChange{Effect: Unchanged}
	case t.isReplaced() && running == nil:
		return FieldChange{Effect: NewCluster}
	case !matches(running) || capacity(old) != capacity(wanted) && capacity(running) != capacity(wanted):
		return ignored(t.cluster.String()+" does not run it", readServeStatus)
	case t.isReplaced():
		return FieldChange{Effect: NewCluster, Reason: t.lostRoutes()}
	}
	unheeded := rayservice.BootOnlyChanges(t.serve[t.cluster].BootConfig, wanted)
	if len(unheeded) > 0 {
		return ignored("Serve reads "+words.List(unheeded, 3)+" only as it starts, so that waits for the next cluster", withNextCluster)
	}
	return FieldChange{Effect: ServeUpdate, Reason: t.lostRoutes()}
}

// lostRoutes warns of clients that the run's traffic may not stand for.
func (t tracer) lostRoutes() string {
	kept := rayservice.RoutesOf(t.service.Edited).Prefixes()
	lost := slices.DeleteFunc(rayservice.RoutesOf(t.service.Before).Prefixes(), func(route string) bool { return slices.Contains(kept, route) })
	if len(lost) == 0 {
		return ""
	}
	return "it removes " + words.List(lost, 3)
}

func (t tracer) traceServeService(at object.Path) FieldChange {
	ref, inService := rayservice.ServeService(t.service.Edited), at[2:]
	wanted, got := at.In(t.service.Edited), inService.In(t.final[ref])
	written := slices.ContainsFunc(t.service.Writes, func(write history.Write) bool { return write.Ref == ref })
	switch {
	case t.isReplaced() && len(t.service.Stuck) > 0:
		return FieldChange{Effect: NewCluster}
	case t.final[ref] == nil:
		return ignored(ref.String()+" was not made", editTheService)
	case at.Alike(wanted, got) && !written:
		return FieldChange{Effect: Unchanged}
	// A field that is removed falls back on a default.
	case at.Alike(wanted, got), wanted == nil && written && !at.Same(got, at.In(t.service.Before)):
		return FieldChange{Effect: t.applied()}
	case at.Under("spec.serveService.metadata") && isBookkeeping(at):
		return FieldChange{Effect: Unchanged}
	}
	return ignored("it did not reach "+ref.String(), editTheService)
}

// Rewrites says in few words what the operator wrote.
func (s *Service) Rewrites() []string {
	var said []string
	for _, write := range s.Writes {
		text := string(write.Verb) + " " + write.Ref.String()
		if write.Verb == history.Updated {
			var paths []string
			for _, field := range editedFields(asWritten(write.Before), asWritten(write.After), func(object.Path) FieldChange { return FieldChange{Effect: InPlace} }) {
				paths = append(paths, field.Path)
			}
			text += strings.TrimSuffix(": "+words.List(paths, 3), ": ")
		}
		if text = "KubeRay " + text; !slices.Contains(said, text) {
			said = append(said, text)
		}
	}
	return said
}
