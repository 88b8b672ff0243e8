package scenarios

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/raysim/raysim/internal/golden"
	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/spec"
)

func TestDefaults(t *testing.T) {
	inFolder(t, map[string]string{"dir/first.try.yaml": header + "manifests: m.yaml\naddons: [{path: ../extra}]", "dir/m.yaml": service, "extra/main.go": ""})
	extra, err := filepath.Abs("extra")
	require.NoError(t, err)
	s := load(t, "dir/first.try.yaml")
	assert.Equal(t, "dir/first.try.yaml", s.Origin)
	assert.Equal(t, Position{File: "dir/m.yaml", Line: 1}, s.Manifests[0].Position)
	assert.Equal(t, &Scenario{
		APIVersion: "raysim/v1", Kind: "Scenario", Name: "first.try", Seed: 1, Namespace: "default", FieldValidation: "Warn",
		Operator: Operator{Release: Current}, Addons: []Addon{{Name: "extra", Path: extra}},
		Manifests: Manifests{{Object: map[string]any{"apiVersion": "ray.io/v1", "kind": "RayService", "metadata": map[string]any{"name": "demo"}}}},
		Steps:     []Step{{Wait: &Wait{State: Ready}}}, SettleTimeout: spec.Duration(30 * time.Minute), MaxDuration: spec.Duration(24 * time.Hour),
	}, unplaced(s))
}

func TestExplicitlyEmptyIsNotTheDefault(t *testing.T) {
	s := parse(t, minimal+"seed: 0\nsteps: []\ntraffic: []")
	assert.Zero(t, s.Seed)
	assert.Equal(t, []Step{}, s.Steps)
	assert.Equal(t, []spec.Source{}, s.Traffic)
	requireRoundTrip(t, s)
}

func TestEveryFormIsReadAndWritten(t *testing.T) {
	s := load(t, "testdata/everything.yaml")
	assert.Equal(t, map[string]string{"ENABLE_ZERO_DOWNTIME": "false", "EMPTY": ""}, s.Operator.Env)
	assert.Equal(t, spec.Rate{{RPS: 20}}, s.Traffic[0].RPS)
	assert.Equal(t, "1.10", s.Steps[7].Replace.From)
	assert.Equal(t, Position{File: "testdata/everything.yaml", Line: 45}, s.Steps[0].Position)
	written := object.Object(s.Manifests[0].Object).Map("spec")
	assert.Equal(t, "ranker:1.10", written.Text("image"))
	assert.Equal(t, "echo $HOME ${UNDECLARED} ${tag}", written.Text("command"))
	require.NoError(t, s.Validate())
	golden.Equal(t, "testdata/everything.golden", string(requireRoundTrip(t, s)))
}

func TestLibraryLoads(t *testing.T) {
	require.Contains(t, Library(), "blue-green")
	inFolder(t, nil)
	for _, name := range Library() {
		s := load(t, name)
		assert.Equal(t, name, s.Origin)
		assert.Equal(t, name, s.Name)
		requireRoundTrip(t, s)
	}
}

func TestHowAFileWasSavedDoesNotMatter(t *testing.T) {
	clean, err := os.ReadFile("library/manifests/ranker.yaml")
	require.NoError(t, err)
	scenario := header + "description: Café\nmanifests: [m.yaml]\ntraffic:\n  - {rps: 5}\n"
	wide := func(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			require.NoError(t, err)
			return encoded
		}
	}
	inFolder(t, map[string]string{"s.yaml": scenario, "m.yaml": string(clean)})
	want := unplaced(load(t, "s.yaml"))
	for name, save := range map[string]func(string) string{
		"byte-order mark":    func(text string) string { return "\uFEFF" + text },
		"joined with cat":    func(text string) string { return "\uFEFF---\n\uFEFF" + text },
		"CRLF":               func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":                 func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"PowerShell":         wide(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 big-endian":  wide(unicode.BigEndian, unicode.UseBOM),
		"UTF-16 and no mark": wide(unicode.LittleEndian, unicode.IgnoreBOM),
		"Helm": func(text string) string {
			return "---\n# Source: a.yaml\n\n---\n# Source: b.yaml\n" + text + "---\n...\n"
		},
		"JSON": func(text string) string {
			encoded, err := yaml.YAMLToJSON([]byte(text))
			require.NoError(t, err)
			return strings.NewReplacer(`{"`, "{\n\t\"", "/", `\/`).Replace(string(encoded))
		},
	} {
		inFolder(t, map[string]string{"s.yaml": save(scenario), "m.yaml": save(string(clean))})
		assert.Equal(t, want, unplaced(load(t, "s.yaml")), name)
		found, err := Find([]string{"."})
		require.NoError(t, err)
		assert.Equal(t, []string{"s.yaml"}, found, name)
	}
}

