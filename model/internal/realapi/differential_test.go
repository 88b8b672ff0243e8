//go:build conformance

package realapi

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/clock"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/apiserver"
	"github.com/raysim/raysim/model/internal/apiserver/apitest"
	"github.com/raysim/raysim/model/internal/cluster"
)

var (
	firstSeed = flag.Int64("seed", 1, "the first seed of the differential tests")
	sequences = flag.Int("sequences", 11, "how many sequences the API differential test runs")
)

const operationsPerSequence = 500

// side is one of the two servers under comparison.
type side struct {
	cluster.Server
	clock   *clock.Clock
	history *history.History
	// compared is how many history entries have been.
	compared int
	// changes holds what Watch handlers have heard of late, as pairs of before and after.
	changes [][2]object.Object
}

// takeChanges returns what handlers have heard since the last call.
func (s *side) takeChanges() [][2]object.Object {
	s.clock.RunUntil(s.clock.Now())
	changes := s.changes
	s.changes = nil
	return changes
}

// pair is the simulated server and the real one.
type pair struct {
	simulated, real *side
	server          *Server
}

func newPair(t *testing.T, start func(Config) (*Server, error)) pair {
	newSide := func() *side {
		c := clock.New(time.Now())
		return &side{clock: c, history: history.New(c)}
	}
	p := pair{simulated: newSide(), real: newSide()}
	p.simulated.Server = apiserver.New(apiserver.Config{Clock: p.simulated.clock, History: p.simulated.history})
	var err error
	p.server, err = start(Config{Clock: p.real.clock, History: p.real.history})
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, p.server.Err())
		require.NoError(t, p.server.Close())
	})
	p.real.Server = p.server
	return p
}

func (p pair) sides() []*side { return []*side{p.simulated, p.real} }

// pumpUntil reports whether done came true in time.
func (p pair) pumpUntil(limit time.Duration, done func() bool) bool {
	timeout := time.After(limit)
	for p.server.Pump(); !done(); p.server.Pump() {
		select {
		case <-p.server.Wake():
		case <-timeout:
			return false
		}
	}
	return true
}

func (p pair) createNamespace(t *testing.T, name string) {
	for _, s := range p.sides() {
		_, err := s.Create(history.User, object.Object{"apiVersion": "v1", "kind": "Namespace"}.With(name, "metadata", "name"))
		require.NoError(t, err)
	}
}

// TestAPIDifferential sends the same random calls to both servers, and compares their answers, watch events and
// histories. No controller runs, so nothing else changes either of them.
func TestAPIDifferential(t *testing.T) {
	t.Parallel()
	p := newPair(t, func(config Config) (*Server, error) { return start(t.Context(), config, nil) })
	first := releaseAfter(*firstSeed - 1)
	for _, s := range p.sides() {
		require.NoError(t, s.InstallCRDs(first, slices.Concat(apitest.RayCRDs(t, first), apitest.GatewayCRDs(t))))
		s.Watch(object.Kind{}, func(before, after object.Object) { s.changes = append(s.changes, [2]object.Object{before, after}) })
	}
	counts := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+int64(*sequences); seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			run := newSequence(t, p, seed, counts)
			swapAt := run.random.IntN(operationsPerSequence)
			for i := range operationsPerSequence {
				if i == swapAt {
					run.swap(releaseAfter(seed))
				}
				run.compare(run.next())
			}
			run.finish()
		})
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%6d %s", counts[name], name)
	}
}

// releaseAfter returns the CRDs that a sequence swaps to. Six seeds make every swap between three releases.
func releaseAfter(seed int64) string {
	return []string{"v1.8.0", "v1.2.2", "v1.8.0", "v1.5.1", "v1.2.2", "v1.5.1"}[seed%6]
}

// twinWatch is one watch, open on both servers.
type twinWatch struct {
	target, accept string
	streams        map[*side]*apitest.Stream
	compared       int
}

func (s *sequence) watch(target, accept string, from func(*side) string) *twinWatch {
	w := &twinWatch{target: target, accept: accept, streams: map[*side]*apitest.Stream{}}
	for _, on := range s.sides() {
		w.streams[on] = &apitest.Stream{}
		request := apitest.Request(s.t, http.MethodGet, target+"&resourceVersion="+from(on), nil)
		request.Accept = accept
		response, stop := on.OpenWatch(request, w.streams[on])
		require.Equal(s.t, http.StatusOK, response.Status, "%s: %s", target, response.Body)
		s.t.Cleanup(stop)
	}
	s.counts["watches opened"]++
	return w
}

