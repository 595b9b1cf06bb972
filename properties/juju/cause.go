package juju

import (
	"context"
	"slices"

	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
)

// blankSeeds is how many timings a blank charm is given to meet a violation. Its hooks take other times than the
// real one's, so the run's own seed alone would miss most of Juju's races.
const blankSeeds = 20

// idleSeeds is how many timings show that blank charms give an invariant nothing to judge, if it has no case in any.
const idleSeeds = 3

// Blame implements play.Blamer: a violation is Juju's if charms that have the same metadata, and do nothing, meet it too.
func (s jujuSubject) Blame(ctx context.Context, of play.Instance, c play.Case, backend play.Backend, v judge.Violation) (string, error) {
	if !of.(*instance).hasBehaviour {
		return judge.CauseJuju, nil
	}
	s.blank = true
	c.Subject = s
	options := play.Options{Backend: backend.InMemory(), NoDigest: true}
	// Comparing ends costs more than the run, and only two invariants need it.
	options.NoFreshStart = v.Invariant != invariant.AsAsked().Name
	options.NoTwin = options.NoFreshStart && v.Invariant != invariant.SameEndState().Name
	idle := true
	for played := 0; played < blankSeeds && (!idle || played < idleSeeds); played++ {
		result, err := play.Play(ctx, c, options)
		if err != nil {
			return "", err
		}
		meets := func(other judge.Violation) bool {
			return other.SameKind(v) && other.Owner == v.Owner && (v.Invariant != play.Expectation.Name || other.Message == v.Message)
		}
		if slices.ContainsFunc(result.Violations, meets) {
			return judge.CauseJuju, nil
		}
		cases := result.Checked[v.Invariant]
		idle = idle && len(result.Refusals) == 0 && cases.Judged+cases.Excused+cases.Skipped == 0
		c.Seed++
	}
	return judge.CauseCharm, nil
}
