// Squall finds timing bugs in Kubernetes provisioners, and shrinks them to a few commands that replay exactly.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/squall/squall/suites/internal/cli"
)

// newBallast makes the collector wait for more garbage: a run's own heap is so small that it would never rest.
// Its pages are not touched, but the garbage that it allows takes as much. A user who tunes the collector gets none.
func newBallast() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	return make([]byte, 48<<20)
}

func main() {
	// Nothing reads the heap profile, and it would keep each distinct stack that it samples, all night long.
	runtime.MemProfileRate = 0
	ballast := newBallast()
	ctx, stop := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		first := <-signals
		// The first Ctrl-C stops cleanly. A second one is left to kill the process.
		if signal.Stop(signals); first == syscall.SIGTERM {
			stop(cli.ErrTerminated)
		}
		stop(nil)
	}()
	code := cli.Main(ctx, cli.Arguments(os.Args), os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(code)
}
