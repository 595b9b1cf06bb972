package report

import (
	"fmt"
	"slices"

	"github.com/squall/squall/properties/internal/explore"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
)

// AddScenario judges the run of a scenario file, and adds it. expected is the invariant that must break,
// and trace the digest that the file was saved with; either may be empty.
func (s *Summary) AddScenario(path, expected, trace string, r *Recording, result *play.Result) *Played {
	played := &Played{Path: path, Verdict: Pass, Seed: r.Case.Seed, Recording: r}
	r.ExpectViolation = expected
	played.judge(slices.DeleteFunc(slices.Clone(result.Violations), func(v judge.Violation) bool { return v.Invariant != expected && accept(s.Known, s.Runs, v) }))
	for _, f := range played.Findings {
		f.Run, played.Verdict = s.Runs, Violation
	}
	reached := map[string]int{}
	for _, defect := range result.Reached {
		reached[defect] = 1
	}
	s.Add(&Summary{
		Runs: 1, Digest: r.Digest, SimulatedSeconds: int64(result.Duration.Seconds()), Commands: explore.Commands(result), Applications: result.Owners, Faults: result.Struck, Reached: reached,
		Warnings: played.warnings(trace, result), Scenarios: []*Played{played}, Violations: played.Findings,
	})
	return played
}

// judge sorts the violations. Where one is expected, what other invariants make of the same defect is
// no surprise, but the scenario's own expect steps must still hold.
func (p *Played) judge(violations []judge.Violation) {
	expected := p.Recording.ExpectViolation
	switch i := slices.IndexFunc(violations, func(v judge.Violation) bool { return v.Invariant == expected }); {
	case i >= 0:
		p.Expected = p.Recording.Finding(violations[i])
		violations = slices.DeleteFunc(slices.Delete(violations, i, i+1), func(v judge.Violation) bool { return v.Invariant != play.Expectation })
	case expected != "":
		violations = append(violations, judge.Violation{
			Invariant: play.Expectation, Promise: "The scenario's expect-violation happens",
			Breach: judge.Breach{Kind: "no-violation", Message: expected + " was expected to break, but it held"},
		})
	}
	for _, v := range violations {
		p.Findings = append(p.Findings, p.Recording.Finding(v))
	}
}

func (p *Played) warnings(trace string, result *play.Result) (warnings []string) {
	for _, refusal := range result.Refusals {
		if step := result.Steps[refusal.Step]; !refusal.Expected {
			warnings = append(warnings, fmt.Sprintf("%s: %s was refused: %s", step.Place, step, refusal.Reason))
		}
	}
	if digest := p.Recording.Digest.String(); trace != "" && trace != digest {
		warnings = append(warnings, fmt.Sprintf(
			"%s: the trace differs from the one that was saved (%s, not %s): the steps, the subject or the version of Squall have changed", p.Path, digest, trace))
	}
	return warnings
}

// shown returns the findings, and the violation that was expected.
func (p *Played) shown() []*Finding {
	if p.Expected == nil {
		return p.Findings
	}
	return append([]*Finding{p.Expected}, p.Findings...)
}
