// Package blame says what became of each defect that was on. It runs after a search, which is blind.
package blame

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
)

// Release returns the model with these defects.
func Release(on []defects.Defect) model.Release {
	var names []defects.Name
	for _, d := range on {
		names = append(names, d.Name)
	}
	return model.WithDefects(names...)
}

// Choose returns the defects of these names, with those of a version of Juju, if one is given.
func Choose(names []string, version string) (on []defects.Defect, err error) {
	if version != "" {
		on, err = defects.InVersion(version)
	}
	errs := []error{err}
	for _, name := range names {
		d, err := defects.Find(name)
		on, errs = append(on, d), append(errs, err)
	}
	// Neither their order nor repeats matter.
	return slices.DeleteFunc(defects.All(), func(d defects.Defect) bool {
		return !slices.ContainsFunc(on, func(chosen defects.Defect) bool { return chosen.Name == d.Name })
	}), errors.Join(errs...)
}

// CheckName is an error if there is no defect of this name.
func CheckName(name string) error { return model.CheckDefect(name) }

// Names returns the defects' names.
func Names(on []defects.Defect) (names []string) {
	for _, d := range on {
		names = append(names, string(d.Name))
	}
	return names
}

// Ignored returns a warning if defects were asked for where the subject is not the model. named and series are as
// for [Choose].
func Ignored(subject string, named []string, series string) (warnings []string) {
	const why = " has no effect: plain manifests are played without the model of Juju"
	if subject != "" && series != "" {
		warnings = append(warnings, "--juju "+series+why)
	}
	if subject != "" && len(named) > 0 && named[0] != "none" {
		warnings = append(warnings, "--defects "+strings.Join(named, ",")+why)
	}
	return warnings
}

// Assign records in the summary whether each defect was hit by one of the findings, held, or was not exercised.
// Once ctx has ended it traces no more findings, and says so.
func Assign(ctx context.Context, summary *report.Summary, findings []*report.Finding, on []defects.Defect) error {
	hitBy := map[defects.Name]*report.Finding{}
	untraced := ""
	if slices.ContainsFunc(summary.Known, func(k report.KnownHits) bool { return k.Count > 0 }) {
		untraced = ", but known violations are not traced"
	}
	for _, f := range slices.Backward(findings) {
		// A campaign comes here at each checkpoint, and its earlier findings have been traced.
		if f.Recording != nil && f.Dir == "" {
			own := onIn(summary, f.Input, on)
			f.Recording.Defects = Names(own)
			culprits, err := culpritsOf(ctx, f, own)
			switch {
			case err == nil:
				f.Defects, f.FixedIn = Names(culprits), fixes(culprits, f.Juju)
			case ctx.Err() == nil:
				return err
			case f.Defects == nil:
				untraced = ", but there was no time to trace them all"
			}
		}
		for _, name := range f.Defects {
			hitBy[defects.Name(name)] = f
		}
		describe(f, on)
	}
	for _, d := range on {
		outcome := report.Defect{Name: string(d.Name), Outcome: report.NotExercised, Reason: "it needs " + d.Needs, Reported: d.Provenance()}
		if f := hitBy[d.Name]; f != nil {
			outcome.Outcome, outcome.Reason = report.Hit, fmt.Sprintf("it broke %s in run %d", f.Invariant, f.Run)
			outcome.FixedIn = FixedIn(d, f.Juju)
		} else if runs := summary.Reached[outcome.Name]; runs > 0 {
			outcome.Outcome = report.Held
			outcome.Reason = fmt.Sprintf("its mechanism ran in %d of %d runs, and no violation was traced to it%s",
				runs, summary.Runs, untraced)
		}
		// With several scenarios, a hit in any one stands.
		if i := slices.IndexFunc(summary.Defects, func(other report.Defect) bool { return other.Name == outcome.Name }); i < 0 {
			summary.Defects = append(summary.Defects, outcome)
		} else if summary.Defects[i].Outcome != report.Hit {
			summary.Defects[i] = outcome
		}
	}
	return nil
}

// describe puts beside a finding what its defects do, and where they were reported.
func describe(f *report.Finding, on []defects.Defect) {
	if len(f.Defects) == 0 {
		return
	}
	f.Mechanism, f.Reported = map[string]string{}, map[string]string{}
	for _, d := range on {
		if name := string(d.Name); slices.Contains(f.Defects, name) {
			f.Mechanism[name], f.Reported[name] = d.Mechanism, d.Provenance()
		}
	}
}

func fixes(culprits []defects.Defect, version string) map[string]string {
	if len(culprits) == 0 {
		return nil
	}
	fixedIn := map[string]string{}
	for _, d := range culprits {
		fixedIn[string(d.Name)] = FixedIn(d, version)
	}
	return fixedIn
}

// culpritsOf replays a finding. A defect is to blame if the finding goes away without it or, where
// several would each do, if it is enough alone.
func culpritsOf(ctx context.Context, f *report.Finding, on []defects.Defect) (culprits []defects.Defect, err error) {
	recording := *f.Recording
	recurs := func(with []defects.Defect) bool {
		var broken []string
		if err == nil {
			broken, err = juju.Replay(ctx, &recording, Release(with))
		}
		return slices.Contains(broken, f.Invariant)
	}
	if len(on) == 0 || f.Event == 0 {
		return nil, nil
	}
	// Each replay on a real server takes seconds, so one is used only for what does not happen in memory.
	if server := recording.Ground.Backend; server != nil {
		if recording.Ground.Backend = nil; !recurs(on) {
			recording.Ground.Backend = server
		}
	}
	if recurs(nil) {
		return nil, err
	}
	for i, d := range on {
		if len(on) == 1 || !recurs(slices.Delete(slices.Clone(on), i, i+1)) {
			culprits = append(culprits, d)
		}
	}
	if len(culprits) == 0 {
		culprits = slices.DeleteFunc(slices.Clone(on), func(d defects.Defect) bool { return !recurs([]defects.Defect{d}) })
	}
	return culprits, err
}
