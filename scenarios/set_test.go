package scenarios

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSetEqualsEditingTheFile(t *testing.T) {
	inFolder(t, map[string]string{"m.yaml": service})
	for _, c := range []struct{ before, set, after string }{
		{"cluster: {nodes: [{name: a}]}", "cluster.nodes[0].count=3", "cluster: {nodes: [{name: a, count: 3}]}"},
		{"", "cluster.nodes[0].resources.nvidia.com/gpu=1", "cluster: {nodes: [{name: pool0, resources: {nvidia.com/gpu: 1}}]}"},
		{"", `cluster.nodes[0].resources."nvidia.com/gpu"=1`, "cluster: {nodes: [{name: pool0, resources: {nvidia.com/gpu: 1}}]}"},
		{"params: {r: 1}\ntraffic: [{rps: ${r}}]", "params.r=20", "params: {r: 20}\ntraffic: [{rps: 20}]"},
		{"params: {r: 1}", "traffic[0].rps=${r}", "params: {r: 1}\ntraffic: [{rps: 1}]"},
		{"params: {o: {a.b: 1}}", "params.o.a.b=2", "params: {o: {a.b: 2}}"},
		{"", "timing.podStart=1m", "timing: {podStart: 1m}"},
		{"timing: {podStart: 1m}", "timing.podStart.max=2m", "timing: {podStart: {min: 1m, max: 2m}}"},
		{"", "timing.podStart={min: 1s, max: 2s}", "timing: {podStart: {min: 1s, max: 2s}}"},
		{"", "operator.env.X=false", `operator: {env: {X: "false"}}`},
		{"operator: {env: {X: a, Z: b}}", "operator.env.X=null", "operator: {env: {Z: b}}"},
		{"operator: {args: [--a]}", "operator.args[1]=--gates=A=true,B=false", `operator: {args: [--a, "--gates=A=true,B=false"]}`},
		{"operator: {path: gone}", "operator.release=v1.5.1", "operator: {release: v1.5.1}"},
		{"operator: {release: v1.5.1}", "operator.path=.", "operator: {path: .}"},
		{"crds: {files: gone, gatewayAPI: none}", "crds.release=v1.5.1", "crds: {release: v1.5.1, gatewayAPI: none}"},
		{"", `steps[0].assert=!present("pod/a") ? true : false`, `steps: [{assert: '!present("pod/a") ? true : false'}]`},
		{"", `description="a: b"`, `description: "a: b"`},
		{"seed: 5", "seed=0", "seed: 0"},
		{"steps: [{apply: library:manifests/ranker.yaml}]", "steps[0].apply[1]=m.yaml", "steps: [{apply: [library:manifests/ranker.yaml, m.yaml]}]"},
	} {
		assert.Equal(t, unplaced(parse(t, minimal+c.after)), unplaced(parse(t, minimal+c.before, c.set)), c.set)
	}
}

func TestSetErrorsNameTheFlag(t *testing.T) {
	for assignment, want := range map[string]string{
		"seed":                     "expected path=value",
		"a..b=1":                   "is not a path",
		"clustr.platform=a":        `did you mean "cluster"?`,
		"params.stpe=1":            `unknown param "stpe"; did you mean "step"?`,
		"params={other: 1}":        `unknown param "other"`,
		"params.step=many":         `steps[0].sleep: "many" is not a duration`,
		"timing.podstart=1s":       `did you mean "podStart"?`,
		"cluster.nodes[1].count=1": "has 0 item(s), so the next is [0], not [1]",
		"cluster.nodes.count=1":    "as in cluster.nodes[0]",
		"cluster[0]=1":             "is not a list",
		"seed.a=1":                 "is a single value",
		"description=caf\xe9":      "not UTF-8",
		"seed=":                    "expected a whole number",
		"traffic=[":                "invalid YAML",
		"manifests[0].spec.a=1":    "not a map",
		"operator.release=1.5.1":   "write v1.5.1",
		"traffic[0].service=nope":  "unknown service",
	} {
		_, err := Parse([]byte(minimal+"params: {step: 1s}\nsteps: [{sleep: ${step}}]"), "s.yaml", Set(assignment))
		requireBadInput(t, err)
		require.ErrorContains(t, err, "--set "+assignment+": ")
		assert.ErrorContains(t, err, want)
	}
}

func TestSetPathsStartAtTheWorkingDirectory(t *testing.T) {
	dir := inFolder(t, map[string]string{"sub/s.yaml": header + "params: {file: x}\nmanifests: ${file}", "m.yaml": service, "kuberay/go.mod": ""})
	assert.Equal(t, "m.yaml", load(t, "sub/s.yaml", "params.file=m.yaml").Manifests[0].Position.File)
	assert.Equal(t, filepath.Join(dir, "kuberay"), load(t, "blue-green", "operator.path=kuberay").Operator.Path)
	t.Setenv("HOME", dir)
	assert.Equal(t, filepath.Join(dir, "kuberay"), load(t, "blue-green", "operator.path=~/kuberay").Operator.Path)
}
