package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/suites/internal/blame"
)

// shared holds the flags that the commands have in common.
type shared struct {
	cmd       *cobra.Command
	seed      uint64
	defects   []string
	inputs    juju.Inputs
	knownFile string
	known     []report.Known
	failOn    string
	budget    int
	backend   string
	out       string
	format    string

	// newWorld is nil for the backend in memory.
	newWorld func(sim.Options) (*sim.World, error)
	// warned holds the warnings that have been printed.
	warned map[string]bool
}

// warn prints each warning once.
func (s *shared) warn(warnings ...string) {
	if s.warned == nil {
		s.warned = map[string]bool{}
	}
	for _, warning := range warnings {
		if !s.warned[warning] {
			s.warned[warning] = true
			complain(s.cmd.ErrOrStderr(), "warning", warning)
		}
	}
}

func (s *shared) define(cmd *cobra.Command) {
	s.defineCommon(cmd)
	f := cmd.Flags()
	f.StringSliceVar(&s.defects, "defects", nil, "defects to switch on, or none (see squall list defects)")
	complete(cmd, "defects", names("defects")...)
	f.StringArrayVar(&s.inputs.Charms, "charms", nil, "a `folder` in which to find charms; may be repeated")
	f.StringVar(&s.inputs.Hints, "hints", "", "a `file` of squall.yaml entries by charm name")
	f.StringArrayVar(&s.inputs.Set, "set", nil, "a placeholder's value, as `KEY=VALUE`; may be repeated")
	f.StringVar(&s.knownFile, "known", "", "a `file` of accepted violations, which are listed but fail nothing")
	f.BoolVar(&s.inputs.CharmCode, "charm-code", false, "run the charms' own code, in a sandbox")
	f.StringVar(&s.inputs.Venv, "venv", "", "the `folder` of the charms' Python environment (default: each one's own, built once)")
	s.defineFailOn(cmd)
}

func (s *shared) defineFailOn(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.failOn, "fail-on", "any", "any, or charm: violations whose cause is Juju are then listed, and fail nothing")
	complete(cmd, "fail-on", causes...)
}

// defineCommon leaves out the flags that choose a subject and its inputs.
func (s *shared) defineCommon(cmd *cobra.Command) {
	s.cmd = cmd
	f := cmd.Flags()
	f.Uint64Var(&s.seed, "seed", 0, "the seed that decides everything (default: the scenario's own, else random)")
	f.StringVar(&s.inputs.Juju, "juju", "", "a `version` of Juju, such as 3.6 or 3.6.14: switches its known defects on")
	f.IntVar(&s.budget, "max-events", sim.DefaultBudget, "the budget of scheduler events for one run")
	f.StringVar(&s.backend, "backend", "memory", "the cluster to run on: memory, envtest or control-plane")
	complete(cmd, "backend", backends...)
	f.StringVar(&s.inputs.Kubernetes, "kubernetes", "",
		"the `release` that the API server in memory acts as: 1.34 (the default), or 1.33 for any older one")
	complete(cmd, "kubernetes", "1.34", "1.33")
	f.IntVar(&s.inputs.Nodes, "nodes", 0, "the `number` of nodes that the cluster starts with (default: the scenario's own, else 2)")
	f.StringVar(&s.out, "out", "", "a `folder` to write run folders to")
	defineFormat(cmd, &s.format)
}

var (
	formats  = []string{"text", "json", "junit"}
	causes   = []string{"any", "charm"}
	backends = []string{"memory", "envtest", "control-plane"}
)

func defineFormat(cmd *cobra.Command, into *string) {
	cmd.Flags().StringVar(into, "format", "text", "text, json or junit")
	complete(cmd, "format", formats...)
}

// complete has a shell offer a flag's values.
func complete(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
}

// validate also settles the seed.
func (s *shared) validate() error {
	errs := []error{oneOf("format", s.format, formats...), oneOf("backend", s.backend, backends...), s.validateVerdictFlags()}
	s.inputs.Progress = s.cmd.ErrOrStderr()
	if s.budget < 1 {
		errs = append(errs, errors.New("--max-events must be at least 1"))
	}
	if s.given("kubernetes") {
		errs = append(errs, cluster.CheckRelease(s.inputs.Kubernetes))
	}
	if s.given("nodes") {
		errs = append(errs, cluster.CheckNodes(s.inputs.Nodes))
	}
	if s.out != "" {
		errs = append(errs, report.CheckFolder(s.out))
	}
	return errors.Join(errs...)
}

// validateVerdictFlags is the part of validate for --seed, --fail-on and --known.
func (s *shared) validateVerdictFlags() error {
	if !s.given("seed") {
		s.seed = rand.Uint64N(1_000_000_000)
	}
	var errs []error
	if s.given("fail-on") {
		errs = append(errs, oneOf("--fail-on", s.failOn, causes...))
	}
	if s.given("known") {
		known, err := report.ReadKnown(s.knownFile, append(names("invariants"), "expectation", "event-budget"))
		s.known, errs = known, append(errs, err)
	}
	return errors.Join(errs...)
}

