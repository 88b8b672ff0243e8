package jsontree

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSharingChangesNoValue(t *testing.T) {
	status := func(state string) map[string]any {
		return map[string]any{"cluster": map[string]any{"state": state, "head": map[string]any{"name": "a"}}}
	}
	head := func(o map[string]any) any { return o["cluster"].(map[string]any)["head"] }
	fresh, old := status("ready"), status("pending")
	Share(fresh, old)
	assert.Equal(t, status("ready"), fresh)
	assert.Equal(t, status("pending"), old)
	assert.True(t, Same(head(fresh), head(old)))
}
