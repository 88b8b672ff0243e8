// Package scenarios reads and writes scenario files, and holds the built-in library.
package scenarios

import (
	"encoding/json"
	"fmt"

	"github.com/raysim/raysim/model/spec"
)

// Scenario is a loaded scenario file: params are replaced, manifests read, paths absolute and defaults filled in.
type Scenario struct {
	APIVersion  string                     `json:"apiVersion" enum:"raysim/v1" doc:"The format's version."`
	Kind        string                     `json:"kind" enum:"Scenario" doc:"Always Scenario."`
	Name        string                     `json:"name,omitempty" doc:"The run's name in reports. Default: the file's name."`
	Description string                     `json:"description,omitempty" doc:"What the scenario shows."`
	Source      string                     `json:"source,omitempty" doc:"Where the problem that the scenario reproduces was reported."`
	Seed        int64                      `json:"seed,omitempty" doc:"The random seed. The same seed always gives the same result. Default: 1."`
	Params      map[string]json.RawMessage `json:"params,omitempty" doc:"Named values, used as ${name}."`

	Operator        Operator     `json:"operator,omitzero" doc:"The KubeRay operator. Default: the newest tested release."`
	CRDs            CRDs         `json:"crds,omitzero" doc:"The installed CRDs. Default: the operator's, and Gateway API's."`
	Addons          []Addon      `json:"addons,omitempty" doc:"Other controllers to run alongside KubeRay."`
	FieldValidation string       `json:"fieldValidation,omitempty" enum:"Strict,Warn,Ignore" doc:"Whether unknown fields are refused (Strict) or pruned. Default: Warn."`
	Cluster         spec.Cluster `json:"cluster,omitzero" doc:"The nodes, Gateway controllers and platform."`

	Timing spec.Timing      `json:"timing,omitempty" doc:"How long things take, such as starting a pod."`
	Serve  []spec.ServeHint `json:"serve,omitempty" doc:"What your application code declares and serveConfigV2 does not, such as GPUs for each replica."`

	Manifests Manifests `json:"manifests" doc:"Rendered YAML: files, folders or inline objects, applied at time 0."`
	Namespace string    `json:"namespace,omitempty" doc:"The namespace for objects that do not set one. Default: default."`
	// Traffic is nil where the file leaves it out, and empty where the file asks for none.
	Traffic []spec.Source `json:"traffic,omitzero" doc:"The requests. Default: 10 requests a second to each application of each RayService."`
	Steps   []Step        `json:"steps,omitzero" doc:"What happens, in order. Default: wait: ready."`

	SettleTimeout spec.Duration `json:"settleTimeout,omitempty" doc:"How long a wait may go without progress. Default: 30m."`
	MaxDuration   spec.Duration `json:"maxDuration,omitempty" doc:"The virtual time at which an unfinished run stops as inconclusive. Default: 24h."`
	Checks        Checks        `json:"checks,omitzero" doc:"Thresholds, and checks to ignore, require or add."`
	Expect        *Expect       `json:"expect,omitempty" doc:"The checks that are expected to fail, in a scenario that reproduces a known problem."`

	// Origin is how to name the scenario on a command line: its path as given, or its name in the library.
	Origin string `json:"-"`
}

// Current is the release that stands for the newest tested one, or for the operator that a run is told to use.
const Current = "current"

// Operator chooses and configures KubeRay. In a step, nil and empty fields keep their values.
type Operator struct {
	Release   string            `json:"release,omitempty" doc:"A KubeRay version such as v1.8.0, or current."`
	Path      string            `json:"path,omitempty" doc:"A checkout of KubeRay, which is built and run."`
	Args      []string          `json:"args,omitzero" doc:"Flags, as on its Deployment."`
	Env       map[string]string `json:"env,omitzero" doc:"Environment variables, as on its Deployment."`
	Config    string            `json:"config,omitempty" doc:"The text of a configuration file, which it gets as --config."`
	Overrides []Override        `json:"overrides,omitzero" doc:"Go files whose functions replace the operator's functions of the same name. They are compiled and run on your machine."`

	Position Position `json:"-"`
}

// Override is written as the path of a Go file.
type Override struct {
	// Path is absolute, or for a file of the library, "library:" and its name there.
	Path string
	Code []byte
}

