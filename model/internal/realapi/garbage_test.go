//go:build conformance

package realapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/apiserver/apitest"
)

var ownedKinds = map[object.Kind]string{
	object.ConfigMap:  `{apiVersion: v1, kind: ConfigMap}`,
	object.Pod:        `{apiVersion: v1, kind: Pod, spec: {nodeName: node-1, containers: [{name: main, image: ray}]}}`,
	object.RayCluster: `{apiVersion: ray.io/v1, kind: RayCluster, spec: {headGroupSpec: {template: {}}}}`,
}

// ownershipStep grows a graph of owners and dependents, deletes from it, or lets go of what is held.
func ownershipStep(g *game) {
	var living []object.Ref
	for _, kind := range []object.Kind{object.ConfigMap, object.Pod, object.RayCluster} {
		for _, o := range g.simulated.List(kind, g.namespace) {
			living = append(living, o.Ref())
		}
	}
	if len(living) < 4 || g.random.IntN(5) < 2 {
		createOwned(g, living)
		return
	}
	ref := pick(g.random, living...)
	switch o := g.simulated.Get(ref); {
	case o.Deleting() && slices.Contains(o.Texts("metadata", "finalizers"), "example.com/hold"):
		others := slices.DeleteFunc(o.Texts("metadata", "finalizers"), func(name string) bool { return name == "example.com/hold" })
		g.patch(ref, fmt.Sprintf(`{metadata: {finalizers: [%s]}}`, strings.Join(others, ",")))
	case o.Deleting() && ref.Kind == object.Pod:
		g.delete(ref, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
	case g.random.IntN(8) == 0:
		g.patch(ref, `{metadata: {ownerReferences: null}}`)
	default:
		policy := pick(g.random, metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan)
		g.delete(ref, metav1.DeleteOptions{PropagationPolicy: &policy})
	}
}

func createOwned(g *game, living []object.Ref) {
	kind := pick(g.random, object.ConfigMap, object.ConfigMap, object.RayCluster, object.Pod)
	o := apitest.Parse(g.t, ownedKinds[kind]).With(fmt.Sprint(strings.ToLower(kind.Kind), len(g.log)), "metadata", "name")
	held := g.random.IntN(4) == 0
	if held {
		o = o.With([]any{"example.com/hold"}, "metadata", "finalizers")
	}
	g.random.Shuffle(len(living), func(i, j int) { living[i], living[j] = living[j], living[i] })
	owners := living[:min(len(living), pick(g.random, 0, 1, 1, 1, 1, 2))]
	// Where one deletion reaches an object by two routes, the real outcome depends on which worker gets there first.
	if len(owners) == 2 && ancestry(g, owners[0]).HasAny(ancestry(g, owners[1]).UnsortedList()...) {
		owners = owners[:1]
	}
	if g.random.IntN(12) == 0 {
		owners = append(slices.Clone(owners), g.ref(object.ConfigMap, "absent"))
	}
	blocks := g.random.IntN(4) > 0
	g.create(fmt.Sprintf("%s held=%t blocks=%t owners=%v", o.Name(), held, blocks, owners), func(on *side) object.Object {
		var references []any
		for _, owner := range owners {
			references = append(references, map[string]any{
				"apiVersion": owner.Kind.WithVersion("v1").GroupVersion().String(), "kind": owner.Kind.Kind, "name": owner.Name,
				"uid": cmp.Or(g.uids[on][owner], "absent"), "blockOwnerDeletion": blocks,
			})
		}
		return o.With(references, "metadata", "ownerReferences")
	})
}

// ancestry returns an object and all its owners, direct or not.
func ancestry(g *game, ref object.Ref) sets.Set[object.Ref] {
	all := sets.New(ref)
	for _, owner := range g.simulated.Get(ref).List("metadata", "ownerReferences") {
		all = all.Union(ancestry(g, g.ref(owner.Kind(), owner.Text("name"))))
	}
	return all
}

func ownershipState(on *side, namespace string) object.Object {
	state := object.Object{}
	for kind := range ownedKinds {
		for _, o := range on.List(kind, namespace) {
			var owners []string
			for _, owner := range o.List("metadata", "ownerReferences") {
				owners = append(owners, fmt.Sprint(owner.Text("name"), " blocked=", owner.Bool("blockOwnerDeletion")))
			}
			finalizers := slices.Sorted(slices.Values(o.Texts("metadata", "finalizers")))
			state[o.Name()] = fmt.Sprintf("deleting=%t finalizers=%v owners=%v", o.Deleting(), finalizers, owners)
		}
	}
	return state
}
