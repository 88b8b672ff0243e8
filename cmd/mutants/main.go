// Command mutants measures the regression gate: how many small, mechanical changes of KubeRay the library catches.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim"
)

const operatorDir = "bin/mutants-kuberay"

var (
	seed     = flag.Uint64("seed", 1, "which mutants are drawn")
	count    = flag.Int("count", 100, "how many")
	most     = flag.Int("most", 0, "the most scenarios that one of them runs; 0 for all that reach it")
	only     = flag.String("only", "", "try these in their place: numbers, planted or harmless, with commas between")
	matching = flag.String("scenarios", "", "keep to the scenarios whose names match this regular expression")
	jobs     = flag.Int("j", runtime.GOMAXPROCS(0), "how many runs go at once")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := measure(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		os.Exit(1)
	}
}

func measure(ctx context.Context) (err error) {
	progress := func(line string) { fmt.Fprintln(os.Stderr, line) }
	g := &gate{runner: &sim.Runner{Operator: operatorDir, KeepHistory: true, Progress: progress}, most: *most}
	if g.trials, err = loadTrials(*matching); err != nil {
		return err
	}
	if g.mutants, err = writeOperator(ctx, operatorDir); err != nil {
		return err
	}
	chosen, err := choose(g.mutants, *only, *seed, *count)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "raysim-mutants-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	progress(fmt.Sprintf("Running %d scenarios with no mutant, and then %d of %d mutants", len(g.trials), len(chosen), len(g.mutants)))
	if err := each(ctx, g.trials, func(t *trial) error { return g.record(ctx, t, scratch) }); err != nil {
		return err
	}
	var printing sync.Mutex
	fates := map[kind]map[fate]int{mechanical: {}, plantedBug: {}, harmless: {}}
	err = each(ctx, chosen, func(m mutant) error {
		outcome, detail := g.judge(ctx, m)
		printing.Lock()
		defer printing.Unlock()
		if fates[m.kind][outcome]++; ctx.Err() == nil {
			if m.kind == harmless && (outcome == survived || outcome == unchanged) {
				outcome = "no alarm"
			}
			fmt.Printf("%-11s %s\n%19s%s\n", outcome, m, "", detail)
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	return summarize(fates)
}

func loadTrials(pattern string) (trials []*trial, err error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-scenarios: %w", err)
	}
	for _, name := range scenarios.Library() {
		scenario, err := scenarios.Load("library:" + name)
		if err != nil {
			return nil, err
		}
		if wanted.MatchString(name) && runsCurrent(scenario) {
			trials = append(trials, &trial{scenario: scenario})
		}
	}
	if len(trials) == 0 {
		return nil, errors.New("-scenarios matches no scenario that runs the current operator")
	}
	return trials, nil
}

func choose(mutants []mutant, only string, seed uint64, count int) (chosen []mutant, err error) {
	ofKind := func(k kind) []mutant {
		return slices.DeleteFunc(slices.Clone(mutants), func(m mutant) bool { return m.kind != k })
	}
	if only == "" {
		chosen = ofKind(mechanical)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
		return chosen[:max(0, min(count, len(chosen)))], nil
	}
	for word := range strings.SplitSeq(only, ",") {
		if k, isKind := map[string]kind{"planted": plantedBug, "harmless": harmless}[word]; isKind {
			chosen = append(chosen, ofKind(k)...)
		} else if id, _ := strconv.Atoi(word); id >= 1 && id <= len(mutants) {
			chosen = append(chosen, mutants[id-1])
		} else {
			return nil, fmt.Errorf("-only: %q is not planted, harmless or a number from 1 to %d", word, len(mutants))
		}
	}
	return chosen, nil
}

func each[T any](ctx context.Context, items []T, do func(T) error) error {
	workers, failed := errgroup.WithContext(ctx)
	workers.SetLimit(max(*jobs, 1))
	for _, item := range items {
		if failed.Err() == nil {
			workers.Go(func() error { return do(item) })
		}
	}
	return workers.Wait()
}

func summarize(fates map[kind]map[fate]int) error {
	if f := fates[mechanical]; f[caught]+f[survived] > 0 {
		share := func(missed int) float64 { return 100 * float64(f[caught]) / float64(f[caught]+missed) }
		fmt.Printf("\nCaught %d of the %d mutants that changed behaviour: %.0f%%.\n", f[caught], f[caught]+f[survived], share(f[survived]))
		fmt.Printf("Left out: %d with no effect, under which the operator wrote the same values, about as often and as fast;\n", f[unchanged])
		fmt.Printf("and %d not reached, whose code never ran or always came out as the original does.\n", f[unreached])
		fmt.Printf("If all of those were bugs too, the share would be %.0f%%.\n", share(f[survived]+f[unchanged]+f[unreached]))
	}
	planted, spared := fates[plantedBug], fates[harmless]
	if missed := planted[survived] + planted[unchanged] + planted[unreached]; missed+spared[caught]+spared[unreached] > 0 {
		return fmt.Errorf("%d planted bugs were missed; %d harmless changes raised an alarm, and %d were not reached", missed, spared[caught], spared[unreached])
	}
	return nil
}
