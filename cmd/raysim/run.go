package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/raysim/raysim/report"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim"
)

func runCommand() *cobra.Command {
	var flags runFlags
	var output outputFlags
	var shard shardFlag
	var baseline baselineFlags
	var logs bool
	var backend string
	command := &cobra.Command{
		Use:   "run SCENARIO...",
		Short: "Run scenarios: files, folders, names from the library, or \"library\" for all of it",
		Example: `  raysim run blue-green
  raysim run upgrade.yaml --set cluster.nodes[0].count=3 --report out.json
  raysim run library --operator ../kuberay/ray-operator --baseline release.json`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeScenarios,
	}
	flags.register(command)
	output.register(command)
	command.Flags().StringVar(&backend, "backend", string(sim.Simulated), "the control plane: sim, or envtest for a real one in wall time")
	shard.register(command)
	baseline.register(command)
	command.Flags().BoolVar(&logs, "logs", false, "write the controllers' logs to standard error, stamped in virtual time")

	command.RunE = func(command *cobra.Command, args []string) error {
		if err := output.check(); err != nil {
			return err
		}
		job, err := loadAll(args, flags.options())
		if err != nil {
			return err
		}
		comparison, err := baseline.read(command, job, shard.Shard)
		if err != nil {
			return err
		}
		r := report.New()
		if r.Shard, err = shard.describe(len(job), job, flags.operator, backend); err != nil {
			return err
		}
		owned := shard.Runs(len(job))
		var all []*scenarios.Scenario
		for _, index := range owned {
			all = append(all, job[index])
		}
		runner, err := flags.runner()
		if err != nil {
			return err
		}
		runner.Backend = sim.Backend(backend)
		runner.KeepLogs = logs || output.showsLogs()

		finished := 0
		outcomes := runner.RunAll(command.Context(), all, func(i int, outcome sim.Outcome) {
			if logs && outcome.Result != nil {
				for _, line := range outcome.Result.Logs {
					runner.Progress(fmt.Sprintf("%10.3fs %s %s", line.Seconds, line.Controller, line.Text))
				}
			}
			if finished++; len(all) > 1 {
				runner.Progress(fmt.Sprintf("[%d/%d] %s", finished, len(all), all[i].Name))
			}
		})
		if err := command.Context().Err(); err != nil {
			return err
		}
		if len(job) == 1 && r.Shard == nil && outcomes[0].Err != nil {
			return outcomes[0].Err
		}
		for i, outcome := range outcomes {
			if outcome.Err != nil {
				complain(command.ErrOrStderr(), fmt.Errorf("%s: %w", all[i].Name, outcome.Err))
			} else {
				outcome.Result.Replay = flags.replay(all[i].Origin, all[i].Seed)
			}
			record(r, owned[i], all[i].Name, outcome)
		}
		if comparison != nil {
			if r.Diff, err = comparison.Diff(r); err != nil {
				return err
			}
		}
		if err := output.write(command, r); err != nil {
			return err
		}
		return codeOfReport(r)
	}
	return command
}

// record adds the outcome of the job's run at that index to a report, unless the run was not done.
func record(r *report.Report, index int, name string, outcome sim.Outcome) {
	if outcome.Result != nil {
		r.Runs = append(r.Runs, outcome.Result)
	} else if outcome.Err != nil {
		r.Errors = append(r.Errors, report.RunError{Scenario: name, Message: outcome.Err.Error(), BadInput: codeOf(outcome.Err) == exitBadInput})
		if r.Shard != nil {
			r.Shard.Errors = append(r.Shard.Errors, index)
		}
	}
}
