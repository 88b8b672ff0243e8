package sim

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/raysim/raysim/scenarios"
)

// Outcome is one of many runs: its result, or the error that kept it from having one.
type Outcome struct {
	Result *Result
	Err    error
}

// RunAll runs scenarios, Jobs at a time, and returns their outcomes in the same order. done, if not nil, hears of each
// as it ends, one call at a time. Once ctx is cancelled, the runs that have not ended have its error.
func (r *Runner) RunAll(ctx context.Context, all []*scenarios.Scenario, done func(index int, outcome Outcome)) []Outcome {
	outcomes := make([]Outcome, len(all))
	var reporting sync.Mutex
	r.each(len(all), func(i int) {
		if outcomes[i].Err = ctx.Err(); outcomes[i].Err != nil {
			return
		}
		outcomes[i].Result, outcomes[i].Err = r.Run(ctx, all[i])
		if done != nil && ctx.Err() == nil {
			reporting.Lock()
			defer reporting.Unlock()
			done(i, outcomes[i])
		}
	})
	return outcomes
}

// each calls work for every index below count, Jobs at a time, starting them in order.
func (r *Runner) each(count int, work func(index int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(count, cmp.Or(max(r.Jobs, 0), runtime.GOMAXPROCS(0))) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
}
