//go:build conformance

package gateway

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/realparts"
)

// traefikGatewayAPI has the CRDs that Traefik 3.7.1 is known to work with.
const traefikGatewayAPI = "sigs.k8s.io/gateway-api@v1.6.3"

const traefikSettings = `
global: {checkNewVersion: false, sendAnonymousUsage: false}
api: {insecure: true, dashboard: false}
entryPoints:
  traefik: {address: "127.0.0.1:%d"}
  port80: {address: "127.0.0.1:%d"}
  port443: {address: "127.0.0.1:%d"}
providers:
  providersThrottleDuration: 10ms
  kubernetesGateway: {}
`

// realTraefik is Traefik on a real API server. Only its API is called: no request is routed, and no backend exists.
type realTraefik struct {
	plane  *realparts.ControlPlane
	client client.Client
	api    string
	// ports maps those that the cases write to the free ones that stand in for them.
	ports map[int]int
}

func freePorts(t *testing.T, count int) (ports []int) {
	var held []net.Listener
	for range count {
		socket, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		held, ports = append(held, socket), append(ports, socket.Addr().(*net.TCPAddr).Port)
	}
	for _, socket := range held {
		require.NoError(t, socket.Close())
	}
	return ports
}

func startTraefik(t *testing.T) *realTraefik {
	// Inside a pod, Traefik would prefer that pod's cluster to its kubeconfig.
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	crds, err := crdFolder(traefikGatewayAPI, t.TempDir())
	require.NoError(t, err)
	plane, err := realparts.StartControlPlane(realparts.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { _ = plane.Stop() })
	_, err = envtest.InstallCRDs(plane.Config, envtest.CRDInstallOptions{Paths: []string{crds}, MaxTime: time.Minute})
	require.NoError(t, err)

	ports := freePorts(t, 3)
	settings := filepath.Join(t.TempDir(), "traefik.yaml")
	require.NoError(t, os.WriteFile(settings, fmt.Appendf(nil, traefikSettings, ports[0], ports[1], ports[2]), 0o600))
	require.NoError(t, plane.Run("traefik", "--configfile="+settings))
	traefik := &realTraefik{
		plane: plane, api: fmt.Sprintf("http://127.0.0.1:%d/api/rawdata", ports[0]), ports: map[int]int{80: ports[1], 443: ports[2]},
	}
	traefik.client, err = client.New(plane.Config, client.Options{})
	require.NoError(t, err)
	traefik.create(t, append(slices.Clone(backends), classOf("class", "traefik.io/gateway-controller")))
	return traefik
}

var listenerPort = regexp.MustCompile(`port: (80|443)\b`)

func (r *realTraefik) withRealPorts(manifests []string) (changed []string) {
	for _, manifest := range manifests {
		changed = append(changed, listenerPort.ReplaceAllStringFunc(manifest, func(written string) string {
			if written == "port: 80" {
				return fmt.Sprint("port: ", r.ports[80])
			}
			return fmt.Sprint("port: ", r.ports[443])
		}))
	}
	return changed
}

func (r *realTraefik) create(t *testing.T, manifests []string) {
	for _, manifest := range manifests {
		require.NoError(t, r.client.Create(t.Context(), &unstructured.Unstructured{Object: parse(t, manifest)}), manifest)
	}
}

func (r *realTraefik) observe(t *testing.T, manifests []string) (conditions []string, table traefikTable, err error) {
	var objects []object.Object
	for _, manifest := range manifests {
		current := &unstructured.Unstructured{Object: parse(t, manifest)}
		if err := r.client.Get(t.Context(), client.ObjectKeyFromObject(current), current); err != nil {
			return nil, table, err
		}
		objects = append(objects, current.Object)
	}
	response, err := http.Get(r.api)
	if err != nil {
		return nil, table, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&table)
	return conditionLines(objects), table, err
}

