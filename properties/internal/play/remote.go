package play

import (
	"context"
	"encoding/json"
)

// Remote is a [Subject] whose runs are played in another process. Its [Options] and its [Result] travel as JSON, and
// its steps as their words.
type Remote interface {
	Play(ctx context.Context, c Case, options Options) (*Result, error)
	CountWrites(ctx context.Context, c Case, groups [][]Step, backend Backend) ([]int, error)
}

// Rendering stands for the trace of a [Remote] run, which cannot travel. Its secrets are masked.
type Rendering struct {
	// The texts are those of the run's first violation, as it is reported.
	Message, Stack, Diff, Story, Log string
	Needs, Also                      []string
	// Acted says that the subject did something.
	Acted bool
	// Files holds those of its run folder that are made from the trace, by name.
	Files map[string][]byte
	// Timeline is for its page, which is written where the run's folder is known.
	Timeline Timeline
	// Requests shows where two runs part.
	Requests []Request
}

// Timeline is what a run's page takes from the trace.
type Timeline struct {
	// Data is for the page's script. It is empty if there is no trace.
	Data string
	// Outcomes has one for each step.
	Outcomes []Outcome
}

// Outcome says what kept a step from doing as it says. It is empty if nothing did.
type Outcome struct{ Class, Text string }

// Request is a request or a change in a trace.
type Request struct {
	Text string
	// Object is set for a change.
	Object json.RawMessage `json:",omitempty"`
}
