package sim

import (
	"strings"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/kind"
)

// Op is what a change did to an object.
type Op string

// The operations.
const (
	Added    Op = "added"
	Modified Op = "modified"
	Deleted  Op = "deleted"
)

// EventType returns the operation's name in a Kubernetes watch.
func (o Op) EventType() watch.EventType { return watch.EventType(strings.ToUpper(string(o))) }

// Change is the fact that an object was added, modified or deleted.
type Change struct {
	Op   Op
	Kind *kind.Kind
	// Old is nil for an addition. New is nil for a deletion, and Old is then the last state.
	Old, New kind.Object

	// Late marks a write that landed after its caller was told that it had failed.
	Late bool
	// SentAfter is the Seq of the last event before the write was sent.
	SentAfter int
	// Unsolicited is set by a backend on a change that is not the work of the request in hand.
	Unsolicited bool
	routine     bool
}

// Object returns the object's newest state.
func (c Change) Object() kind.Object {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// BeginsDeletion reports whether this change is the first step of the object's deletion.
func (c Change) BeginsDeletion() bool {
	return c.Old != nil && c.Old.GetDeletionTimestamp() == nil && (c.New == nil || c.New.GetDeletionTimestamp() != nil)
}

// Type implements [Fact].
func (Change) Type() string { return "object" }

// IsProgress implements [Progress]. Events and Leases are written by a world at rest too.
func (c Change) IsProgress() bool {
	return !c.routine && c.Kind != kind.Event && c.Kind != kind.Lease
}

func (c Change) String() string {
	text := KeyOf(c.Object()).String() + " " + string(c.Op)
	if c.Late {
		text += " by a late write"
	}
	return text
}
