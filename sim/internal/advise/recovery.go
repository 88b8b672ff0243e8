package advise

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/raysim/raysim/internal/checkname"
	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/spec"
	"github.com/raysim/raysim/scenarios"
)

// recoveryChanges help a service or a job through a fault, or out of a state in which it is stuck.
func (f findings) recoveryChanges() []ladder {
	dropped, stuck := f.failed(checkname.NoDroppedRequests), f.failed(checkname.UpgradeCompletes)
	const timeout = "ray.io/initializing-timeout"
	hasTimeout := func(o object.Object) bool { return o.Text("metadata", "annotations", timeout) != "" }
	autoscales := f.anyService(func(o object.Object) bool { return o.Bool("spec", "rayClusterConfig", "enableInTreeAutoscaling") })
	return []ladder{
		when(dropped && f.strikes(spec.PodKill, spec.ContainerCrash, spec.NodeLoss, spec.SpotReclaim),
			change{"fault-tolerance", "turn on GCS fault tolerance with a Redis of yours, and keep requests off the head", all(
				f.set(nil, "redis:6379", "rayClusterConfig", "gcsFaultToleranceOptions", "redisAddress"), f.set(nil, true, "excludeHeadPodFromServeSvc"))}),
		when(dropped && f.strikes(spec.ReplicaHang),
			change{"health-checks", "check each replica's health every 2 s, with a timeout of 5 s", f.rewriteServeConfig(quickHealthChecks)}),
		when(stuck && autoscales, change{"autoscaler-v2", "use version 2 of Ray's autoscaler", f.set(nil, "v2", "rayClusterConfig", "autoscalerOptions", "version")}),
		when(stuck, change{"accelerator", "state the workers' accelerator type in rayStartParams.resources", f.stateAccelerator}),
		when(stuck && f.anyService(hasTimeout), change{"initializing-timeout", "raise " + timeout + " to 1h", func(s *scenarios.Scenario) {
			f.eachService(s, func(o object.Object, _ bool) object.Object {
				if hasTimeout(o) {
					return o.With("1h", "metadata", "annotations", timeout)
				}
				return o
			})
		}}),
		when(stuck && f.strikes(spec.AppDeployFailure), change{"retry", "start another cluster once the error has passed, with a harmless edit of the pod template", f.retryAfterFaults}),
		when(f.failed(checkname.JobsFinish), change{"backoff-limit", "let the RayJob try again, with backoffLimit 1", func(s *scenarios.Scenario) {
			eachManifest(s, object.RayJob, func(job object.Object) object.Object {
				return job.With(int64(max(1, job.Int("spec", "backoffLimit"))), "spec", "backoffLimit")
			})
		}}),
	}
}

func (f findings) strikes(kinds ...spec.FaultKind) bool {
	return slices.ContainsFunc(f.scenario.Steps, func(step scenarios.Step) bool { return step.Fault != nil && slices.Contains(kinds, step.Fault.Kind) })
}

var (
	deploymentKey   = regexp.MustCompile(`\b(?:max_ongoing_requests|num_replicas|autoscaling_config)\b`)
	comment         = regexp.MustCompile(`(?m)(^|\s)#.*`)
	acceleratorType = regexp.MustCompile(`accelerator_type"?:\s*"?([\w-]+)`)
)

// quickHealthChecks puts the settings before a key that only deployments have. It leaves alone a config that has figures of its own.
func quickHealthChecks(text string) string {
	settings := comment.ReplaceAllString(text, "")
	key := deploymentKey.FindString(settings)
	if key == "" || strings.Contains(settings, "health_check_") {
		return text
	}
	if inFlow := regexp.MustCompile(`([{,]\s*)("?)` + key + `"?\s*:`); inFlow.MatchString(settings) {
		return inFlow.ReplaceAllString(text, "${1}${2}health_check_period_s${2}: 2, ${2}health_check_timeout_s${2}: 5, ${2}"+key+"${2}:")
	}
	return regexp.MustCompile(`(?m)^( +)`+key+`:`).ReplaceAllString(text, "${1}health_check_period_s: 2\n${1}health_check_timeout_s: 5\n$0")
}

// stateAccelerator is for a service that names one type, and whose GPU groups state no resources.
func (f findings) stateAccelerator(s *scenarios.Scenario) {
	f.eachService(s, func(o object.Object, _ bool) object.Object {
		named := acceleratorType.FindAllStringSubmatch(comment.ReplaceAllString(o.Text("spec", "serveConfigV2"), ""), -1)
		if len(named) == 0 || slices.ContainsFunc(named, func(other []string) bool { return other[1] != named[0][1] }) {
			return o
		}
		for _, group := range o.List("spec", "rayClusterConfig", "workerGroupSpecs") {
			containers := group.List("template", "spec", "containers")
			if len(containers) > 0 && containers[0].Get("resources", "limits", "nvidia.com/gpu") != nil && group.Get("rayStartParams", "resources") == nil {
				group["rayStartParams"] = map[string]any(group.Map("rayStartParams").With(fmt.Sprintf(`"{\"accelerator_type:%s\": 1}"`, named[0][1]), "resources"))
			}
		}
		return o
	})
}

func (f findings) retryAfterFaults(s *scenarios.Scenario) {
	longest := spec.Duration(0)
	for _, step := range s.Steps {
		if step.Fault != nil && step.Fault.For != nil {
			longest = max(longest, *step.Fault.For)
		}
	}
	if longest > 0 && len(f.services) > 0 {
		s.Steps = append(s.Steps, scenarios.Step{Sleep: new(longest + spec.Duration(time.Minute))})
		for _, name := range f.services {
			s.Steps = append(s.Steps, scenarios.Step{Rollout: name})
		}
	}
}