// compare makes a call on both servers.
func (s *sequence) compare(op operation) {
	var answers []object.Object
	var described string
	for _, on := range s.sides() {
		request := op.request(on)
		response := on.Do(request)
		answers = append(answers, s.normalResponse(response))
		if on == s.simulated {
			described = fmt.Sprintf("%s: %s %s %s\n%s", op.name, request.Method, request.URL, request.ContentType, request.Body)
			s.counts[fmt.Sprint("answers with code ", response.Status)]++
		}
	}
	s.counts["operations"]++
	s.counts["operations: "+op.name]++
	s.requireSame(answers[1], answers[0], described)
	s.compareChanges(described)
	s.compareWatches(described)
	s.compareHistories(described)
}

// compareChanges compares what models hear, and so what is stored.
func (s *sequence) compareChanges(after string) {
	heard := func(on *side) [][2]object.Object {
		return slices.DeleteFunc(on.takeChanges(), func(change [2]object.Object) bool {
			return cmp.Or(change[0].Namespace(), change[1].Namespace()) != s.namespace
		})
	}
	simulated, actual := heard(s.simulated), heard(s.real)
	if len(simulated) == 0 && len(actual) == 1 && onlyBookkeeping(actual[0][0], actual[0][1]) {
		s.counts["explained: "+bookkeepingReason]++
		s.bookkeeping[actual[0][1].Text("metadata", "resourceVersion")] = true
		return
	}
	normal := func(changes [][2]object.Object) object.Object {
		byName := object.Object{}
		for _, change := range changes {
			name := cmp.Or(change[0].Name(), change[1].Name()) + " " + cmp.Or(change[0].Text("kind"), change[1].Text("kind"))
			byName = byName.With(normalObject(s.normalText(string(apitest.JSON(s.t, change[1])))), name)
		}
		return byName
	}
	s.requireSame(normal(actual), normal(simulated), "what is stored, after "+after)
}

func (s *sequence) compareWatches(after string) {
	for _, w := range s.watches {
		simulated, actual := w.streams[s.simulated], w.streams[s.real]
		caughtUp := s.pumpUntil(20*time.Second, func() bool {
			unseen := slices.DeleteFunc(actual.Lines[w.compared:], func(line string) bool {
				return s.bookkeeping[apitest.Parse(s.t, line).Text("object", "metadata", "resourceVersion")]
			})
			actual.Lines = actual.Lines[:w.compared+len(unseen)]
			return len(actual.Lines) >= len(simulated.Lines) && actual.Ended == simulated.Ended
		})
		require.True(s.t, caughtUp, "watch %s, after %s\nreal: ended %t, %.600s\nsimulated: ended %t, %.600s",
			w.target, after, actual.Ended, actual.Lines[w.compared:], simulated.Ended, simulated.Lines[w.compared:])
		require.Len(s.t, actual.Lines[w.compared:], len(simulated.Lines)-w.compared, "watch %s, after %s", w.target, after)
		for ; w.compared < len(simulated.Lines); w.compared++ {
			s.requireSame(s.normalEvent(actual.Lines[w.compared]), s.normalEvent(simulated.Lines[w.compared]), "watch "+w.target+", after "+after)
			s.counts["watch events"]++
		}
	}
}

func (s *sequence) compareHistories(after string) {
	var facts [][]string
	for _, on := range s.sides() {
		// Earlier sequences' objects are still there, and a swap of CRDs touches them too.
		facts = append(facts, slices.DeleteFunc(apitest.Facts(on.history, on.compared), func(fact string) bool {
			return !strings.Contains(fact, "/"+s.namespace+"/")
		}))
		on.compared = len(on.history.Entries)
	}
	require.ElementsMatch(s.t, facts[1], facts[0], "the real and simulated histories, after %s", after)
	s.counts["history facts"] += len(facts[0])
}

// swap installs another release's CRDs. That must end the watches on them, which cannot then resume.
func (s *sequence) swap(release string) {
	rayServices := "/apis/ray.io/v1/namespaces/" + s.namespace + "/rayservices?"
	before := map[*side]string{}
	for _, on := range s.sides() {
		before[on] = s.get(on, rayServices).Text("metadata", "resourceVersion")
		require.NoError(s.t, on.InstallCRDs(release, apitest.RayCRDs(s.t, release)))
	}
	s.counts["CRD swaps"]++
	s.watches = append(s.watches, s.watch(rayServices, "", func(on *side) string { return before[on] }))
	s.compareChanges("the swap to " + release)
	s.compareWatches("the swap to " + release)
	s.compareHistories("the swap to " + release)
	s.watches = s.watches[:len(s.watches)-1]
	for i, w := range s.watches {
		if w.streams[s.simulated].Ended {
			s.watches[i] = s.watch(w.target, w.accept, fromNow)
		}
	}
	s.compareWatches("watching again")
}

func fromNow(*side) string { return "0" }

// finish writes to every kind, so that an event which only the real server sent cannot stay hidden.
func (s *sequence) finish() {
	for _, k := range s.kinds {
		s.compare(s.send("create", http.MethodPost, k.collection(k.Versions[0], s.namespace), "", k.fresh(k.Versions[0], "last")))
	}
}
