// Package strategy decides which cases a search plays.
package strategy

import (
	"context"
	"errors"
	"slices"

	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/sim/document"
)

// The strategies that a user can name.
const (
	MixedName = "mixed"
	SweepName = "sweep"
)

// Names returns those that a user can name, the default first.
func Names() []string { return []string{MixedName, SweepName} }

// Check refuses a name that is neither one of [Names] nor empty.
func Check(name string) error {
	if name == "guided" {
		return errors.New(`there is no strategy "guided": mutating the cases that reach new states found no more than mixed does. ` +
			"Use mixed, or suites.Fuzz to be guided by code coverage")
	}
	if name != "" && !slices.Contains(Names(), name) {
		return errors.New(document.Unknown("strategy", name, Names()))
	}
	return nil
}

// Strategy gives the next case, and sees each result.
type Strategy interface {
	// Next returns the case of a run, given the seed that belongs to it. With several jobs it is called from
	// several goroutines, and before the results of the runs just ahead of it are in.
	Next(ctx context.Context, run int, seed uint64) (play.Case, error)
	// Observe is given each result, in the order of the runs and never from two goroutines at once.
	Observe(run int, result *play.Result)
}

// Random draws each case from its seed alone. The subjects take turns.
type Random []subject.Subject

// Next implements [Strategy].
func (r Random) Next(ctx context.Context, run int, seed uint64) (play.Case, error) {
	s := r[run%len(r)]
	if scenario, ok := s.(*Scenario); ok {
		return scenario.nth(ctx, run/len(r), seed)
	}
	return newCase(s, seed, generate.Generator(s.Generate).FromSeed(seed)), nil
}

// Observe learns nothing, so that any run can be made alone.
func (Random) Observe(int, *play.Result) {}

// Fuzzed draws a case from a fuzzer's input. The seed picks the subject.
type Fuzzed struct {
	Subjects []subject.Subject
	Choices  []byte
}

// Next implements [Strategy].
func (f Fuzzed) Next(ctx context.Context, _ int, seed uint64) (play.Case, error) {
	s := f.Subjects[seed%uint64(len(f.Subjects))]
	draw := generate.Draw{Tape: &generate.Tape{Bytes: f.Choices, Seed: seed}}
	if scenario, ok := s.(*Scenario); ok {
		return scenario.draw(ctx, seed, draw)
	}
	return newCase(s, seed, s.Generate(draw)), nil
}

// Observe leaves the learning to the fuzzer.
func (Fuzzed) Observe(int, *play.Result) {}
