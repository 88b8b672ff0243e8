package main

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/mod/semver"

	"github.com/raysim/raysim/reconcile"
	"github.com/raysim/raysim/scenarios"
	"github.com/raysim/raysim/sim"
)

func operatorsCommand() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the tested and the built releases", Args: cobra.NoArgs, RunE: listOperators}
	command := &cobra.Command{Use: "operators", Short: "List and build the operators that raysim runs", Args: cobra.NoArgs, RunE: listOperators}
	command.AddCommand(list, buildOperatorsCommand())
	return command
}

func listOperators(command *cobra.Command, _ []string) error {
	built := new(reconcile.Builder).Built()
	releases := append(reconcile.TestedReleases(), built...)
	semver.Sort(releases)
	table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, release := range slices.Compact(releases) {
		state, note := "not built", "untested"
		if slices.Contains(built, release) {
			state = "built"
		}
		if release == reconcile.NewestRelease {
			note = "tested, default"
		} else if slices.Contains(reconcile.TestedReleases(), release) {
			note = "tested"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", release, state, note)
	}
	return table.Flush()
}

func buildOperatorsCommand() *cobra.Command {
	var all bool
	builder := &reconcile.Builder{}
	command := &cobra.Command{
		Use:       "build [RELEASE|PATH]...",
		Short:     "Build operators ahead of their first run (default: " + reconcile.NewestRelease + ")",
		ValidArgs: reconcile.TestedReleases(),
		RunE: func(command *cobra.Command, names []string) error {
			if system, processor, _ := strings.Cut(builder.Platform, "/"); builder.Platform != "" && (system == "" || processor == "") {
				return usage("--platform must be os/arch, as in darwin/arm64")
			}
			if all {
				names = append(names, reconcile.TestedReleases()...)
			} else if len(names) == 0 {
				names = []string{reconcile.NewestRelease}
			}
			var programs []reconcile.Program
			for _, name := range names {
				program, err := sim.ParseOperator(name)
				if err != nil {
					return err
				}
				programs = append(programs, program)
			}

			ctx := command.Context()
			builder.Progress = progressTo(command)
			for _, program := range programs {
				if _, err := builder.Build(ctx, program); err != nil {
					return err
				}
				if _, err := builder.CRDs(ctx, program); err != nil {
					return err
				}
				fmt.Fprintln(command.OutOrStdout(), program, "is ready")
			}
			if slices.Contains(names, reconcile.NewestRelease) || slices.Contains(names, scenarios.Current) {
				if _, err := builder.Build(ctx, reconcile.DashboardExposure()); err != nil {
					return err
				}
				fmt.Fprintln(command.OutOrStdout(), reconcile.DashboardExposure(), "is ready")
			}
			_, err := builder.GatewayCRDs(ctx, reconcile.DefaultGatewayAPI)
			return err
		},
	}
	command.Flags().BoolVar(&all, "all", false, "build every tested release")
	command.Flags().StringVar(&builder.Platform, "platform", "", "build for this `os/arch`, as for an archive")
	return command
}
