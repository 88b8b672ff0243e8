package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/raysim/raysim/internal/environment"
	"github.com/raysim/raysim/model"
	"github.com/raysim/raysim/model/history"
)

const (
	// quantum bounds how far one controller runs ahead of another, since a virtual clock cannot go back.
	quantum = 100 * time.Millisecond
	// stride bounds a lone controller's turn, and so how late its exit is noticed.
	stride = 5 * time.Second
)

// Launch is how to start a controller.
type Launch struct {
	// Binary comes from a Builder.
	Binary string
	// Version names the program in the history.
	Version string
	Args    []string
	Env     map[string]string
	// Config, if not empty, is the text of a file that it is given as --config.
	Config string
	// Salt sets the names that it draws apart from those of a run without it.
	Salt string
}

// Group runs controllers in lockstep with a world's clock, and restarts those that exit as a Deployment would.
// It belongs to the goroutine that runs the clock.
type Group struct {
	// Log, if set before the first Start, receives what the controllers log.
	Log func(at time.Duration, controller history.Actor, line string)
	// EveryPass, if set before the first Start, runs even the reconciles that are sure to repeat an earlier one.
	EveryPass bool

	ctx         context.Context
	world       *model.World
	patience    time.Duration
	controllers []*controller
	cpu         time.Duration
	skipped     int
	// skippedUntil is when the last skipped pass would have ended.
	skippedUntil time.Duration
}

// NewGroup returns a Group with no controllers. Cancelling ctx ends them all. RAYSIM_WATCHDOG, a duration, replaces
// the minute of wall time after which a controller that holds up the clock is taken to be hung.
func NewGroup(ctx context.Context, world *model.World) *Group {
	patience, _ := environment.Watchdog() // a run refuses a bad value before it builds anything
	return &Group{ctx: ctx, world: world, patience: patience}
}

// Start starts the named controller with empty memory, in place of any that has that name.
func (g *Group) Start(name history.Actor, launch Launch) {
	c := g.find(name)
	if c == nil {
		c = &controller{group: g, name: name}
		if g.controllers = append(g.controllers, c); len(g.controllers) > 1 {
			text := fmt.Sprintf("What an add-on does on a timer reaches other controllers up to %s late", quantum)
			g.world.History().Assume(history.Assumption{Text: text, Minor: true})
		}
	}
	c.stop()
	c.launch, c.crashes = launch, 0
	c.start()
}

// Interrupt stops a controller until resume is called. It reports whether there is one of that name.
func (g *Group) Interrupt(name history.Actor) (resume func(), found bool) {
	c := g.find(name)
	if c == nil {
		return nil, false
	}
	c.stop()
	c.interruptions++
	return func() {
		c.interruptions--
		c.start()
	}, true
}

func (g *Group) find(name history.Actor) *controller {
	if i := slices.IndexFunc(g.controllers, func(c *controller) bool { return c.name == name }); i >= 0 {
		return g.controllers[i]
	}
	return nil
}

// Step runs the controllers and the world up to the next moment at which anything happens, or to limit.
func (g *Group) Step(limit time.Duration) error {
	clock := g.world.Clock()
	if len(g.controllers) > 1 {
		limit = min(limit, clock.Now()+quantum)
	}
	calm := time.Duration(0)
	if g.skips() {
		calm = clock.CalmUntil(limit)
	}
	limit, err := g.world.Pace(min(limit, clock.Now()+stride))
	if err != nil {
		return cmp.Or(g.ctx.Err(), err)
	}
	horizon := func() time.Duration {
		if next, scheduled := clock.Next(); scheduled {
			return min(next, limit)
		}
		return limit
	}
	for _, c := range g.controllers {
		if err := c.advance(horizon(), calm); err != nil {
			if g.ctx.Err() != nil {
				return g.ctx.Err()
			}
			return fmt.Errorf("at %s, %s %s %w", clock.Now(), c.name, c.launch.Version, err)
		}
	}
	stirs, _ := g.world.Stirs()
	clock.RunUntil(horizon())
	if after, _ := g.world.Stirs(); after != stirs && clock.Now() < g.skippedUntil {
		return fmt.Errorf("at %s, a model acted while reconciles were being skipped. That is a bug in raysim, which --every-pass avoids", clock.Now())
	}
	return g.ctx.Err()
}

// skips is false for several controllers, since any of them may change the world at any time.
func (g *Group) skips() bool {
	_, steady := g.world.Stirs()
	return steady && !g.EveryPass && g.Log == nil && len(g.controllers) == 1
}

// Skipped counts the reconciles that were left out so far.
func (g *Group) Skipped() int { return g.skipped }

// pauseAt keeps the controllers that run before c from passing the moment at which c gets an answer, so that they
// hear on time of what it does next. Only what c does on a timer of its own can then reach them a quantum late.
func (g *Group) pauseAt(at time.Duration, c *controller) {
	if c != g.controllers[0] {
		g.world.Clock().At(at, func() {})
	}
}

// Close ends every controller, and returns the processor time of all their lives and the sum of their peak memory.
func (g *Group) Close() (cpu time.Duration, peakBytes int64) {
	for _, c := range g.controllers {
		c.endProcess()
		peakBytes += c.peakBytes
	}
	return g.cpu, peakBytes
}
