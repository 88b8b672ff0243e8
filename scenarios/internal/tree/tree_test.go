package tree_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/raysim/raysim/scenarios/internal/tree"
)

var samples = []string{
	"a: [yes, No, on, OFF, y, n, 'yes', true, tRue, ~, null, '', !!str on, !!bool yes]",
	"a: [0644, 0o17, 0x1F, 0b11, 1_000, 089, +1, -0, 1.0, 1.10, 1e3, .5, 1e30, 9223372036854775808, 1:30, 1.2.3, 0x, !!float 1, !!int '2']",
	"a: [2024-01-02, 2024-01-02T03:04:05Z, 2024-01-02 03:04:05]",
	"{y: 1, 010: 2, 1.50: 3, 'no': 4, 2024-01-02: 5}",
	"base: &b {x: 1, z: 2}\nbefore: {<<: *b, x: 3}\nafter: {x: 3, <<: *b}\nboth: {<<: [{x: 4}, *b]}\ntext: {'<<': 1}",
	"a: |\n  {{ bos }} ${HOME}\n   two\n\nb: >-\n  one\n  two\nc: !!binary aGk=\nd: !Ref e",
	`{"a": [" lead\n", "\n", "trail \nx", "\t", "é\u2028", "- a", "a?b", "#", "a: b", "${a}", "---"], "b": {"": 1.5e-7}}`,
}

func plain(t *testing.T, text []byte) any {
	t.Helper()
	documents, err := tree.Parse(text, &tree.Source{})
	require.NoError(t, err, string(text))
	value, err := documents[0].Plain()
	require.NoError(t, err)
	return value
}

func asKubectlReads(t *testing.T, text []byte) any {
	t.Helper()
	encoded, err := yaml.YAMLToJSON(text)
	require.NoError(t, err, string(text))
	var value any
	require.NoError(t, json.Unmarshal(encoded, &value))
	return value
}

func TestValuesMeanWhatTheyMeanToKubectl(t *testing.T) {
	for _, sample := range samples {
		assert.Equal(t, asKubectlReads(t, []byte(sample)), plain(t, []byte(sample)), sample)
	}
}

func TestJSONThatYAMLRefuses(t *testing.T) {
	documents, err := tree.Parse([]byte("{\"a\": \"\\ud83d\\ude00\"}\n{\n\t\"b\":\n1}"), &tree.Source{})
	require.NoError(t, err)
	require.Len(t, documents, 2)
	assert.Equal(t, "😀", documents[0].TextOf("a"))
	assert.Equal(t, 3, documents[1].Get("b").Line)
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		text  string
		line  int
		cause string
	}{
		{"a: 1\nb:\n  c: 1\n  d: 1\n e: 1\nf: 1", 5, "invalid YAML"},
		{"a: 1\nb: *gone\nc: 1", 2, "unknown anchor"},
		{"a: 1\nb: caf\xe9", 2, "0xE9 is not UTF-8"},
		{"a: 1\n\x1b[32mb: 1", 2, "control character"},
		{"a:\u00a01\nb: 1", 1, "no-break space"},
		{"```yaml\na: 1\n```", 1, "code fence"},
		{"a: 1\nb: {{ .x }}", 2, "unexpanded template"},
		{"a: 1\n{{- if .x }}\nb: 1\n{{- end }}", 2, "unexpanded template {{- if .x }}"},
		{"a:\n  b: {{ .x }}-svc", 2, "unexpanded template {{ .x }}"},
		{"a: |\n  {{ chat }}\nb: c: d", 3, "invalid YAML"},
		{"{\"a\": 1,\n\"a\": 2}", 2, `duplicate key "a", first on line 1`},
		{"a: {<<: 1}", 1, "needs a map"},
		{"yes: 1\non: 2", 2, `duplicate key "true"`},
		{"a: 1\nb: .nan", 2, "not a number that JSON can hold"},
		{strings.Repeat("[", 300) + strings.Repeat("]", 300), 1, "nested deeper"},
	} {
		documents, err := tree.Parse([]byte(c.text), &tree.Source{})
		if err == nil {
			_, err = documents[0].Plain()
		}
		if found := new(*tree.Error); assert.ErrorAs(t, err, found, c.text) {
			assert.Equal(t, c.line, (*found).Place.Line, c.text)
			assert.Contains(t, (*found).Cause, c.cause)
		}
	}
}

func requireReadsBack(t *testing.T, value map[string]any) {
	t.Helper()
	written, err := tree.FromPlain(tree.Place{}, value).YAML()
	require.NoError(t, err)
	require.Equal(t, value, plain(t, written), string(written))
	require.Equal(t, value, asKubectlReads(t, written), string(written))
}

func TestAwkwardTextReadsBack(t *testing.T) {
	pieces := append(strings.Fields(`a y no null ~ 0 1 . e _ - --- ... : # ? , [ ] { } {{ ${a} ' " \ ! & * | > % @ << = 0x 2024-01-02`),
		" ", "\n", "\n", "\t", "\r", "\x00", "\u0085", "\u00a0", "\uFEFF", "\uE000", "😀")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := ""
		for range random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		requireReadsBack(t, map[string]any{text: text, "flow": []any{text, map[string]any{text: text, "z": nil}}, "list": []any{text}})
	}
}

func FuzzWrittenYAMLReadsBack(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		documents, err := tree.Parse(text, &tree.Source{})
		if err != nil {
			require.ErrorAs(t, err, new(*tree.Error))
		}
		for _, document := range documents {
			value, err := document.Plain()
			if err != nil {
				continue
			}
			requireReadsBack(t, map[string]any{"value": value})
		}
	})
}
