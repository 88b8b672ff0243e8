package explore

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/result"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/scenarios"
)

// This file makes the runs that trials are compared with: the same fault outside an upgrade, and a fresh install.

// control is a run that many trials share.
type control struct {
	run   *result.Result
	ended history.Ended
}

// control plays the scenario with other steps, once for each list of them.
func (s *search) control(steps []scenarios.Step) (control, error) {
	key, _ := json.Marshal(steps)
	play, _ := s.controls.LoadOrStore(string(key), sync.OnceValues(func() (control, error) {
		scenario := withoutOwnChecks(s.scenario)
		scenario.Steps = steps
		run, record, err := s.runner.Run(s.ctx, &scenario)
		if err != nil {
			return control{}, err
		}
		_, ended, _ := history.Last[history.Ended](record)
		return control{result.Abridged(run), history.Ended{Settled: ended.Settled, Objects: ended.Objects}}, nil
	}))
	return play.(func() (control, error))()
}

// withoutOwnChecks is for a run that is meant to end elsewhere, and so to upset what the scenario asserts.
func withoutOwnChecks(clean *scenarios.Scenario) scenarios.Scenario {
	scenario := *clean
	scenario.Expect, scenario.Checks.Custom, scenario.Checks.Require = nil, nil, nil
	scenario.Checks.Ignore = slices.DeleteFunc(slices.Clone(clean.Checks.Ignore), func(name string) bool {
		return slices.ContainsFunc(clean.Checks.Custom, func(check scenarios.CustomCheck) bool { return check.Name == name })
	})
	return scenario
}

func settle() scenarios.Step { return scenarios.Step{Wait: &scenarios.Wait{State: scenarios.Settled}} }

// atRest returns a trial's steps as they would be taken with no upgrade under way: faults strike the one cluster that
// there is, and each edit waits for the last to finish.
func (t Trial) atRest(clean []scenarios.Step) []scenarios.Step {
	setUp := slices.IndexFunc(append(slices.Clone(clean), settle()), func(step scenarios.Step) bool { return step.Wait != nil || step.Sleep != nil })
	steps := append(slices.Clone(clean[:setUp]), settle())
	if t.edits() {
		steps = append(steps, scenarios.Step{Rollout: t.Service.Namespace() + "/" + t.Service.Name()}, settle())
	}
	for _, step := range t.steps() {
		if step.Fault != nil && step.Fault.Cluster != "" {
			fault := *step.Fault
			fault.Cluster, step.Fault = "active", &fault
		}
		if steps = append(steps, step); step.Sleep != nil && t.edits() {
			steps[len(steps)-1] = settle()
		}
	}
	return steps
}

// weigh says whether a trial did more harm than its faults do by themselves. A control that cannot be run, such as the
// drain of a node that only an upgrade adds, excuses nothing.
func (s *search) weigh(trial Trial, run *result.Result, finding Finding) FindingTrial {
	weighed := FindingTrial{Fault: trial.String(), Seconds: result.Seconds(trial.At), After: trial.After, FailedRequests: run.Metrics.FailedRequests, Worse: true}
	if calm, err := s.control(trial.atRest(s.scenario.Steps)); err == nil {
		own := calm.run.Metrics.FailedRequests
		weighed.FailedAtRest = &own
		weighed.Worse = clearlyMore(run.Metrics.FailedRequests, own+s.clean.Metrics.FailedRequests) || len(finding.Checks) == 0 && calm.ended.Settled ||
			slices.ContainsFunc(finding.Checks, func(name string) bool { return !slices.Contains(calm.run.Failures(), name) })
	}
	return weighed
}

// play runs a trial's scenario. After edits, the end is held to that of a fresh install of the last specs, by checks
// that the returned scenario has.
func (s *search) play(trial Trial, scenario *scenarios.Scenario) (*scenarios.Scenario, *result.Result, *history.History, error) {
	if !trial.edits() {
		run, record, err := s.runner.Run(s.ctx, scenario)
		return scenario, run, record, err
	}
	unchecked := withoutOwnChecks(scenario)
	run, record, err := s.runner.Run(s.ctx, &unchecked)
	if err != nil {
		return nil, nil, nil, err
	}
	_, ended, _ := history.Last[history.Ended](record)
	if !ended.Settled {
		return &unchecked, run, record, nil
	}
	fresh, err := s.control(freshInstall(scenario.Steps, ended))
	if wanted := EndStateChecks(fresh.ended); err == nil && wanted != nil && !reflect.DeepEqual(wanted, EndStateChecks(ended)) {
		unchecked.Checks.Custom = wanted
		run, record, err = s.runner.Run(s.ctx, &unchecked)
	}
	return &unchecked, run, record, err
}

// freshInstall returns steps that put in place, before any time passes, what others left.
func freshInstall(steps []scenarios.Step, ended history.Ended) []scenarios.Step {
	fresh := slices.DeleteFunc(slices.Clone(steps), func(step scenarios.Step) bool {
		return step.Operator == nil && step.CRDs == nil && step.Apply == nil && step.Delete == ""
	})
	for _, o := range ended.Objects {
		if o.Kind() == object.RayService {
			// The stamp of a rollout changes nothing about an install, and without it more trials share one.
			manifest := asManifest(o).With(nil, "spec", "rayClusterConfig", "headGroupSpec", "template", "metadata", "annotations", "raysim/rollout")
			fresh = append(fresh, scenarios.Step{Apply: scenarios.Manifests{{Object: manifest}}})
		}
	}
	return append(fresh, settle())
}

func (t Trial) steps() []scenarios.Step { return append([]scenarios.Step{t.Action}, t.Then...) }

// edits reports whether the trial changes the service, and so takes the place of the scenario's remaining steps.
func (t Trial) edits() bool {
	return t.Action.Revert != "" || t.Action.Rollout != "" || t.Action.Patch != nil || t.Action.Delete != ""
}

func (t Trial) String() string {
	var parts []string
	for _, step := range t.steps() {
		parts = append(parts, step.String())
	}
	return strings.Join(parts, "; ")
}

// rank puts first the findings that the operator or the upgrade made worse.
func (e *Exploration) rank() {
	place := func(f Finding) int {
		if f.Worse {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(e.Findings, func(a, b Finding) int { return cmp.Compare(place(a), place(b)) })
}
