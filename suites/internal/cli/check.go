package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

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
	shard, strategy  string
}

func checkCommand() *cobra.Command {
	c := &check{}
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Explore commands, faults and timing over a deployment, or around your own steps",
		Long: "Explores random commands and faults over the given bundles, juju status, terraform show -json, charm folders,\n" +
			"podspecs and manifests, each in a world of its own. Manifests may also be a folder or a kustomization.\n" +
			"A scenario, or pasted commands, keep their steps: the waits between them and faults around them are explored.\n" +
			"The path - reads standard input. With no path, it generates applications. Each violation is shrunk.",
		Example: "  squall check bundle.yaml --charms ./charms\n" +
			"  squall check commands.txt --juju 3.6.14\n" +
			"  juju status --format yaml | squall check -\n" +
			"  squall check bundle.yaml --juju 3.6 --commands none --faults reboot\n" +
			"  helm template ./chart | squall check -\n" +
			"  squall check --for 8h --seed 7 --shard 0/4 --out shard-0\n" +
			"  squall check --defects pvc-lookup-ignores-id --seed 1 --out out",
		RunE: func(cmd *cobra.Command, paths []string) error {
			return unlessTerminated(cmd.Context(), c.run(cmd.Context(), paths))
		},
	}
	c.define(cmd)
	f := cmd.Flags()
	f.IntVar(&c.runs, "runs", juju.DefaultRuns, "how many runs to make for each path; a sweep makes all of its own unless this is given")
	f.DurationVar(&c.length, "for", 0, "how long to go on, such as 10m, instead of a number of runs")
	f.IntVar(&c.only, "only-run", 0, "make only the run of this `number`")
	f.IntVar(&c.jobs, "jobs", runtime.GOMAXPROCS(0), "how many cores to use")
	f.StringSliceVar(&c.faults, "faults", nil, "faults to inject, or none (default all)")
	f.StringSliceVar(&c.commands, "commands", nil, "juju commands, and kubectl, to explore with, or none (default all)")
	f.StringArrayVar(&c.inputs.Overlays, "overlay", nil, "a bundle overlay `file`; may be repeated")
	f.StringVar(&c.inputs.Model, "model", "", "the `name` of the model to take from a status, a Terraform file or pasted commands that have several")
	f.StringVar(&c.shard, "shard", "", "make only this machine's share of the runs, as `I/N` with I from 0")
	f.StringVar(&c.strategy, "strategy", juju.Strategies()[0],
		"mixed draws random runs; sweep tries a crash, a timeout and each next command at every write of a short scenario")
	complete(cmd, "strategy", juju.Strategies()...)
	complete(cmd, "faults", names("faults")...)
	return cmd
}

func (c *check) options() (juju.Options, error) {
	errs := []error{c.validate(), positive(c.runs, c.jobs), oneOf("strategy", c.strategy, juju.Strategies()...)}
	o := juju.Options{Strategy: c.strategy, Jobs: c.jobs}
	if c.given("max-events") {
		o.Budget = c.budget
	}
	if c.given("runs") {
		o.Runs = c.runs
	}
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
	choice, defectsErr := c.choice()
	if err := errors.Join(optionsErr, defectsErr); err != nil {
		return err
	}
	c.inputs.Paths, c.inputs.Stdin = paths, c.cmd.InOrStdin()
	if err := checkStdin(paths, c.inputs.Stdin); err != nil {
		return err
	}
	start := time.Now()
	loading, cancel := c.until(ctx, start)
	defer cancel()
	search, err := load(loading, func() (*juju.Search, error) { return juju.LoadContext(loading, c.inputs) })
	if wasStopped(loading, err) {
		return c.finishUnstarted(ctx, "the inputs were being read and tried out")
	}
	if err != nil {
		return err
	}
	ignored := blame.Ignored(search.Subject(), c.defects, c.inputs.Juju)
	plan := choice.Plan(search)
	if own := search.Seed(); own != nil && !c.given("seed") {
		c.seed = *own
	}
	if c.given("only-run") && c.given("runs") {
		ignored = append(ignored, "--runs has no effect with --only-run")
	}
	c.warn(slices.Concat(search.Warnings(), plan.Warnings, ignored)...)
	unlock, err := c.lockOut()
	if err != nil {
		return err
	}
	defer unlock()
	o.Campaign, err = c.campaign(search, o, plan)
	if err != nil {
		return err
	}
	plan.Apply(&o)
	o.Campaign.Warnings, o.Campaign.NotModelled = slices.Concat(plan.Warnings, ignored), ignored
	limited, cancel := c.until(ctx, start.Add(-o.Campaign.Elapsed))
	defer cancel()
	o.WrapUp, cancel = wrapUp(limited)
	defer cancel()
	return c.onBackend(limited, func() error { return c.explore(ctx, limited, search, o, plan.On) })
}

