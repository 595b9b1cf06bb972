package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/squall/squall/properties/internal/explore"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// checkpointEvery is how much work a killed campaign can have to do again.
const checkpointEvery = 2 * time.Second

// Campaign is the record of a search, from which it can go on, and by which its shards can be joined.
type Campaign struct {
	// Settings stands for all but the seed that decides what a run does.
	Settings string
	Seed     uint64
	// Shard counts from 0. It makes every run whose number leaves it as the remainder of Shards.
	Shard, Shards int
	// Defects names those that are on.
	Defects  []string
	Warnings []string
	// Elapsed is the real time spent so far. Ended says that it was not cut short.
	Elapsed time.Duration
	Ended   bool

	tally explore.Tally
	// shrunk holds a finding for each run that was shrunk, in order. Some may be the same.
	shrunk []*Finding
	known  []KnownHits
	// alwaysRefused holds why each step was last refused, and nothing for one that has ever been accepted.
	alwaysRefused map[string]string
	// out is nil until the campaign has been given a folder.
	out *folder
}

// NewCampaign returns the record of a search that has not begun.
func NewCampaign(seed uint64, known []Known) *Campaign {
	return &Campaign{Seed: seed, Shards: 1, tally: explore.NewTally(), known: expect(known)}
}

// Explore makes the runs that are left. checkpoint, if set, is called every few seconds, and soon after each new finding.
func (c *Campaign) Explore(ctx context.Context, e explore.Campaign, checkpoint func() error) error {
	first, progress := e.First+c.Shard, e.Progress
	e.Seed, e.Stride = c.Seed, c.Shards
	known := slices.Clone(c.known) // Shrinking reads it while the runs are counted.
	e.Known = func(v judge.Violation) bool { return indexOf(known, v) >= 0 }
	e.OnKnown = func(run int, v judge.Violation) { accept(c.known, run, v) }
	for c.Ended = false; !c.Ended && ctx.Err() == nil; {
		e.First, e.Shrunk = first+c.tally.Runs*c.Shards, map[string]int{}
		failing := len(c.shrunk)
		for _, f := range c.shrunk {
			e.Shrunk[f.breach()]++
		}
		for _, n := range c.tally.Unshrunk {
			failing += n
		}
		if progress != nil {
			e.Progress = func(runs, violations int) { progress(c.tally.Runs+runs, failing+violations) }
		}
		start := time.Now()
		if checkpoint != nil {
			e.Pause = func(findings int) bool { return findings > 0 || time.Since(start) > checkpointEvery }
		}
		outcome, err := e.Explore(ctx)
		if err != nil {
			return err
		}
		c.take(outcome, e)
		if c.Elapsed += time.Since(start); checkpoint != nil {
			if err := checkpoint(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Campaign) take(outcome *explore.Outcome, e explore.Campaign) {
	c.tally.Add(outcome.Tally)
	c.Ended, c.alwaysRefused = outcome.Ended, outcome.AlwaysRefused
	for _, found := range outcome.Findings {
		f := Record(found.Case, found.Replay, e.Ground).Finding(found.Replay.Violations[0])
		f.Recording.Defects, f.ID = c.Defects, fmt.Sprintf("%08x", uint32(sim.DeriveSeed(0, found.Signature())))
		if f.Run = found.Run; found.Other != nil {
			f.Inexact = firstDifference(found.Replay.Events, found.Other.Events)
		}
		c.shrunk = append(c.shrunk, f)
	}
}

func (f *Finding) breach() string { return explore.Breach(f.Invariant, f.Kind) }

// Summary returns what the runs so far have found. Each distinct violation is reported once, under the first run that hit it.
func (c *Campaign) Summary() *Summary {
	s, t := New(c.Seed), &c.tally
	s.Runs, s.Digest, s.SimulatedSeconds = t.Runs, Digest(t.Digest), t.Simulated/1000
	s.Faults, s.Commands, s.Reached, s.Known = maps.Clone(t.Struck), maps.Clone(t.Commands), maps.Clone(t.Reached), slices.Clone(c.known)
	s.Applications, s.Warnings = append(s.Applications, slices.Sorted(maps.Keys(t.Owners))...), append(s.Warnings, c.Warnings...)
	s.States, s.alwaysRefused = &States{}, c.alwaysRefused
	s.States.Distinct, s.States.Recent, s.States.Estimated = t.CountStates()
	if c.Shards > 1 {
		s.Shard = fmt.Sprintf("%d/%d", c.Shard, c.Shards)
	}
	firstOfBreach, byID, shrunk := map[string]*Finding{}, map[string]*Finding{}, map[string]int{}
	for _, f := range c.shrunk {
		// Joined shards have shrunk more than one campaign would have.
		switch shrunk[f.breach()]++; {
		case shrunk[f.breach()] > explore.ShrunkPerBreach:
			firstOfBreach[f.breach()].Count++
		case byID[f.ID] != nil:
			byID[f.ID].Count++
		default:
			if f.Count = 1; firstOfBreach[f.breach()] == nil {
				f.Count += t.Unshrunk[f.breach()]
			}
			byID[f.ID], firstOfBreach[f.breach()] = f, cmp.Or(firstOfBreach[f.breach()], f)
			s.Verdict, s.Violations = Violation, append(s.Violations, f)
		}
	}
	return s
}

// AlwaysRefused returns why a search's steps were refused, for those that were each time.
func (s *Summary) AlwaysRefused() map[string]string {
	refused := maps.Clone(s.alwaysRefused)
	maps.DeleteFunc(refused, func(_, reason string) bool { return reason == "" })
	return refused
}
