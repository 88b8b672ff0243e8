package scenarios

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadManifests(t *testing.T) {
	inFolder(t, map[string]string{
		"chart/b.YML":              service + "---\n" + service,
		"chart/a/list.json":        `{"apiVersion": "v1", "kind": "SecretList", "items": [` + "\n" + `{"metadata": {"name": "s"}}]}`,
		"chart/empty.yaml":         "apiVersion: v1\nkind: List\nitems: []",
		"chart/scenario.yaml":      minimal,
		"chart/kustomization.yaml": "resources: []",
		"chart/.git/config.yaml":   "{",
		"chart/README.md":          "{",
	})
	manifests, err := ReadManifests([]string{"chart", "-"},
		strings.NewReader("kind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: '{{ .Values.a }}'}}"))
	require.NoError(t, err)
	var found []string
	for _, manifest := range manifests {
		found = append(found, manifest.Position.String()+" "+manifest.ref("").String())
	}
	assert.Equal(t, []string{"chart/a/list.json:2 secret/s", "chart/b.YML:1 rayservice/demo", "standard input:3 configmap/c"}, found)
}

func TestBadManifests(t *testing.T) {
	for text, want := range map[string]string{
		"":                ": no Kubernetes object found",
		"replicaCount: 2": ":1: the object has no apiVersion",
		"Error: no chart": ":1: the object has no apiVersion",
		"just text":       ":1: expected a Kubernetes object",
		minimal:           ":1: this is a raysim Scenario",
		service + service: `:4: duplicate key "apiVersion", first on line 1; is a --- missing`,
		"apiVersion: v1\nkind: Secret\nmetadata: {name: 123}":              ":1: the object's metadata.name must be text",
		"apiVersion: v1\nkind: Secret\nmetadata: {name: '{{ name }}'}":     ":3: unexpanded template {{ name }}",
		service + "spec:\n  image: repo:{{ .Values.tag }}":                 ":5: unexpanded template {{ .Values.tag }}",
		service + "spec:\n  containers:\n  - image: '{{ image }}'":         ":6: unexpanded template {{ image }}",
		service + "spec: {groups: [{replicas: 200, numOfHosts: 200}]}":     ":1: rayservice/demo: replicas times numOfHosts is 40000",
		service + "spec: {serveConfigV2: 'num_replicas: 1000000'}":         ":1: rayservice/demo: num_replicas is 1000000",
		"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization": ":1: this is a kustomization",
	} {
		_, err := ReadManifests([]string{"-"}, strings.NewReader(text))
		requireBadInput(t, err)
		require.ErrorContains(t, err, "standard input"+want)
	}
	_, err := ReadManifests([]string{"gone.yaml"}, nil)
	require.EqualError(t, err, "gone.yaml: no such file or folder")
	_, err = ReadManifests([]string{"-"}, strings.NewReader(service+"spec: {groups: [{replicas: 1, maxReplicas: 2147483647}]}"))
	assert.NoError(t, err, "KubeRay's own default is no request for pods")
}

func TestForManifests(t *testing.T) {
	inFolder(t, map[string]string{
		"base.yaml": header + "seed: 9\ntraffic: [{service: demo}]",
		"full.yaml": header + "seed: 9\nmanifests: gone.yaml\nsteps: [{rollout: other}]",
	})
	manifests, err := ReadManifests([]string{"-"}, strings.NewReader(service))
	require.NoError(t, err)
	for base, name := range map[string]string{"": "demo", "base.yaml": "base", "full.yaml": "full"} {
		s, err := ForManifests(manifests, base, Set("namespace=prod"))
		require.NoError(t, err)
		assert.Equal(t, name, s.Name)
		assert.Equal(t, "prod", s.Namespace)
		assert.Equal(t, base != "", s.Seed == 9)
		assert.Equal(t, manifests, s.Manifests)
		assert.Equal(t, []Step{{Wait: &Wait{State: Ready}}}, unplaced(s).Steps)
		requireRoundTrip(t, s)
	}
	_, err = ForManifests(nil, "")
	requireBadInput(t, err)
}

func TestFind(t *testing.T) {
	inFolder(t, map[string]string{
		"cases/b.yaml":        minimal,
		"cases/a/deep.yml":    minimal,
		"cases/broken.yaml":   header + "steps: [",
		"cases/latin1.yaml":   header + "description: caf\xe9",
		"cases/typo.yaml":     "apiVersion: raysim/v1\nkind: Scenaro",
		"cases/manifest.yaml": service + "data: |\n  kind: Scenario",
		"cases/template.yaml": "{{ if }}\n" + service,
		"cases/report.json":   `{"apiVersion": "raysim/v1", "kind": "Report"}`,
		"cases/notes.txt":     minimal,
		"manifests/m.yaml":    service,
	})
	found, err := Find([]string{"blue-green", "cases", "./cases/b.yaml", "manifests/m.yaml"})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"blue-green", "cases/a/deep.yml", "cases/b.yaml", "cases/broken.yaml", "cases/latin1.yaml", "cases/typo.yaml", "manifests/m.yaml",
	}, found)

	found, err = Find([]string{"library"})
	require.NoError(t, err)
	assert.Equal(t, Library(), found)

	_, err = Find([]string{"manifests", "bluegreen"})
	requireBadInput(t, err)
	assert.Regexp(t, `^manifests: no scenario in this folder.*\nbluegreen: .*did you mean "blue-green"\?$`, err.Error())
}

func TestFilesComeBeforeTheLibrary(t *testing.T) {
	inFolder(t, map[string]string{"blue-green": minimal + "name: mine"})
	assert.Equal(t, "mine", load(t, "blue-green").Name)
	found, err := Find([]string{"library"})
	require.NoError(t, err)
	assert.Contains(t, found, "library:blue-green")
	assert.Equal(t, "blue-green", load(t, "library:blue-green").Name)

	inFolder(t, map[string]string{"library/own.yaml": minimal})
	found, err = Find([]string{"library"})
	require.NoError(t, err)
	assert.Equal(t, []string{"library/own.yaml"}, found)
}

func FuzzReadManifests(f *testing.F) {
	f.Add(service + "spec: {a: &a [yes, 0644], b: *a}\n---\nkind: List\nitems: [{apiVersion: v1, kind: A, metadata: {name: a}}]")
	f.Add("\xff\xfek\x00:\x00")
	f.Fuzz(func(t *testing.T, text string) {
		manifests, err := ReadManifests([]string{"-"}, strings.NewReader(text))
		var s *Scenario
		if err == nil {
			s, err = ForManifests(manifests, "")
		}
		if err != nil {
			requireBadInput(t, err)
			return
		}
		requireRoundTrip(t, s)
	})
}
