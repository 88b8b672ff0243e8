package main

import (
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatIsMutated(t *testing.T) {
	const code = `package p

func f(n int, err error) bool {
	if err != nil {
		logger.Info("failed", "retry", true)
	}
	if n > 1 && ready {
		n = n - 1
	}
	limit := 1<<63 - 1
	return false
}
`
	mutated, mutants, err := mutate("p.go", code, nil)
	require.NoError(t, err)
	var changes []string
	for _, m := range mutants {
		changes = append(changes, m.change)
	}
	assert.Equal(t, []string{
		"n > 1 && ready → false", "n > 1 && ready → true", "n > 1 → true", "ready → true", "n > 1 → n >= 1",
		"drop n = n - 1", "n - 1 → n + 1", "false → true",
	}, changes)
	assert.Equal(t, strings.Count(code, "\n"), strings.Count(mutated, "\n"), "every line keeps its number")
	_, err = parser.ParseFile(token.NewFileSet(), "p.go", mutated, 0)
	assert.NoError(t, err)
}

func TestASeedChoosesTheSameMechanicalMutants(t *testing.T) {
	mutants := []mutant{{id: 1, kind: plantedBug}}
	for id := 2; id <= 50; id++ {
		mutants = append(mutants, mutant{id: id})
	}
	chosen := func(only string, seed uint64) []mutant {
		some, err := choose(mutants, only, seed, 5)
		require.NoError(t, err)
		return some
	}
	first := chosen("", 1)
	assert.Len(t, first, 5)
	assert.Equal(t, first, chosen("", 1))
	assert.NotEqual(t, first, chosen("", 2))
	assert.Equal(t, []mutant{mutants[0], mutants[6]}, chosen("planted,7", 1))
	_, err := choose(mutants, "51", 1, 5)
	assert.ErrorContains(t, err, "from 1 to 50")
}
