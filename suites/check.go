package suites

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/suites/internal/blame"
)

// Options steer [Check]. Each is the flag of squall check with the same name. The zero value makes 100
// runs of the reference model, with every command and fault.
type Options struct {
	Charms, Overlays []string
	Hints, Model     string
	Set              []string
	// CharmCode runs the charms' own code, in Venv if that is set. FailOn is "any", which is the default, or "charm".
	CharmCode    bool
	Venv, FailOn string
	// Defects, unless it is nil, takes the place of a scenario's own, and of those of a status's version.
	Defects []string
	// Juju is a version, such as "3.6" or "3.6.14". It switches that version's known defects on.
	Juju string
	// Kubernetes is the release that the API server in memory acts as: "1.34", which is the default, or "1.33".
	Kubernetes string
	// Nodes is how many nodes the cluster starts with. Zero means two.
	Nodes int
	// Faults and Commands are all if nil, and none if empty.
	Faults, Commands []string
	// Seed defaults to a scenario's own, or else 1, so that a test is the same test each time. SQUALL_SEED overrides it.
	Seed uint64
	// Strategy is "mixed", which is the default, or "sweep". SQUALL_STRATEGY overrides it.
	Strategy string
	// SQUALL_RUNS overrides Runs. With SQUALL_OUT=DIR, results go to DIR/TEST in place of Out.
	Runs int
	Out  string
}

// Check explores bundles, scenarios, charm folders, podspecs or manifests as squall check does, and fails the
// test with the shrunk steps of each violation. It also fails the test if nothing was really checked.
// SQUALL_BACKEND has it use real servers.
func Check(t testing.TB, o Options, paths ...string) *report.Summary {
	t.Helper()
	s := o.load(t, paths)
	if s.settings.Backend != "memory" {
		server, err := envtest.Start(envtest.Options{ControlPlane: s.settings.Backend == "control-plane"})
		must(t, err)
		defer func() { must(t, server.Stop()) }()
		s.options.Backend = server.NewWorld
	}
	summary := s.explore(t, s.options)
	out, err := s.settings.Folder(t.Name())
	must(t, err)
	conclude(t, summary, out)
	if summary.Verdict == report.Pass {
		t.Log(describe(summary))
	}
	return summary
}

// Fuzz is [Check] under Go's coverage-guided fuzzer, whose input decides one whole scenario. A failing input
// is shrunk, and saved under Out, when go test plays it again without -fuzz: the fuzzer allows too little time for that.
func Fuzz(f *testing.F, o Options, paths ...string) {
	f.Helper()
	s := o.load(f, paths)
	if s.settings.Backend != "memory" {
		f.Log("warning: SQUALL_BACKEND is ignored: a fuzz target runs in memory")
	}
	if s.settings.Strategy != juju.Strategies()[0] {
		f.Log("warning: the strategy is ignored: the fuzzer decides each scenario")
	}
	for seed := range uint64(8) {
		f.Add(seed, make([]byte, 0))
		choices := make([]byte, 200)
		_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(choices) // It does not fail.
		f.Add(seed, choices)
	}
	f.Fuzz(func(t *testing.T, seed uint64, choices []byte) {
		options := s.options
		options.Seed, options.Choices, options.Only, options.Jobs = seed, append([]byte{}, choices...), new(0), 1
		options.Unshrunk = flag.Lookup("test.fuzz").Value.String() != ""
		summary, out := s.explore(t, options), ""
		if summary.Verdict == report.Inconclusive {
			t.Skip(summary.Reason) // One input in many may well check nothing.
		}
		if summary.Verdict != report.Pass && !options.Unshrunk {
			out = s.inputFolder(t, o)
		}
		conclude(t, summary, out)
	})
}

// inputFolder returns the folder of one input of a fuzz target, or "".
func (s loaded) inputFolder(t *testing.T, o Options) string {
	t.Helper()
	dir, err := s.settings.Folder(t.Name())
	must(t, err)
	if dir != "" && dir == o.Out {
		return filepath.Join(dir, strings.ReplaceAll(path.Base(t.Name()), "#", "-"))
	}
	return dir
}

