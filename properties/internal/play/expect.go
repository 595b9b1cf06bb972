package play

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
)

// Check looks at a run. It returns what it found instead of what was expected, or "" if that holds.
type Check func(r *Run) (found string)

// ExpectsRefusal reports whether the step is expect refused.
func (s Step) ExpectsRefusal() bool { return slices.Equal(s.Words, []string{"expect", "refused"}) }

func (d Dialect) parseExpect(args []string) (Step, error) {
	step := Step{Words: slices.Concat([]string{"expect"}, args), Passive: true}
	if step.ExpectsRefusal() {
		step.Do = expectRefusal
		return step, nil
	}
	always := len(args) > 0 && args[0] == "always"
	if always {
		args = args[1:]
	}
	if _, rest := cutNamespace(args); len(rest) > 0 && d.Checks[args[0]] == nil && strings.Contains(rest[0], "/") {
		return d.parseFieldCheck(step.Words, args, always)
	}
	check, err := d.parseCheck(args)
	if err != nil {
		return Step{}, err
	}
	return expectation(step.Words, args[0], always, check), nil
}

// expectation returns the step that makes a check, once or from then on. sort tells its failures from others.
func expectation(words []string, sort string, always bool, check Check) Step {
	step, text := Step{Words: words, Passive: true}, scenario.Join(words)
	step.Do = func(r *Run) error {
		look := func() {
			if found := check(r); found != "" {
				r.FailExpectation(sort, "%s: %s", text, found)
			} else {
				r.Judge.Check(Expectation).Held()
			}
		}
		look()
		if always {
			r.Judge.Follow(func(e sim.Event) {
				if progress, ok := e.Fact.(sim.Progress); ok && progress.IsProgress() {
					look()
				}
			})
		}
		return nil
	}
	return step
}

func expectRefusal(r *Run) error {
	before, refusals := len(r.result.Steps)-2, r.result.Refusals
	if len(refusals) == 0 || refusals[len(refusals)-1].Step != before {
		r.FailExpectation("accepted", "expect refused: %s was accepted", r.result.Steps[max(before, 0)])
	} else {
		r.Judge.Check(Expectation).Held()
	}
	return nil
}

func (d Dialect) parseCheck(args []string) (Check, error) {
	switch known := append(slices.Sorted(maps.Keys(d.Checks)), "refused", "always", "KIND/NAME"); {
	case len(args) == 0:
		return nil, fmt.Errorf("expect needs one of %s", strings.Join(known, ", "))
	case d.Checks[args[0]] != nil:
		return d.Checks[args[0]](args[1:])
	default:
		return nil, errors.New(document.Unknown("expectation", args[0], known))
	}
}
