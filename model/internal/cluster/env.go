package cluster

import (
	"math/rand/v2"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/clock"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/spec"
)

// Env is what every model is built on.
type Env struct {
	API     API
	Clock   *clock.Clock
	History *history.History
	Seed    int64
	Timing  spec.Timing

	// Work holds what is under way, so that a run can tell slow from stuck.
	Work Work
	// Rerouted, if set, hears that requests through this Service, Gateway or RayCluster may now fare differently.
	Rerouted func(ref object.Ref)
	// Incidental, if set, knows the objects whose retries no run waits for.
	Incidental func(ref object.Ref) bool

	stirs   int
	streams map[string]*rand.Rand
	removed removals
}

// Stirs rises whenever anything changes that a controller's call could meet, or has itself changed.
func (e *Env) Stirs() int { return e.stirs + len(e.History.Entries) + e.Clock.Stirs() }

// Stir notes such a change that leaves no fact and no event, such as a random draw.
func (e *Env) Stir() { e.stirs++ }

// Reroute tells the traffic model to look at a Service, Gateway or RayCluster again.
func (e *Env) Reroute(ref object.Ref) {
	if e.Stir(); e.Rerouted != nil {
		e.Rerouted(ref)
	}
}

// Delay draws one of the scenario's timings, and on first use notes it as an assumption.
func (e *Env) Delay(name spec.DelayName) time.Duration {
	delay := e.Timing.Get(name)
	if e.streams[string(name)] == nil {
		e.History.Assume(history.Assumption{Text: name.Describe(delay), Minor: !name.Headline()})
		e.History.Use(history.Delay{Key: string(name), Min: delay.Min, Max: delay.Max})
	}
	return e.Draw(string(name), delay)
}

// Draw picks a time from delay, using the named random stream.
func (e *Env) Draw(stream string, delay spec.Delay) time.Duration {
	random := e.streams[stream]
	if random == nil {
		if e.streams == nil {
			e.streams = map[string]*rand.Rand{}
		}
		random = clock.Stream(e.Seed, stream)
		e.streams[stream] = random
	}
	if delay.Max <= delay.Min {
		return delay.Min
	}
	e.Stir()
	e.History.WidestRange = max(e.History.WidestRange, delay.Max-delay.Min)
	// Whole milliseconds keep reports readable.
	return delay.Min + time.Duration(random.Int64N(int64(delay.Max-delay.Min)+1)).Truncate(time.Millisecond)
}

// Begin runs done after delay, and until then holds activity as under way.
func (e *Env) Begin(activity Activity, delay time.Duration, done func()) *Task {
	task := e.Hold(activity)
	task.timer = e.Clock.After(delay, func() {
		task.Stop()
		done()
	})
	return task
}

// BeginRoutinely is Begin for a task whose end no controller could notice. See Clock.Routinely for idleUntil.
func (e *Env) BeginRoutinely(activity Activity, delay time.Duration, idleUntil func() time.Duration, done func()) *Task {
	task := e.Hold(activity)
	task.timer = e.Clock.Routinely(e.Clock.Now()+delay, idleUntil, func() {
		task.Stop()
		done()
	})
	return task
}

// Hold holds activity as under way until the task is stopped.
func (e *Env) Hold(activity Activity) *Task {
	activity.Since = e.Clock.Now()
	if activity.Retry && e.Incidental != nil && e.Incidental(activity.Object) {
		return new(Work).add(activity)
	}
	return e.Work.add(activity)
}
