package suites

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites/internal/blame"
)

// Options steer [Check]. Each is the flag of squall check with the same name. The zero value makes 100
// runs of the reference model, with every command and fault.
type Options struct {
	Charms, Overlays []string
	Hints            string
	Set              []string
	Defects          []string
	// Juju switches on the defects that were reported against a series, such as "3.6".
	Juju string
	// Faults and Commands are all if nil, and none if empty.
	Faults, Commands []string
	// Seed defaults to 1, so that a test is the same test each time. SQUALL_SEED overrides it.
	Seed uint64
	// SQUALL_RUNS overrides Runs, and SQUALL_OUT overrides Out.
	Runs int
	Out  string
}

// Check explores bundles, charm folders, podspecs or manifests as squall check does, and fails the test
// with the shrunk steps of each violation.
func Check(t testing.TB, o Options, paths ...string) *report.Summary {
	t.Helper()
	o.Out = cmp.Or(os.Getenv("SQUALL_OUT"), o.Out)
	s := o.load(t, paths)
	summary := s.explore(t, s.options, o.Out)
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
	for seed := range uint64(8) {
		f.Add(seed, make([]byte, 0))
		choices := make([]byte, 200)
		_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(choices) // It does not fail.
		f.Add(seed, choices)
	}
	f.Fuzz(func(t *testing.T, seed uint64, choices []byte) {
		options, out := s.options, cmp.Or(os.Getenv("SQUALL_OUT"), o.Out)
		options.Seed, options.Choices, options.Only, options.Jobs = seed, append([]byte{}, choices...), new(0), 1
		if options.Unshrunk = flag.Lookup("test.fuzz").Value.String() != ""; options.Unshrunk {
			out = ""
		} else if out != "" {
			out = filepath.Join(out, strings.ReplaceAll(path.Base(t.Name()), "#", "-"))
		}
		s.explore(t, options, out)
	})
}

type loaded struct {
	search  *juju.Search
	options juju.Options
	on      []defects.Defect
}

func (o Options) load(t testing.TB, paths []string) loaded {
	t.Helper()
	options, err := o.resolve()
	on, defectsErr := blame.Choose(o.Defects, o.Juju)
	search, loadErr := juju.Load(juju.Inputs{Paths: paths, Charms: o.Charms, Overlays: o.Overlays, Hints: o.Hints, Set: o.Set})
	if err := errors.Join(err, defectsErr, loadErr); err != nil {
		t.Fatal(err)
	}
	options.Release = blame.Release(on)
	return loaded{search, options, on}
}

// explore fails the test if there is a violation. A fuzzer's input gets a folder only then.
func (s loaded) explore(t testing.TB, options juju.Options, out string) *report.Summary {
	t.Helper()
	summary, err := s.search.Check(t.Context(), options)
	if err == nil && !options.Unshrunk {
		err = blame.Assign(t.Context(), summary, summary.Violations, s.on)
	}
	if err == nil && out != "" && (options.Choices == nil || summary.Verdict != report.Pass) {
		err = summary.Save(out)
	}
	if err != nil {
		t.Fatal(err)
	}
	if summary.Verdict != report.Pass {
		t.Error(describe(summary))
	}
	return summary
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

func (o Options) resolve() (juju.Options, error) {
	seed, seedErr := fromEnvironment("SQUALL_SEED", cmp.Or(o.Seed, 1))
	runs, runsErr := fromEnvironment("SQUALL_RUNS", uint64(max(o.Runs, 0)))
	chosenFaults, faultsErr := each(o.Faults, faults.Find)
	commands, commandsErr := each(o.Commands, juju.FindCommand)
	return juju.Options{Seed: seed, Runs: int(runs), Faults: chosenFaults, Commands: commands}, errors.Join(seedErr, runsErr, faultsErr, commandsErr)
}

func fromEnvironment(name string, otherwise uint64) (uint64, error) {
	text := os.Getenv(name)
	if text == "" {
		return otherwise, nil
	}
	number, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, fmt.Errorf("%s must be a whole number, not %q", name, text)
	}
	return number, nil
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
