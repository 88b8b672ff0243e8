package exposure

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

var (
	lab         = client.ObjectKey{Namespace: "team", Name: "lab"}
	ingressKind = networkingv1.SchemeGroupVersion.WithKind("Ingress")
	oauthSet    = []string{
		"ClusterRoleBinding lab-team-auth", "Route ray-dashboard-lab", "Route rayclient-lab", "Secret lab-oauth-config",
		"Service lab-oauth", "ServiceAccount lab-oauth-proxy",
	}
)

// bench is a fake API server that holds one RayCluster, which asks for its client port.
type bench struct {
	*testing.T
	client client.Client
	events *events.FakeRecorder
}

func newBench(t *testing.T, others ...client.Object) bench {
	stored := empty(rayClusterKind)
	stored.SetName(lab.Name)
	stored.SetNamespace(lab.Namespace)
	stored.SetUID("1")
	stored.SetAnnotations(map[string]string{localAnnotation: "True"})
	return bench{t, fake.NewClientBuilder().WithObjects(stored).WithObjects(others...).Build(), events.NewFakeRecorder(10)}
}

func (b bench) original(openShift, oauth bool) *original {
	return &original{client: b.client, live: b.client, oauth: oauth, salt: randomText(), isOpenShift: func() (bool, error) { return openShift, nil }}
}

func (b bench) recommended(openShift bool, config settings) *recommended {
	return &recommended{settings: config, openShift: openShift, client: b.client, live: b.client, events: b.events}
}

// pass reconciles once, and names the objects that then exist.
func (b bench) pass(r reconcile.Reconciler) (names []string) {
	_, err := r.Reconcile(b.Context(), ctrl.Request{NamespacedName: lab})
	require.NoError(b, err)
	core := corev1.SchemeGroupVersion
	for _, kind := range []schema.GroupVersionKind{
		routeKind, ingressKind, core.WithKind("Secret"), core.WithKind("Service"), core.WithKind("ServiceAccount"), rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding"),
	} {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		require.NoError(b, b.client.List(b.Context(), list))
		for _, item := range list.Items {
			names = append(names, kind.Kind+" "+item.GetName())
		}
	}
	slices.Sort(names)
	return names
}

func (b bench) get(kind schema.GroupVersionKind, name string) *unstructured.Unstructured {
	o := empty(kind)
	require.NoError(b, b.client.Get(b.Context(), client.ObjectKey{Namespace: lab.Namespace, Name: name}, o))
	return o
}

func (b bench) set(value any, path ...string) {
	stored := b.get(rayClusterKind, lab.Name)
	require.NoError(b, unstructured.SetNestedField(stored.Object, value, path...))
	require.NoError(b, b.client.Update(b.Context(), stored))
}

func (b bench) ingressHost() string {
	var ingress networkingv1.Ingress
	require.NoError(b, b.client.Get(b.Context(), client.ObjectKey{Namespace: lab.Namespace, Name: "ray-dashboard-lab"}, &ingress))
	return ingress.Spec.Rules[0].Host
}

func TestEachCombination(t *testing.T) {
	for name, c := range map[string]struct {
		openShift             bool
		config                settings
		original, recommended []string
		refusal               string
	}{
		"OpenShift with OAuth":  {true, settings{oauth: true}, oauthSet, oauthSet, ""},
		"OpenShift without":     {true, settings{}, nil, []string{"Route ray-dashboard-lab", "Route rayclient-lab"}, ""},
		"Kubernetes with OAuth": {false, settings{oauth: true, domain: "a.test"}, nil, nil, "Warning OAuthUnavailable"},
		"Kubernetes without": {
			false, settings{domain: "a.test"}, []string{"Ingress ray-dashboard-lab"}, []string{"Ingress ray-dashboard-lab", "Ingress rayclient-lab"}, "",
		},
		"Kubernetes with no domain": {false, settings{}, []string{"Ingress ray-dashboard-lab"}, nil, "Warning NoIngressDomain"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			assert.Equal(t, c.original, b.pass(b.original(c.openShift, c.config.oauth)))
			b = newBench(t)
			assert.Equal(t, c.recommended, b.pass(b.recommended(c.openShift, c.config)))
			if c.refusal == "" {
				assert.Empty(t, b.events.Events)
			} else if assert.Len(t, b.events.Events, 1) {
				assert.Contains(t, <-b.events.Events, c.refusal)
			}
		})
	}
}

