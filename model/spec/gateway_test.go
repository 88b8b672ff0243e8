package spec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/raysim/raysim/model/spec"
)

func TestGatewayClassValidate(t *testing.T) {
	validate := func(text string) error {
		var class spec.GatewayClass
		require.NoError(t, yaml.UnmarshalStrict([]byte(text), &class))
		return class.Validate()
	}
	require.NoError(t, validate("{name: edge}"))
	require.NoError(t, validate("{name: edge, profile: contour-static, gateway: infra/shared, retries: 0, controllerName: example.com/x}"))
	for text, want := range map[string]string{
		"{profile: istio}":                      "needs a name",
		"{name: Edge}":                          "lower-case",
		"{name: edge, profile: nginx}":          `unknown profile "nginx"; the known ones are istio, envoy-gateway, gke, traefik, contour, contour-static, none`,
		"{name: edge, profile: contour-static}": "gateway: namespace/name",
		"{name: edge, gateway: shared}":         "not of the form namespace/name",
		"{name: edge, gateway: a/b/c}":          "not of the form namespace/name",
		"{name: edge, gateway: /shared}":        "not of the form namespace/name",
		"{name: edge, controllerName: istio}":   "not of the form example.com/controller",
		"{name: edge, retries: -1}":             "cannot be negative",
		"{name: edge, entryPoints: [80, 0]}":    "not a port",
		"{name: edge, invalidBackend: drop}":    "the known ones are fail, skip",
	} {
		assert.ErrorContains(t, validate(text), want, text)
	}
}
