package cli

import (
	"cmp"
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
	runs, only, jobs int
	length           time.Duration
	faults, commands []string
	shard            string
}

func checkCommand() *cobra.Command {
	c := &check{}
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Explore random commands and faults over bundles, charms, podspecs and manifests",
		Long: "Explores random commands and faults over the given bundles, charm folders, podspecs and manifests,\n" +
			"each in a world of its own. With no path, it generates applications. Each violation is shrunk to a few steps.",
		Example: "  squall check bundle.yaml --charms ./charms\n" +
			"  squall check bundle.yaml --juju 3.6 --commands none --faults reboot\n" +
			"  squall check --for 8h --seed 7 --shard 0/4 --out shard-0\n" +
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
	f.StringArrayVar(&c.inputs.Overlays, "overlay", nil, "a bundle overlay `file`; may be repeated")
	f.StringVar(&c.shard, "shard", "", "make only this machine's share of the runs, as `I/N` with I from 0")
	complete(cmd, "faults", names("faults")...)
	return cmd
}

func (c *check) options() (juju.Options, error) {
	errs := []error{c.validate(), positive(c.runs, c.jobs)}
	o := juju.Options{Runs: c.runs, Jobs: c.jobs, Budget: c.budget}
	switch {
	case c.only < 0 || (c.given("for") && c.length <= 0):
		errs = append(errs, errors.New("--only-run must not be negative, and --for must be more than 0"))
	case c.given("only-run") && c.given("shard"):
		errs = append(errs, errors.New("give --only-run or --shard, not both"))
	case c.given("only-run"):
		o.Only = &c.only
	case c.given("for") && !c.given("runs"):
		o.Runs = -1
	}
	var faultsErr, commandsErr error
	o.Faults, faultsErr = chosen(c.faults, faults.All(), faults.Find)
	o.Commands, commandsErr = chosen(c.commands, juju.Commands(), juju.FindCommand)
	return o, errors.Join(append(errs, faultsErr, commandsErr)...)
}

func (c *check) run(ctx context.Context, paths []string) error {
	o, optionsErr := c.options()
	on, defectsErr := c.chosenDefects()
	if err := errors.Join(optionsErr, defectsErr); err != nil {
		return err
	}
	c.inputs.Paths = paths
	search, err := juju.Load(c.inputs)
	if err != nil {
		return err
	}
	complain(c.cmd.ErrOrStderr(), "warning", search.Warnings()...)
	if o.Campaign, err = c.campaign(search, o, on); err != nil {
		return err
	}
	return c.onBackend(func() error { return c.explore(ctx, search, o, on) })
}

func (c *check) explore(ctx context.Context, search *juju.Search, o juju.Options, on []defects.Defect) error {
	campaign, limited := o.Campaign, ctx
	if c.length > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, c.length-campaign.Elapsed)
		defer cancel()
	}
	conclude := func(summary *report.Summary) error {
		for _, f := range summary.Violations {
			f.Replay = cmp.Or(f.Replay, c.replayCommand(f.Run))
		}
		return blame.Assign(context.WithoutCancel(ctx), summary, summary.Violations, on)
	}
	progress := startProgress(c.cmd.ErrOrStderr(), fmt.Sprint("seed ", c.seed))
	if announced := len(campaign.Summary().Violations); c.out != "" {
		o.Checkpoint = func() error {
			summary := campaign.Summary()
			summary.Interrupted = true // That is what it will have been, if this is the last.
			if err := conclude(summary); err != nil {
				return err
			}
			if err := campaign.Save(c.out, summary); err != nil {
				return err
			}
			for _, f := range summary.Violations[announced:] {
				progress.clear()
				complain(c.cmd.ErrOrStderr(), "found", fmt.Sprintf("%s in run %d, saved in %s", f.Invariant, f.Run, f.Dir))
			}
			announced = len(summary.Violations)
			return nil
		}
	}
	o.Release, o.Backend, o.Progress = blame.Release(on), c.newWorld, progress.show
	summary, err := search.Check(limited, o)
	progress.clear()
	if err == nil {
		err = conclude(summary)
	}
	if err != nil {
		return broken(fmt.Errorf("seed %d: %w", c.seed, err))
	}
	complain(c.cmd.ErrOrStderr(), "warning", summary.Warnings[len(search.Warnings()):]...)
	summary.Interrupted, campaign.Ended = ctx.Err() != nil, ctx.Err() == nil
	err = c.finish(summary, func(dir string) error { return campaign.Save(dir, summary) })
	if errors.Is(context.Cause(ctx), ErrTerminated) {
		return broken(ErrTerminated)
	}
	return err
}

// replayCommand makes one run again, for a finding that has no run folder.
func (c *check) replayCommand(run int) string {
	words := c.repeat(slices.Concat([]string{"squall", "check"}, c.inputs.Paths), "overlay", c.inputs.Overlays...)
	words = c.repeat(words, "faults", strings.Join(c.faults, ","))
	words = c.repeat(words, "commands", strings.Join(c.commands, ","))
	return report.CommandLine(append(c.repeatShared(words, c.seed), "--only-run", strconv.Itoa(run))...)
}
