package object

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func parsed(t *testing.T, text string) Object {
	var fields map[string]any
	require.NoError(t, yaml.Unmarshal([]byte("---\n"+text), &fields))
	return fields
}

func TestDifferences(t *testing.T) {
	for _, c := range []struct {
		want, got string
		paths     []string
	}{
		{"{a: 0, b: {}, c: [], d: '', e: false}", "{f: {g: null}}", nil},
		{"{resources: {limits: {cpu: 1, memory: 1Gi}}}", "{resources: {limits: {cpu: 1000m, memory: 1024Mi}}}", nil},
		{"{tag: '1.10'}", "{tag: '1.1'}", []string{"tag"}},
		{"{groups: [{max: 9, replicas: 1}, {name: new}]}", "{groups: [{max: 4, replicas: 2}]}", []string{"groups[0].max", "groups[1].name"}},
		{"{}", "{left: {over: 1}}", []string{"left.over"}},
	} {
		var paths []string
		for _, difference := range Differences(parsed(t, c.want), parsed(t, c.got), "replicas") {
			paths = append(paths, difference.Path.String())
		}
		assert.Equal(t, c.paths, paths, c.want)
	}
}

func TestAZeroIsAnEdit(t *testing.T) {
	want := []Difference{{Path: Path{{"a", -1}}, Want: int64(0)}, {Path: Path{{"e", -1}, {Index: 0}}, Want: false}}
	assert.Equal(t, want, Edits(parsed(t, "{a: 0, b: {}, c: [], d: '', e: [false]}"), nil))
}

func TestQuantitiesAreAlikeOnceAControllerHasRewrittenThem(t *testing.T) {
	pod := func(divisor, overhead any) Object {
		return Object{}.With(divisor, "resourceFieldRef", "divisor").With(overhead, "overhead", "cpu")
	}
	assert.Empty(t, Differences(pod(nil, "0.5"), pod("0", "500m")))
	assert.Empty(t, Differences(pod(int64(1), nil), pod("1", nil)))
	assert.Len(t, Differences(pod("1m", "1"), pod("0", "2")), 2)
}
