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
	var logs bool
	var backend string
	command := &cobra.Command{
		Use:   "run SCENARIO...",
		Short: "Run scenarios: files, folders, names from the library, or \"library\" for all of it",
		Example: `  raysim run blue-green
  raysim run upgrade.yaml --set cluster.nodes[0].count=3 --report out.json`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeScenarios,
	}
	flags.register(command)
	output.register(command)
	command.Flags().StringVar(&backend, "backend", string(sim.Simulated), "the control plane: sim, or envtest for a real one in wall time")
	command.Flags().BoolVar(&logs, "logs", false, "write the controllers' logs to standard error, stamped in virtual time")

	command.RunE = func(command *cobra.Command, args []string) error {
		if err := output.check(); err != nil {
			return err
		}
		all, err := loadAll(args, flags.options())
		if err != nil {
			return err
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
		if len(all) == 1 && outcomes[0].Err != nil {
			return outcomes[0].Err
		}
		r := collect(command, &flags, all, outcomes)
		if err := output.write(command, r); err != nil {
			return err
		}
		return codeOfRuns(r)
	}
	return command
}

func collect(command *cobra.Command, flags *runFlags, all []*scenarios.Scenario, outcomes []sim.Outcome) *report.Report {
	r := report.New()
	for i, outcome := range outcomes {
		if outcome.Err != nil {
			complain(command.ErrOrStderr(), fmt.Errorf("%s: %w", all[i].Name, outcome.Err))
			r.Errors = append(r.Errors, report.RunError{Scenario: all[i].Name, Message: outcome.Err.Error(), BadInput: codeOf(outcome.Err) == exitBadInput})
			continue
		}
		outcome.Result.Replay = flags.replay(all[i].Origin, all[i].Seed)
		r.Runs = append(r.Runs, outcome.Result)
	}
	return r
}
