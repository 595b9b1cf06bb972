// Package cli is the squall command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/argument"
)

// The exit codes.
const (
	exitHeld     = 0
	exitViolated = 1
	exitUsage    = 2
	// exitBroken is for all that gives no verdict to act on.
	exitBroken = 3
)

// These are verdicts, which have been printed.
var (
	errViolated     = errors.New("violated")
	errInconclusive = errors.New("inconclusive")
)

// ErrTerminated is the cause with which to end the context on SIGTERM. Whoever sends that must not take a search that it cut short for a pass.
var ErrTerminated = errors.New("terminated before the end")

// brokenError marks a failure of Squall itself. Any other error is one of usage or input.
type brokenError struct{ error }

func broken(err error) error {
	if err == nil {
		return nil
	}
	return brokenError{err}
}

// Main runs the command and returns its exit code. When ctx ends, a search stops and reports what it has.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "squall",
		Short: "Squall finds timing bugs in Kubernetes provisioners, in a deterministic simulation",
		Example: "  squall bugs                # find each reported Juju bug in the model\n" +
			"  squall check ./my-charm --charm-code   # run your charm's own code under faults\n" +
			"  squall juju deploy ./my-charm   # stand in for the juju command\n" +
			"  squall check bundle.yaml   # explore your own bundle under faults\n" +
			"  squall diagnose status.yaml debug.log   # say why a real Juju model is stuck\n" +
			"  squall init ./my-operator   # write the first test for a kubebuilder project\n" +
			"  squall run scenario.yaml   # play written steps",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(checkCommand(), runCommand(), jujuCommand(), diagnoseCommand(), bugsCommand(), listCommand(), mergeCommand(), serveCommand(), testCommand(), initCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return argument.FlagError(cmd.Flags(), err) })
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	var code exitCode
	switch {
	case err == nil:
		return exitHeld
	case errors.As(err, &code):
		return int(code)
	case errors.Is(err, errViolated):
		return exitViolated
	case errors.Is(err, errInconclusive):
		return exitBroken
	}
	complain(stderr, "error", err.Error())
	if errors.As(err, new(brokenError)) || errors.Is(err, charm.ErrCannotRun) {
		return exitBroken
	}
	return exitUsage
}

func complain(stderr io.Writer, severity string, messages ...string) {
	for _, message := range messages {
		_, _ = fmt.Fprintf(stderr, "%s: %s\n", severity, report.Printable(strings.ReplaceAll(strings.TrimSpace(message), "\n", "\n  ")))
	}
}
