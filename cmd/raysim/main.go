// Command raysim runs the real KubeRay operator, in virtual time, through the upgrade of a RayService.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/report"
	"github.com/raysim/raysim/sim"
)

func main() {
	var ballast []byte
	if os.Getenv("GOGC") == "" {
		// The collector waits for the heap to grow by a quarter. The ballast, which is never touched and so takes no memory,
		// makes that rare in small runs, while large ones stay near what they need.
		ballast = make([]byte, 320<<20)
		debug.SetGCPercent(25)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the process at once.
	context.AfterFunc(ctx, stop)
	code := execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(int(code))
}

func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) exitCode {
	root := &cobra.Command{
		Use:   "raysim",
		Short: "Find out what an upgrade of a RayService will do, before you do it",
		Long: `raysim runs the real KubeRay operator in virtual time, against models of Kubernetes, Ray Serve,
Gateways and traffic, and checks that an upgrade finishes and drops no requests.

Exit codes: 0 passed, 1 a check failed, 2 bad usage or input, 3 inconclusive, 4 raysim failed.`,
		Example:       "  raysim run blue-green\n  raysim list",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		runCommand(),
		planCommand(),
		initCommand(),
		calibrateCommand(),
		marginsCommand(),
		adviseCommand(),
		exploreCommand(),
		sweepCommand(),
		diffCommand(),
		mergeCommand(),
		validateCommand(),
		listCommand(),
		schemaCommand(),
		operatorsCommand(),
		versionCommand(),
	)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(inert{stderr})

	// Cobra's own errors, which are all about usage, come before any command's work begins.
	working := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
		working = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	if code, isVerdict := errors.AsType[exitCode](err); err == nil || isVerdict {
		return code
	}
	if !working {
		err = usage("%w\nSee '%s --help'.", err, command.CommandPath())
	}
	complain(command, err)
	r := report.New()
	record(r, 0, command.CommandPath(), sim.Outcome{Err: err})
	if command.Flags().Lookup("report") != nil || command == root {
		replaceEarlierReports(command, args, r)
	}
	return exitCodes[r.Verdict()]
}

func complain(command *cobra.Command, err error) {
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(command.ErrOrStderr(), "raysim:", err)
}

// inert keeps a user's text in whole lines of output from being taken for a CI server's commands.
type inert struct{ io.Writer }

func (w inert) Write(text []byte) (int, error) {
	_, err := io.WriteString(w.Writer, words.Inert(string(text)))
	return len(text), err
}
