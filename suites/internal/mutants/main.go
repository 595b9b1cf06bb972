// Mutants makes mechanical mistakes in the reference provisioner, and searches for each. See docs/mutants.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

var errTooFewCaught = errors.New("too few of the harmful mutants were caught")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(exitCode(err, os.Stderr))
}

func exitCode(err error, stderr io.Writer) int {
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return 0
	}
	_, _ = fmt.Fprintln(stderr, "mutants:", err)
	if errors.Is(err, errTooFewCaught) {
		return 1
	}
	return 2
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	s, err := parseFlags(args, stderr)
	if err != nil {
		return err
	}
	harmless, err := readHarmless(s.Harmless)
	if err != nil {
		return err
	}
	c, err := openCheckout(ctx, s.Root)
	if err != nil {
		return err
	}
	chosen := sample(c.Mutants, s.Match, s.SampleSeed, s.Sample)
	if len(chosen) == 0 {
		return fmt.Errorf("no mutant's name matches %q", s.Match)
	}
	r := &report{Settings: s, Mutants: countByOperator(c.Mutants), Stale: harmless.stale(c.Mutants)}
	out := printer{stdout}
	out.header(r, len(chosen))
	if s.List {
		out.list(chosen)
		return nil
	}
	// Saving now finds a bad path before the searches, and leaves no earlier report to be taken for this one.
	if err := r.save(); err != nil {
		return err
	}
	err = measure(ctx, c, s, chosen, func(found result) {
		found.Harmless = harmless[found.Name].reason
		r.add(found)
		out.result(found)
	})
	r.Complete = err == nil
	if err := errors.Join(err, r.save()); err != nil {
		return err
	}
	out.totals(r)
	return r.Totals.require(s.MinCaught)
}
