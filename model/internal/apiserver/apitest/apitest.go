// Package apitest helps tests of API servers: it reads real CRDs from their Go modules, and makes calls.
package apitest

import (
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/cluster"
)

// RayCRDs returns a KubeRay release's definitions of RayService and RayCluster.
func RayCRDs(t testing.TB, release string) [][]byte {
	return definitions(t, "github.com/ray-project/kuberay/ray-operator@"+release, "config/crd/bases/ray.io_", "rayservices", "rayclusters")
}

// GatewayCRDs returns Gateway API's definitions of GatewayClass, Gateway and HTTPRoute.
func GatewayCRDs(t testing.TB) [][]byte {
	return definitions(t, "sigs.k8s.io/gateway-api@v1.4.1", "config/crd/standard/gateway.networking.k8s.io_", "gatewayclasses", "gateways", "httproutes")
}

var loaded sync.Map

func definitions(t testing.TB, module, prefix string, plurals ...string) [][]byte {
	t.Helper()
	if known, found := loaded.Load(module); found {
		return known.([][]byte)
	}
	download := exec.Command("go", "mod", "download", "-json", module)
	download.Dir = t.TempDir() // outside any module, whose go.sum it would add to
	output, err := download.Output()
	require.NoError(t, err, string(output))
	var location struct{ Dir string }
	require.NoError(t, json.Unmarshal(output, &location))
	var all [][]byte
	for _, plural := range plurals {
		text, err := os.ReadFile(filepath.Join(location.Dir, prefix+plural+".yaml"))
		require.NoError(t, err)
		definition, err := yaml.YAMLToJSON(text)
		require.NoError(t, err)
		all = append(all, definition)
	}
	loaded.Store(module, all)
	return all
}

// Parse reads an object from YAML or JSON.
func Parse(t testing.TB, text string) object.Object {
	t.Helper()
	encoded := []byte(text)
	if !json.Valid(encoded) {
		var err error
		encoded, err = yaml.YAMLToJSON(encoded)
		require.NoError(t, err, text)
	}
	var fields map[string]any
	require.NoError(t, utiljson.Unmarshal(encoded, &fields), text)
	return fields
}

// JSON encodes a value.
func JSON[T any](t testing.TB, value T) []byte {
	t.Helper()
	encoded, err := json.Marshal(value)
	require.NoError(t, err)
	return encoded
}

// Request returns a call by the user.
func Request(t testing.TB, method, target string, body []byte) cluster.Request {
	t.Helper()
	parsed, err := url.Parse(target)
	require.NoError(t, err)
	return cluster.Request{Actor: history.User, Method: method, URL: parsed, Body: body}
}

// Stream keeps what a watch delivers.
type Stream struct {
	Lines []string
	Ended bool
}

// Event keeps a line.
func (s *Stream) Event(_ object.Kind, line []byte) { s.Lines = append(s.Lines, string(line)) }

// End notes that the server closed the watch.
func (s *Stream) End() { s.Ended = true }

// Facts returns the text of a history's entries, from an index on.
func Facts(h *history.History, from int) []string {
	var facts []string
	for _, entry := range h.Entries[from:] {
		facts = append(facts, entry.Fact.String())
	}
	return facts
}
