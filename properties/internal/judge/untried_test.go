package judge_test

import (
	"testing"

	"github.com/squall/squall/properties/internal/judge"
)

func TestAFieldThatNeedsATrialIsHarmOnlyOnceThePatientRunHasMadeIt(t *testing.T) {
	const path = "the outdated data"
	own := judge.End{
		Fields: map[string]string{path: "in use"}, Historic: map[string]bool{path: true}, Untried: map[string]bool{path: true},
	}
	for name, c := range map[string]struct {
		untried map[string]bool
		harm    int
	}{"tried": {map[string]bool{path: false}, 1}, "untried": {map[string]bool{path: true}, 0}, "never met": {nil, 0}} {
		none := map[string]string{}
		start := judge.FreshStart{Own: own, Fresh: judge.End{Fields: none}, Patient: judge.End{Fields: none, Untried: c.untried}}
		if harm, _ := start.Differences(); len(harm) != c.harm {
			t.Errorf("%s: %v", name, harm)
		}
	}
}
