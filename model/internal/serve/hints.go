package serve

import (
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/spec"
)

// hintsFor returns the scenario's entries that apply to an application as it is now configured.
func (c *Controller) hintsFor(app object.Object) []spec.ServeHint {
	return slices.DeleteFunc(slices.Clone(c.options.Hints), func(hint spec.ServeHint) bool { return !appliesTo(hint, app) })
}

func appliesTo(hint spec.ServeHint, app object.Object) bool {
	if named := hint.App == "" || hint.App == appName(app); !named || hint.When == "" {
		return named
	}
	asJSON, _ := json.Marshal(app)
	asYAML, _ := yaml.JSONToYAML(asJSON)
	return strings.Contains(string(asJSON), hint.When) || strings.Contains(string(asYAML), hint.When)
}

// Uses reports whether an entry says anything about a Serve config.
func Uses(hint spec.ServeHint, config object.Object) bool {
	apps := config.List("applications")
	return slices.ContainsFunc(apps, func(app object.Object) bool {
		listed := slices.Concat(app.List("deployments"), llmDeployments(app))
		return appliesTo(hint, app) && (hint.Deployment == "" || hint.App != "" || len(apps) == 1 || matchesAny(hint, listed))
	})
}

// matchesAny also takes an LLM deployment by its model's id, or as LLMServer.
func matchesAny(hint spec.ServeHint, deployments []object.Object) bool {
	return slices.ContainsFunc(deployments, func(deployment object.Object) bool {
		class, model, _ := strings.Cut(deployment.Text("name"), ":")
		return hint.Deployment == deployment.Text("name") || hint.Deployment == class || hint.Deployment == model
	})
}
