package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/raysim/raysim/internal/checkname"
	"github.com/raysim/raysim/internal/golden"
	"github.com/raysim/raysim/internal/words"
)

// TestMain lets the test binary stand in for raysim.
func TestMain(m *testing.M) {
	if os.Getenv("BE_RAYSIM") != "" {
		main()
	}
	m.Run()
}

type invocation struct {
	code           exitCode
	stdout, stderr string
}

func invoke(t *testing.T, args ...string) invocation {
	t.Helper()
	var stdout, stderr bytes.Buffer
	code := execute(t.Context(), args, strings.NewReader(""), &stdout, &stderr)
	return invocation{code, stdout.String(), stderr.String()}
}

func scenarioFile(t *testing.T, body string) string {
	file := filepath.Join(t.TempDir(), "scenario.yaml")
	require.NoError(t, os.WriteFile(file, []byte("apiVersion: raysim/v1\nkind: Scenario\nmanifests: [library:manifests/ranker.yaml]\n"+body), 0o600))
	return file
}

func TestTranscripts(t *testing.T) {
	const screen = 45
	for name, args := range map[string]string{
		"blue-green":      "run blue-green",
		"gpu-shortage":    "run gpu-shortage",
		"rollback-midway": "run rollback-midway",
		"suite":           "run blue-green gpu-shortage",
		"verbose":         "run incremental --verbose",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := invoke(t, strings.Fields(args)...)
			assert.Equal(t, exitOK, result.code, result.stderr)
			golden.Equal(t, filepath.Join("testdata", name+".txt"), result.stdout)
			assert.NotContains(t, result.stdout, "\x1b", "colour is for terminals")
			if name != "verbose" {
				assert.LessOrEqual(t, strings.Count(result.stdout, "\n"), screen)
			}
		})
	}
}

func TestTheReadmeShowsRealOutput(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	example := regexp.MustCompile("(?s)(```console\n\\$ go run ./cmd/raysim ([^\n]+)\n).*?```")
	parts := example.FindStringSubmatch(string(readme))
	require.NotNil(t, parts)
	output, _, _ := strings.Cut(invoke(t, strings.Fields(parts[2])...).stdout, "\nAssumptions")
	golden.Equal(t, "../../README.md", strings.Replace(string(readme), parts[0], parts[1]+output+"…\n```", 1))
}

func TestJSONHasTheDocumentedNames(t *testing.T) {
	t.Parallel()
	var document struct {
		APIVersion, Kind string
		Runs             []map[string]json.RawMessage
	}
	require.NoError(t, json.Unmarshal([]byte(invoke(t, "run", scenarioFile(t, ""), "-o", "json").stdout), &document))
	assert.Equal(t, "raysim/v1 Report", document.APIVersion+" "+document.Kind)
	run := document.Runs[0]
	for _, field := range strings.Fields("scenario seed verdict digest virtualSeconds operators crds varied checks metrics services assumptions cost") {
		assert.Contains(t, run, field)
	}
	assert.Regexp(t, `"upgradeSeconds": null`, string(run["metrics"]))
	for _, name := range checkname.All() {
		assert.Contains(t, string(run["checks"]), `"`+name+`"`)
	}
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	failing, unfinished := scenarioFile(t, `steps: [{assert: "false"}]`), scenarioFile(t, "maxDuration: 1s")
	mistaken := scenarioFile(t, "steps: [{revert: ranker}]")
	savedAs := func(form encoding.Encoding) string {
		content, err := form.NewEncoder().Bytes([]byte(`{"apiVersion": "raysim/v1", "kind": "Scenario", "manifests": "library:manifests/ranker.yaml"}`))
		require.NoError(t, err)
		file := filepath.Join(t.TempDir(), "scenario.json")
		require.NoError(t, os.WriteFile(file, content, 0o600))
		return file
	}
	inJSON, marked, wide := savedAs(unicode.UTF8), savedAs(unicode.UTF8BOM), savedAs(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))
	for _, c := range []struct {
		args []string
		code exitCode
		says string
	}{
		{[]string{"run", unfinished}, exitInconclusive, ""},
		{[]string{"run", unfinished, failing}, exitFailed, ""},
		{[]string{"run", failing, mistaken}, exitBadInput, "scenario.yaml:4: no earlier step"},
		{[]string{"run", scenarioFile(t, "stpes: []")}, exitBadInput, `scenario.yaml:4: .*steps`},
		{[]string{"validate", scenarioFile(t, "steps: [{sleep: 5}]")}, exitBadInput, "scenario.yaml:4: .*duration"},
		{[]string{"validate", "library"}, exitOK, ""},
		{[]string{"run", "blue-gren"}, exitBadInput, "blue-green"},
		{[]string{"run", "blue-green", "--operator", "1.8.0"}, exitBadInput, "v1.8.0"},
		{[]string{"run", "blue-green", "--backend", "kind"}, exitBadInput, "sim or envtest"},
		{[]string{"run", "blue-green", "-o", "xml"}, exitBadInput, "no format"},
		{[]string{"run", "blue-green", "--report", filepath.Join(failing, "out.json")}, exitBadInput, "cannot be written"},
		{[]string{"run", inJSON, "--report", inJSON}, exitBadInput, "holds a Scenario"},
		{[]string{"run", marked, "--report", marked}, exitBadInput, "holds a Scenario"},
		{[]string{"run", wide, "--report", wide}, exitBadInput, "holds a Scenario"},
		{[]string{"run"}, exitBadInput, "--help"},
		{[]string{"rnu"}, exitBadInput, "Did you mean"},
		{[]string{"explore", "blue-green", "--faults", "gremlins", "--out", t.TempDir()}, exitBadInput, "pod-kill"},
		{[]string{"version"}, exitOK, ""},
		{[]string{"schema"}, exitOK, ""},
		{[]string{"list", "gpu"}, exitOK, ""},
		{[]string{"operators", "list"}, exitOK, ""},
		{[]string{"completion", "bash"}, exitOK, ""},
	} {
		result := invoke(t, c.args...)
		assert.Equal(t, c.code, result.code, "%v: %s", c.args, result.stderr)
		assert.Regexp(t, c.says, result.stderr, c.args)
		if c.code == exitOK {
			assert.NotEmpty(t, result.stdout, c.args)
		}
	}
}

func TestAnOperatorThatCannotBeHadSaysWhatToDo(t *testing.T) {
	t.Setenv("RAYSIM_CACHE", t.TempDir())
	t.Setenv("GOPROXY", "off")
	result := invoke(t, "run", "blue-green", "--operator", "v9.9.9")
	assert.Equal(t, exitBroken, result.code)
	assert.Contains(t, result.stderr, "v9.9.9 cannot be had. Check the version")

	t.Setenv("PATH", t.TempDir())
	result = invoke(t, "run", "blue-green")
	assert.Equal(t, exitBroken, result.code)
	assert.Contains(t, result.stderr, "Install Go")
}

func TestLogsAreStampedInVirtualTime(t *testing.T) {
	t.Parallel()
	result := invoke(t, "run", scenarioFile(t, ""), "--logs")
	assert.Regexp(t, `(?m)^ +2\.2\d\ds kuberay .*"ts":"2026-01-01T00:00:02\.2`, result.stderr)
}

func TestTheReplayCommandKeepsTextAsText(t *testing.T) {
	assert.Equal(t, `raysim 'a b' 'it'\''s' '$(x)' '=y' k=v ''`, words.Shell("raysim", "a b", "it's", "$(x)", "=y", "k=v", ""))
}
