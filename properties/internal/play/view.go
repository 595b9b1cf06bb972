package play

import "github.com/squall/squall/sim"

// Viewer is an [Instance] whose status can be rebuilt for any moment of a run.
type Viewer interface {
	// View returns a function that is given each event of a trace, and returns the rows that it changes.
	View() func(sim.Event) []Row
}

// Logger is a [Viewer] whose subject has a log of its own.
type Logger interface {
	// DebugLog returns the entry that an event makes there, or "".
	DebugLog(e sim.Event) string
}

// Row is a line of one of the subject's status tables.
type Row struct {
	// Heading holds the names of its table's columns, and Key tells it from the table's other rows.
	Heading []string
	Key     string
	// Cells is nil for a row that has gone.
	Cells []string
	// Owner is set for a row that has a lane in the timeline, on which it shows as Label.
	Owner, Label string
	Health       Health
}

// Health is how well something is doing.
type Health string

// The kinds of health.
const (
	Good    Health = "good"
	Busy    Health = "busy"
	Bad     Health = "bad"
	Leaving Health = "leaving"
	Neutral Health = "neutral"
)
