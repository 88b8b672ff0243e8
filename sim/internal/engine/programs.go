package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/raysim/raysim/internal/environment"
	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/reconcile"
	"github.com/raysim/raysim/scenarios"
)

// programs is everything that a scenario needs built or fetched, made ready before its run starts.
type programs struct {
	operator reconcile.Launch
	crds     []crdSet
	addons   []addon
	// operatorAt and crdsAt are keyed by the step's index.
	operatorAt map[int]reconcile.Launch
	crdsAt     map[int][]crdSet
}

type addon struct {
	name   history.Actor
	launch reconcile.Launch
}

type crdSet struct {
	source      string
	definitions [][]byte
	isKubeRay   bool
	position    scenarios.Position
}

type preparer struct {
	ctx context.Context
	Options
}

func prepare(ctx context.Context, scenario *scenarios.Scenario, options Options) (_ *programs, err error) {
	if _, err := environment.Watchdog(); err != nil {
		return nil, &scenarios.Error{Position: scenarios.Position{File: "RAYSIM_WATCHDOG"}, Cause: err.Error()}
	}
	p := preparer{ctx, options}
	made := &programs{operatorAt: map[int]reconcile.Launch{}, crdsAt: map[int][]crdSet{}}
	if err := p.checkNames(scenario); err != nil {
		return nil, err
	}
	operator := scenario.Operator
	if made.operator, err = p.launch(operator); err != nil {
		return nil, err
	}
	if made.crds, err = p.crdSets(initialCRDs(scenario)); err != nil {
		return nil, err
	}
	for _, described := range scenario.Addons {
		launch, err := p.addon(described)
		if err != nil {
			return nil, err
		}
		made.addons = append(made.addons, addon{history.Actor(described.Name), launch})
		made.crds = append(made.crds, crdSet{source: described.Name, definitions: encode(described.CRDs), position: described.Position})
	}

	for i, step := range scenario.Steps {
		if step.Operator != nil {
			operator = merged(operator, *step.Operator)
			made.operatorAt[i], err = p.launch(operator)
		} else if step.CRDs != nil {
			if step.CRDs.GatewayAPI == "none" {
				return nil, &scenarios.Error{Position: step.Position, Cause: "a step applies CRDs and cannot remove them; set crds.gatewayAPI at the top of the scenario"}
			}
			made.crdsAt[i], err = p.crdSets(*step.CRDs)
		}
		if err != nil {
			return nil, err
		}
	}
	return made, nil
}

// initialCRDs fills in what a scenario leaves to its operator.
func initialCRDs(scenario *scenarios.Scenario) scenarios.CRDs {
	crds := scenario.CRDs
	if crds.Release == "" && crds.Path == "" && crds.Files == nil {
		crds.Release, crds.Path = scenario.Operator.Release, scenario.Operator.Path
	}
	crds.GatewayAPI = cmp.Or(crds.GatewayAPI, reconcile.DefaultGatewayAPI)
	return crds
}

// merged keeps the values of the keys that a step leaves out.
func merged(running, step scenarios.Operator) scenarios.Operator {
	if step.Release == "" && step.Path == "" {
		step.Release, step.Path = running.Release, running.Path
	}
	if step.Args == nil {
		step.Args = running.Args
	}
	if step.Env == nil {
		step.Env = running.Env
	}
	step.Config = cmp.Or(step.Config, running.Config)
	if step.Overrides == nil {
		step.Overrides = running.Overrides
	}
	return step
}

func (p preparer) program(release, path string) reconcile.Program {
	if path == "" && (release == "" || release == scenarios.Current) {
		return p.Current
	}
	return reconcile.Program{Release: release, Path: path}
}

func (p preparer) launch(operator scenarios.Operator) (reconcile.Launch, error) {
	program := p.program(operator.Release, operator.Path)
	for _, file := range operator.Overrides {
		program.Overrides = append(program.Overrides, reconcile.Override(file))
	}
	binary, err := p.Builder.Build(p.ctx, program)
	if bad, ok := errors.AsType[*reconcile.OverrideError](err); ok {
		err = &scenarios.Error{Position: scenarios.Position{File: bad.Path, Line: bad.Line}, Cause: bad.Cause}
	}
	launch := reconcile.Launch{Binary: binary, Version: program.String(), Args: operator.Args, Env: program.Environment(operator.Env), Config: operator.Config}
	return withoutLogFile(launch), unhostable(err, operator.Position)
}

func (p preparer) crdSets(crds scenarios.CRDs) (sets []crdSet, err error) {
	ray := crdSet{isKubeRay: true, position: crds.Position}
	switch {
	case len(crds.Files) > 0:
		ray.source, ray.definitions = filepath.Base(crds.Files[0].Position.File), encode(crds.Files)
	case crds.Release != "" || crds.Path != "":
		program := p.program(crds.Release, crds.Path)
		ray.source = program.String()
		if ray.definitions, err = p.Builder.CRDs(p.ctx, program); err != nil {
			return nil, err
		}
	}
	if crds.GatewayAPI != "" && crds.GatewayAPI != "none" {
		definitions, err := p.Builder.GatewayCRDs(p.ctx, crds.GatewayAPI)
		if err != nil {
			return nil, err
		}
		sets = append(sets, crdSet{source: "Gateway API " + crds.GatewayAPI, definitions: definitions, position: crds.Position})
	}
	// A dump of a cluster's CRDs may hold Gateway API's too, and then has the last word.
	return append(sets, ray), nil
}

func encode(manifests scenarios.Manifests) [][]byte {
	var encoded [][]byte
	for _, manifest := range manifests {
		if object.Object(manifest.Object).Text("kind") == "CustomResourceDefinition" {
			definition, _ := json.Marshal(manifest.Object)
			encoded = append(encoded, definition)
		}
	}
	return encoded
}

func (e *engine) installCRDs(sets []crdSet) error {
	for _, set := range sets {
		if len(set.definitions) == 0 {
			continue
		}
		if set.isKubeRay {
			e.world.History().Record(history.CRDsInstalled{Source: set.source})
		}
		if err := e.world.InstallCRDs(set.source, set.definitions); err != nil {
			return &scenarios.Error{Position: set.position, Cause: fmt.Sprintf("the %s CRDs cannot be installed: %s", set.source, err)}
		}
	}
	return e.world.Apply(nil) // Gateway classes may have become possible
}

func (e *engine) startOperator(launch reconcile.Launch) {
	if strings.EqualFold(launch.Env["ENABLE_WEBHOOKS"], "true") {
		e.world.History().Assume(history.Assumption{Text: "The operator's admission webhooks are not called"})
	}
	if launch.Config != "" {
		e.world.History().Assume(history.Assumption{Text: "Whatever the operator's configuration adds to pods does no harm, apart from the resources that it requests. KubeRay ignores keys that it does not know (operator.config)"})
	}
	if e.live != nil {
		// A dump may come from a simulated run, whose names must not be drawn again.
		launch.Salt = e.live.At.String()
	}
	e.group.Start(history.Operator, launch)
}
