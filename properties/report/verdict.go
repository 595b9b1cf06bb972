package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
)

// Verdict is the result in a word.
type Verdict string

// The verdicts. Inconclusive means that nothing was violated, but that nothing was really checked either.
const (
	Pass         Verdict = "pass"
	Violation    Verdict = "violation"
	Inconclusive Verdict = "inconclusive"
)

// Doubt makes a pass inconclusive, for a reason. An empty reason, or any other verdict, leaves it as it is.
func (s *Summary) Doubt(reason string) {
	s.doubt = cmp.Or(s.doubt, reason)
	if reason != "" && s.Verdict == Pass {
		s.Verdict, s.Reason = Inconclusive, reason
	}
}

// FailOnlyOnCharms has the violations whose cause is Juju listed, and fail nothing.
func (s *Summary) FailOnlyOnCharms() {
	fails := func(f *Finding) bool { return !f.Tolerated }
	for _, f := range s.Violations {
		f.Tolerated = f.Cause == judge.CauseJuju && f.Invariant != play.Expectation.Name
	}
	for _, played := range s.Scenarios {
		if played.Verdict == Violation && !slices.ContainsFunc(played.Findings, fails) {
			played.Verdict = Pass
		}
	}
	if s.Verdict == Violation && !slices.ContainsFunc(s.Violations, fails) {
		s.Verdict = Pass
		s.Doubt(s.doubt)
	}
}

func missingReason(shards []int) string {
	if len(shards) == 0 {
		return ""
	}
	return "missing shards: " + describeShards(shards)
}

func describeShards(shards []int) string {
	return orNone(strings.Fields(strings.Trim(fmt.Sprint(shards), "[]")))
}

// accepted says which violations happened and failed nothing, or is empty if none did.
func (s *Summary) accepted() string {
	var sorts []string
	if slices.ContainsFunc(s.Known, func(k KnownHits) bool { return k.Count > 0 }) {
		sorts = append(sorts, "known")
	}
	if slices.ContainsFunc(s.Scenarios, func(p *Played) bool { return p.Expected != nil }) {
		sorts = append(sorts, "expected")
	}
	if slices.ContainsFunc(s.Violations, func(f *Finding) bool { return f.Tolerated }) {
		sorts = append(sorts, "Juju's own")
	}
	return strings.Join(sorts, " and ")
}

// describeSeed names the summary's seed only if every run came from it.
func (s *Summary) describeSeed() string {
	if slices.ContainsFunc(s.Scenarios, func(p *Played) bool { return p.Seed != s.Seed }) {
		return "each with its own seed"
	}
	return fmt.Sprint("seed ", s.Seed)
}

func (s *Summary) describeSubject() string {
	switch {
	case s.Subject != "":
		return s.Subject
	case len(s.Defects) == 0:
		return "reference model, not a Juju release"
	}
	return fmt.Sprintf("the model with %s on; a verdict about it is not one about Juju itself",
		plural(len(s.Defects), "defect"))
}

// describeRuns counts the runs, and says what they are a part of.
func (s *Summary) describeRuns() string {
	runs := plural(s.Runs, "run")
	if s.Shard != "" {
		runs += " of shard " + s.Shard
	}
	if s.Interrupted {
		runs += " before the interrupt"
	}
	if s.Runs == 0 && s.Shard != "" && s.Verdict == Pass {
		runs += ", whose share is empty"
	}
	return runs
}

// leastForTrend is how many runs it takes for their last tenth to say anything.
const leastForTrend = 100

func (s *Summary) describeStates() string {
	if s.Runs < leastForTrend {
		return s.States.count() + ", in too few runs to tell whether more would turn up"
	}
	return s.States.String()
}

// describeChecked allows for runs that were cut short, and for campaigns of a version that kept no counts.
func (s *Summary) describeChecked() string {
	if len(s.Checked) == 0 && s.Runs > 0 {
		return "not recorded"
	}
	return describeChecked(s.Checked)
}

// isUnstarted reports whether a command was stopped before it knew its subject, or used its seed.
func (s *Summary) isUnstarted() bool {
	return s.Verdict == Inconclusive && s.Runs == 0 && s.States == nil
}

// Headline returns the verdict in one line, with what it rests on.
func (s *Summary) Headline() string {
	rest := fmt.Sprintf("%s, %s, digest %s", s.describeRuns(), s.describeSeed(), s.Digest)
	switch accepted := s.accepted(); {
	case s.Verdict == Violation:
		return fmt.Sprintf("FAIL: %s in %s", plural(len(s.Violations), "violation"), rest)
	case s.isUnstarted():
		return "INCONCLUSIVE: " + s.Reason
	case s.Verdict == Inconclusive:
		return fmt.Sprintf("INCONCLUSIVE: %s (%s)", s.Reason, rest)
	case accepted != "":
		return fmt.Sprintf("PASS: %s, with %s violations", rest, accepted)
	}
	return "PASS: " + rest
}

// union returns the items of both lists, each once, and never nil.
func union(some, more []string) []string {
	all, seen := []string{}, map[string]bool{}
	for _, item := range slices.Concat(some, more) {
		if !seen[item] {
			all, seen[item] = append(all, item), true
		}
	}
	return all
}
