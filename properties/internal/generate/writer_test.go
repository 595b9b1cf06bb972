package generate

import (
	"slices"
	"testing"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/play"
)

func TestFaultsAreAimedOnlyAmongSeveralProcesses(t *testing.T) {
	aims := func(processes ...string) (aimed []string) {
		generator := Generator(func(d Draw) []play.Step {
			w := &Writer{Draw: d, Processes: processes}
			w.ChooseFaults(faults.All())
			w.Mix(func() bool { return true }, nil)
			return w.Steps
		})
		for seed := range uint64(30) {
			for _, step := range generator.FromSeed(seed) {
				if i := slices.Index(step.Words, "--process"); i >= 0 {
					aimed = append(aimed, step.Words[i+1])
				}
			}
		}
		slices.Sort(aimed)
		return slices.Compact(aimed)
	}
	if one, two := aims("a"), aims("a", "b"); one != nil || !slices.Equal(two, []string{"a", "b"}) {
		t.Errorf("with one process it aims at %q, and with two at %q", one, two)
	}
}

func TestAWideRunHasSeveralSortsOfFaultAndANarrowRunOne(t *testing.T) {
	met := map[bool]int{}
	for seed := range uint64(200) {
		w := &Writer{Draw: Draw{Tape: &Tape{Seed: seed}}}
		w.ChooseWidth()
		w.ChooseFaults([]faults.Fault{{Name: "a", Weight: 3}, {Name: "b"}})
		if len(w.Faults) == 0 {
			continue
		}
		met[w.Narrow]++
		if several := slices.ContainsFunc(w.Faults, func(f faults.Fault) bool { return f.Name != w.Faults[0].Name }); several == w.Narrow {
			t.Errorf("seed %d, narrow %v: %v", seed, w.Narrow, w.Faults)
		}
	}
	if len(met) != 2 {
		t.Errorf("runs with faults, by whether they are narrow: %v", met)
	}
}
