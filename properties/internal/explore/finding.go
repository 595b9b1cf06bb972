package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
)

// ErrNoReplay means that a run did not do the same thing twice. That is a bug in Squall, not a finding.
var ErrNoReplay = errors.New("the violation did not replay")

// Finding is a distinct violation.
type Finding struct {
	// Run is the first run that hit it, and Count how many did.
	Run, Count int
	// Case holds the shrunk steps, and Replay their recorded run, whose first violation is the finding.
	Case   play.Case
	Replay *play.Result

	violation judge.Violation
}

// examine shrinks a finding and records it. If ctx ends, it keeps what shrinking has reached by then.
func (f *Finding) examine(ctx context.Context, ground play.Ground) (err error) {
	candidates := []play.Case{f.Case}
	// Each attempt at a spent budget would take as long as the budget allows. One on a real server
	// takes seconds, so steps are shrunk in memory, if they fail there too, and then confirmed.
	if f.violation.Invariant != play.EventBudget {
		candidates = slices.Insert(candidates, 0, shrink(ctx, f.Case, f.violation, play.Ground{Budget: ground.Budget}))
	}
	for _, f.Case = range candidates {
		if f.Replay, err = play.Play(context.WithoutCancel(ctx), f.Case, play.Options{Ground: ground, Record: true}); err != nil {
			return err
		}
		if len(f.Replay.Violations) > 0 && sameBreach(f.Replay.Violations[0], f.violation) {
			return nil
		}
	}
	return fmt.Errorf("%w: %s: %s", ErrNoReplay, f.violation.Invariant, f.violation.Message)
}

func breachOf(v judge.Violation) string { return v.Invariant + " " + v.Kind }

// signature is what two findings share if they are the same: the breach, and the verbs of the shrunk
// steps. Waiting is left out, since it only sets the timing.
func (f *Finding) signature() string {
	words := []string{breachOf(f.violation)}
	for _, step := range f.Case.Steps {
		if !step.Passive {
			words = append(words, step.Words[:min(2, len(step.Words))]...)
		}
	}
	return strings.Join(words, " ")
}
