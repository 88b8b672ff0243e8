package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/reconcile"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim"
)

// runFlags are shared by the commands that run scenarios.
type runFlags struct {
	command  *cobra.Command
	sets     []string
	operator string
	seed     int64
	jobs     int
}

func registerSet(command *cobra.Command, sets *[]string) {
	command.Flags().StringArrayVar(sets, "set", nil, "change the scenario, as in cluster.nodes[0].count=3 (`path=value`, repeatable)")
}

func (f *runFlags) register(command *cobra.Command) {
	f.command = command
	flags := command.Flags()
	registerSet(command, &f.sets)
	flags.StringVar(&f.operator, "operator", "", "the KubeRay `release or path` that \"current\" stands for (default "+reconcile.NewestRelease+")")
	flags.Int64Var(&f.seed, "seed", 1, "replace the scenario's seed")
	flags.IntVarP(&f.jobs, "jobs", "j", 0, "how many runs go at once (default: one for each core)")
	_ = command.RegisterFlagCompletionFunc("operator", cobra.FixedCompletions(reconcile.TestedReleases(), cobra.ShellCompDirectiveDefault))
}

// options turns --set and --seed into changes to a scenario.
func (f *runFlags) options() []scenarios.Option {
	options := setOptions(f.sets)
	if f.command.Flags().Changed("seed") {
		options = append(options, scenarios.Set(fmt.Sprint("seed=", f.seed)))
	}
	return options
}

func setOptions(sets []string) (options []scenarios.Option) {
	for _, assignment := range sets {
		options = append(options, scenarios.Set(assignment))
	}
	return options
}

func (f *runFlags) runner() (*sim.Runner, error) {
	if f.jobs < 0 {
		return nil, usage("--jobs must not be negative")
	}
	return &sim.Runner{Operator: f.operator, Jobs: f.jobs, Progress: progressTo(f.command)}, nil
}

// progressTo returns a function, safe for concurrent use, that writes a line to standard error.
func progressTo(command *cobra.Command) func(string) {
	var mu sync.Mutex
	return func(line string) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintln(command.ErrOrStderr(), line)
	}
}

// replay returns the command that runs one scenario again, with these further assignments.
func (f *runFlags) replay(origin string, seed int64, sets ...string) string {
	if strings.HasPrefix(origin, "-") {
		origin = "./" + origin
	}
	args := []string{"raysim", "run", origin, "--seed", strconv.FormatInt(seed, 10)}
	if f.operator != "" {
		args = append(args, "--operator", f.operator)
	}
	for _, assignment := range append(f.sets[:len(f.sets):len(f.sets)], sets...) {
		args = append(args, "--set", assignment)
	}
	return words.Shell(args...)
}

// loadAll reports every bad scenario at once, before anything is built.
func loadAll(args []string, options []scenarios.Option) ([]*scenarios.Scenario, error) {
	names, err := scenarios.Find(args)
	if err != nil {
		return nil, err
	}
	var all []*scenarios.Scenario
	var problems []error
	for _, name := range names {
		scenario, err := scenarios.Load(name, options...)
		all, problems = append(all, scenario), append(problems, err)
	}
	return all, errors.Join(problems...)
}

func completeScenarios(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return scenarios.Library(), cobra.ShellCompDirectiveDefault
}
