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

// Annotator is a [Viewer] that has more to tell of an event than its text.
type Annotator interface {
	// Watch is called at the start of a run that is recorded, to keep what the trace leaves out. It changes nothing.
	Watch()
	// Annotate is called once the run has ended.
	Annotate(e sim.Event) Note
}

// Note is what an [Annotator] tells of an event. Its texts are not yet masked.
type Note struct {
	// About names the owners, or the objects as KIND/NAME, that it concerns. Steps may call those by Alias.
	About []string
	Alias string
	// Unit is set if a unit's own code did it.
	Unit string
	// Hook is set as one begins, with HookEnd empty, and again as it ends.
	Hook    string
	HookEnd Health
	// Detail is what does not fit into a line, such as a traceback.
	Detail string
	// Kept holds what has changed, up to this event, of the things that charms keep.
	Kept []Kept
}

// Kept is something that a charm keeps outside itself.
type Kept struct {
	// Sort is "relation", "plan", "running" or "file". Keeper is the unit or the application whose it is.
	Sort   string `json:"sort"`
	Keeper string `json:"keeper"`
	// Place is a container, or the ends of a relation. Name is a key, a service or a path.
	Place string `json:"place"`
	Name  string `json:"name"`
	// Value is nil once it has gone.
	Value *string `json:"value"`
}

// Scripted is a [Subject] whose run may be steered by a test, so that no scenario file replays it.
type Scripted interface {
	// Rerun returns the command that runs that test again, or "" if there is none.
	Rerun() string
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
