package dump

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/model"
	"github.com/raysim/raysim/model/spec"
)

func TestEveryServedKindWithoutANamespaceIsKnown(t *testing.T) {
	world, err := model.New(t.Context(), model.Config{Namespace: "default"})
	require.NoError(t, err)
	defer world.Close()
	for _, served := range model.Kinds(spec.Cluster{}, nil) {
		ref, err := world.ParseRef(served.Kind.String() + "/name")
		require.NoError(t, err)
		assert.Equal(t, ref.Namespace == "", IsClusterScoped(served.Kind), served.Kind)
	}
}
