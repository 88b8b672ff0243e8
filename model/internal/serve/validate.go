package serve

import (
	"errors"
	"fmt"
	"strings"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
)

// mostReplicas keeps a slip of the keyboard from exhausting memory.
const mostReplicas = 100_000

func appName(app object.Object) string {
	if _, named := app["name"]; named {
		return fmt.Sprint(app["name"])
	}
	return "default"
}

// validate returns the error for which Serve's schema would refuse a config.
func validate(config object.Object) error {
	if _, isList := config["applications"].([]any); !isList {
		return errors.New("applications must be a list")
	}
	if capacity, isNumber := config.Number("target_capacity"); capacity < 0 || capacity > 100 || !isNumber && config["target_capacity"] != nil {
		return errors.New("target_capacity must be a number from 0 to 100")
	}
	names, prefixes := map[string]bool{}, map[string]bool{}
	for _, app := range config.List("applications") {
		name, prefix := appName(app), rayservice.RoutePrefix(app)
		switch {
		case name == "":
			return errors.New("application names must not be empty")
		case names[name]:
			return fmt.Errorf("two applications are named %s", name)
		case prefix != "" && prefixes[prefix]:
			return fmt.Errorf("two applications have the route prefix %s", prefix)
		case prefix != "" && prefix != "/" && (prefix[0] != '/' || strings.HasSuffix(prefix, "/") || strings.ContainsAny(prefix, "{}")):
			return fmt.Errorf("the route prefix %q must start with a slash, and have no trailing slash or wildcard", prefix)
		case !isImportPath(app.Text("import_path")):
			return fmt.Errorf("application %s needs an import_path of the form module.name or module:name", name)
		}
		names[name], prefixes[prefix] = true, true
		for _, deployment := range app.List("deployments") {
			if err := validateDeployment(deployment); err != nil {
				return fmt.Errorf("application %s: %w", name, err)
			}
		}
	}
	return nil
}

func isImportPath(path string) bool {
	separator := "."
	if strings.Contains(path, ":") {
		separator = ":"
	}
	return strings.Contains(path, separator) && strings.Count(path, ":") < 2 &&
		!strings.HasPrefix(path, separator) && !strings.HasSuffix(path, separator)
}

func validateDeployment(deployment object.Object) error {
	name := deployment.Text("name")
	count, isFixed := deployment.Number("num_replicas")
	scaling := deployment.Map("autoscaling_config")
	switch {
	case name == "":
		return errors.New("a deployment has no name")
	case isFixed && scaling != nil:
		return fmt.Errorf("deployment %s sets both num_replicas and autoscaling_config", name)
	case count < 0 || count > mostReplicas || scaling.Int("min_replicas") > mostReplicas:
		return fmt.Errorf("deployment %s must have from 0 to %d replicas", name, mostReplicas)
	case deployment.IntOr(1, "max_ongoing_requests") < 1:
		return fmt.Errorf("deployment %s needs max_ongoing_requests above 0", name)
	case scaling["max_replicas"] != nil && scaling.Int("max_replicas") < scaling.IntOr(1, "min_replicas"):
		return fmt.Errorf("deployment %s has max_replicas below min_replicas", name)
	}
	return nil
}
