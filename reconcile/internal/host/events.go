package host

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/raysim/raysim/reconcile/internal/host/wire"
)

// answerEventSeries acknowledges a patch that only counts the repeats of an Event, which the engine never sees.
// client-go sends these every few minutes under its broadcaster's mutex, so parking one would stop the clock.
func answerEventSeries(path string, request wire.Request) (answer wire.Answer, isSeries bool) {
	rest, isEvent := strings.CutPrefix(path, "/apis/events.k8s.io/v1/namespaces/")
	namespace, name, _ := strings.Cut(rest, "/events/")
	var patch struct{ Series json.RawMessage }
	if !isEvent || request.Method != http.MethodPatch || json.Unmarshal(request.Body, &patch) != nil || patch.Series == nil {
		return answer, false
	}
	// The broadcaster keeps the answer, of which it reads only these fields.
	body, err := json.Marshal(map[string]any{
		"apiVersion": "events.k8s.io/v1", "kind": "Event",
		"metadata": map[string]string{"namespace": namespace, "name": name}, "series": patch.Series,
	})
	return wire.Answer{Status: http.StatusOK, Body: body}, err == nil
}
