//go:build conformance

package realapi

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/apiserver/apitest"
	"github.com/raysim/raysim/model/internal/cluster"
)

func TestServerKeepsTheContractOfModels(t *testing.T) {
	p := newPair(t, func(config Config) (*Server, error) {
		config.OpenShift = true
		return Start(t.Context(), config)
	})
	s, h := p.server, p.real.history
	require.Empty(t, h.Entries, "the control plane's own objects are not history")
	require.Len(t, s.List(object.Namespace, ""), 2)
	require.Equal(t, http.StatusOK, s.Do(apitest.Request(t, http.MethodGet, "/apis/route.openshift.io/v1", nil)).Status)

	stream := &apitest.Stream{}
	_, stop := s.OpenWatch(apitest.Request(t, http.MethodGet, "/api/v1/pods?resourceVersion=0", nil), stream)
	defer stop()
	owner, err := s.Create(history.User, apitest.Parse(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: owner, namespace: default}}`))
	require.NoError(t, err)
	pod, err := s.Create(history.Operator, apitest.Parse(t, `{apiVersion: v1, kind: Pod, spec: {containers: [{name: ray, image: ray}]},
		metadata: {name: head, namespace: default, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: "`+owner.UID()+`"}]}}`))
	require.NoError(t, err)
	require.NoError(t, s.Bind(history.Fault, pod.Ref(), "node-1"))
	require.Equal(t, "node-1", s.Get(pod.Ref()).Text("spec", "nodeName"), "a read shows the last write")
	_, err = s.UpdateStatus(history.Fault, pod)
	require.True(t, apierrors.IsConflict(err))
	require.Empty(t, stream.Lines, "events wait for Pump")

	require.NoError(t, s.Delete(history.User, owner.Ref(), metav1.DeleteOptions{}))
	require.True(t, p.pumpUntil(patience, func() bool { return s.Get(pod.Ref()).Deleting() && len(stream.Lines) == 3 }))
	require.NoError(t, s.Delete(history.Fault, pod.Ref(), *metav1.NewDeleteOptions(0)))

	s.Intercept(func(cluster.Call, func() error) error { return apierrors.NewServiceUnavailable("down") })
	refused := s.Do(apitest.Request(t, http.MethodPost, "/api/v1/namespaces", []byte(`{"metadata": {"name": "refused"}}`)))
	require.Equal(t, http.StatusServiceUnavailable, refused.Status)
	require.Equal(t, []string{
		"user created configmap/owner", "kuberay created pod/head", "fault updated pod/head",
		"user deleted configmap/owner", "kubernetes deleted pod/head", "fault removed pod/head",
	}, apitest.Facts(h, 0))
}
