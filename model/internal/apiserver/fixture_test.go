package apiserver_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/clock"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/apiserver"
	"github.com/raysim/raysim/model/internal/apiserver/apitest"
	"github.com/raysim/raysim/model/internal/cluster"
)

const (
	pods        = "/api/v1/namespaces/default/pods"
	services    = "/api/v1/namespaces/default/services"
	configMaps  = "/api/v1/namespaces/default/configmaps"
	rayServices = "/apis/ray.io/v1/namespaces/default/rayservices"

	pod       = `{apiVersion: v1, kind: Pod, metadata: {name: head, namespace: default}, spec: {containers: [{name: ray, image: "ray:2"}]}}`
	service   = `{apiVersion: v1, kind: Service, metadata: {name: serve}, spec: {selector: {app: ray}, ports: [{port: 8000}]}}`
	configMap = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}}`
	// rayService is valid under every release.
	rayService = `
apiVersion: ray.io/v1
kind: RayService
metadata: {name: shop, namespace: default}
spec:
  serveConfigV2: "applications: []"
  rayClusterConfig:
    headGroupSpec:
      rayStartParams: {}
      template: &template
        spec:
          containers:
          - name: ray
            image: "ray:2"
            ports: [{name: serve, containerPort: 8000}, {name: dashboard, containerPort: 8265}, {name: gcs, containerPort: 6379}]
            resources: {limits: {cpu: 2, memory: 4Gi}, requests: {cpu: 2, memory: 4Gi}}
    workerGroupSpecs:
    - {groupName: small, replicas: 1, minReplicas: 1, maxReplicas: 5, rayStartParams: {}, template: *template}
`
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

type fixture struct {
	*apiserver.Server
	t       testing.TB
	clock   *clock.Clock
	history *history.History
	told    int
}

func newFixture(t testing.TB, releases ...string) *fixture {
	c := clock.New(epoch)
	f := &fixture{t: t, clock: c, history: history.New(c)}
	f.Server = apiserver.New(apiserver.Config{Clock: c, History: f.history, Seed: 1})
	for _, release := range releases {
		f.install(release)
	}
	return f
}

func (f *fixture) install(release string) {
	require.NoError(f.t, f.InstallCRDs(release, apitest.RayCRDs(f.t, release)))
}

func (f *fixture) parse(text string) object.Object { return apitest.Parse(f.t, text) }

type answer struct {
	cluster.Response
	object.Object
}

func (f *fixture) send(request cluster.Request) answer {
	response := f.Do(request)
	return answer{response, f.parse(string(response.Body))}
}

func (f *fixture) call(method, target string, body object.Object) answer {
	if body == nil {
		return f.send(apitest.Request(f.t, method, target, nil))
	}
	return f.send(apitest.Request(f.t, method, target, apitest.JSON(f.t, body)))
}

func (f *fixture) must(method, target string, body object.Object) object.Object {
	f.t.Helper()
	got := f.call(method, target, body)
	require.Less(f.t, got.Status, http.StatusBadRequest, got.Text("message"))
	return got.Object
}

func (f *fixture) patch(target string, patchType types.PatchType, body string) answer {
	request := apitest.Request(f.t, http.MethodPatch, target, []byte(body))
	request.ContentType = string(patchType)
	return f.send(request)
}

func (f *fixture) watch(target string) *apitest.Stream {
	f.t.Helper()
	stream := &apitest.Stream{}
	response, _ := f.OpenWatch(apitest.Request(f.t, http.MethodGet, target, nil), stream)
	require.Equal(f.t, http.StatusOK, response.Status, string(response.Body))
	return stream
}

// events takes what a stream has received, as "ADDED name" or "ERROR code".
func (f *fixture) events(stream *apitest.Stream) []string {
	var events []string
	for _, line := range stream.Lines {
		event := f.parse(line)
		subject := any(event.Map("object").Name())
		if code := event.Get("object", "code"); code != nil {
			subject = code
		}
		events = append(events, fmt.Sprint(event.Text("type"), " ", subject))
	}
	stream.Lines = nil
	return events
}

// facts returns what the history has gained since the last call.
func (f *fixture) facts() []string {
	facts := apitest.Facts(f.history, f.told)
	f.told = len(f.history.Entries)
	return facts
}

func version(o object.Object) string { return o.Text("metadata", "resourceVersion") }
