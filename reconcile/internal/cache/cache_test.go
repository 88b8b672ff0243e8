package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestManyWantAnEntryAndOneMakesIt(t *testing.T) {
	c := Cache{Dir: t.TempDir()}
	var made atomic.Int32
	var wanting sync.WaitGroup
	for range 8 {
		wanting.Go(func() {
			path, err := c.Get(t.Context(), "a/b", func(path string) error {
				made.Add(1)
				return os.WriteFile(path, []byte("whole"), 0o600)
			})
			text, _ := os.ReadFile(path)
			assert.Equal(t, "whole", string(text))
			assert.NoError(t, err)
		})
	}
	wanting.Wait()
	assert.EqualValues(t, 1, made.Load())
}

func TestAnInterruptedMakerLeavesNoEntry(t *testing.T) {
	c := Cache{Dir: t.TempDir()}
	_, err := c.Get(t.Context(), "entry", func(path string) error {
		_, visible := c.Find("entry")
		return errors.Join(os.WriteFile(path, []byte("half"), 0o600), map[bool]error{false: context.Canceled}[visible])
	})
	require.ErrorIs(t, err, context.Canceled)
	_, found := c.Find("entry")
	assert.False(t, found)

	// A killed one cannot even clean up.
	litter := filepath.Join(c.Dir, "work", "entry", "123")
	require.NoError(t, os.MkdirAll(litter, 0o700))
	_, err = c.Get(t.Context(), "entry", func(path string) error { return os.WriteFile(path, nil, 0o600) })
	require.NoError(t, err)
	assert.NoDirExists(t, litter)
}

func TestABundledEntryNeedsNoWritableCache(t *testing.T) {
	c := Cache{Dir: os.DevNull, Bundled: t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(c.Bundled, "entry"), nil, 0o600))
	path, err := c.Get(t.Context(), "entry", nil)
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(c.Bundled, "entry"), path)

	_, err = c.Get(t.Context(), "other", nil)
	assert.ErrorContains(t, err, "RAYSIM_CACHE")
}