func (s *shared) given(flag string) bool { return s.cmd.Flags().Changed(flag) }

// choice returns what the flags say of Juju.
func (s *shared) choice() (blame.Choice, error) {
	named, err := chosen(s.defects, defects.All(), defects.Find)
	if err != nil {
		return blame.Choice{}, err
	}
	c := blame.Choice{Version: s.inputs.Juju}
	if named != nil {
		c.Defects = append([]string{}, blame.Names(named)...)
	}
	_, err = blame.Choose(c.Defects, c.Version)
	return c, err
}

// repeat adds a flag to a command line that replays this one, if the flag was given.
func (s *shared) repeat(words []string, flag string, values ...string) []string {
	for _, value := range values {
		if s.given(flag) {
			words = append(words, "--"+flag, value)
		}
	}
	return words
}

// repeatShared adds those of the shared flags that decide a run. set is --set, as it may be shown.
func (s *shared) repeatShared(words, set []string, seed uint64) []string {
	words = s.repeat(words, "charms", s.inputs.Charms...)
	if s.inputs.CharmCode {
		words = append(words, "--charm-code")
	}
	words = s.repeat(words, "venv", s.inputs.Venv)
	words = s.repeat(words, "model", s.inputs.Model)
	words = s.repeat(words, "hints", s.inputs.Hints)
	words = s.repeat(words, "set", set...)
	words = s.repeat(words, "defects", strings.Join(s.defects, ","))
	words = s.repeat(words, "backend", s.backend)
	words = s.repeat(words, "kubernetes", s.inputs.Kubernetes)
	words = s.repeat(words, "nodes", strconv.Itoa(s.inputs.Nodes))
	words = s.repeat(words, "juju", s.inputs.Juju)
	words = s.repeat(words, "max-events", strconv.Itoa(s.budget))
	return append(words, "--seed", strconv.FormatUint(seed, 10))
}

// onBackend starts the real servers, if any are asked for, and stops them however work ends. If ctx ends while
// they start, work is done without them: it makes no run then.
func (s *shared) onBackend(ctx context.Context, work func() error) (err error) {
	if s.backend == "memory" || ctx.Err() != nil {
		return work()
	}
	start := func() (*envtest.Server, error) {
		return envtest.Start(envtest.Options{ControlPlane: s.backend == "control-plane"})
	}
	// If this process ends first, the servers are ended for it.
	server, err := await(ctx, start, func(late *envtest.Server) { _ = late.Stop() })
	if wasStopped(ctx, err) {
		return work()
	}
	if err != nil {
		return broken(err)
	}
	defer func() { err = cmp.Or(broken(server.Stop()), err) }()
	s.newWorld = server.NewWorld
	return work()
}

// finish saves and prints a summary, and turns its verdict into the command's error.
func (s *shared) finish(summary *report.Summary, save func(dir string) error) error {
	if s.failOn == "charm" {
		summary.FailOnlyOnCharms()
	}
	var saved error
	if s.out != "" {
		saved = save(s.out)
	}
	if n := len(summary.Earlier); n > 0 {
		complain(s.cmd.ErrOrStderr(), "note", earlierNote(s.out, n))
	}
	write := summary.WriteText
	switch s.format {
	case "json":
		write = summary.WriteJSON
	case "junit":
		write = func(w io.Writer) error { return summary.WriteJUnit(w, names("invariants")...) }
	}
	if err := errors.Join(write(s.cmd.OutOrStdout()), saved); err != nil {
		return broken(err)
	}
	switch summary.Verdict {
	case report.Violation:
		return errViolated
	case report.Inconclusive:
		return errInconclusive
	}
	return nil
}

func positive(runs, jobs int) error {
	if runs < 1 || jobs < 1 {
		return errors.New("--runs and --jobs must be at least 1")
	}
	return nil
}

func oneOf(what, value string, known ...string) error {
	if slices.Contains(known, value) {
		return nil
	}
	return errors.New(document.Unknown(what, value, known))
}

// chosen reads a flag that lists names, or says "all" or "none". Neither order nor repeats matter.
func chosen[T any](names []string, all []T, find func(string) (T, error)) ([]T, error) {
	switch {
	case names == nil:
		return nil, nil
	case slices.Equal(names, []string{"all"}):
		return all, nil
	case slices.Equal(names, []string{"none"}):
		return []T{}, nil
	case len(names) == 0:
		return nil, errors.New(`a list of names cannot be empty: write "none"`)
	}
	var items []T
	var errs []error
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		item, err := find(strings.TrimSpace(name))
		items, errs = append(items, item), append(errs, err)
	}
	return items, errors.Join(errs...)
}
