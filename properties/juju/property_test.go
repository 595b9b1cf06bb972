package juju

import (
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/properties/internal/subject"
)

func TestMain(m *testing.M) {
	// Flags on the command line are parsed later, and so still win.
	os.Args = slices.Insert(os.Args, 1, "-rapid.seed=1", "-rapid.checks=60", "-rapid.nofailfile")
	os.Exit(m.Run())
}

func drawCase(t *rapid.T) play.Case {
	return play.Case{
		Subject: jujuSubject{},
		Seed:    rapid.Uint64().Draw(t, "seed"),
		Steps:   generate.Generator(space{verbs: Commands(), faults: subject.Available(jujuSubject{}, faults.All())}.generate).Rapid().Draw(t, "steps"),
	}
}

func mustPlay(t *rapid.T, c play.Case) *play.Result {
	result, err := play.Play(t.Context(), c, play.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Every run is held to every invariant. An invariant that judged nothing in any of them proves nothing.
func TestReferenceKeepsEveryInvariant_Long(t *testing.T) {
	checked := judge.Counts{}
	// Each check starts from the one seed. Passing over some draws gives each its own scenarios.
	for offset := range 10 {
		rapid.Check(t, func(t *rapid.T) {
			rapid.SliceOfN(rapid.Uint64(), offset, offset).Draw(t, "offset")
			result := mustPlay(t, drawCase(t))
			checked.Add(result.Checked)
			if len(result.Violations) > 0 {
				t.Fatalf("%s: %s", result.Violations[0].Invariant, result.Violations[0].Message)
			}
		})
	}
	// These charms have no code. A search of one that has holds hooks-succeed to the same.
	for _, invariant := range invariants(nil) {
		if checked[invariant.Name].Judged == 0 {
			t.Errorf("%s judged nothing: %+v", invariant.Name, checked[invariant.Name])
		}
	}
}

func TestStepsReplayExactlyFromTheirText_Long(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawCase(t)
		first := mustPlay(t, c)

		var saved scenario.Scenario
		for _, step := range first.Steps {
			saved.Steps = append(saved.Steps, scenario.Step{Words: step.Words})
		}
		read, err := scenario.Parse("saved.yaml", saved.Marshal())
		if err != nil {
			t.Fatal(err)
		}
		l, err := newLoader(Inputs{})
		if err != nil {
			t.Fatal(err)
		}
		c.Steps, err = l.dialect().Compile(read.Steps)
		if err != nil {
			t.Fatal(err)
		}
		if again := mustPlay(t, c); again.Digest != first.Digest {
			t.Fatalf("the digest went from %x to %x for\n%s", first.Digest, again.Digest, saved.Marshal())
		}
	})
}
