// Package cli is the squall command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/document"
)

// The exit codes.
const (
	exitHeld     = 0
	exitViolated = 1
	exitUsage    = 2
	exitBroken   = 3
)

var errViolated = errors.New("violated")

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
		Use:           "squall",
		Short:         "Squall finds timing bugs in Kubernetes provisioners, in a deterministic simulation",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(checkCommand(), runCommand(), bugsCommand(), listCommand(), testCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return document.FlagError(cmd.Flags(), err) })
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return exitHeld
	case errors.Is(err, errViolated):
		return exitViolated
	}
	complain(stderr, "error", err.Error())
	if errors.As(err, new(brokenError)) {
		return exitBroken
	}
	return exitUsage
}

func complain(stderr io.Writer, severity string, messages ...string) {
	for _, message := range messages {
		_, _ = fmt.Fprintf(stderr, "%s: %s\n", severity, report.Printable(strings.ReplaceAll(strings.TrimSpace(message), "\n", "\n  ")))
	}
}
