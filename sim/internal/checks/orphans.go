package checks

import (
	"cmp"
	"strings"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/model/history"
)

func noOrphans(r *run) result.Check {
	if !r.ended.Settled {
		return skipped("the run never settled")
	}
	byUID, creators := map[string]object.Object{}, map[string]history.Actor{}
	for _, o := range r.ended.Objects {
		byUID[o.UID()] = o
	}
	for _, write := range history.All[history.Write](r.history) {
		if write.Verb == history.Created {
			creators[write.After.UID()] = write.Actor
		}
	}
	var violations []result.Violation
	for _, o := range r.ended.Objects {
		if why := r.orphaned(o, creators[o.UID()], byUID); why != "" {
			violations = append(violations, result.Violation{
				Seconds: result.Seconds(r.endedAt), Object: o.Ref().String(), Expected: "objects to go when their owner no longer needs them", Seen: o.Ref().String() + " remains, though " + why,
			})
		}
	}
	return judged(violations, "nothing was left behind")
}

// orphaned says why an object should be gone, or returns "".
func (r *run) orphaned(o object.Object, creator history.Actor, byUID map[string]object.Object) string {
	references := o.List("metadata", "ownerReferences")
	if len(references) == 0 {
		// KubeRay gives all that it makes an owner, but for its lease and a claim that is to be kept for its data.
		if kind := o.Kind(); creator == history.Operator && (kind == object.Lease || kind == object.PersistentVolumeClaim) {
			return ""
		} else if creator == history.Operator {
			return "it has no owner that would take it along"
		}
		// What an add-on makes without an owner, it ties to its cluster by a label.
		name := cmp.Or(o.Label("ray.io/cluster-name"), o.Label(rayservice.ClusterLabel))
		if !creator.UnderTest() || name == "" {
			return ""
		}
		for _, cluster := range r.finalOfKind(object.RayCluster) {
			if cluster.Name() == name && (o.Namespace() == "" || o.Namespace() == cluster.Namespace()) {
				return unused(o, creator, cluster)
			}
		}
		return "raycluster/" + name + " is gone"
	}

	why := ""
	for _, reference := range references {
		if owner := byUID[reference.Text("uid")]; owner == nil {
			why = strings.ToLower(reference.Text("kind")) + "/" + reference.Text("name") + " is gone"
		} else if why = unused(o, creator, owner); why == "" {
			return ""
		}
	}
	return why
}

func unused(o object.Object, creator history.Actor, owner object.Object) string {
	name := owner.Ref().String()
	switch kind := o.Kind(); {
	case owner.Kind().Group != object.RayService.Group:
	case owner.Bool("spec", "suspend"):
		// A suspended RayCluster keeps its Services and accounts by design, and loses only its pods.
		if owner.Kind() == object.RayService || kind == object.Pod || creator != history.Operator {
			return name + " is suspended"
		}
	case owner.Kind() != object.RayService:
	case (kind == object.Gateway || kind == object.HTTPRoute) && !rayservice.Incremental(owner):
		return name + " no longer upgrades incrementally"
	case kind == object.Gateway && rayservice.Gateway(owner) != o.Ref():
		return name + " now uses " + rayservice.Gateway(owner).String()
	case kind == object.Service && o.Label("ray.io/serve") != "" && rayservice.ServeService(owner) != o.Ref():
		return name + " now uses " + rayservice.ServeService(owner).String() + ", so it will not follow the next upgrade"
	}
	return ""
}
