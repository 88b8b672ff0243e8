// Package sim runs scenarios: the real KubeRay operator, in virtual time, against models of all that surrounds it.
package sim

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/raysim/raysim/internal/usage"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/spec"
	"github.com/raysim/raysim/reconcile"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim/internal/engine"
)

// Runner runs scenarios. The zero value is ready. It may be used from many goroutines, and must not be changed or
// copied once in use.
type Runner struct {
	// Operator is what the release "current" stands for: a KubeRay version, or the path of a checkout.
	// Default: the newest tested release.
	Operator string
	// Backend is what plays the control plane. Default: Simulated.
	Backend Backend
	// Jobs is how many runs go at once, where there are many. Default: one for each core.
	Jobs int
	// KeepLogs puts the controllers' logs into results.
	KeepLogs bool
	// Progress, if set, is given a line now and then during slow work.
	Progress func(line string)

	builder     reconcile.Builder
	initialized sync.Once
}

// Run runs a scenario with the zero Runner.
func Run(ctx context.Context, scenario *scenarios.Scenario) (*Result, error) {
	return new(Runner).Run(ctx, scenario)
}

// Run runs a scenario, building its operators if need be. A check that fails is no error. Bad input is a
// *scenarios.Error; any other error means that raysim could not do its job.
func (r *Runner) Run(ctx context.Context, scenario *scenarios.Scenario) (*Result, error) {
	result, _, err := r.run(ctx, scenario, engine.Options{})
	return result, err
}

// run also returns the history, for those that look deeper than a Result.
func (r *Runner) run(ctx context.Context, scenario *scenarios.Scenario, options engine.Options) (_ *Result, _ *history.History, err error) {
	if err := scenario.Validate(); err != nil {
		return nil, nil, err
	}
	scenario = withDefaults(*scenario)
	r.initialized.Do(func() { r.builder.Progress = r.Progress })
	options.Builder = &r.builder
	if options.Current, err = ParseOperator(r.Operator); err != nil {
		return nil, nil, err
	}
	if options.NewWorld, err = r.Backend.newWorld(scenario); err != nil {
		return nil, nil, err
	}
	var logs []LogLine
	if r.KeepLogs {
		options.Log = func(at time.Duration, controller history.Actor, line string) {
			logs = append(logs, LogLine{Seconds: seconds(at), Controller: string(controller), Text: line})
		}
	}
	meter := &meter{}
	options.Started = meter.start
	defer meter.stop()

	record, err := engine.Run(ctx, scenario, options)
	if err != nil {
		return nil, nil, err
	}
	result := summarize(scenario, record)
	wall, cpu := meter.stop()
	result.Cost = Cost{
		WallSeconds: seconds(wall), OperatorCPUSeconds: seconds(record.Controllers.CPU), EngineCPUSeconds: seconds(cpu),
		OperatorPeakMB: record.Controllers.PeakBytes / 1e6, EnginePeakMB: usage.OfSelf().PeakBytes / 1e6,
	}
	result.Logs = logs
	return result, record.History, nil
}

// ParseOperator takes a KubeRay version, "current" or "" for the newest tested one, or the path of a checkout.
func ParseOperator(name string) (reconcile.Program, error) {
	if name == "" || name == scenarios.Current {
		return reconcile.Program{Release: reconcile.NewestRelease}, nil
	}
	malformed := scenarios.CheckRelease(name)
	if malformed == nil {
		return reconcile.Program{Release: name}, nil
	}
	path, err := filepath.Abs(name)
	if info, statErr := os.Stat(path); err != nil || statErr != nil || !info.IsDir() {
		return reconcile.Program{}, &scenarios.Error{
			Position: scenarios.Position{File: "operator " + name}, Cause: fmt.Sprintf("there is no such folder, and %s", malformed),
		}
	}
	return reconcile.Program{Path: path}, nil
}

// withDefaults completes a scenario that was built in Go. One from a file has them already.
func withDefaults(scenario scenarios.Scenario) *scenarios.Scenario {
	scenario.Namespace = cmp.Or(scenario.Namespace, "default")
	scenario.SettleTimeout = cmp.Or(scenario.SettleTimeout, spec.Duration(30*time.Minute))
	scenario.MaxDuration = cmp.Or(scenario.MaxDuration, spec.Duration(24*time.Hour))
	if scenario.Operator.Path == "" {
		scenario.Operator.Release = cmp.Or(scenario.Operator.Release, scenarios.Current)
	}
	scenario.Addons = slices.Clone(scenario.Addons)
	for i, addon := range scenario.Addons {
		scenario.Addons[i].Name = cmp.Or(addon.Name, filepath.Base(addon.Path))
	}
	if scenario.Steps == nil {
		scenario.Steps = []scenarios.Step{{Wait: &scenarios.Wait{State: scenarios.Ready}}}
	}
	return &scenario
}
