package generate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
)

// scriptOf takes "look" for a read-only line, and "a+b" for one command that is two steps.
func scriptOf(lines ...string) generate.Script {
	var written []scenario.Step
	var steps []play.Step
	for i, line := range lines {
		at := scenario.Place{File: "s", Line: i + 1}
		written = append(written, scenario.Step{Words: strings.Fields(line), Place: at})
		for part := range strings.SplitSeq(line, "+") {
			if words := strings.Fields(part); part != "look" {
				passive := slices.Contains([]string{"wait", "settle", "expect"}, words[0])
				steps = append(steps, play.Step{Words: words, Place: at, Passive: passive})
			}
		}
	}
	return generate.NewScript(written, steps)
}

func joined(steps []play.Step) string {
	var lines []string
	for _, step := range steps {
		lines = append(lines, step.String())
	}
	return strings.Join(lines, "; ")
}

func TestTimeIsOpenOnlyBetweenTwoCommands(t *testing.T) {
	s := scriptOf("a", "b+c", "look", "d", "wait 5s", "e", "expect x", "f")
	want := "a; settle; b; c; settle; d; wait 5s; e; settle; f"
	if got := joined(s.With(s.Settled(), generate.None)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for i, gap := range s.Gaps {
		if gap.Looked != (s.Steps[i].Words[0] == "d") {
			t.Errorf("before %s: %+v", s.Steps[i], gap)
		}
	}
}

func TestAnExpectStepStaysOnlyWhereItsTimingDoes(t *testing.T) {
	s := scriptOf("a", "b", "expect refused", "wait gone x", "expect soon", "settle", "expect end", "c", "expect next")
	for _, c := range []struct {
		added   generate.Additions
		expects generate.Expects
		want    string
	}{
		{s.AsWritten(), generate.Timed, joined(s.Steps)},
		{s.Settled(), generate.Timed, "a; settle; wait gone x; settle; expect end; c; expect next"},
		{s.AsWritten(), generate.AtRest, "a; wait gone x; settle; expect end; c"},
		{s.AsWritten(), generate.None, "a; wait gone x; settle; c"},
	} {
		if got := joined(s.With(c.added, c.expects)); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestAStagedRaceKeepsItsOutcomeOnlyAsWritten(t *testing.T) {
	s := scriptOf("a", "b", "settle", "expect first", "fault f", "c", "settle", "expect second")
	const want = "a; settle; b; settle; expect first; fault f; settle; c; settle"
	if got := joined(s.With(s.Settled(), generate.Timed)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := joined(s.With(s.AsWritten(), generate.AtRest)); !strings.HasSuffix(got, "first; fault f; c; settle") {
		t.Errorf("another seed is held to %s", got)
	}
	s = scriptOf("a", "settle", "expect always x", "fault f", "b")
	if got := joined(s.With(s.Settled(), generate.Timed)); strings.Contains(got, "always") {
		t.Errorf("a race with a wait added is held to %s", got)
	}
}

func TestEachDrawKeepsTheStepsAndTheirWaits(t *testing.T) {
	s, withFaults := scriptOf("a", "b", "wait 5s", "c", "d"), 0
	for seed := range uint64(300) {
		d := generate.Draw{Tape: &generate.Tape{Seed: seed}}
		added := s.Timing(d)
		if s.AddFaults(d, added, faults.All()) {
			withFaults++
		}
		steps := s.With(added, generate.None)
		timed := slices.DeleteFunc(slices.Clone(steps), func(step play.Step) bool { return step.Words[0] == "fault" })
		own := slices.DeleteFunc(slices.Clone(steps), func(step play.Step) bool { return !step.IsWritten() })
		if joined(own) != joined(s.Steps) || !strings.Contains(joined(timed), "b; wait 5s; c") {
			t.Fatalf("seed %d: %s", seed, joined(steps))
		}
	}
	if withFaults < 100 || withFaults > 200 {
		t.Errorf("%d of 300 runs have faults", withFaults)
	}
}
