package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites/internal/blame"
)

type bugs struct {
	shared
	runs, jobs int
}

// bug is the hunt for one defect.
type bug struct {
	Defect string `json:"defect"`
	Report string `json:"report"`
	// FixedIn is the release of Juju to install, if one is known to fix it.
	FixedIn string `json:"fixed_in,omitempty"`
	// SymptomOnly says that the model writes the reported text and no more, so finding it shows little.
	SymptomOnly bool   `json:"symptom_only,omitempty"`
	Found       bool   `json:"found"`
	Invariant   string `json:"invariant"`
	Runs        int    `json:"runs"`
	// Steps counts the shrunk steps, and Scenario holds them.
	Steps    int      `json:"steps"`
	Scenario []string `json:"scenario"`
	// Fixed says that the same steps pass without the defect.
	Fixed bool `json:"fixed"`
	// Untried says that the command was stopped before it could tell.
	Untried bool    `json:"untried,omitempty"`
	Seconds float64 `json:"seconds"`
	Dir     string  `json:"dir,omitempty"`

	finding *report.Finding
}

func bugsCommand() *cobra.Command {
	b := &bugs{}
	cmd := &cobra.Command{
		Use:   "bugs [DEFECT...]",
		Short: "Find each known defect by blind search, shrink it, and show its fix holding",
		Long: "Switches on one known defect at a time and runs the search of squall check, which is not told what to\n" +
			"look for. The first violation is shrunk, and the same steps are then played without the defect.",
		Example:   "  squall bugs\n  squall bugs service-reset --seed 1\n  squall bugs --juju 3.6",
		ValidArgs: names("defects"),
		Args:      cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, names []string) error {
			return unlessTerminated(cmd.Context(), b.run(cmd.Context(), names))
		},
	}
	b.defineCommon(cmd)
	cmd.Flags().IntVar(&b.runs, "runs", 1000, "how many runs to give each defect")
	cmd.Flags().IntVar(&b.jobs, "jobs", runtime.GOMAXPROCS(0), "how many cores to use")
	return cmd
}

func (b *bugs) run(ctx context.Context, names []string) error {
	wanted, err := blame.Choose(names, b.inputs.Juju)
	if err := errors.Join(b.validate(), err, positive(b.runs, b.jobs)); err != nil {
		return err
	}
	switch {
	case len(wanted) > 0:
	case b.inputs.Juju == "":
		wanted = defects.All()
	default:
		b.warn(blame.NoneKnown(b.inputs.Juju) + ", so there is nothing to find: that does not show that the release has none")
	}
	unlock, err := b.takeOut()
	if err != nil {
		return err
	}
	defer unlock()
	return b.onBackend(ctx, func() error { return b.huntAll(ctx, wanted, len(names) > 0) })
}

func (b *bugs) huntAll(ctx context.Context, wanted []defects.Defect, inFull bool) error {
	later, cancel := wrapUp(ctx)
	defer cancel()
	all, hunted := report.New(b.seed), []*bug{}
	for _, d := range wanted {
		result, err := b.hunt(ctx, later, d, all)
		if err != nil {
			return broken(fmt.Errorf("%s, seed %d: %w", d.Name, b.seed, err))
		}
		if result != nil {
			hunted = append(hunted, result)
		}
		if ctx.Err() != nil {
			all.Interrupted = true
			break
		}
	}
	b.warn(all.Warnings...)
	var saved error
	if b.out != "" && len(hunted) > 0 {
		saved = all.Save(b.out)
	}
	if n := len(all.Earlier); n > 0 {
		complain(b.cmd.ErrOrStderr(), "note", earlierNote(b.out, n))
	}
	held := 0
	for _, result := range hunted {
		if result.Found {
			result.Dir = result.finding.Dir
		}
		if result.Fixed {
			held++
		}
	}
	if err := errors.Join(b.write(hunted, held, len(wanted), inFull), saved); err != nil {
		return broken(err)
	}
	if held < len(wanted) {
		return errViolated
	}
	return nil
}

