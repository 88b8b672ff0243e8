//go:build linux

package live

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/checkname"
	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/model/spec"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim/internal/record"
	"github.com/raysim/raysim/sim/internal/record/rig"
)

// mostRPS is what a replica and its proxy serve beside a cluster on two cores.
const mostRPS = 100

// refusals gathers what a scenario asks for that the cluster cannot do.
type refusals struct {
	scenario *scenarios.Scenario
	errors   []error
}

func (r *refusals) unless(playable bool, at scenarios.Position, format string, args ...any) {
	if at.File == "" {
		at.File = r.scenario.Origin
	}
	if !playable {
		r.errors = append(r.errors, &scenarios.Error{Position: at, Cause: "cannot be recorded: " + fmt.Sprintf(format, args...)})
	}
}

// Playable says what in a scenario the cluster cannot play, if anything.
func Playable(scenario *scenarios.Scenario) error {
	r := &refusals{scenario: scenario}
	r.settings()
	r.editsInARow()
	r.operator(scenario.Operator, scenario.CRDs, scenarios.Position{})
	r.manifests(scenario.Manifests)
	for _, check := range scenario.Checks.Custom {
		r.expression(check.Always+" "+check.Eventually+" "+check.Finally, check.Position)
	}
	for _, step := range scenario.Steps {
		r.manifests(step.Apply)
		r.expression(step.Assert+" "+strings.Join(slices.Collect(maps.Values(step.Let)), " "), step.Position)
		switch {
		case step.Wait != nil:
			r.expression(step.Wait.Until, step.Position)
		case step.Operator != nil:
			r.operator(*step.Operator, scenarios.CRDs{}, step.Position)
		case step.CRDs != nil:
			r.operator(scenarios.Operator{}, *step.CRDs, step.Position)
		case step.Fault != nil:
			r.unless(slices.Contains(playableFaults, step.Fault.Kind), step.Position, "the fault %s is not among %v", step.Fault.Kind, playableFaults)
		case step.Drain != nil:
			r.unless(r.hasRealNode(), step.Position, "a drain needs cluster.nodes: [{name: %s}], which stands for the one real node", rig.NodePool)
		case step.Delete != "":
			r.unless(!isNode(step.Delete), step.Position, "the one real node cannot be deleted")
		case step.Patch != nil:
			r.unless(!isNode(step.Patch.Target) || r.hasRealNode() && onlyCordons(*step.Patch), step.Position,
				"a patch of a Node needs cluster.nodes: [{name: %s}], and can only merge spec.unschedulable", rig.NodePool)
			var patch any
			_ = json.Unmarshal(append(slices.Clone(step.Patch.Merge), step.Patch.JSON...), &patch)
			r.content(patch, step.Position)
		}
	}
	return errors.Join(r.errors...)
}

func (r *refusals) settings() {
	s, file := r.scenario, scenarios.Position{}
	r.unless(len(s.Addons) == 0, file, "it has addons")
	r.unless(len(s.Cluster.Nodes) == 0 || r.hasRealNode(), file, "there is one real node, so cluster.nodes can only be [{name: %s}]", rig.NodePool)
	r.unless(s.Cluster.Platform != spec.OpenShift, file, "the platform is not OpenShift")
	r.unless(s.FieldValidation != "Ignore", file, "with fieldValidation Ignore, the API server does not say what it pruned")
	r.unless(!slices.Contains(s.Checks.Require, checkname.QuietAtRest), file, "it requires %s, and the operator's calls are not counted", checkname.QuietAtRest)
	r.unless(len(s.Cluster.GatewayClasses) <= 1, file, "it has more than one Gateway class")
	for _, class := range s.Cluster.GatewayClasses {
		plain := spec.GatewayClass{Name: class.Name, Profile: "traefik", RouteDelay: class.RouteDelay}
		r.unless(reflect.DeepEqual(class, plain) && (class.RouteDelay == nil || class.RouteDelay.Max <= class.RouteDelay.Min), file,
			"the Gateway class %s must have the profile traefik, and no other setting than a fixed routeDelay", class.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Timing)) {
		r.unless(slices.Contains(measured, name), file, "timing.%s can be neither set nor measured", name)
	}
	for i, hint := range s.Serve {
		r.unless(hint.Replicas == nil && hint.Resources == nil && hint.Service == "", file, "serve[%d] has replicas, resources or service; use serveConfigV2 and app", i)
	}
	for i, source := range s.Traffic {
		r.unless(!slices.ContainsFunc(source.RPS, func(phase spec.Phase) bool { return phase.RPS > mostRPS }), file, "traffic[%d] sends more than %d requests a second", i, mostRPS)
		r.unless(source.Retries == 0, file, "traffic[%d] has retries, which the clients do not make", i)
		r.unless(source.Via != spec.ViaGateway, file, "traffic[%d] has via: gateway; leave it out, and an incremental service's clients use its Gateway", i)
	}
}

