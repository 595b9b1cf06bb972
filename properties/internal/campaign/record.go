package campaign

import (
	"time"

	"github.com/squall/squall/properties/internal/judge"
)

// Record keeps what a campaign has done, so that it can be reported and resumed.
type Record interface {
	Position() Position
	// IsKnown reports whether the user has accepted a violation. It is called from several goroutines.
	IsKnown(v judge.Violation) bool
	// Add may be given a finding ahead of its run's count. A later one of the same run takes its place.
	Add(*Outcome)
}

// Position is how far a campaign has come.
type Position struct {
	Seed uint64
	// The campaign makes the runs whose number mod Shards is Shard.
	Shard, Shards int
	// Runs counts those made so far, and Failing those of them that found a new violation.
	Runs, Failing int
	// Shrunk counts the runs that were shrunk, by [Breach].
	Shrunk map[string]int
}

// Outcome is what the runs between two checkpoints found.
type Outcome struct {
	Tally
	// Findings holds one for each run that was shrunk, in order. Some may be the same.
	Findings []*Finding
	Known    []KnownRun
	// Repeats holds the runs that the tally counts as Unshrunk.
	Repeats []int
	// Ended says that there is no more to do.
	Ended   bool
	Elapsed time.Duration
}

// KnownRun is a run that ended in a violation which the user has accepted.
type KnownRun struct {
	Run       int
	Violation judge.Violation
}

// Recorded is a type that embeds a [Link], as report.Campaign does.
type Recorded interface{ record(of Recorded) Record }

// Link lets a public type hand its [Record] to a campaign, without exporting the record's methods. It is given
// the value that embeds it, so that it holds for a copy too.
type Link func(Recorded) Record

func (l Link) record(of Recorded) Record { return l(of) }

// RecordOf returns the record that a value links to.
func RecordOf(r Recorded) Record { return r.record(r) }