func TestAnchorsAndMergeKeys(t *testing.T) {
	s := parse(t, minimal+"traffic:\n- &a {rps: 5, path: /a}\n- {path: /b, <<: *a}\n- *a", "traffic[2].path=/c")
	rate := spec.Rate{{RPS: 5}}
	assert.Equal(t, []spec.Source{{RPS: rate, Path: "/a"}, {RPS: rate, Path: "/b"}, {RPS: rate, Path: "/c"}}, s.Traffic)
}

func TestReferencesInManifestFilesAreText(t *testing.T) {
	script := "run ${tag} $${tag} ${old} {{ bos_token }}"
	inFolder(t, map[string]string{"m.yaml": service + "spec: {script: '" + script + "'}"})
	s := parse(t, header+"params: {tag: 1}\nmanifests: m.yaml\nsteps: [{let: {old: '1'}}, {apply: m.yaml}]")
	requireRoundTrip(t, s)
	step, err := s.Steps[1].Bind(map[string]any{"old": int64(1)})
	require.NoError(t, err)
	assert.Equal(t, script, object.Object(s.Manifests[0].Object).Text("spec", "script"))
	assert.Equal(t, script, object.Object(step.Apply[0].Object).Text("spec", "script"))
}

func TestPathsFollowALinkedFolder(t *testing.T) {
	inFolder(t, map[string]string{"real/cases/s.yaml": header + `manifests: ..\m.yaml`, "real/m.yaml": service})
	require.NoError(t, os.Symlink("real/cases", "link"))
	assert.Equal(t, "real/m.yaml", load(t, "link/s.yaml").Manifests[0].Position.File)
}

func TestOverridesKeepTheirPath(t *testing.T) {
	dir := inFolder(t, map[string]string{"o.go": "\uFEFFpackage ray\r\n"})
	s := parse(t, minimal+"operator: {overrides: [o.go]}")
	assert.Equal(t, []Override{{Path: filepath.Join(dir, "o.go"), Code: []byte("package ray\n")}}, s.Operator.Overrides)
	requireRoundTrip(t, s)
}

func TestServicesThatMayBeNamed(t *testing.T) {
	s := parse(t, header+`manifests:
- {apiVersion: ray.io/v1alpha1, kind: RayService, metadata: {name: demo, namespace: prod}}
- {apiVersion: ray.io/v1, kind: RayCluster, metadata: {name: bare}}
traffic: [{service: late}]
steps:
- rollout: demo
- delete: RayServices.ray.io/prod/demo
- fault: {kind: pod-kill, service: bare}
- apply: {apiVersion: ray.io/v1, kind: RayService, metadata: {name: late}}
- revert: late
- let: {which: '"demo"'}
- rollout: ${which}
`)
	assert.Len(t, s.Steps, 7)
}

func TestCloneSharesNothing(t *testing.T) {
	s := load(t, "testdata/everything.yaml")
	clone := s.Clone()
	require.Equal(t, s, clone)
	clone.Manifests[0].Object["metadata"].(map[string]any)["name"] = "other"
	clone.Operator.Env["A"], clone.Params["rate"][0], *clone.Cluster.Nodes[0].Count = "b", '9', 5
	clone.Traffic[0].RPS[0].RPS, clone.Steps[0].Wait.State, clone.Expect.Fail[0] = 1, Settled, ""
	assert.Equal(t, load(t, "testdata/everything.yaml"), s)
}

var outsidePath = regexp.MustCompile(`\.\.|(^|[\s"'\[{,=:])(~?[/\\])([^m]|$)`)

func FuzzParse(f *testing.F) {
	everything, err := os.ReadFile("testdata/everything.yaml")
	require.NoError(f, err)
	f.Add(string(everything), "cluster.nodes[0].resources.nvidia.com/gpu=2")
	f.Add(minimal+"params: {a: &x [1], b: *x}\ndescription: \" ${a}\\n\"", "params.a={k: v}")
	f.Add(`{"apiVersion": "raysim/v1", "kind": "Scenario", "manifests": ["manifests/ranker.yaml"]}`, "steps[0].wait.until=true")
	f.Fuzz(func(t *testing.T, text, assignment string) {
		if outsidePath.MatchString(text + "\n" + assignment) {
			t.Skip("could name a file outside the repository")
		}
		for _, options := range [][]Option{nil, {Set(assignment)}} {
			s, err := Parse([]byte(text), "library:s.yaml", options...)
			if err != nil {
				requireBadInput(t, err)
				continue
			}
			require.NoError(t, s.Validate())
			requireRoundTrip(t, s)
			for _, step := range s.Steps {
				if _, err := step.Bind(map[string]any{"old": "a", "count": int64(1), "took": time.Second}); err != nil {
					requireBadInput(t, err)
				}
			}
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		if _, err := Load("blue-green"); err != nil {
			b.Fatal(err)
		}
	}
}
