package rayservice

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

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
		for _, difference := range Differences(ServeConfig("---\n"+c.want), ServeConfig("---\n"+c.got), "replicas") {
			paths = append(paths, difference.Path)
		}
		assert.Equal(t, c.paths, paths, c.want)
	}
}

func TestAServeConfigIsTheSameInYAMLAndJSON(t *testing.T) {
	assert.JSONEq(t,
		CanonicalServeConfig(ServeConfig("applications:\n- {name: a, x: 1.0}")),
		CanonicalServeConfig(ServeConfig(`{"target_capacity": 20, "applications": [{"x": 1, "name": "a"}]}`)))
}
