package engine

import (
	"cmp"
	"fmt"

	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/reconcile"
	"github.com/raysim/raysim/scenarios"
)

func (p preparer) addon(described scenarios.Addon) (reconcile.Launch, error) {
	program, args := reconcile.Program{Path: described.Path}, described.Args
	if described.Path == "" {
		program, args = reconcile.DashboardExposure(), append([]string{
			"--behavior=" + cmp.Or(described.Behavior, "recommended"),
			fmt.Sprint("--oauth=", usesOAuth(described)),
			"--ingress-domain=" + described.IngressDomain,
		}, args...)
	}
	binary, err := p.Builder.Build(p.ctx, program)
	return reconcile.Launch{Binary: binary, Version: described.Path, Args: args, Env: described.Env}, err
}

func usesOAuth(exposure scenarios.Addon) bool { return exposure.OAuth == nil || *exposure.OAuth }

// expectedDashboards returns nil unless the built-in add-on is there to expose them.
func expectedDashboards(addons []scenarios.Addon) *history.DashboardsExpected {
	for _, addon := range addons {
		if addon.Path == "" {
			return &history.DashboardsExpected{OAuth: usesOAuth(addon)}
		}
	}
	return nil
}