func checkStdin(paths []string, stdin io.Reader) error {
	first := slices.Index(paths, "-")
	file, isFile := stdin.(*os.File)
	switch {
	case first < 0:
	case slices.Contains(paths[first+1:], "-"):
		return errors.New("- is given twice, but standard input can be read only once")
	case isFile && term.IsTerminal(int(file.Fd())):
		return errors.New("- reads standard input, which is a terminal: pipe a file in")
	}
	return nil
}

// until returns a context that also ends with --for, counted from start.
func (c *check) until(ctx context.Context, start time.Time) (context.Context, context.CancelFunc) {
	if c.length <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, start.Add(c.length))
}

// explore searches until limited ends. Only the end of ctx is an interrupt.
func (c *check) explore(ctx, limited context.Context, search *juju.Search, o juju.Options, on []defects.Defect) error {
	campaign := o.Campaign
	conclude := func(summary *report.Summary) error {
		for _, f := range summary.Violations {
			f.Replay = cmp.Or(f.Replay, c.replayCommand(search, f.Run))
		}
		return blame.Assign(o.WrapUp, summary, summary.Violations, on)
	}
	progress := startProgress(c.cmd.ErrOrStderr(), fmt.Sprint("seed ", c.seed))
	if c.out != "" {
		o.Checkpoint = c.checkpoint(campaign, conclude, progress)
	}
	o.Backend = c.newWorld
	o.Progress = func(runs, violations int) {
		c.warn(campaign.Warnings...)
		progress.show(runs, violations)
	}
	o.Shrinking = func(run int, invariant string) {
		progress.clear()
		complain(c.cmd.ErrOrStderr(), "note", fmt.Sprintf("run %d breaks %s. Shrinking it can take minutes; Ctrl-C reports it as it is by then", run, invariant))
	}
	summary, failure := search.Check(limited, o)
	progress.clear()
	if summary != nil {
		failure = cmp.Or(failure, conclude(summary))
	}
	if failure != nil {
		failure = broken(fmt.Errorf("seed %d: %w", c.seed, failure))
	}
	// What was found before Squall or the disk failed is still reported.
	if failure != nil && (summary == nil || summary.Verdict != report.Violation) {
		return failure
	}
	c.warn(summary.Warnings...)
	summary.Interrupted = ctx.Err() != nil || failure != nil
	campaign.Ended = !summary.Interrupted
	return cmp.Or(failure, c.finish(summary, func(dir string) error { return campaign.Save(dir, summary) }))
}

// checkpoint returns what saves the campaign so far, and announces its new findings.
func (c *check) checkpoint(campaign *report.Campaign, conclude func(*report.Summary) error, p *progress) func() error {
	announced := map[string]bool{}
	for _, f := range campaign.Summary().Violations {
		announced[f.ID] = true
	}
	return func() error {
		summary := campaign.Summary()
		summary.Interrupted = true // That is what it will have been, if this is the last.
		if err := conclude(summary); err != nil {
			return err
		}
		if err := campaign.Save(c.out, summary); err != nil {
			return err
		}
		for _, f := range summary.Violations {
			if !announced[f.ID] {
				announced[f.ID] = true
				p.clear()
				complain(c.cmd.ErrOrStderr(), "found", fmt.Sprintf("%s in run %d, saved in %s", f.Invariant, f.Run, f.Dir))
			}
		}
		return nil
	}
}

// replayCommand makes one run again, for a finding that has no run folder.
func (c *check) replayCommand(search *juju.Search, run int) string {
	words := c.repeat(slices.Concat([]string{"squall", "check"}, c.inputs.Paths), "overlay", c.inputs.Overlays...)
	words = c.repeat(words, "strategy", c.strategy)
	words = c.repeat(words, "faults", strings.Join(c.faults, ","))
	words = c.repeat(words, "commands", strings.Join(c.commands, ","))
	return report.CommandLine(append(c.repeatShared(words, search.Set(), c.seed), "--only-run", strconv.Itoa(run))...)
}