// editsInARow refuses what a simulated operator sees as one edit, and a real one that is running might see as two.
func (r *refusals) editsInARow() {
	running, edited := false, false
	for _, step := range r.scenario.Steps {
		if step.Wait != nil || step.Sleep != nil {
			running, edited = true, false
		} else if step.Patch != nil || step.Replace != nil || step.Rollout != "" || step.Revert != "" || step.Apply != nil {
			r.unless(!running || !edited, step.Position, "it follows another edit with no wait between them; make the two one step")
			edited = true
		}
	}
}

func (r *refusals) operator(operator scenarios.Operator, crds scenarios.CRDs, at scenarios.Position) {
	r.unless(operator.Path == "" && len(operator.Overrides) == 0, at, "the operator must be a release, without overrides")
	r.unless(operator.Config == "", at, "the operator must be set up by flags, and not by operator.config")
	r.unless(!slices.ContainsFunc(operator.Args, func(arg string) bool { return strings.Contains(arg, "use-kubernetes-proxy") }), at,
		"with --use-kubernetes-proxy, the operator's calls to Ray cannot be seen")
	r.unless(crds.GatewayAPI == "" || crds.GatewayAPI == record.GatewayAPI, at, "crds.gatewayAPI must be %s, or left out", record.GatewayAPI)
}

var callsFunction = regexp.MustCompile(`\bcalls\s*\(`)

func (r *refusals) expression(source string, at scenarios.Position) {
	r.unless(!callsFunction.MatchString(source), at, "it uses calls(), and the operator's calls are not counted")
}

func (r *refusals) manifests(manifests scenarios.Manifests) {
	for _, manifest := range manifests {
		o := object.Object(manifest.Object)
		_, followed := resourceOf(o.Kind())
		r.unless(followed && o.Kind() != object.GatewayClass && o.Kind() != object.Node && path.Base(o.Text("apiVersion")) == "v1", manifest.Position,
			"the cluster takes no %s of %s", o.Kind().Kind, o.Text("apiVersion"))
		r.content(manifest.Object, manifest.Position)
	}
}

// content looks through a manifest or a patch.
func (r *refusals) content(value any, at scenarios.Position) {
	for o := range nestedObjects(value) {
		problem := configProblem(rayservice.ServeConfig(o.Text("serveConfigV2")))
		if image := o.Text("image"); image != "" {
			problem = pullProblem(image, o.Text("imagePullPolicy"))
		}
		problem = cmp.Or(problem, jobProblem(o))
		r.unless(problem == nil, at, "%v", problem)
		r.unless(o.Get("gcsFaultToleranceOptions") == nil && o.Get("ray.io/ft-enabled") == nil, at, "GCS fault tolerance needs Redis")
		r.unless(!slices.ContainsFunc(slices.Collect(maps.Keys(o.Map("limits"))), rayservice.IsGPU), at, "the node has no GPU")
		for _, listener := range o.List("listeners") {
			r.unless(listener.Int("port") == 80, at, "Traefik listens only on port 80")
		}
		class := o.Text("gatewayClassName")
		r.unless(class == "" || slices.ContainsFunc(r.scenario.Cluster.GatewayClasses, func(c spec.GatewayClass) bool { return c.Name == class }), at,
			"the Gateway class %s is not in cluster.gatewayClasses", class)
	}
}

// pullProblem refuses an image for which the kubelet would call a registry.
func pullProblem(image, policy string) error {
	if _, tag, _ := strings.Cut(path.Base(image), ":"); policy == "Always" || tag == "" || tag == "latest" || strings.Contains(image, "@") {
		return fmt.Errorf("the image %s would be pulled; give it a tag other than latest, no digest, and no imagePullPolicy of Always", image)
	}
	return nil
}

// nestedObjects yields every map in decoded JSON, in a fixed order.
func nestedObjects(value any) iter.Seq[object.Object] {
	var found []object.Object
	var visit func(value any)
	visit = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			found = append(found, value)
			for _, key := range slices.Sorted(maps.Keys(value)) {
				visit(value[key])
			}
		case []any:
			for _, item := range value {
				visit(item)
			}
		}
	}
	visit(value)
	return slices.Values(found)
}
