package reconcile

import (
	"bytes"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/model"
	"github.com/raysim/raysim/reconcile/internal/host/wire"
)

// FuzzReports feeds the engine's end of the pipe whatever a broken controller might write.
func FuzzReports(f *testing.F) {
	for _, report := range []*wire.Report{
		{Now: time.Second, Started: true, Abandoned: []uint64{7}, Outcomes: []wire.Outcome{{Controller: "c", Key: "a/b", Error: "e"}}},
		{Requests: []wire.Request{
			{ID: 1, Method: "GET", URL: "http://" + wire.APIHost + "/api/v1/pods?watch=true"},
			{ID: 2, Method: "POST", URL: "http://" + wire.APIHost + "/api/v1/namespaces/default/configmaps", Body: []byte(`{"metadata":{"name":"a"}}`)},
			{ID: 3, Method: "GET", URL: "http://" + wire.APIHost + "/api/v1/namespaces/default/pods/p:8000/proxy/-/healthz"},
			{ID: 4, Method: "PUT", URL: "http://head.default.svc:8265/api/serve/applications/"},
		}},
		{Now: time.Hour},
	} {
		var stream bytes.Buffer
		require.NoError(f, wire.Send(wire.NewConn(nil, &stream), report))
		f.Add(stream.Bytes())
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		const until = time.Minute
		report, err := wire.Receive[wire.Report](wire.NewConn(bytes.NewReader(stream), io.Discard))
		l := &life{cancels: map[uint64]func(){}}
		if err != nil || l.accept(report, until) != nil {
			return
		}
		assert.True(t, l.now >= 0 && l.now <= until)

		world, err := model.New(t.Context(), model.Config{Namespace: "default"})
		require.NoError(t, err)
		c := &controller{group: NewGroup(t.Context(), world), name: "fuzzed", life: l}
		c.group.controllers = []*controller{c}
		c.handle(l, report)
		world.Clock().RunUntil(until)
		assert.GreaterOrEqual(t, len(l.answers), len(report.Requests), "with no pods, every request is answered")
	})
}
