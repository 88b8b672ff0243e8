//go:build conformance

package realapi

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/clock"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/apiserver/apitest"
	"github.com/raysim/raysim/model/internal/cluster"
	"github.com/raysim/raysim/model/internal/kube"
)

// TestControllerDifferential compares the models of the garbage collector and of the endpoint controllers with
// kube-controller-manager's.
func TestControllerDifferential(t *testing.T) {
	t.Parallel()
	p := newPair(t, func(config Config) (*Server, error) { return Start(t.Context(), config) })
	env := &cluster.Env{API: p.simulated, Clock: p.simulated.clock, History: p.simulated.history}
	kube.NewGarbageCollector(env)
	kube.NewEndpointController(env)
	for _, s := range p.sides() {
		require.NoError(t, s.InstallCRDs("v1.8.0", apitest.RayCRDs(t, "v1.8.0")))
		_, err := s.Create(history.Kubernetes, apitest.Parse(t, `{apiVersion: v1, kind: Node, metadata: {name: node-1}}`))
		require.NoError(t, err)
	}
	t.Run("garbage", func(t *testing.T) { playRounds(t, p, "garbage", 30, 24, ownershipStep, ownershipState) })
	t.Run("endpoints", func(t *testing.T) { playRounds(t, p, "endpoints", 20, 30, endpointStep, endpointState) })
}

// game is one seed's steps, in a namespace of its own.
type game struct {
	pair
	t         *testing.T
	random    *rand.Rand
	namespace string
	log       []string
	// uids holds those of all objects ever created, so that a reference can outlive its owner.
	uids map[*side]map[object.Ref]string
}

// playRounds makes one step in each game, lets the controllers finish, and compares the states that they leave. The
// games share each round's wait.
func playRounds(t *testing.T, p pair, name string, seeds, rounds int, step func(*game), state func(*side, string) object.Object) {
	var games []*game
	for seed := *firstSeed; seed < *firstSeed+int64(seeds); seed++ {
		g := &game{pair: p, t: t, random: clock.Stream(seed, name), namespace: fmt.Sprint(name, "-", seed)}
		g.uids = map[*side]map[object.Ref]string{p.simulated: {}, p.real: {}}
		p.createNamespace(t, g.namespace)
		games = append(games, g)
	}
	differing := func(g *game) []string {
		return differences("", map[string]any(state(p.real, g.namespace)), map[string]any(state(p.simulated, g.namespace)))
	}
	agree := func() bool {
		for _, g := range games {
			if len(differing(g)) > 0 {
				return false
			}
		}
		return true
	}
	operations := 0
	for range rounds {
		for _, g := range games {
			before := len(g.log)
			step(g)
			operations += len(g.log) - before
		}
		p.simulated.clock.RunUntil(p.simulated.clock.Now() + time.Minute)
		// The real state may only be passing through the simulated one, so it must also stay there.
		for p.pumpUntil(15*time.Second, agree) && p.pumpUntil(300*time.Millisecond, func() bool { return !agree() }) { //nolint:revive // the condition is the work
		}
		games = slices.DeleteFunc(games, func(g *game) bool {
			found := differing(g)
			if len(found) > 0 {
				t.Errorf("%s differs:\n%s\nafter:\n%s", g.namespace, strings.Join(found, "\n"), strings.Join(g.log, "\n"))
			}
			return len(found) > 0
		})
	}
	reactions := 0
	for _, write := range history.All[history.Write](p.real.history) {
		if write.Actor == history.Kubernetes && strings.HasPrefix(write.Ref.Namespace, name) {
			reactions++
		}
	}
	require.Greater(t, reactions, rounds, "the real controllers must have had work to do")
	t.Logf("%d operations, and %d writes by the real controllers", operations, reactions)
}

// both makes a call on each server. They must accept or refuse it alike.
func (g *game) both(description string, call func(on *side) error) {
	g.log = append(g.log, description)
	simulated, actual := call(g.simulated), call(g.real)
	require.Equal(g.t, actual == nil, simulated == nil, "%s: %s: real: %v, simulated: %v", g.namespace, description, actual, simulated)
}

func (g *game) ref(kind object.Kind, name string) object.Ref {
	return object.Ref{Kind: kind, Namespace: g.namespace, Name: name}
}

func (g *game) create(description string, build func(on *side) object.Object) {
	g.both("create "+description, func(on *side) error {
		created, err := on.Create(history.User, build(on).With(g.namespace, "metadata", "namespace"))
		g.uids[on][created.Ref()] = created.UID()
		return err
	})
}

func (g *game) patch(ref object.Ref, text string) {
	g.both(fmt.Sprint("patch ", ref.Name, " ", text), func(on *side) error {
		_, err := on.Patch(history.User, ref, cluster.Patch{Type: types.MergePatchType, Body: apitest.JSON(g.t, apitest.Parse(g.t, text))})
		return err
	})
}

func (g *game) delete(ref object.Ref, options metav1.DeleteOptions) {
	g.both(fmt.Sprintf("delete %s %s", ref.Name, apitest.JSON(g.t, options)), func(on *side) error { return on.Delete(history.User, ref, options) })
}