// differences lists where the settled model departs from what Traefik shows now.
func (r *realTraefik) differences(t *testing.T, w *world, manifests []string) (found []string) {
	conditions, table, err := r.observe(t, manifests)
	if err != nil {
		return []string{err.Error(), r.plane.Log("traefik")}
	}
	modelled := w.conditionLines()
	if slices.ContainsFunc(manifests, func(manifest string) bool { return len(parse(t, manifest).List("spec", "parentRefs")) > 1 }) {
		conditions, modelled = withoutCounts(conditions), withoutCounts(modelled)
	}
	if !slices.Equal(conditions, modelled) {
		for _, line := range slices.Concat(conditions, modelled) {
			if !slices.Contains(modelled, line) {
				found = append(found, "Traefik: "+line)
			} else if !slices.Contains(conditions, line) {
				found = append(found, "model:   "+line)
			}
		}
		found = append(found, "the conditions differ")
	}
	gateway := parse(t, manifests[0]).Ref()
	for _, port := range []int{80, 443} {
		for _, host := range []string{"", "a.example.com", "b.example.com", "x.y.example.com", "example.com", "other.org"} {
			for _, path := range []string{"/", "/x", "/api", "/api/", "/api/v1", "/api/v1/x", "/apiary", "/api?v=2"} {
				address := Address{gateway, r.ports[port], host}
				priority, outcomes := table.outcomes(t, fmt.Sprint("port", port), newRequest(address, path))
				outcome := sharesOf(w.Route(address, path)).String()
				rank := w.gateway(gateway).serving().choose(newRequest(address, path)).rank
				if rank[0] != priority || !slices.Contains(outcomes, outcome) {
					return append(found, fmt.Sprintf("%s:%d%s: Traefik has %v at priority %d, the model %s at %d",
						host, port, path, outcomes, priority, outcome, rank[0]))
				}
			}
		}
	}
	return found
}

var attachedCount = regexp.MustCompile(`\d+ attached`)

// withoutCounts allows for the one known difference: Traefik counts a route in attachedRoutes once for each of its
// parentRefs, even those to other Gateways. No controller under test reads that number.
func withoutCounts(lines []string) (changed []string) {
	for _, line := range lines {
		changed = append(changed, attachedCount.ReplaceAllString(line, "some attached"))
	}
	return changed
}

// await waits for agreement that lasts, so that a state which Traefik only passes through does not count.
func (r *realTraefik) await(t *testing.T, w *world, manifests []string) {
	const lasting, patience = 200 * time.Millisecond, 20 * time.Second
	var found []string
	start := time.Now()
	for lastDiffered := start; time.Since(lastDiffered) < lasting || len(found) > 0; time.Sleep(25 * time.Millisecond) {
		if found = r.differences(t, w, manifests); len(found) > 0 {
			if lastDiffered = time.Now(); time.Since(start) > patience {
				t.Errorf("%s\nfor\n%s", strings.Join(found, "\n"), strings.Join(manifests, "\n"))
				return
			}
		}
	}
}

// randomCase mixes listeners, parents, hostnames, matches and backends.
func randomCase(seed uint64) ruleCase {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	allowed := func() string { return "allowedRoutes: {namespaces: {from: " + pick("All", "All", "Same") + "}}" }
	manifests := []string{gatewayOf("edge",
		httpListener("one", 80, pick("", "hostname: '*.example.com', ")+allowed()),
		httpListener("two", []int{80, 443}[random.IntN(2)], "hostname: "+pick("a.example.com", "'*.y.example.com'", "other.org")+", "+allowed()),
	)}
	for i := range 1 + random.IntN(3) {
		var rules []string
		for range 1 + random.IntN(2) {
			backend := func() string {
				return pick("blue", "blue", "green", "pair", "empty", "absent", "infra/remote") + "=" + pick("0", "1", "20", "80")
			}
			rules = append(rules, matching(pick(prefix("/"), prefix("/api"), prefix("/api/v1"), "{path: {type: Exact, value: /api}}"), backend(), backend()))
		}
		manifests = append(manifests, routeOf(fmt.Sprint(pick("", "", "team/"), "route-", i), fmt.Sprintf(
			"parentRefs: [{name: edge, namespace: default%s}], hostnames: [%s], rules: [%s]",
			pick("", "", ", sectionName: one", ", sectionName: two", ", port: 80"),
			pick("", "", "a.example.com", "'*.example.com'", "other.org, b.example.com"), strings.Join(rules, ", "))))
	}
	return ruleCase{name: fmt.Sprint("seed ", seed), manifests: manifests}
}

func TestAgreesWithTraefik(t *testing.T) {
	traefik := startTraefik(t)
	w := newWorld(t, fmt.Sprintf("{profile: traefik, entryPoints: [%d, %d]}", traefik.ports[80], traefik.ports[443]))
	cases := ruleCases()
	for seed := range uint64(25) {
		cases = append(cases, randomCase(seed))
	}
	for _, c := range cases {
		agreed := t.Run(c.name, func(t *testing.T) {
			manifests := traefik.withRealPorts(c.manifests)
			w.create(manifests...)
			w.settle()
			traefik.create(t, manifests)
			traefik.await(t, w, manifests)
			for _, manifest := range manifests {
				w.delete(parse(t, manifest).Ref())
				require.NoError(t, traefik.client.Delete(t.Context(), &unstructured.Unstructured{Object: parse(t, manifest)}))
			}
			w.settle()
		})
		require.True(t, agreed, "each further difference would take long to confirm")
	}
}
