package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/reconcile"
	"github.com/raysim/raysim/scenarios"
)

var (
	ranker = object.Ref{Kind: object.RayService, Namespace: "default", Name: "ranker"}
	blue   = ranker.Sibling(object.RayCluster, "blue")
	green  = ranker.Sibling(object.RayCluster, "green")
)

// bench is an engine whose operator never starts: the test makes the operator's writes.
type bench struct {
	*testing.T
	*engine
	// world is the engine's, with all its methods.
	world *model.World
}

// newBench takes the keys of a scenario whose only manifest is the RayService ranker. Its steps are on line 1.
func newBench(t *testing.T, keys string) *bench {
	scenario, err := scenarios.Parse([]byte(keys+"\napiVersion: raysim/v1\nkind: Scenario\ntraffic: []\nmanifests: [library:manifests/ranker.yaml]\n"), "bench.yaml")
	require.NoError(t, err)
	world, err := model.New(t.Context(), model.Config{Namespace: scenario.Namespace, Traffic: scenario.Traffic})
	require.NoError(t, err)
	group := reconcile.NewGroup(t.Context(), world)
	group.Start(history.Operator, reconcile.Launch{})
	group.Interrupt(history.Operator)
	b := &bench{t, &engine{
		scenario: scenario, world: world, group: group, progress: followProgress(world), runaway: watchForRunaway(world), variables: map[string]any{}, edits: map[object.Ref]edit{},
	}, world}
	b.programs = &programs{crds: []crdSet{b.crds("first")}}
	return b
}

// crds have no schema, which is slow to compile, and no status subresource, so that a patch can set a status.
func (b *bench) crds(source string) crdSet {
	set := crdSet{source: source, isKubeRay: true}
	for _, kind := range []string{"RayService", "RayCluster"} {
		set.definitions = append(set.definitions, b.toJSON(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
			metadata: {name: %[2]ss.ray.io}, spec: {group: ray.io, scope: Namespaced, names: {kind: %[1]s, listKind: %[1]sList, singular: %[2]s, plural: %[2]ss},
			versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
			kind, strings.ToLower(kind))))
	}
	return set
}

func (b *bench) toJSON(text string) []byte {
	encoded, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(b, err)
	return encoded
}

func (b *bench) at(second int, do func()) { b.world.Clock().At(time.Duration(second)*time.Second, do) }

func (b *bench) setStatus(fields string) {
	b.world.Patch(ranker, types.MergePatchType, b.toJSON("status: {"+fields+"}"))
}

func (b *bench) makeCluster(cluster object.Ref) {
	owner := map[string]any{"apiVersion": "ray.io/v1", "kind": "RayService", "name": ranker.Name, "uid": b.world.Get(ranker).UID()}
	require.NoError(b, b.world.Apply([]object.Object{{
		"apiVersion": "ray.io/v1", "kind": "RayCluster", "metadata": map[string]any{"name": cluster.Name, "ownerReferences": []any{owner}},
	}}))
}

// deploy makes the service ready, on the cluster blue.
func (b *bench) deploy() {
	b.makeCluster(blue)
	b.setStatus(`activeServiceStatus: {rayClusterName: blue}, conditions: [{type: Ready, status: "True"}]`)
}

func (b *bench) beginUpgrade() {
	b.makeCluster(green)
	b.setStatus(`pendingServiceStatus: {rayClusterName: green}`)
}

func (b *bench) promote() {
	b.setStatus(`activeServiceStatus: {rayClusterName: green}, pendingServiceStatus: null`)
}

func (b *bench) record(fact history.Fact) { b.world.History().Record(fact) }

// run plays the scenario, and returns the second at which it ended, and how.
func (b *bench) run() (int, history.Ended) {
	require.NoError(b, b.play())
	for _, refused := range history.All[history.Refused](b.world.History()) {
		require.Fail(b, refused.String(), refused.Reason)
	}
	at, ended, found := history.Last[history.Ended](b.world.History())
	require.True(b, found)
	return int(at / time.Second), ended
}

// began returns when each step began, the final settling included.
func (b *bench) began() (seconds []float64) {
	for at := range history.All[history.StepBegan](b.world.History()) {
		seconds = append(seconds, at.Seconds())
	}
	return seconds
}

func last[F history.Fact](b *bench) F {
	_, fact, found := history.Last[F](b.world.History())
	require.True(b, found, "no %T", fact)
	return fact
}
