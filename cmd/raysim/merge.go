package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/raysim/raysim/report"
)

func mergeCommand() *cobra.Command {
	var output outputFlags
	command := &cobra.Command{
		Use:   "merge REPORT...",
		Short: "Join the JSON reports of a job's shards, and exit as the whole job would have",
		Long: `Join the JSON reports of a job's shards into the report that one machine would have written, and exit as it
would have. A file, or - for standard input, may hold several reports one after another.`,
		Example: "  raysim merge shard-*.json --report all.json",
		Args:    cobra.MinimumNArgs(1),
	}
	output.register(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := output.check(); err != nil {
			return err
		}
		var shards []*report.Report
		var problems []error
		for _, name := range args {
			found, err := readShards(command, name)
			shards, problems = append(shards, found...), append(problems, err)
		}
		if err := errors.Join(problems...); err != nil {
			return err
		}
		r, err := report.Merge(shards...)
		if err != nil {
			return err
		}
		if err := output.write(command, r); err != nil {
			return err
		}
		return codeOfReport(r)
	}
	return command
}

func readShards(command *cobra.Command, name string) ([]*report.Report, error) {
	if name == "-" {
		return report.ReadAll(command.InOrStdin(), "standard input")
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, usage("%s: the report cannot be read: %w", name, errors.Unwrap(err))
	}
	defer file.Close()
	return report.ReadAll(file, name)
}

// codeOfReport is the exit code of the command that wrote the report.
func codeOfReport(r *report.Report) exitCode {
	switch {
	case r.Diff != nil:
		return codeAgainstBaseline(r)
	case r.Explore != nil:
		return codeOfVerdict(r.ExploreVerdict())
	case r.Sweep != nil:
		return codeOfSweep(r)
	}
	return codeOfRuns(r)
}
