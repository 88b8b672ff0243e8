package apiserver_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/apiserver"
	"github.com/raysim/raysim/model/internal/apiserver/apitest"
	"github.com/raysim/raysim/model/internal/cluster"
)

func TestWatchesFollowSelectors(t *testing.T) {
	f := newFixture(t)
	o := f.must(http.MethodPost, configMaps, f.parse(configMap))
	blue := f.watch(configMaps + "?labelSelector=colour%3Dblue")
	for _, labels := range []string{`{"colour": "blue"}`, `{"size": "s"}`, `{"colour": "green"}`, `{"size": "m"}`} {
		f.patch(configMaps+"/settings", types.MergePatchType, `{"metadata": {"labels": `+labels+`}}`)
	}
	expected := []string{"ADDED settings", "MODIFIED settings", "DELETED settings"}
	require.Equal(t, expected, f.events(blue))
	require.Equal(t, expected, f.events(f.watch(configMaps+"?labelSelector=colour%3Dblue&resourceVersion="+version(o))))
}

func TestWatchesStartFromStateOrBacklog(t *testing.T) {
	f := newFixture(t)
	o := f.must(http.MethodPost, configMaps, f.parse(configMap))
	initial := f.watch(configMaps + "?sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan")
	require.Contains(t, initial.Lines[1], `"k8s.io/initial-events-end":"true"`)
	require.Equal(t, []string{"ADDED settings", "BOOKMARK "}, f.events(initial))

	stopped := &apitest.Stream{}
	_, stop := f.OpenWatch(apitest.Request(t, http.MethodGet, configMaps+"?resourceVersion="+version(o), nil), stopped)
	stop()
	for i := range 600 {
		f.patch(configMaps+"/settings", types.MergePatchType, fmt.Sprintf(`{"data": {"n": "%d"}}`, i))
	}
	require.Empty(t, stopped.Lines)
	late := f.watch(configMaps + "?resourceVersion=" + version(o))
	require.Equal(t, []string{"ERROR 410"}, f.events(late))
	require.True(t, late.Ended)
}

func TestListsComeInPages(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"c", "a", "b"} {
		f.must(http.MethodPost, configMaps, f.parse(configMap).With(name, "metadata", "name"))
	}
	first := f.must(http.MethodGet, configMaps+"?limit=2", nil)
	request := apitest.Request(t, http.MethodGet, configMaps+"?limit=2&continue="+first.Text("metadata", "continue"), nil)
	request.Accept = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
	second := f.send(request)
	require.Equal(t, "b", first.List("items")[1].Name())
	require.Equal(t, "c", second.List("items")[0].Name())
	require.Equal(t, "PartialObjectMetadataList", second.Text("kind"))
	require.Empty(t, second.Text("metadata", "continue"))

	f.must(http.MethodDelete, configMaps+"?fieldSelector=metadata.name!%3Db", nil)
	f.must(http.MethodDelete, configMaps+"/b?dryRun=All", nil)
	require.Len(t, f.List(object.ConfigMap, "default"), 1)
}

func TestDiscoveryFollowsWhatIsInstalled(t *testing.T) {
	f := newFixture(t)
	require.Equal(t, http.StatusNotFound, f.call(http.MethodGet, "/apis/ray.io/v1", nil).Status)
	require.NotContains(t, string(f.call(http.MethodGet, "/apis", nil).Body), "openshift")
	f.install("v1.8.0")
	require.Equal(t, "v1", f.must(http.MethodGet, "/apis/ray.io", nil).Text("preferredVersion", "version"))
	require.Equal(t, "rayservices", f.must(http.MethodGet, "/apis/ray.io/v1", nil).List("resources")[0].Text("name"))

	f.Server = apiserver.New(apiserver.Config{Clock: f.clock, History: f.history, OpenShift: true})
	require.Contains(t, string(f.call(http.MethodGet, "/apis", nil).Body), "route.openshift.io")
	for name, kind := range map[string]string{
		"ingress": "Ingress.networking.k8s.io", "Ingress.config.openshift.io": "Ingress.config.openshift.io",
		"SVC": "Service", "events": "Event", "jobs.v1.batch": "Job.batch",
	} {
		resource, _ := f.Resolve(name)
		require.Equal(t, kind, resource.Kind.String())
	}
}

func TestInterceptorsDecideACallsFate(t *testing.T) {
	f := newFixture(t)
	var seen []string
	f.Intercept(func(call cluster.Call, proceed func() error) error {
		seen = append(seen, fmt.Sprint(call.Actor, " ", call.Action.GetVerb(), " ", call.Ref))
		return proceed()
	})
	f.Intercept(func(call cluster.Call, proceed func() error) error {
		if create, ok := call.Action.(clienttesting.CreateAction); ok && create.GetObject().(*unstructured.Unstructured).GetName() == "lost" {
			return errors.Join(proceed(), apierrors.NewTimeoutError("the answer was lost", 0))
		}
		return apierrors.NewServiceUnavailable("down")
	})

	require.Equal(t, http.StatusServiceUnavailable, f.call(http.MethodPost, configMaps, f.parse(configMap)).Status)
	require.Equal(t, http.StatusGatewayTimeout, f.call(http.MethodPost, configMaps, f.parse(configMap).With("lost", "metadata", "name")).Status)
	response, stop := f.OpenWatch(apitest.Request(t, http.MethodGet, configMaps+"?watch=true", nil), &apitest.Stream{})
	require.Equal(t, http.StatusServiceUnavailable, response.Status)
	require.Nil(t, stop)
	f.must(http.MethodGet, "/api/v1", nil)
	_, err := f.Create(history.Kubernetes, f.parse(configMap))
	require.NoError(t, err)

	require.Equal(t, []string{"user create configmap/settings", "user create configmap/lost", "user watch configmap/"}, seen)
	require.Equal(t, []string{"user created configmap/lost", "kubernetes created configmap/settings"}, f.facts())
}

func TestASeedDecidesNamesAndUIDs(t *testing.T) {
	generate := func(seed int64) object.Object {
		f := newFixture(t)
		f.Server = apiserver.New(apiserver.Config{Clock: f.clock, History: f.history, Seed: seed})
		return f.must(http.MethodPost, configMaps, f.parse(`{metadata: {generateName: a-}}`))
	}
	first, again, other := generate(1), generate(1), generate(2)
	require.Equal(t, first, again)
	require.NotEqual(t, first.Name(), other.Name())
	require.NotEqual(t, first.UID(), other.UID())
}

func TestMalformedBodiesAreRefused(t *testing.T) {
	f := newFixture(t, "v1.8.0")
	f.must(http.MethodPost, rayServices, f.parse(rayService))
	f.must(http.MethodPost, pods, f.parse(pod))
	f.facts()
	for _, body := range []string{``, `{`, `[1]`, `null`, `7`, `{"kind": 1}`, `{"kind": "RayService", "metadata": 3}`, `{"kind": "Pod", "metadata": {"name": 3}}`} {
		for collection, name := range map[string]string{rayServices: "/shop", pods: "/head"} {
			require.GreaterOrEqual(t, f.Do(apitest.Request(t, http.MethodPost, collection, []byte(body))).Status, 400, body)
			require.GreaterOrEqual(t, f.Do(apitest.Request(t, http.MethodPut, collection+name, []byte(body))).Status, 400, body)
			for _, patchType := range []types.PatchType{types.JSONPatchType, types.MergePatchType, types.StrategicMergePatchType, types.ApplyYAMLPatchType} {
				f.patch(collection+name+"?fieldManager=m", patchType, body)
			}
		}
	}
	require.Empty(t, f.facts())
}
