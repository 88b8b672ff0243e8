package apiserver_test

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/apiserver/apitest"
	"github.com/raysim/raysim/model/internal/cluster"
)

const rayServiceStatus = `
lastUpdateTime: "2001-01-01T00:00:00Z"
observedGeneration: 1
numServeEndpoints: 2
serviceStatus: Running
conditions: &conditions
- {type: Ready, status: "True", reason: NonZeroServeEndpoints, message: serving, lastTransitionTime: "2026-01-01T00:00:00Z"}
- {type: UpgradeInProgress, status: "True", reason: BothClustersExist, message: upgrading, lastTransitionTime: "2026-01-01T00:00:00Z"}
activeServiceStatus: &cluster
  rayClusterName: shop-abcde
  targetCapacity: 100
  trafficRoutedPercent: 50
  applicationStatuses: {shop: {status: RUNNING, serveDeploymentStatuses: {a: {status: HEALTHY}, b: {status: HEALTHY}}}}
  rayClusterStatus:
    conditions: *conditions
    desiredCPU: "4"
    desiredMemory: 8Gi
    endpoints: {client: "10001", dashboard: "8265", gcs: "6379", serve: "8000"}
    head: {podIP: 10.244.0.2, podName: shop-abcde-head, serviceIP: 10.244.0.2, serviceName: shop-abcde-head-svc}
    state: ready
pendingServiceStatus: *cluster
`

type discard struct{}

func (discard) Event(object.Kind, []byte) {}
func (discard) End()                      {}

// BenchmarkRayServiceStatus is the write that KubeRay repeats every 2 s for each service.
func BenchmarkRayServiceStatus(b *testing.B) {
	f := newFixture(b, "v1.8.0")
	f.Intercept(func(_ cluster.Call, proceed func() error) error { return proceed() })
	f.OpenWatch(apitest.Request(b, http.MethodGet, rayServices, nil), discard{})
	created := f.must(http.MethodPost, rayServices, f.parse(rayService))
	template := apitest.JSON(b, created.With(f.parse(rayServiceStatus), "status").With("VERSION", "metadata", "resourceVersion"))
	request := apitest.Request(b, http.MethodPut, rayServices+"/shop/status", nil)
	b.ReportAllocs()
	for at := epoch; b.Loop(); at = at.Add(2 * time.Second) {
		request.Body = bytes.Replace(template, []byte("VERSION"), []byte(version(f.Get(created.Ref()))), 1)
		request.Body = bytes.Replace(request.Body, []byte("2001-01-01T00:00:00Z"), []byte(at.Format(time.RFC3339)), 1)
		if response := f.Do(request); response.Status != http.StatusOK {
			b.Fatal(string(response.Body))
		}
	}
}

// BenchmarkStart goes from nothing to a first RayService, with schemas that this process has not compiled before.
func BenchmarkStart(b *testing.B) {
	definitions, run := append(apitest.RayCRDs(b, "v1.8.0"), apitest.GatewayCRDs(b)...), time.Now().UnixNano()
	for b.Loop() {
		b.StopTimer()
		var unseen [][]byte
		run++
		for _, definition := range definitions {
			unseen = append(unseen, bytes.ReplaceAll(definition, []byte(`"openAPIV3Schema":{`), fmt.Appendf(nil, `"openAPIV3Schema":{"title":"%d",`, run)))
		}
		b.StartTimer()
		f := newFixture(b)
		require.NoError(b, f.InstallCRDs("v1.8.0", unseen))
		f.must(http.MethodPost, rayServices, f.parse(rayService))
	}
}

func withPods(b *testing.B) (*fixture, object.Object) {
	f := newFixture(b)
	return f, f.parse(pod).With(nil, "metadata", "name").With("worker-", "metadata", "generateName")
}

func BenchmarkPodCreation(b *testing.B) {
	f, template := withPods(b)
	request := apitest.Request(b, http.MethodPost, pods, apitest.JSON(b, template))
	for b.Loop() {
		require.Equal(b, http.StatusCreated, f.Do(request).Status)
	}
}

func BenchmarkAThousandPods(b *testing.B) {
	f, template := withPods(b)
	var ref object.Ref
	for range 1000 {
		ref = f.must(http.MethodPost, pods, template).Ref()
	}
	f.OpenWatch(apitest.Request(b, http.MethodGet, pods, nil), discard{})
	b.Run("List", func(b *testing.B) {
		for b.Loop() {
			f.List(object.Pod, "default")
		}
	})
	b.Run("UpdateStatus", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			_, err := f.UpdateStatus(history.Kubernetes, f.Get(ref).With(fmt.Sprint(i), "status", "message"))
			require.NoError(b, err)
		}
	})
}