type loaded struct {
	search   *juju.Search
	options  juju.Options
	settings juju.TestSettings
	plan     blame.Plan
	// ignored names the options that have no effect on the inputs.
	ignored    []string
	onlyCharms bool
}

func (o Options) load(t testing.TB, paths []string) loaded {
	t.Helper()
	chosenFaults, faultsErr := each(o.Faults, faults.Find)
	commands, commandsErr := each(o.Commands, juju.FindCommand)
	_, defectsErr := blame.Choose(o.Defects, "") // Loading checks the version.
	search, loadErr := juju.Load(juju.Inputs{
		Paths: paths, Charms: o.Charms, Overlays: o.Overlays, Hints: o.Hints, Set: o.Set, Kubernetes: o.Kubernetes,
		Nodes: o.Nodes, Model: o.Model, Juju: o.Juju,
		CharmCode: o.CharmCode, Venv: o.Venv,
	})
	if loadErr == nil && o.Seed == 0 && search.Seed() != nil {
		o.Seed = *search.Seed()
	}
	settings, settingsErr := juju.TestSettings{Seed: o.Seed, Runs: o.Runs, Strategy: o.Strategy, Out: o.Out}.FromEnvironment()
	must(t, errors.Join(settingsErr, faultsErr, commandsErr, defectsErr, loadErr))
	if o.FailOn != "" && o.FailOn != "any" && o.FailOn != "charm" {
		t.Fatalf(`FailOn must be "any" or "charm", not %q`, o.FailOn)
	}
	for _, name := range []string{"SQUALL_FOR", "SQUALL_JOBS", "SQUALL_SHARD", "SQUALL_ONLY_RUN"} {
		if os.Getenv(name) != "" {
			t.Logf("warning: %s is only for a controller's test: squall check has a flag for it", name)
		}
	}
	ignored := blame.Ignored(search.Subject(), o.Defects, o.Juju)
	plan := blame.Choice{Version: o.Juju, Defects: o.Defects}.Plan(search)
	options := juju.Options{
		Seed: settings.Seed, Runs: settings.Runs, Faults: chosenFaults, Commands: commands, Strategy: settings.Strategy,
	}
	return loaded{search, options, settings, plan, ignored, o.FailOn == "charm"}
}

func (s loaded) explore(t testing.TB, options juju.Options) *report.Summary {
	t.Helper()
	options.Campaign = report.NewCampaign(options.Seed, nil)
	s.plan.Apply(&options)
	summary, err := s.search.Check(t.Context(), options)
	if summary == nil {
		t.Fatal(err)
	}
	if err != nil {
		t.Error(err) // What was found before it is still reported.
	}
	summary.Add(&report.Summary{Warnings: slices.Concat(s.plan.Warnings, s.ignored), NotModelled: s.ignored})
	if !options.Unshrunk {
		must(t, blame.Assign(t.Context(), summary, summary.Violations, s.plan.On))
	}
	if s.onlyCharms {
		summary.FailOnlyOnCharms()
	}
	return summary
}

// conclude saves the summary if there is a folder, and fails the test unless it is a pass.
func conclude(t testing.TB, summary *report.Summary, out string) {
	t.Helper()
	var saveErr error
	if out != "" {
		saveErr = summary.Save(out)
	}
	if summary.Verdict != report.Pass {
		t.Error(string(summary.Verdict) + describe(summary))
	}
	must(t, saveErr)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func describe(summary *report.Summary) string {
	var text strings.Builder
	for _, warning := range summary.Warnings {
		text.WriteString("\nwarning: " + report.Printable(warning))
	}
	text.WriteString("\n")
	_ = summary.WriteText(&text) // A strings.Builder does not fail.
	return text.String()
}

// each keeps nil apart from empty.
func each[T any](names []string, find func(string) (T, error)) ([]T, error) {
	if names == nil {
		return nil, nil
	}
	items, errs := make([]T, len(names)), make([]error, len(names))
	for i, name := range names {
		items[i], errs[i] = find(name)
	}
	return items, errors.Join(errs...)
}