func TestOriginalIngressHosts(t *testing.T) {
	b := newBench(t)
	r := b.original(false, false)
	b.pass(r)
	assert.Equal(t, "ray-dashboard-lab-team.", b.ingressHost())

	require.NoError(t, b.client.Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "n", Labels: map[string]string{corev1.LabelHostname: "kind-control-plane"}},
	}))
	b.pass(r)
	assert.Equal(t, "kind", b.ingressHost())

	r.isOpenShift = func() (bool, error) { return false, errors.New("discovery failed") }
	b.pass(r)
	assert.Empty(t, b.ingressHost())
}

func TestSuspend(t *testing.T) {
	b := newBench(t)
	b.set(true, "spec", "suspend")
	assert.Equal(t, oauthSet, b.pass(b.original(true, true)), "the original does not read the spec")
	b.set("suspended", "status", "state")
	assert.Equal(t, oauthSet, b.pass(b.original(true, true)), "nor remove anything")

	b = newBench(t)
	r := b.recommended(true, settings{oauth: true})
	b.pass(r)
	b.set(true, "spec", "suspend")
	assert.Empty(t, b.pass(r))
	b.set("suspended", "status", "state")
	b.set(false, "spec", "suspend")
	assert.Equal(t, oauthSet, b.pass(r), "a real head could not start without its Secret, so resuming does not wait for the status")
}

func TestDeletionRemovesTheBindingAndThenTheFinalizer(t *testing.T) {
	for _, behavior := range []func(bench) reconcile.Reconciler{
		func(b bench) reconcile.Reconciler { return b.original(true, true) },
		func(b bench) reconcile.Reconciler { return b.recommended(true, settings{oauth: true}) },
	} {
		b := newBench(t)
		b.pass(behavior(b))
		require.NoError(t, b.client.Delete(t.Context(), b.get(rayClusterKind, lab.Name)))
		assert.Equal(t, []string{finalizer}, b.get(rayClusterKind, lab.Name).GetFinalizers())
		assert.NotContains(t, b.pass(behavior(b)), "ClusterRoleBinding lab-team-auth")
		assert.True(t, apierrors.IsNotFound(b.client.Get(t.Context(), lab, empty(rayClusterKind))))
	}
}

func TestRecommendedCleansUpAfterAForcedDeletion(t *testing.T) {
	b := newBench(t)
	r := b.recommended(true, settings{oauth: true})
	b.pass(r)
	b.set([]any{}, "metadata", "finalizers")
	require.NoError(t, b.client.Delete(t.Context(), b.get(rayClusterKind, lab.Name)))
	assert.Empty(t, b.pass(r))
}

func TestRecommendedLeavesOthersObjectsAlone(t *testing.T) {
	b := newBench(t, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "lab-oauth", Namespace: lab.Namespace}})
	r := b.recommended(true, settings{oauth: true})
	_, err := r.Reconcile(t.Context(), ctrl.Request{NamespacedName: lab})
	require.ErrorContains(t, err, "Service lab-oauth exists and is not this cluster's")
	b.set(true, "spec", "suspend")
	assert.Equal(t, []string{"Service lab-oauth"}, b.pass(r))
}

func TestOnlyTheRecommendedCookieSurvivesARestart(t *testing.T) {
	cookieAfter := func(b bench, r reconcile.Reconciler) string {
		b.pass(r)
		cookie := cookieIn(b.get(corev1.SchemeGroupVersion.WithKind("Secret"), "lab-oauth-config"))
		require.Len(t, cookie, 32)
		return cookie
	}
	b := newBench(t)
	r := b.original(true, true)
	first := cookieAfter(b, r)
	assert.Equal(t, first, cookieAfter(b, r))
	assert.NotEqual(t, first, cookieAfter(b, b.original(true, true)))

	b = newBench(t)
	first = cookieAfter(b, b.recommended(true, settings{oauth: true}))
	assert.Equal(t, first, cookieAfter(b, b.recommended(true, settings{oauth: true})))
}

func TestHostsAreValidAndDistinctAtEveryLength(t *testing.T) {
	seen := map[string]bool{}
	for length := 1; length <= 63; length++ {
		for _, namespace := range []string{"team-a", "team-b"} {
			c := cluster{name: strings.Repeat("n", length), namespace: namespace}
			host := (&recommended{settings: settings{domain: "a.test"}}).address(c.dashboardName(), c).host
			assert.Empty(t, validation.IsDNS1123Label(strings.TrimSuffix(host, ".a.test")), host)
			assert.False(t, seen[host], host)
			seen[host] = true
		}
	}
}
