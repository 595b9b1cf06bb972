package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites/internal/blame"
)

type check struct {
	shared
	runs, only, jobs           int
	length                     time.Duration
	faults, commands, overlays []string
}

func checkCommand() *cobra.Command {
	c := &check{}
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Explore random commands and faults over bundles, charms, podspecs and manifests",
		Long: "Explores random commands and faults over the given bundles, charm folders, podspecs and manifests,\n" +
			"each in a world of its own. With no path, it generates applications. Each violation is shrunk to a few steps.",
		Example: "  squall check bundle.yaml --charms ./charms\n" +
			"  squall check --defects pvc-lookup-ignores-id --seed 1 --out out",
		RunE: func(cmd *cobra.Command, paths []string) error { return c.run(cmd.Context(), paths) },
	}
	c.define(cmd)
	f := cmd.Flags()
	f.IntVar(&c.runs, "runs", juju.DefaultRuns, "how many runs to make for each path")
	f.DurationVar(&c.length, "for", 0, "how long to go on, such as 10m, instead of a number of runs")
	f.IntVar(&c.only, "only-run", 0, "make only the run of this `number`")
	f.IntVar(&c.jobs, "jobs", runtime.GOMAXPROCS(0), "how many cores to use")
	f.StringSliceVar(&c.faults, "faults", nil, "faults to inject, or none (default all)")
	f.StringSliceVar(&c.commands, "commands", nil, "juju commands, and kubectl, to explore with, or none (default all)")
	f.StringArrayVar(&c.overlays, "overlay", nil, "a bundle overlay `file`; may be repeated")
	return cmd
}

func (c *check) options() (juju.Options, error) {
	errs := []error{c.validate(), positive(c.runs, c.jobs)}
	o := juju.Options{Seed: c.seed, Runs: c.runs, Jobs: c.jobs, Budget: c.budget}
	switch {
	case c.only < 0 || (c.given("for") && c.length <= 0):
		errs = append(errs, errors.New("--only-run must not be negative, and --for must be more than 0"))
	case c.given("only-run"):
		o.Only = &c.only
	case c.given("for") && !c.given("runs"):
		o.Runs = -1
	}
	var faultsErr, commandsErr error
	o.Faults, faultsErr = chosen(c.faults, nil, faults.All(), faults.Find)
	o.Commands, commandsErr = chosen(c.commands, nil, juju.Commands(), juju.FindCommand)
	return o, errors.Join(append(errs, faultsErr, commandsErr)...)
}

func (c *check) run(ctx context.Context, paths []string) error {
	o, optionsErr := c.options()
	on, defectsErr := c.chosenDefects()
	if err := errors.Join(optionsErr, defectsErr); err != nil {
		return err
	}
	search, err := juju.Load(juju.Inputs{Paths: paths, Charms: c.charms, Overlays: c.overlays})
	if err != nil {
		return err
	}
	complain(c.cmd.ErrOrStderr(), "warning", search.Warnings()...)
	return c.onBackend(func() error { return c.explore(ctx, search, o, on, paths) })
}

func (c *check) explore(ctx context.Context, search *juju.Search, o juju.Options, on []defects.Defect, paths []string) error {
	limited := ctx
	if c.length > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.length)
		defer cancel()
	}
	progress := startProgress(c.cmd.ErrOrStderr(), fmt.Sprint("seed ", c.seed))
	o.Release, o.Backend, o.Progress = blame.Release(on), c.newWorld, progress.show
	summary, err := search.Check(limited, o)
	if progress.clear(); err != nil {
		return broken(fmt.Errorf("seed %d: %w", c.seed, err))
	}
	summary.Interrupted = ctx.Err() != nil
	if err := blame.Assign(context.WithoutCancel(ctx), summary, summary.Violations, on); err != nil {
		return broken(err)
	}
	for _, f := range summary.Violations {
		f.Replay = c.replayCommand(paths, f.Run)
	}
	return c.finish(summary)
}

// replayCommand makes one run again, for a finding that has no run folder.
func (c *check) replayCommand(paths []string, run int) string {
	words := c.repeat(slices.Concat([]string{"squall", "check"}, paths), "overlay", c.overlays...)
	words = c.repeat(words, "faults", strings.Join(c.faults, ","))
	words = c.repeat(words, "commands", strings.Join(c.commands, ","))
	return report.CommandLine(append(c.repeatShared(words, c.seed), "--only-run", strconv.Itoa(run))...)
}
