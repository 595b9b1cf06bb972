package suites

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites/internal/blame"
)

// Options steer [Check]. Each is the flag of squall check with the same name. The zero value makes 100
// runs of the reference model, with every command and fault.
type Options struct {
	Charms, Overlays []string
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
	options, err := o.resolve()
	on, defectsErr := blame.Choose(o.Defects, o.Juju)
	search, loadErr := juju.Load(juju.Inputs{Paths: paths, Charms: o.Charms, Overlays: o.Overlays})
	if err := errors.Join(err, defectsErr, loadErr); err != nil {
		t.Fatal(err)
	}
	options.Release = blame.Release(on)
	summary, err := search.Check(t.Context(), options)
	if err == nil {
		err = blame.Assign(t.Context(), summary, summary.Violations, on)
	}
	if out := cmp.Or(os.Getenv("SQUALL_OUT"), o.Out); out != "" && err == nil {
		err = summary.Save(out)
	}
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, warning := range summary.Warnings {
		text.WriteString("warning: " + warning + "\n")
	}
	_ = summary.WriteText(&text) // A strings.Builder does not fail.
	if summary.Verdict == report.Pass {
		t.Log("\n" + text.String())
	} else {
		t.Error("\n" + text.String())
	}
	return summary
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
