package properties

import (
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
)

// Invariant is one of Squall's own promises. It has a Name, as [Subject.Enable] and [Subject.Disable] take it,
// and a Promise that says it in a sentence. For one of yours, see [Promise].
type Invariant = judge.Invariant

// NoChurn returns the invariant that nothing is replaced without a cause.
func NoChurn() Invariant { return invariant.NoChurn(invariant.CountedCauses) }

// PVCNeverReused returns the invariant that nobody is given another's data.
func PVCNeverReused() Invariant { return invariant.PVCNeverReused() }

// StorageKept returns the invariant that nobody loses data.
func StorageKept() Invariant { return invariant.StorageKept() }

// ForeignFieldsKept returns the invariant that the subject leaves others' changes alone.
func ForeignFieldsKept() Invariant { return invariant.ForeignFieldsKept() }

// NoLeaks returns the invariant that removal is complete.
func NoLeaks() Invariant { return invariant.NoLeaks() }

// QuietWorkers returns the invariant that nothing goes wrong by itself.
func QuietWorkers() Invariant { return invariant.QuietWorkers() }

// MountsBounded returns the invariant that restarts leak no mounts.
func MountsBounded() Invariant { return invariant.MountsBounded() }

// SameEndState returns the invariant that faults leave no mark.
func SameEndState() Invariant { return invariant.SameEndState() }
