package main

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/squall/squall/suites/internal/mutants/outcome"
)

// answering returns a searcher with an outcome for each ID. Any other ID is an error.
func answering(outcomes map[int]outcome.Outcome) searcher {
	return func(_ context.Context, id, _ int) (outcome.Outcome, error) {
		found, ok := outcomes[id]
		if !ok {
			return found, errors.New("no answer")
		}
		return found, nil
	}
}

func TestEachMutantIsComparedWithTheReference(t *testing.T) {
	g, mutants := NewWithT(t), numbered(5)
	search := answering(map[int]outcome.Outcome{
		noMutant: {Digest: "a", Reached: map[int]int{1: 9, 2: 9, 3: 9, 4: 9}},
		1:        {CaughtBy: "no-leaks", Run: new(2)},
		2:        {Digest: "a", Reached: map[int]int{2: 9}},
		3:        {Digest: "b", Reached: map[int]int{3: 5}},
		4:        {Detail: "cut short", Reached: map[int]int{4: 1}},
	})
	var r report
	g.Expect(measurement{search, search, 9, 3}.run(t.Context(), mutants, r.add)).To(Succeed())
	g.Expect(r.Results).To(Equal([]result{
		{Mutant: mutants[0], Status: caught, CaughtBy: "no-leaks", Run: new(2)},
		{Mutant: mutants[1], Status: survived, ReachedIn: 9, TracesDiffer: new(false)},
		{Mutant: mutants[2], Status: survived, ReachedIn: 5, TracesDiffer: new(true)},
		{Mutant: mutants[3], Status: survived, ReachedIn: 1, Detail: "cut short"},
		{Mutant: mutants[4], Status: neverReached},
	}))
}

func TestNothingIsMeasuredWithoutASoundReference(t *testing.T) {
	sound := outcome.Outcome{Digest: "a", Reached: map[int]int{1: 1}}
	for want, tc := range map[string]struct{ plain, mutated outcome.Outcome }{
		"differs from the plain one":      {sound, outcome.Outcome{Digest: "b"}},
		"reference is caught by no-leaks": {outcome.Outcome{CaughtBy: "no-leaks"}, sound},
		"reference is caught by hang":     {sound, outcome.Outcome{Digest: "a", CaughtBy: outcome.Hang}},
		"did not pass: inconclusive":      {sound, outcome.Outcome{Digest: "a", Detail: "inconclusive"}},
		"mutant 1: no answer":             {sound, sound},
	} {
		plain := answering(map[int]outcome.Outcome{noMutant: tc.plain})
		mutated := answering(map[int]outcome.Outcome{noMutant: tc.mutated})
		err := measurement{plain, mutated, 9, 1}.run(t.Context(), numbered(1), func(r result) { t.Error(want, r) })
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}
