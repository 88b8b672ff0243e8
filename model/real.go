package model

import (
	"context"
	"errors"
	"time"

	"github.com/raysim/raysim/model/clock"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/cluster"
	"github.com/raysim/raysim/model/internal/realapi"
	"github.com/raysim/raysim/model/spec"
)

// realQuantum bounds how late a controller's own timer is noticed in wall time.
const realQuantum = 20 * time.Millisecond

// NewReal returns a world like New's around a real API server, garbage collector and endpoint controllers, which
// listen on loopback. Its clock follows the wall's. It must be closed.
func NewReal(ctx context.Context, config Config) (*World, error) {
	ticks := clock.New(time.Now().UTC())
	record := history.New(ticks)
	server, err := realapi.Start(ctx, realapi.Config{Clock: ticks, History: record, OpenShift: config.Cluster.Platform == spec.OpenShift})
	if err != nil {
		return nil, err
	}
	// The run starts now, not when the control plane began to.
	*ticks = *clock.New(time.Now().UTC())
	w, err := assemble(config, &cluster.Env{API: server, Clock: ticks, History: record, Seed: config.Seed, Timing: config.Timing}, server)
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	w.real = server
	return w, nil
}

// Pace returns how far towards limit the clock may now run. In a simulated world that is all the way. In a real one it
// waits for the wall clock, and takes in what the control plane has done.
func (w *World) Pace(limit time.Duration) (time.Duration, error) {
	if w.real == nil {
		return limit, nil
	}
	w.real.Pump()
	now := w.Clock().Now()
	if next, scheduled := w.Clock().Next(); scheduled {
		limit = min(limit, next)
	}
	limit = min(limit, now+realQuantum)
	// A clock that has fallen behind catches up gently, or the real controllers would seem slow.
	time.Sleep(max(time.Until(w.Clock().Date().Add(limit-now)), (limit-now)/2))
	return limit, w.real.Err()
}

// Close ends a real control plane.
func (w *World) Close() error {
	if w.real == nil {
		return nil
	}
	return w.real.Close()
}
