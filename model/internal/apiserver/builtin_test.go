package apiserver_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
)

func TestDefaultsThatOperatorsReadBack(t *testing.T) {
	f := newFixture(t)
	created := f.must(http.MethodPost, services, f.parse(service).With("NodePort", "spec", "type"))
	require.Equal(t, []object.Object{{"port": int64(8000), "targetPort": int64(8000), "protocol": "TCP", "nodePort": int64(30086)}}, created.List("spec", "ports"))
	require.Equal(t, []string{"10.96.1.1"}, created.Texts("spec", "clusterIPs"))
	require.Equal(t, created, f.must(http.MethodPut, services+"/serve", f.parse(service).With("NodePort", "spec", "type")), "allocations are kept")
	require.Equal(t, "10.96.1.2", f.must(http.MethodPost, services, f.parse(service).With("other", "metadata", "name")).Text("spec", "clusterIP"))

	started := f.must(http.MethodPost, pods, f.parse(`{metadata: {name: head},
		spec: {containers: [{name: ray, image: ray, resources: {limits: {cpu: 1000m}}, readinessProbe: {exec: {command: [ls]}}}]}}`))
	container := started.List("spec", "containers")[0]
	require.Equal(t, "1", container.Text("resources", "requests", "cpu"))
	require.Equal(t, 3, container.Int("readinessProbe", "failureThreshold"))
	require.Equal(t, "Always", started.Text("spec", "restartPolicy"))
	require.Len(t, started.List("spec", "tolerations"), 2)
	require.Equal(t, object.Object{"phase": "Pending", "qosClass": "Burstable"}, started.Map("status"))

	job := f.must(http.MethodPost, "/apis/batch/v1/namespaces/default/jobs", f.parse(`{metadata: {name: cleanup},
		spec: {template: {spec: {restartPolicy: Never, containers: [{name: ray, image: ray}]}}}}`))
	require.Equal(t, job.UID(), job.Text("spec", "selector", "matchLabels", "batch.kubernetes.io/controller-uid"))
	secret := f.must(http.MethodPost, "/api/v1/namespaces/default/secrets", f.parse(`{metadata: {name: token}, stringData: {a: b}}`))
	require.Equal(t, "Yg==", secret.Text("data", "a"))
}

func TestOrdinaryMistakesAreRefused(t *testing.T) {
	f := newFixture(t)
	for containers, message := range map[string]string{
		`{name: ray}`: "spec.containers[0].image: Required value",
		`{name: a, image: i}, {name: a, image: i}`:                                               `spec.containers[1].name: Duplicate value: "a"`,
		`{name: a, image: i, ports: [{name: p, containerPort: 1}, {name: p, containerPort: 2}]}`: `ports[1].name: Duplicate value: "p"`,
		`{name: a, image: i, resources: {requests: {cpu: 2}, limits: {cpu: 1}}}`:                 "must be less than or equal to cpu limit of 1",
		`{name: a, image: i, resources: {requests: {nvidia.com/gpu: 1}}}`:                        "Limit must be set for non overcommitable resources",
		`{name: a, image: i, volumeMounts: [{name: logs, mountPath: /tmp}]}`:                     `volumeMounts[0].name: Not found: "logs"`,
	} {
		require.Contains(t, f.call(http.MethodPost, pods, f.parse(`{metadata: {name: p}, spec: {containers: [`+containers+`]}}`)).Text("message"), message)
	}
	require.Contains(t, f.call(http.MethodPost, services, f.parse(service).With(nil, "spec", "ports")).Text("message"), "spec.ports: Required value")
	require.Contains(t, f.call(http.MethodPost, services, f.parse(service).With("1st", "metadata", "name")).Text("message"), "DNS-1035")
	require.Contains(t, f.call(http.MethodPost, "/api/v1/namespaces/default/secrets", f.parse(`{metadata: {name: s}, data: {a: "!"}}`)).Text("message"), "illegal base64")
	require.Equal(t, `namespaces "absent" not found`, f.call(http.MethodPost, "/api/v1/namespaces/absent/services", f.parse(service)).Text("message"))
	require.Empty(t, f.facts())

	f.must(http.MethodPost, services, f.parse(service))
	f.must(http.MethodPost, pods, f.parse(pod))
	require.Contains(t, f.patch(services+"/serve", types.MergePatchType, `{"spec": {"clusterIP": "None"}}`).Text("message"), "may not change once set")
	require.Contains(t, f.patch(pods+"/head", types.MergePatchType, `{"spec": {"hostname": "h"}}`).Text("message"), "pod updates may not change")
}

