package report

import (
	"fmt"
	"slices"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// recorder is a [Campaign] as a search sees it. It implements campaign.Record.
type recorder struct{ *Campaign }

func recordOf(c campaign.Recorded) campaign.Record { return recorder{c.(*Campaign)} }

func (r recorder) Position() campaign.Position {
	p := campaign.Position{
		Seed: r.Seed, Shard: r.Shard, Shards: r.Shards, Runs: r.tally.Runs, Shrunk: map[string]int{},
	}
	for _, f := range r.shrunk {
		if !r.isAhead(f) {
			p.Failing++
			p.Shrunk[f.breach()]++
		}
	}
	for _, n := range r.tally.Unshrunk {
		p.Failing += n
	}
	return p
}

// isAhead reports whether a finding is of a run that has not been counted, since one before it was cut short.
func (r recorder) isAhead(f *Finding) bool { return r.tally.Runs == 0 || f.Run > r.tally.Last }

func (r recorder) IsKnown(v judge.Violation) bool { return indexOf(r.known, v) >= 0 }

func (r recorder) Add(outcome *campaign.Outcome) {
	// A finding whose run has passed this time stays: a controller need not do the same twice.
	r.shrunk = slices.DeleteFunc(r.shrunk, func(f *Finding) bool {
		foundAgain := slices.ContainsFunc(outcome.Findings, func(found *campaign.Finding) bool { return found.Run == f.Run })
		replaced := r.isAhead(f) && (foundAgain || slices.Contains(outcome.Repeats, f.Run))
		if replaced && f.Dir != "" {
			r.superseded = append(r.superseded, f.Dir)
		}
		return replaced
	})
	r.tally.Add(outcome.Tally)
	for _, known := range outcome.Known {
		accept(r.known, known.Run, known.Violation)
	}
	r.Elapsed += outcome.Elapsed
	r.Ended = outcome.Ended
	for _, found := range outcome.Findings {
		recording := Record(found.Case, found.Replay, found.Backend.Ground())
		recording.Defects = r.Defects
		f := recording.Finding(found.Replay.Violations[0])
		f.Run, f.ID = found.Run, fmt.Sprintf("%08x", uint32(sim.DeriveSeed(0, found.Signature())))
		f.Unshrunk = !found.Shrunk
		if found.Other != nil {
			f.Inexact = firstDifference(recording, Record(found.Case, found.Other, recording.Ground))
		}
		r.shrunk = append(r.shrunk, f)
	}
	slices.SortStableFunc(r.shrunk, func(a, b *Finding) int { return a.Run - b.Run })
}
