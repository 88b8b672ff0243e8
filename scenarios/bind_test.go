package scenarios

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBind(t *testing.T) {
	s := load(t, "testdata/everything.yaml")
	var steps []Step
	var lines []string
	for _, step := range s.Steps {
		bound, err := step.Bind(map[string]any{"old": "demo-abc", "count": int64(3), "took": time.Minute})
		require.NoError(t, err)
		steps, lines = append(steps, bound), append(lines, bound.String())
	}
	assert.Equal(t, load(t, "testdata/everything.yaml"), s, "Bind leaves the step alone")
	assert.Equal(t, "sleep ${took}", s.Steps[3].String())
	assert.Equal(t, int64(3), steps[4].Apply[0].Object["size"])
	assert.JSONEq(t, `{"spec": {"replicas": 3, "suspend": true, "gone": null}}`, string(steps[5].Patch.Merge))
	assert.JSONEq(t, `[{"op": "add", "path": "/metadata/labels/a~1b", "value": "3 pods"}]`, string(steps[6].Patch.JSON))
	assert.Equal(t, 3, steps[16].Fault.Count)
	assert.Equal(t, `wait until ready
let count, old, took
sleep 1m30s
sleep 1m
apply configmap/of-demo-abc
patch rayservice/demo
patch raycluster/demo-abc
replace "1.10" with "" in rayservice/demo
rollout demo
revert default/demo
wait until present("raycluster/demo-abc")
delete raycluster/demo-abc
start operator v1.8.0 with new args
restart the operator
apply CRDs current
fault pod-kill (demo, active, head) for 2m
fault api-errors (dashboard-exposure, create/update) for 1m
assert size(objects("pod")) == 3`, strings.Join(lines, "\n"))
}

func TestBindKeepsValuesAsData(t *testing.T) {
	s := parse(t, minimal+"steps:\n- let: {a: 1, b: 1}\n- patch: {target: pod/p, merge: {x: ${a}, z: ${b}, '${a}': $${a} ${HOME}}}")
	bound, err := s.Steps[1].Bind(map[string]any{"a": `", ${b}`, "b": map[string]any{"k": []any{1.5}}})
	require.NoError(t, err)
	assert.JSONEq(t, `{"x": "\", ${b}", "z": {"k": [1.5]}, "\", ${b}": "${a} ${HOME}"}`, string(bound.Patch.Merge))
}

func TestBindRefusesWhatLoadWould(t *testing.T) {
	for step, want := range map[string]string{
		"sleep: ${a}":                         `"soon" is not a duration`,
		"delete: ${a}":                        "write kind/name",
		"fault: {kind: pod-kill, role: ${a}}": `unknown role "soon"`,
		"operator: {release: ${a}}":           "is not a release",
		"patch: {target: a/b, merge: ${a}}":   "a merge patch is a map",
	} {
		_, err := parse(t, minimal+"steps:\n- let: {a: 1}\n- "+step).Steps[1].Bind(map[string]any{"a": "soon"})
		requireBadInput(t, err)
		require.ErrorContains(t, err, "s.yaml:6: ")
		assert.ErrorContains(t, err, want)
	}
}
