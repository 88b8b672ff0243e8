package sim_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/raysim/raysim/sim"
)

func TestPlanFollowsWhatClientsAskFor(t *testing.T) {
	t.Parallel()
	const (
		plain, secure = "{name: plain, port: 80, protocol: HTTP}, ", "{name: high, port: 8080, protocol: HTTP}"
		rewrite       = "filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}], "
		backend       = "backendRefs: [{name: ranker-serve-svc, port: 8000}]"
		ways          = `
---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: mesh, listeners: [` + plain + secure + `]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: mine},
 spec: {parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /api}}], ` + rewrite + backend + `}]}}`
		redirect = `
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: up},
 spec: {parentRefs: [{name: edge, sectionName: plain}], rules: [{filters: [{type: RequestRedirect, requestRedirect: {port: 8080}}]}]}}`
		serveService = "  serveService: {metadata: {name: front, labels: {helm.sh/chart: a-1}}, spec: {ports: [{name: serve, port: 8000, targetPort: 8000}]}}\n"
	)
	edit := func(text string, pairs ...string) string {
		edited := strings.NewReplacer(pairs...).Replace(text)
		assert.NotEqual(t, text, edited)
		return edited
	}
	ranker := planText(t, "ranker")
	routed, fronted := ranker+ways, edit(ranker, "\nspec:\n", "\nspec:\n"+serveService)
	elsewhere, lost := edit(redirect, "rules:", "hostnames: [docs.example.org], rules:"), []string{"no-dropped-requests", "service-reachable"}
	const apps = "{applications: [{name: a, import_path: a.app, route_prefix: /a}, {name: b, import_path: b.app, route_prefix: /}]}"
	twoApps := regexp.MustCompile(`(?s)serveConfigV2:.*?\n  rayClusterConfig:`).ReplaceAllString(ranker, "serveConfigV2: '"+apps+"'\n  rayClusterConfig:")
	for name, c := range map[string]struct {
		before, after string
		// outcome is the checks that fail, or else the blind spots that the edit touches.
		outcome []string
	}{
		"a lower port goes":               {routed, edit(routed, plain, ""), lost},
		"a lower port comes to redirect":  {routed, edit(routed, "[{name: edge}]", "[{name: edge, sectionName: high}]") + redirect, nil},
		"it redirects to nowhere":         {routed, edit(routed+redirect, "[{name: edge}]", "[{name: edge, sectionName: high}]", "{port: 8080}", "{scheme: https}"), lost},
		"it redirects only another host":  {routed + elsewhere, edit(routed, "[{name: edge}]", "[{name: edge, sectionName: high}]") + elsewhere, lost},
		"a rewrite goes with its prefix":  {routed, edit(routed, rewrite, "", "{value: /api}", "{value: /}"), []string{"diverted-path"}},
		"a prefix is spelt differently":   {routed, edit(routed, "{value: /api}", "{value: /api/}"), nil},
		"a rewrite goes":                  {routed, edit(routed, rewrite, ""), []string{"diverted-path"}},
		"an exact rule is added":          {routed, edit(routed, backend+"}]", backend+"}, {matches: [{path: {type: Exact, value: /api/docs}}], "+backend+"}]"), nil},
		"an application moves":            {twoApps, edit(twoApps, "/a}", "/c}", "ranker:1.0", "ranker:1.1"), []string{"diverted-path"}},
		"gRPC's defaults are written out": {twoApps, edit(twoApps, "{applications", "{grpc_options: {port: 9000, grpc_servicer_functions: []}, applications"), nil},
		"the serve Service is renamed":    {fronted, edit(fronted, "name: front", "name: back"), []string{"no-orphans"}},
		"its port changes":                {fronted, edit(fronted, "serve, port: 8000", "serve, port: 80", "ranker:1.0", "ranker:1.1"), lost},
		"its chart changes":               {fronted, edit(fronted, "a-1", "a-2"), nil},
		"an empty map is written out":     {ranker, edit(ranker, "\n          containers:", "\n          securityContext: {}\n          containers:"), nil},
		"a default is written out":        {ranker, edit(ranker, "\n          containers:", "\n          hostPID: false\n          containers:"), nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, run := planEdit(t, c.before, c.after)
			outcome := run.Failures()
			for _, spot := range run.BlindSpots {
				if run.Verdict == sim.Inconclusive && len(spot.Changed) > 0 {
					outcome = append(outcome, spot.Name)
				}
			}
			assert.ElementsMatch(t, c.outcome, outcome, run.Checks)
			assert.Equal(t, c.outcome == nil, run.Verdict == sim.Pass, run.Unfinished)
		})
	}
}
