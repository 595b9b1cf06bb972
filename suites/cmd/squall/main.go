// Squall finds timing bugs in Kubernetes provisioners, and shrinks them to a few commands that replay exactly.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/squall/squall/suites/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first Ctrl-C stops cleanly. A second one is left to kill the process.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
