package gateway

import (
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/cluster"
	"github.com/raysim/raysim/model/spec"
)

// lane carries a controller's updates in order. Each holds the state of when it was sent, and lands after its own
// delay or with the one before it, whichever is later.
type lane struct {
	env    *cluster.Env
	stream string
	delay  spec.Delay

	queue  []*update
	paused bool
	// Updates sent at one moment share a draw, and so land together.
	drawn   time.Duration
	drawnAt time.Duration
}

type update struct {
	activity cluster.Activity
	land     func()
	due      time.Duration
	task     *cluster.Task
}

func newLane(env *cluster.Env, stream string, delay spec.Delay) *lane {
	return &lane{env: env, stream: stream, delay: delay, drawnAt: -1}
}

func (l *lane) draw() time.Duration {
	if now := l.env.Clock.Now(); l.drawnAt != now {
		l.drawn, l.drawnAt = l.env.Draw(l.stream, l.delay), now
	}
	return l.drawn
}

func (l *lane) send(about object.Ref, what string, land func()) {
	l.sendAfter(l.draw(), about, what, land)
}

func (l *lane) sendAfter(delay time.Duration, about object.Ref, what string, land func()) {
	next := &update{activity: cluster.Activity{Object: about, What: what}, land: land, due: l.env.Clock.Now() + delay}
	if len(l.queue) > 0 {
		next.due = max(next.due, l.queue[len(l.queue)-1].due)
	}
	l.queue = append(l.queue, next)
	if !l.paused {
		l.begin(next)
	}
}

func (l *lane) begin(next *update) {
	next.task = l.env.Begin(next.activity, next.due-l.env.Clock.Now(), func() {
		l.queue[0], l.queue = nil, l.queue[1:]
		next.land()
	})
}

// pause keeps updates from landing. They stop counting as work, or a lasting fault would pass for progress.
func (l *lane) pause() {
	l.paused = true
	for _, waiting := range l.queue {
		waiting.task.Stop()
	}
}

// resume lands all that waited together, one delay from now.
func (l *lane) resume() {
	l.paused = false
	for _, waiting := range l.queue {
		waiting.due = l.env.Clock.Now() + l.draw()
		l.begin(waiting)
	}
}
