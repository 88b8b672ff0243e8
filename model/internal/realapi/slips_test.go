//go:build conformance

package realapi

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/apiserver/apitest"
)

// TestSlipDifferential spoils valid objects in every place, and requires that both servers refuse the same ones.
func TestSlipDifferential(t *testing.T) {
	t.Parallel()
	p := newPair(t, func(config Config) (*Server, error) { return start(t.Context(), config, nil) })
	text, err := os.ReadFile("testdata/slips.yaml")
	require.NoError(t, err)
	var valid []object.Object
	require.NoError(t, yaml.UnmarshalStrict(text, &valid))

	tried, refused := 0, 0
	compare := func(o object.Object, slip string) (isRefused bool) {
		request := apitest.AdmissionStep{Create: o}.Request(t, p.simulated, "default", "slip")
		request.URL.RawQuery = "dryRun=All"
		simulated, actual := p.simulated.Do(request), p.real.Do(request)
		isRefused = actual.Status >= http.StatusBadRequest
		if isRefused != (simulated.Status >= http.StatusBadRequest) {
			message := func(body []byte) string { return apitest.Parse(t, string(body)).Text("message") }
			t.Errorf("%s%s\n  real: %.300s\n  model: %.300s", o.Text("kind"), slip, message(actual.Body), message(simulated.Body))
		}
		return isRefused
	}
	for _, o := range valid {
		require.False(t, compare(o, " as it is"), o.Text("kind"))
		for _, part := range []string{"metadata", "spec"} {
			spoil(o[part], "."+part, func(value any, slip string) {
				spoilt := o.With(value, part)
				if spoilt.Get("spec", "volumes") != nil && spoilt.Text("spec", "serviceAccountName") == "" {
					return // an admission plugin fills it in, which this server lacks
				}
				if tried++; compare(spoilt, slip) {
					refused++
				}
			})
		}
	}
	assert.Positive(t, refused)
	t.Logf("%d slips, of which %d are refused", tried, refused)
}

// spoil calls try with copies of a value, each of which has one thing changed, left out or doubled.
func spoil(value any, path string, try func(spoilt any, slip string)) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			with := func(field any, slip string) { try(map[string]any(object.Object(value).With(field, key)), slip) }
			with(nil, path+"."+key+" left out")
			spoil(value[key], path+"."+key, with)
		}
	case []any:
		for i, item := range value {
			at := fmt.Sprintf("%s[%d]", path, i)
			try(slices.Insert(slices.Clone(value), i, item), at+" doubled")
			spoil(item, at, func(spoilt any, slip string) { try(slices.Replace(slices.Clone(value), i, i+1, spoilt), slip) })
		}
	default:
		for _, other := range slipsOf(value) {
			written, _ := json.Marshal(other)
			try(other, fmt.Sprintf("%s = %s", path, written))
		}
	}
}

// mixUps are values that are right elsewhere, by the value that they may be mistaken for.
var mixUps = map[string][]any{
	"metadata.labels": {"spec.nodeName", "status.podIP", "metadata.annotations['a']"}, "spec.nodeName": {"metadata.labels", "metadata.labels['a b']", "status.phase"},
	"limits.cpu": {"limits.nvidia.com/gpu", "cpu", "limits.hugepages-2Mi", "requests.ephemeral-storage"}, "1m": {"1Mi", "1", "100m"}, "1Mi": {"1m", "1G", "2Mi"},
	"SYS_PTRACE": {"CAP_SYS_ADMIN", "SYS_ADMIN"}, "HostToContainer": {"Bidirectional"}, "IfPossible": {"Enabled", "Disabled"},
	"Localhost": {"RuntimeDefault"}, "RuntimeDefault": {"Localhost"}, "Default": {"Unmasked"}, "NotRequired": {"RestartContainer"},
	"Never": {"Always"}, "4Mi": {"3Mi"}, "disk": {"shm", "weights"}, "/dev/xvda": {"/cache"}, "hash": {"app"}, "hf": {"token"},
	"LoadBalancer": {"ClusterIP", "NodePort", "ExternalName"}, "ClientIP": {"None"}, "/rank": {"/rank//a", "/rank/.."}, "ranker.example.com": {"192.0.2.4", "*.example.com", "ranker.example.com:443"},
}

func slipsOf(value any) []any {
	switch value := value.(type) {
	case bool:
		return []any{!value}
	case float64:
		return []any{-1, 0, 300, 644, 8080, 100_000, int64(1) << 33}
	case string:
		common := []any{"", "0", "-1", "1000", strings.ToLower(value), strings.ToUpper(value), value + " x", value + "_", "/" + value, "../" + value, "..x", strings.Repeat("a", 64)}
		return slices.DeleteFunc(append(common, mixUps[value]...), func(other any) bool { return other == value })
	}
	return nil
}