func TestPodsEndGracefully(t *testing.T) {
	f := newFixture(t)
	ref := f.must(http.MethodPost, pods, f.parse(pod)).Ref()
	require.NoError(t, f.Delete(history.Operator, ref, metav1.DeleteOptions{}))
	require.Nil(t, f.Get(ref), "an unscheduled pod goes at once")

	f.must(http.MethodPost, pods, f.parse(pod))
	require.NoError(t, f.Bind(history.Kubernetes, ref, "node-1"))
	require.True(t, apierrors.IsConflict(f.Bind(history.Kubernetes, ref, "node-2")))
	f.facts()
	for range 2 {
		require.NoError(t, f.Delete(history.Operator, ref, metav1.DeleteOptions{}))
		require.Equal(t, "2026-01-01T00:00:30Z", f.Get(ref).Text("metadata", "deletionTimestamp"))
	}
	require.True(t, apierrors.IsConflict(f.Delete(history.Kubernetes, ref, *metav1.NewPreconditionDeleteOptions("another"))))
	require.NoError(t, f.Delete(history.Kubernetes, ref, *metav1.NewDeleteOptions(0)))
	require.Equal(t, []string{"kuberay deleted pod/head", "kubernetes removed pod/head"}, f.facts())
}

func TestFinalizersHoldAnObjectAndItsNamespace(t *testing.T) {
	f := newFixture(t)
	namespace := f.must(http.MethodPost, "/api/v1/namespaces", f.parse(`{metadata: {name: team}}`)).Ref()
	const inTeam = "/api/v1/namespaces/team/configmaps"
	f.must(http.MethodPost, inTeam, f.parse(`{metadata: {name: a}}`))
	f.facts()

	require.Equal(t, "Terminating", f.must(http.MethodDelete, "/api/v1/namespaces/team", nil).Text("status", "phase"))
	require.Equal(t, http.StatusForbidden, f.call(http.MethodPost, inTeam, f.parse(`{metadata: {name: b}}`)).Status)
	held := f.must(http.MethodDelete, inTeam+"/a", f.parse(`{propagationPolicy: Foreground}`))
	require.Equal(t, []string{"foregroundDeletion"}, held.Texts("metadata", "finalizers"))
	require.NotNil(t, f.Get(namespace))

	f.must(http.MethodPut, inTeam+"/a", held.With(nil, "metadata", "finalizers"))
	require.Equal(t, []string{
		"user deleted namespace/team", "user deleted configmap/team/a", "user removed configmap/team/a", "kubernetes removed namespace/team",
	}, f.facts())
}

func TestModelsKeepTheirObjects(t *testing.T) {
	f := newFixture(t)
	sent := f.parse(pod)
	created, err := f.Create(history.Operator, sent)
	require.NoError(t, err)
	require.Equal(t, f.parse(pod), sent)

	unchanged := created.Copy()
	running, err := f.UpdateStatus(history.Kubernetes, created.With("Running", "status", "phase"))
	require.NoError(t, err)
	require.Equal(t, unchanged, created)
	require.Equal(t, created["spec"], running["spec"])
	_, err = f.UpdateStatus(history.Kubernetes, created)
	require.True(t, apierrors.IsConflict(err))
}

func TestRenewalsAreNotHistory(t *testing.T) {
	const leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases"
	f := newFixture(t)
	lease := f.must(http.MethodPost, leases, f.parse(`{metadata: {name: leader}, spec: {holderIdentity: a}}`))
	f.facts()
	lease = f.must(http.MethodPut, leases+"/leader", lease.With("2026-01-01T00:00:02.000000Z", "spec", "renewTime"))
	require.Empty(t, f.facts())
	f.must(http.MethodPut, leases+"/leader", lease.With("b", "spec", "holderIdentity"))
	require.Equal(t, []string{"user updated lease/leader"}, f.facts())
}
