// Package engine plays a scenario: it starts the world and the controllers, takes the steps, and waits for the run to
// settle. It judges nothing; its product is the history.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/usage"
	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/model"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/reconcile"
	"github.com/raysim/raysim/scenarios"
)

// Options are what a run needs beside its scenario.
type Options struct {
	Builder  *reconcile.Builder
	NewWorld func(context.Context, model.Config) (*model.World, error)
	// Current is the operator that the release "current" stands for.
	Current reconcile.Program
	// TrafficOutlivesServices counts the outage of a service that is deleted.
	TrafficOutlivesServices bool
	// SetsAside lets the first wait end without the services that never get ready.
	SetsAside bool
	Log       func(at time.Duration, controller history.Actor, line string)
	// EveryPass runs even the reconciles that are sure to repeat an earlier one.
	EveryPass bool
	// Started, if set, is called once everything is built.
	Started func()
	// Stage, if set, takes the place of NewWorld and of controllers in lockstep.
	Stage Stage
	// QuietPeriod, if set, is how long nothing may be under way before the run is settled.
	QuietPeriod time.Duration
	// Live, if set, is loaded beside the manifests before the operator starts.
	Live *model.Live
}

// Record is what a run leaves behind.
type Record struct {
	History     *history.History
	Controllers usage.Usage
	// SkippedPasses counts the reconciles that were left out.
	SkippedPasses int
}

type engine struct {
	scenario *scenarios.Scenario
	programs *programs
	live     *model.Live
	world    World
	group    Controllers
	progress *progress
	runaway  *runaway
	custom   []*customCheck

	variables map[string]any
	// edits holds each RayService's spec from before its latest edit. Steps with no wait between them share a batch.
	edits    map[object.Ref]edit
	batch    int
	rollouts int
	drains   []*drain

	// quietPeriod is zero for the usual one.
	quietPeriod time.Duration
	rest        *rest
	// aside holds the services that are no longer waited for.
	setsAside bool
	aside     map[object.Ref]bool
	// gaveUp says why the run could not do what it was asked.
	gaveUp string
}

// errEnded stops the steps of a run that is still to be judged.
var errEnded = errors.New("the run has ended")

// Run plays a scenario that has been validated and has its defaults.
func Run(ctx context.Context, scenario *scenarios.Scenario, options Options) (*Record, error) {
	programs, err := prepare(ctx, scenario, options)
	if err != nil {
		return nil, err
	}
	if options.Started != nil {
		options.Started()
	}
	options.EveryPass = options.EveryPass || watchesEachPass(scenario)
	world, group, err := options.stage(ctx, model.Config{
		Seed: scenario.Seed, Cluster: scenario.Cluster, NodeObjects: nodeObjects(scenario), Timing: scenario.Timing, Serve: scenario.Serve,
		Traffic: scenario.Traffic, TrafficOutlivesServices: options.TrafficOutlivesServices,
		Namespace: scenario.Namespace, FieldValidation: scenario.FieldValidation, Dashboards: expectedDashboards(scenario.Addons),
	})
	if err != nil {
		return nil, err
	}
	defer world.Close()
	e := &engine{
		scenario: scenario, programs: programs, world: world, group: group, quietPeriod: options.QuietPeriod, setsAside: options.SetsAside,
		progress: followProgress(world), runaway: watchForRunaway(world), variables: map[string]any{}, edits: map[object.Ref]edit{}, live: options.Live,
	}

	err = e.play()
	cpu, peakBytes := e.group.Close()
	if err != nil {
		return nil, err
	}
	record := &Record{History: world.History(), Controllers: usage.Usage{CPU: cpu, PeakBytes: peakBytes}}
	if hosted, inLockstep := group.(*reconcile.Group); inLockstep {
		record.SkippedPasses = hosted.Skipped()
	}
	return record, nil
}

func (e *engine) play() error {
	err := e.setUp()
	for i := 0; err == nil && i < len(e.scenario.Steps); i++ {
		err = e.take(i)
	}
	if err == nil {
		e.world.History().Record(history.StepBegan{Index: len(e.scenario.Steps), Text: "settle"})
		err = e.waitUntilSettled()
	}
	if err != nil && !errors.Is(err, errEnded) {
		return err
	}
	return e.finish(err == nil)
}

func (e *engine) setUp() (err error) {
	if e.custom, err = compileCustom(e.scenario); err != nil {
		return err
	}
	// The processes load while the world is set up. They see nothing until the first wait.
	if e.live == nil {
		e.startOperator(e.programs.operator)
	}
	for _, addon := range e.programs.addons {
		e.group.Start(addon.name, addon.launch)
	}
	if err := e.installCRDs(e.programs.crds); err != nil {
		return err
	}
	if err := e.apply(e.scenario.Manifests); err != nil {
		return err
	}
	// What the manifests say is where a revert in the first steps returns to.
	clear(e.edits)
	if e.live != nil {
		return e.restore(e.live)
	}
	return nil
}

func (e *engine) finish(settled bool) error {
	if err := e.judgeCustom(true); err != nil {
		return err
	}
	ended := e.world.Snapshot()
	if ended.GaveUp = e.gaveUp; settled {
		ended.Settled, ended.AtRest, ended.RestPeriod = true, e.rest.calls, min(restPeriod, cmp.Or(e.quietPeriod, quietPeriod))
		if err := e.rest.hotLoop(ended.Objects); err != nil {
			return err
		}
	}
	e.world.History().Record(ended)
	return e.world.Drain(e.group.Step)
}

// giveUp ends a run that cannot do what it was asked.
func (e *engine) giveUp(format string, args ...any) error {
	e.gaveUp = fmt.Sprintf(format, args...)
	return errEnded
}

func (e *engine) now() time.Duration { return e.world.Clock().Now() }

// advance runs the world to the next moment at which anything happens, or to limit.
func (e *engine) advance(limit time.Duration) error {
	end := time.Duration(e.scenario.MaxDuration)
	if e.now() >= end {
		return e.giveUp("the run was still going after %s (maxDuration)", words.Time(end))
	}
	if slices.ContainsFunc(e.custom, (*customCheck).needsTicks) {
		limit = min(limit, e.nextTick())
	}
	for _, d := range e.drains {
		limit = min(limit, d.next)
	}
	if err := e.group.Step(min(limit, end)); err != nil {
		return err
	}
	if found := e.runaway.found; found != nil {
		return e.endStuck(history.Stuck{LastProgress: e.now(), Awaited: []history.Awaited{*found}})
	}
	e.continueDrains()
	e.progress.update()
	return e.judgeCustom(false)
}