// CRDs chooses definitions: KubeRay's by one of release, path and files, and Gateway API's.
type CRDs struct {
	Release    string    `json:"release,omitempty" doc:"A KubeRay version, or current."`
	Path       string    `json:"path,omitempty" doc:"A checkout of KubeRay."`
	Files      Manifests `json:"files,omitempty" doc:"CustomResourceDefinitions, as kubectl get crd -o yaml prints them."`
	GatewayAPI string    `json:"gatewayAPI,omitempty" doc:"A Gateway API version, or none."`

	Position Position `json:"-"`
}

// Addon is a controller beside KubeRay: a built-in one by name, or any controller-runtime operator by path.
type Addon struct {
	Name string            `json:"name,omitempty" doc:"dashboard-exposure for the built-in add-on. With path, any name for your own; the default is the folder's name."`
	Path string            `json:"path,omitempty" doc:"The folder of an operator's main package, which is built and run."`
	Args []string          `json:"args,omitempty" doc:"Its flags."`
	Env  map[string]string `json:"env,omitempty" doc:"Its environment variables."`
	CRDs Manifests         `json:"crds,omitempty" doc:"Its CustomResourceDefinitions: files or folders."`

	Behavior      string `json:"behavior,omitempty" enum:"original,recommended" doc:"dashboard-exposure: which design to run. Default: recommended."`
	OAuth         *bool  `json:"oauth,omitempty" doc:"dashboard-exposure: whether dashboards sit behind an OAuth proxy. Default: true."`
	IngressDomain string `json:"ingressDomain,omitempty" doc:"dashboard-exposure: the domain of the Ingresses' hosts."`

	Position Position `json:"-"`
}

// Manifests is written as a file, a folder, an inline object, or a list of those.
type Manifests []Manifest

// Manifest is one Kubernetes object as it was written, with int64 and float64 for numbers.
type Manifest struct {
	Object   map[string]any
	Position Position
}

// Checks adjusts how a run is judged.
type Checks struct {
	Ignore            []string       `json:"ignore,omitempty" doc:"Checks that are reported as skipped."`
	Require           []string       `json:"require,omitempty" doc:"Checks that must pass: a warning or a skip counts as a failure."`
	Strict            bool           `json:"strict,omitempty" doc:"Whether any blind spot that is not accepted makes the run inconclusive. Default: only one that the change touches does."`
	Accept            []string       `json:"accept,omitempty" doc:"Blind spots that you have judged harmless: a name such as network-policy, or with one of its subjects, as in missing-reference/Secret/hf-token."`
	IgnoreFields      []string       `json:"ignoreFields,omitempty" doc:"Paths that spec-applied passes over, such as metadata.labels.team or spec.rayClusterConfig.workerGroupSpecs[*].maxReplicas. The last key may end in *."`
	MaxFailedRequests *int64         `json:"maxFailedRequests,omitempty" doc:"How many requests may fail. Default: 0, unless another threshold is set."`
	MaxErrorRate      *float64       `json:"maxErrorRate,omitempty" doc:"The fraction of requests that may fail, from 0 to 1."`
	MaxOutage         *spec.Duration `json:"maxOutage,omitempty" doc:"The longest period in which requests may keep failing."`
	Custom            []CustomCheck  `json:"custom,omitempty" doc:"Checks written in CEL."`
}

// CustomCheck has exactly one of Always, Eventually and Finally.
type CustomCheck struct {
	Name       string `json:"name" doc:"The check's name in reports."`
	Always     string `json:"always,omitempty" doc:"A CEL expression that must be true throughout the run."`
	Eventually string `json:"eventually,omitempty" doc:"A CEL expression that must be true at least once."`
	Finally    string `json:"finally,omitempty" doc:"A CEL expression that must be true at the end of the run."`

	Position Position `json:"-"`
}

// Expect marks a known hazard.
type Expect struct {
	Fail []string `json:"fail" doc:"The exit code is 0 when exactly these checks fail."`
}

// Position is a place in a file. Line is 0 where there is none, as for a value given on the command line.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Error is bad input.
type Error struct {
	Position Position
	Cause    string
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s", e.Position, e.Cause) }
