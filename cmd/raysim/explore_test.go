package main

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnExplorationInShardsIsTheWholeOne(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	explore := []string{"explore", scenarioFile(t, ""), "--faults", "pod-kill", "--max-runs", "4", "--out", dir, "-o", "json"}
	whole := invoke(t, explore...)
	first, second := filepath.Join(dir, "1.json"), filepath.Join(dir, "2.json")
	invoke(t, append(explore, "--shard", "1/2", "--report", first)...)
	invoke(t, append(explore, "--shard", "2/2", "--report", second)...)
	merged := invoke(t, "merge", second, first, "-o", "json")

	cost := regexp.MustCompile(`"cost": \{[^}]*\}`)
	assert.Equal(t, cost.ReplaceAllString(whole.stdout, ""), cost.ReplaceAllString(merged.stdout, ""))
	assert.Equal(t, []exitCode{exitFailed, exitFailed}, []exitCode{whole.code, merged.code})

	findings, _ := filepath.Glob(filepath.Join(dir, "*.yaml"))
	require.NotEmpty(t, findings)
	assert.Equal(t, exitFailed, invoke(t, "run", findings[0]).code)
}
