// Package seen reads what a user can see of a Juju model: its status, its logs, and what kubectl prints. It takes
// them as they are saved or pasted, in any mix, and judges nothing.
package seen

import (
	"github.com/squall/squall/model/internal/printed"
	"github.com/squall/squall/sim/secret"
)

// Source is a place in a user's file, with what it says. The text is not masked yet.
type Source struct {
	File string
	Line int
	Text string
}

// Input is all that was read, in the order of the files and of their lines. The zero value is ready.
type Input struct {
	Statuses []*Status
	Log      []LogLine
	Listings []*Listing
	// Constraints holds the last that were seen for each application. The text is as `juju constraints` prints it.
	Constraints map[string]Source
	// Dropped is the storage that was destroyed as it was detached, and has not been replaced.
	Dropped []DroppedStorage
	// Unread holds the parts that look like a status or an object, but are broken.
	Unread []error
	// Secrets knows the values of the Secrets that were read.
	Secrets secret.Masker

	// lastCommands holds the juju commands that pasted sessions show, by verb and operand.
	lastCommands map[[2]string]*Command
}

// Command returns the last pasted juju command with a verb and an operand, or nil. "" stands for any operand.
func (in *Input) Command(verb, operand string) *Command {
	return in.lastCommands[[2]string{verb, operand}]
}

// Status is one output of `juju status`.
type Status struct {
	*printed.Status
	// Filtered says that its command named applications, so that others may be missing.
	Filtered bool
	// Rebuilt says that it comes from a run's trace.
	Rebuilt bool
	lines   []string
}

// Says returns evidence from the status: a table's line as it is, or else a fact at a line.
func (s *Status) Says(line int, fact string) Source {
	if s.Tabular && line >= 1 && line <= len(s.lines) {
		fact = s.lines[line-1]
	}
	return Source{File: s.File, Line: line, Text: fact}
}

// Listing is the objects of one table or document.
type Listing struct {
	Objects []*Object
	// Whole says that nothing shows it to be cut or filtered, so that an object of its kinds is missing from the
	// cluster if it is missing here.
	Whole bool
}

// Command is a juju command, without the word juju.
type Command struct {
	Source
	Verb string
	// Operands are the words that are neither flags nor their values.
	Operands []string
	Flags    []string
}

// DroppedStorage is a storage instance that was destroyed on being detached.
type DroppedStorage struct {
	Source
	ID, Claim string
}

// Counts says how much a file held.
type Counts struct{ Statuses, LogLines, Objects int }