// hunt returns nil if ctx ended before there was a result. What it has found by then may be looked into until later ends.
func (b *bugs) hunt(ctx, later context.Context, d defects.Defect, all *report.Summary) (*bug, error) {
	search, err := juju.Load(b.inputs)
	if err != nil {
		return nil, err
	}
	progress := startProgress(b.cmd.ErrOrStderr(), string(d.Name))
	defer progress.clear()
	summary, err := search.Check(ctx, juju.Options{
		Release: model.WithDefects(d.Name), Seed: b.seed, Runs: b.runs, Jobs: b.jobs, Budget: b.budget, Backend: b.newWorld,
		StopAtFirst: true, Progress: progress.show, WrapUp: later,
	})
	if err != nil || (ctx.Err() != nil && len(summary.Violations) == 0) {
		return nil, err
	}
	if err := blame.Assign(later, summary, summary.Violations, []defects.Defect{d}); err != nil {
		return nil, err
	}
	all.Add(summary)
	all.Defects = append(all.Defects, summary.Defects...)
	result := &bug{
		Defect: string(d.Name), Report: d.Report, SymptomOnly: d.SymptomOnly, Runs: summary.Runs, Scenario: []string{},
		FixedIn: blame.FixedIn(d, b.inputs.Juju),
		Seconds: time.Since(progress.start).Round(10 * time.Millisecond).Seconds(),
	}
	if len(summary.Violations) == 0 {
		return result, nil
	}
	f := summary.Violations[0]
	if len(f.Defects) > 0 {
		f.FixedIn[result.Defect] = result.FixedIn
	}
	words := []string{"squall", "check", "--defects", result.Defect}
	words = b.repeat(words, "backend", b.backend)
	words = b.repeat(words, "kubernetes", b.inputs.Kubernetes)
	words = b.repeat(words, "nodes", strconv.Itoa(b.inputs.Nodes))
	words = b.repeat(words, "max-events", strconv.Itoa(b.budget))
	words = append(words, "--seed", strconv.FormatUint(b.seed, 10), "--only-run", strconv.Itoa(f.Run))
	f.Replay = report.CommandLine(words...)
	without, err := juju.Replay(later, f.Recording, model.Release{})
	result.finding, result.Found, result.Invariant = f, true, f.Invariant
	result.Steps, result.Scenario, result.Fixed = len(f.Steps), f.Steps, err == nil && len(without) == 0
	if wasStopped(later, err) {
		result.Untried = true
		return result, nil
	}
	return result, err
}

// write gives each finding in full when the user has named the defects.
func (b *bugs) write(hunted []*bug, held, wanted int, inFull bool) error {
	out := b.cmd.OutOrStdout()
	if b.format == "junit" {
		return writeJUnitOfBugs(out, hunted)
	}
	if b.format == "json" {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(struct {
			Version int    `json:"version"`
			Seed    uint64 `json:"seed"`
			Bugs    []*bug `json:"bugs"`
		}{report.Version, b.seed, hunted})
	}
	var errs []error
	for _, result := range hunted {
		if result.Found && (inFull || !result.Fixed) {
			errs = append(errs, result.finding.WriteText(out))
		}
	}
	errs = append(errs, writeBugTable(out, hunted))
	_, err := fmt.Fprintf(out, "\n%d of %d found blind, with the same steps passing without the defect (seed %d).\n"+
		"These are defects put into a model of Juju. To see one in full: squall bugs DEFECT --seed %[3]d\n", held, wanted, b.seed)
	return errors.Join(append(errs, err)...)
}

func writeBugTable(out io.Writer, hunted []*bug) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "Defect\tCaught by\tRuns\tTime\tSteps\tWithout it\tFixed in\tReport")
	for _, result := range hunted {
		invariant, steps, without := "NOT FOUND", "-", "-"
		if result.Found {
			invariant, steps, without = result.Invariant, strconv.Itoa(result.Steps), "FAILS"
		}
		if result.Fixed {
			without = "passes"
		} else if result.Untried {
			without = "not tried"
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%.1fs\t%s\t%s\t%s\t%s\n",
			result.Defect, invariant, result.Runs, result.Seconds, steps, without, cmp.Or(result.FixedIn, "-"),
			result.Report+symptomNote(result.SymptomOnly))
	}
	return table.Flush()
}
