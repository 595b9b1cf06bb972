// Package campaign drives the pipeline. It has a strategy give cases, plays them on several cores, shrinks
// those that fail, and adds the results to a record. It also plays scenario files.
//
// What a campaign finds depends only on the seed and the runs asked for, never on how many jobs share them.
package campaign

import (
	"context"
	"strconv"
	"time"

	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/strategy"
	"github.com/squall/squall/sim"
)

// checkpointEvery is how much work a killed campaign can have to do again.
const checkpointEvery = 2 * time.Second

// Campaign is a search. Its seed and its shard are those of the record that it is run with.
type Campaign struct {
	Strategy strategy.Strategy
	// The runs are numbered from First, and stop short of End.
	First, End int
	Jobs       int
	Backend    play.Backend
	// StopAtFirst ends the search with its first finding.
	StopAtFirst bool
	// Retries, if set, says that a run may not do the same twice. A finding is then played up to that many more times.
	Retries int
	// Attempts bounds the runs that one shrink may take. Zero means the default, and less means none.
	Attempts int
	// Slow says that a run takes seconds. Jobs that are idle then help to shrink.
	Slow bool
	// SaveEarly adds a checkpoint with each finding as it was found, before it is shrunk.
	SaveEarly bool
	// WrapUp, if set, ends the recording of findings, which goes on after the search's own context has ended.
	// They are then reported as they were found.
	WrapUp context.Context
	// Progress, if set, is called after each run, never from two goroutines at once.
	Progress func(runs, violations int)
	// Shrinking, if set, is told of each violation that is going to be shrunk, in the same way.
	Shrinking func(run int, invariant string)
}

// Run makes the runs that the record lacks, and adds them to it. If ctx ends, the record has those so far.
// After an error it has the findings so far.
// checkpoint, if set, is called every few seconds, and soon after each new finding. Progress is not called meanwhile.
func (c Campaign) Run(ctx context.Context, into Recorded, checkpoint func() error) error {
	record := RecordOf(into)
	if c.WrapUp == nil {
		c.WrapUp = context.WithoutCancel(ctx)
	}
	for ended := false; !ended && ctx.Err() == nil; {
		outcome, err := newBatch(c, record, checkpoint).run(ctx)
		ended = outcome.Ended
		record.Add(outcome)
		if err != nil {
			return err
		}
		if checkpoint != nil {
			if err := checkpoint(); err != nil {
				return err
			}
		}
	}
	return nil
}

// RunSeed returns the seed of one run of a campaign. It is kept short, for people to read.
func RunSeed(seed uint64, run int) uint64 {
	return sim.DeriveSeed(seed, "run "+strconv.Itoa(run)) >> 24
}
