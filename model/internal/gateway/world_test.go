package gateway

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/clock"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/apiserver"
	"github.com/raysim/raysim/model/internal/cluster"
	"github.com/raysim/raysim/model/spec"
)

var (
	edge      = object.Ref{Kind: object.Gateway, Namespace: "default", Name: "edge"}
	demo      = object.Ref{Kind: object.HTTPRoute, Namespace: "default", Name: "demo"}
	edgeAt80  = Address{Gateway: edge, Port: 80}
	readCRDs  = sync.OnceValues(loadCRDs)
	basicHTTP = "{name: http, protocol: HTTP, port: 80}"
)

// crdFolder takes a module as `go mod download` does, and runs it in a folder.
func crdFolder(module, workingFolder string) (string, error) {
	command := exec.Command("go", "mod", "download", "-json", module)
	command.Dir = workingFolder
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("downloading %s: %w\n%s", module, err, output)
	}
	var downloaded struct{ Dir string }
	err = json.Unmarshal(output, &downloaded)
	return filepath.Join(downloaded.Dir, "config", "crd", "standard"), err
}

func loadCRDs() ([][]byte, error) {
	folder, err := crdFolder("sigs.k8s.io/gateway-api", ".")
	if err != nil {
		return nil, err
	}
	var definitions [][]byte
	for _, plural := range []string{"gatewayclasses", "gateways", "httproutes", "referencegrants"} {
		text, err := os.ReadFile(filepath.Join(folder, "gateway.networking.k8s.io_"+plural+".yaml"))
		if err == nil {
			text, err = yaml.YAMLToJSON(text)
		}
		if err != nil {
			return nil, err
		}
		definitions = append(definitions, text)
	}
	return definitions, nil
}

// world is the model on the simulated API server.
type world struct {
	*Model
	t        testing.TB
	server   *apiserver.Server
	rerouted []object.Ref
}

func newBareWorld(t testing.TB, classes ...spec.GatewayClass) *world {
	c := clock.New(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
	h := history.New(c)
	w := &world{t: t, server: apiserver.New(apiserver.Config{Clock: c, History: h, Seed: 1})}
	env := &cluster.Env{API: w.server, Clock: c, History: h, Seed: 1}
	env.Rerouted = func(ref object.Ref) { w.rerouted = append(w.rerouted, ref) }
	w.Model = New(env, classes)
	return w
}

func (w *world) installCRDs() {
	definitions, err := readCRDs()
	require.NoError(w.t, err)
	require.NoError(w.t, w.server.InstallCRDs("test", definitions))
}

// newWorld has the backends, and a class named "class" with these settings.
func newWorld(t testing.TB, settings string, manifests ...string) *world {
	class := spec.GatewayClass{Name: "class"}
	require.NoError(t, yaml.UnmarshalStrict([]byte(settings), &class))
	require.NoError(t, class.Validate())
	w := newBareWorld(t, class)
	w.installCRDs()
	w.create(backends...)
	w.create(manifests...)
	w.Start()
	return w
}

// newServingWorld has settled with demo sending everything to blue through edge.
func newServingWorld(t testing.TB, settings string) *world {
	w := newWorld(t, settings, gatewayOf("edge", basicHTTP), routeOf("demo", toEdge+", "+weights(100, 0)))
	w.settle()
	return w
}

func parse(t testing.TB, manifest string) object.Object {
	var fields map[string]any
	require.NoError(t, utilyaml.Unmarshal([]byte(manifest), &fields), manifest)
	return fields
}

func (w *world) create(manifests ...string) {
	for _, manifest := range manifests {
		_, err := w.server.Create(history.User, parse(w.t, manifest))
		require.NoError(w.t, err, manifest)
	}
}

func (w *world) patch(ref object.Ref, merge string) {
	body, err := yaml.YAMLToJSON([]byte(merge))
	require.NoError(w.t, err)
	_, err = w.server.Patch(history.User, ref, cluster.Patch{Type: types.MergePatchType, Body: body})
	require.NoError(w.t, err)
}

func (w *world) shift(green int) { w.patch(demo, "{spec: {"+weights(100-green, green)+"}}") }

func (w *world) delete(ref object.Ref) {
	require.NoError(w.t, w.server.Delete(history.User, ref, metav1.DeleteOptions{}))
}

func (w *world) sleep(d time.Duration) { w.env.Clock.RunUntil(w.env.Clock.Now() + d) }

func (w *world) settle() {
	for next, due := w.env.Clock.Next(); due; next, due = w.env.Clock.Next() {
		w.env.Clock.RunUntil(next)
	}
	require.Empty(w.t, w.env.Work.Activities())
}

// shares maps each destination, an address or a status, to its fraction.
type shares map[string]float64

func (s shares) String() string {
	var parts []string
	for _, destination := range slices.Sorted(maps.Keys(s)) {
		parts = append(parts, fmt.Sprintf("%s=%.4g%%", destination, 100*s[destination]))
	}
	return strings.Join(parts, " ")
}

func sharesOf(routing Routing) shares {
	all := shares{}
	for _, path := range routing.Paths {
		if path.Cause == "" {
			all[fmt.Sprintf("%s:%d", path.IP, path.Port)] += path.Share
		} else {
			all[fmt.Sprint(path.Status)] += path.Share
		}
	}
	return all
}

func (w *world) answer() string { return sharesOf(w.Route(edgeAt80, "/")).String() }

func (w *world) cause() string { return w.Route(edgeAt80, "/").Paths[0].Cause }

const (
	allBlue  = "192.0.2.1:8001=100%"
	allGreen = "192.0.2.2:8001=100%"
	halves   = "192.0.2.1:8001=50% 192.0.2.2:8001=50%"
	toEdge   = "parentRefs: [{name: edge}]"
)

var backends = []string{
	"{apiVersion: v1, kind: Namespace, metadata: {name: infra}}",
	"{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {tier: gold}}}",
	serviceOf("blue"), sliceOf("blue", ready("192.0.2.1")),
	serviceOf("green"), sliceOf("green", ready("192.0.2.2")),
	serviceOf("pair"), sliceOf("pair", ready("192.0.2.3"), ready("192.0.2.4"), notReady("192.0.2.5")),
	serviceOf("unready"), sliceOf("unready", notReady("192.0.2.6")),
	serviceOf("unknown"), sliceOf("unknown", "{addresses: [192.0.2.9]}"),
	serviceOf("empty"), sliceOf("empty"),
	serviceOf("sliceless"),
	serviceOf("infra/remote"), sliceOf("infra/remote", ready("192.0.2.7")),
	serviceOf("team/blue"), sliceOf("team/blue", ready("192.0.2.8")),
}

func ready(ip string) string { return "{addresses: [" + ip + "], conditions: {ready: true}}" }

func notReady(ip string) string {
	return "{addresses: [" + ip + "], conditions: {ready: false, serving: true, terminating: true}}"
}

func splitName(name string) (namespace, short string) {
	if namespace, short, found := strings.Cut(name, "/"); found {
		return namespace, short
	}
	return "default", name
}

func manifestOf(apiVersion, kind, name, body string) string {
	namespace, short := splitName(name)
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: %s}, %s}", apiVersion, kind, short, namespace, body)
}

