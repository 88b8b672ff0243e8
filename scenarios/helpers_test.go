package scenarios

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	header = "apiVersion: raysim/v1\nkind: Scenario\n"
	// minimal is three lines long.
	minimal = header + "manifests: library:manifests/ranker.yaml\n"
	service = "apiVersion: ray.io/v1\nkind: RayService\nmetadata: {name: demo}\n"
)

// inFolder makes a new folder with these files the working directory.
func inFolder(t *testing.T, contents map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range contents {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	t.Chdir(dir)
	return dir
}

func sets(assignments []string) []Option {
	var options []Option
	for _, assignment := range assignments {
		options = append(options, Set(assignment))
	}
	return options
}

func parse(t *testing.T, text string, assignments ...string) *Scenario {
	t.Helper()
	scenario, err := Parse([]byte(text), "s.yaml", sets(assignments)...)
	require.NoError(t, err)
	return scenario
}

func load(t *testing.T, name string, assignments ...string) *Scenario {
	t.Helper()
	scenario, err := Load(name, sets(assignments)...)
	require.NoError(t, err)
	return scenario
}

// requireBadInput holds err to the contract: one *Error or several joined, each with a file and a cause.
func requireBadInput(t *testing.T, err error) {
	t.Helper()
	all := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		all = joined.Unwrap()
	}
	for _, one := range all {
		bad, ok := errors.AsType[*Error](one)
		require.True(t, ok, "not an *Error: %v", one)
		require.NotEmpty(t, bad.Position.File, bad.Cause)
		require.NotEmpty(t, bad.Cause)
	}
}

// unplaced returns a copy with no trace of where the scenario was written.
func unplaced(s *Scenario) *Scenario {
	s = s.Clone()
	s.Origin = ""
	clearPositions(reflect.ValueOf(s))
	return s
}

func clearPositions(value reflect.Value) {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Slice:
		for _, item := range value.Seq2() {
			clearPositions(item)
		}
	case reflect.Struct:
		if value.Type() == positionType {
			value.SetZero()
		}
		for _, field := range value.Fields() {
			if field.CanSet() {
				clearPositions(field)
			}
		}
	}
}

func requireRoundTrip(t *testing.T, s *Scenario) []byte {
	t.Helper()
	text, err := s.Marshal()
	require.NoError(t, err)
	again, err := Parse(text, "/elsewhere/copy.yaml")
	require.NoError(t, err, string(text))
	require.Equal(t, unplaced(s), unplaced(again), string(text))
	return text
}
