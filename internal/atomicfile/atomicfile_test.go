package atomicfile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWriteKeepsLinksAndPermissionsAndLeavesNothingElse(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	require.NoError(t, os.WriteFile(file, []byte("old"), 0o600))
	require.NoError(t, os.Symlink(file, link))
	require.NoError(t, Check(link))
	require.NoError(t, CheckFolder(filepath.Join(dir, "new")))
	require.NoError(t, Write(link, []byte("new")))

	text, _ := os.ReadFile(file)
	info, _ := os.Stat(file)
	entries, _ := os.ReadDir(dir)
	assert.Equal(t, "new", string(text))
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.Len(t, entries, 2)

	require.ErrorContains(t, Check(dir), "it is a folder")
	assert.ErrorContains(t, CheckFolder(file), "cannot be written")
}
