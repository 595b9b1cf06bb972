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