func serviceOf(name string) string {
	return manifestOf("v1", "Service", name, "spec: {clusterIP: None, ports: [{name: metrics, port: 8080}, {name: serve, port: 8000, targetPort: 8001}]}")
}

func sliceOf(service string, endpoints ...string) string {
	_, short := splitName(service)
	text := manifestOf("discovery.k8s.io/v1", "EndpointSlice", service, "addressType: IPv4, "+
		"ports: [{name: metrics, port: 8080}, {name: serve, port: 8001}], endpoints: ["+strings.Join(endpoints, ", ")+"]")
	return strings.Replace(text, "metadata: {", "metadata: {labels: {kubernetes.io/service-name: "+short+"}, ", 1)
}

func classOf(name, controllerName string) string {
	return fmt.Sprintf("{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: %s}, spec: {controllerName: %s}}", name, controllerName)
}

func gatewayOf(name string, listeners ...string) string {
	return manifestOf("gateway.networking.k8s.io/v1", "Gateway", name, "spec: {gatewayClassName: class, listeners: ["+strings.Join(listeners, ", ")+"]}")
}

func routeOf(name, fields string) string {
	return manifestOf("gateway.networking.k8s.io/v1", "HTTPRoute", name, "spec: {"+fields+"}")
}

func grantOf(name, fromNamespace, to string) string {
	return manifestOf("gateway.networking.k8s.io/v1beta1", "ReferenceGrant", name,
		"spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: "+fromNamespace+"}], to: [{group: '', kind: Service"+to+"}]}")
}

// backendRefs takes each as name or name=weight.
func backendRefs(names ...string) string {
	var refs []string
	for _, entry := range names {
		name, weight, _ := strings.Cut(entry, "=")
		if namespace, short, remote := strings.Cut(name, "/"); remote {
			name = short + ", namespace: " + namespace
		}
		refs = append(refs, fmt.Sprintf("{name: %s, port: 8000, weight: %s}", name, cmp.Or(weight, "1")))
	}
	return "backendRefs: [" + strings.Join(refs, ", ") + "]"
}

func sendTo(names ...string) string { return "rules: [{" + backendRefs(names...) + "}]" }

func weights(blue, green int) string {
	return sendTo(fmt.Sprint("blue=", blue), fmt.Sprint("green=", green))
}
