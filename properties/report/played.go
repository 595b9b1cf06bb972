package report

import (
	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
)

// AddScenario adds the run of a scenario file. expected is the invariant that must break, and trace the
// digest that the file was saved with; either may be empty.
//
// Deprecated: it is exported only for Squall's own use.
func (s *Summary) AddScenario(path, expected, trace string, r *Recording, result *play.Result) *Played {
	played := &Played{Path: path, Verdict: Pass, Seed: r.Case.Seed, Recording: r}
	r.ExpectViolation = expected
	var unknown []judge.Violation
	for _, v := range result.Violations {
		if v.Invariant != expected && indexOf(s.Known, v) >= 0 {
			accept(s.Known, s.Runs, v)
			played.Known = append(played.Known, r.Finding(v))
		} else {
			unknown = append(unknown, v)
		}
	}
	met, failures := campaign.Verdict(unknown, expected)
	if met != nil {
		played.Expected = r.Finding(*met)
	}
	for _, v := range failures {
		f := r.Finding(v)
		f.Run = s.Runs
		played.Verdict, played.Findings = Violation, append(played.Findings, f)
	}
	if reason := r.mask(campaign.Unchecked(r.Case.Subject, result)); reason != "" && played.Verdict == Pass {
		played.Verdict, played.Reason = Inconclusive, reason
		s.Doubt(path + ": " + reason)
	}
	warnings := campaign.Warnings(path, trace, result)
	for i, warning := range warnings {
		warnings[i] = r.mask(warning)
	}
	r.checked = checkedOf(result.Checked)
	reached := map[string]int{}
	for _, defect := range result.Reached {
		reached[defect] = 1
	}
	s.Add(&Summary{
		Runs: 1, Digest: r.Digest, SimulatedSeconds: int64(result.Duration.Seconds()),
		Commands: campaign.Commands(result), Applications: result.Owners, Faults: result.Struck, Reached: reached,
		Checked: r.checked, facts: result.Facts,
		Warnings: append(warnings, result.Gaps...), NotModelled: result.Gaps,
		Scenarios: []*Played{played}, Violations: played.Findings,
	})
	return played
}

// notes returns what its page says.
func (p *Played) notes(notModelled []string, test *campaign.Test) pageNotes {
	return pageNotes{
		Findings: p.Findings, Expected: p.Expected, Known: p.Known, Inconclusive: p.Reason, NotModelled: notModelled,
		test: test,
	}
}

// describe gives the verdict, and what it passes over.
func (p *Played) describe() string {
	text := string(p.Verdict)
	if p.Reason != "" {
		text += ": " + p.Reason
	}
	if p.Expected != nil {
		text += "; " + p.Expected.Invariant + " broke, as expected"
	}
	for _, f := range p.Known {
		text += "; " + f.Invariant + " broke, as is known"
	}
	return text
}
