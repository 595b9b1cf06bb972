package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/squall/squall/suites/internal/seeded"
)

func testCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "test [go test arguments]",
		Short: "Run go test with the Go runtime's randomness seeded, so that a controller's runs replay exactly",
		Long: `Run go test on a runtime in which, inside a simulation, the order of goroutines, maps, select cases and simultaneous
timers, and the numbers of math/rand and crypto/rand, all follow from the run's seed. Every argument goes to go test.
Every package depends on the runtime, so the first use compiles them all again, which takes some minutes.
It supports Go 1.26 and 1.27.`,
		Example:            "  squall test ./...\n  SQUALL_RUNS=2000 squall test -run TestOperator ./internal/controller",
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && (args[0] == "-h" || args[0] == "--help") {
				return cmd.Help()
			}
			cache, err := os.UserCacheDir()
			if err != nil {
				return broken(err)
			}
			goTest, err := seeded.Command(cmd.Context(), filepath.Join(cache, "squall"), args, cmd.ErrOrStderr())
			if errors.Is(err, seeded.ErrOwnOverlay) {
				return err
			} else if err != nil {
				return broken(err)
			}
			goTest.Stdin, goTest.Stdout, goTest.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
			err = goTest.Run()
			switch exit, exited := errors.AsType[*exec.ExitError](err); {
			case exited && exit.ExitCode() == exitViolated:
				return errViolated
			case exited && exit.ExitCode() == exitUsage:
				return errors.New("go test refused its arguments")
			}
			return broken(err)
		},
	}
}
