package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/raysim/raysim/sim"
)

const (
	onOpenShift = "cluster: {platform: openshift}\n"
	withOAuth   = onOpenShift + "addons: [{name: dashboard-exposure}]"
	// The original design does not put back what a step breaks.
	unwatched   = onOpenShift + "addons: [{name: dashboard-exposure, behavior: original}]"
	withIngress = "addons: [{name: dashboard-exposure, oauth: false, ingressDomain: a.test}]"
	// onceQuiet is when the RayCluster has stopped changing, so that the original design is not woken.
	onceQuiet = "wait: ready; sleep: 10s; "
)

func patchStep(target, merge string) string {
	return fmt.Sprintf("patch: {target: %s, merge: %s}", target, merge)
}

func patchHead(merge string) string {
	return patchStep("raycluster/lab", "{spec: {headGroupSpec: "+merge+"}}")
}

func applyRoute(spec string) string {
	return "apply: {apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: mine}, spec: " + spec + "}"
}

func TestDashboardExposed(t *testing.T) {
	longNamespace := "namespace: " + strings.Repeat("n", 50) + "\n"
	dashboardRoute := "route/ray-dashboard-lab"
	for name, c := range map[string]struct {
		// steps are separated by semicolons.
		settings, steps string
		status          sim.Status
		says            string
	}{
		"a deleted Route":       {unwatched, onceQuiet + "delete: " + dashboardRoute, sim.Failed, "no Route or Ingress leads to its head"},
		"a deleted Service":     {unwatched, onceQuiet + "delete: service/lab-oauth", sim.Failed, "service/lab-oauth does not exist"},
		"a deleted cookie":      {unwatched, onceQuiet + "delete: secret/lab-oauth-config", sim.Failed, "lacks the cookie_secret"},
		"a deleted account":     {unwatched, onceQuiet + "delete: sa/lab-oauth-proxy", sim.Failed, "lacks its account"},
		"a deleted binding":     {unwatched, onceQuiet + "delete: clusterrolebinding/lab-default-auth", sim.Failed, "cannot review tokens"},
		"a deleted certificate": {unwatched, onceQuiet + "delete: secret/lab-proxy-tls-secret", sim.Passed, "1 dashboard could be reached through OAuth"},
		"no certificate": {
			unwatched, onceQuiet + patchStep("service/lab-oauth", "{metadata: {annotations: null}}") + "; delete: secret/lab-proxy-tls-secret",
			sim.Failed, "lacks its certificate",
		},
		"no redirect":      {unwatched, onceQuiet + patchStep("sa/lab-oauth-proxy", "{metadata: {annotations: null}}"), sim.Failed, "a login cannot return"},
		"edge termination": {unwatched, onceQuiet + patchStep(dashboardRoute, "{spec: {tls: {termination: edge}}}"), sim.Failed, "plain HTTP to the OAuth proxy"},
		"a wrong port":     {unwatched, onceQuiet + patchStep(dashboardRoute, "{spec: {port: {targetPort: web}}}"), sim.Failed, "has no port web"},
		"a wrong selector": {unwatched, onceQuiet + patchStep("service/lab-oauth", "{spec: {selector: {a: b}}}"), sim.Failed, "does not select the head"},
		"watched objects come back": {
			withOAuth, onceQuiet + "delete: " + dashboardRoute + "; delete: clusterrolebinding/lab-default-auth; delete: service/lab-oauth",
			sim.Passed, "1 dashboard",
		},

		"a head on the host's network": {
			withOAuth, patchStep("raycluster/lab", "{spec: {headGroupSpec: {template: {spec: {hostNetwork: true}}}}}"), sim.Failed, "port 8265 of its node",
		},
		"a host too long":        {longNamespace + unwatched, "wait: ready", sim.Failed, "is invalid: each of its labels"},
		"a long host, shortened": {longNamespace + withOAuth, "wait: ready", sim.Passed, "1 dashboard"},
		"a host already claimed": {
			withOAuth, applyRoute("{host: ray-dashboard-lab-default.apps.example.com, to: {name: other}}"), sim.Failed, "route/mine is older",
		},
		"the cluster's domain": {
			withOAuth, patchStep("ingresses.config.openshift.io/cluster", "{spec: {domain: b.test}}") +
				"; wait: ready; assert: object('route/ray-dashboard-lab').status.ingress[0].host == 'ray-dashboard-lab-default.b.test'",
			sim.Passed, "1 dashboard",
		},
		"the original design on kind": {
			"cluster: {nodes: [{name: n, labels: {kubernetes.io/hostname: kind-control-plane}}]}\naddons: [{name: dashboard-exposure, behavior: original, oauth: false}]",
			"wait: ready", sim.Passed, "1 dashboard",
		},
		"a head Service of another name": {withIngress, patchHead("{headService: {metadata: {name: front}}}"), sim.Passed, "1 dashboard"},
		"a dashboard on another port":    {withIngress, patchHead("{rayStartParams: {dashboard-port: '9000'}}"), sim.Failed, "the dashboard is on 9000"},
		"a dashboard on loopback":        {withIngress, patchHead("{rayStartParams: {dashboard-host: 127.0.0.1}}"), sim.Failed, "loopback only"},

		"a load balancer beside OAuth": {withOAuth, patchHead("{serviceType: LoadBalancer}"), sim.Failed, "without OAuth, at service/lab-head-svc"},
		"a Route past OAuth, for a while": {
			withOAuth, onceQuiet + applyRoute("{to: {name: lab-head-svc}, port: {targetPort: 8265}}") + "; sleep: 5s; delete: route/mine",
			sim.Failed, "without OAuth, at mine-default.apps.example.com",
		},
		"an HTTPRoute past OAuth": {
			withOAuth, "apply: {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: g}, spec: {gatewayClassName: istio, listeners: [{name: http, port: 80, protocol: HTTP}]}}" +
				"; apply: {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: h}, spec: {parentRefs: [{name: g}], rules: [{backendRefs: [{name: lab-head-svc, port: 8265}]}]}}",
			sim.Failed, "without OAuth, at httproute/h",
		},
		"a Route to another port": {withOAuth, applyRoute("{to: {name: lab-head-svc}, port: {targetPort: client}}"), sim.Passed, "in no other way"},

		"a short gap":              {withOAuth, "fault: {kind: operator-restart, controller: dashboard-exposure, for: 45s}", sim.Passed, "1 dashboard"},
		"a long gap":               {withOAuth, "fault: {kind: api-errors, controller: dashboard-exposure, resource: routes, for: 2m}", sim.Failed, "fault api-errors"},
		"never exposed, then gone": {"addons: [{name: dashboard-exposure}]", "wait: ready; sleep: 1m; delete: raycluster/lab", sim.Failed, "warned OAuthUnavailable"},
		"never running":            {withOAuth, patchStep("raycluster/lab", "{spec: {suspend: true}}"), sim.Skipped, "no cluster ran"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := playBesideLibrary(t, addonRunner, c.settings+"\nmanifests: [manifests/exposure-cluster.yaml]\nsteps:\n  - "+strings.ReplaceAll(c.steps, "; ", "\n  - "))
			check := result.Check("dashboard-exposed")
			assert.Equal(t, c.status, check.Status, check.Message)
			said := check.Message
			for _, violation := range check.Violations {
				said += "\n" + strings.Join(violation.Reasons, "\n")
			}
			assert.Contains(t, said, c.says)
			assert.Subset(t, []string{"dashboard-exposed"}, result.Failures())
			assert.Empty(t, result.Unfinished)
		})
	}
}
