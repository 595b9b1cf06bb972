// Package invariant holds the invariants that several subjects share, one in each file.
//
// An invariant reads the trace: the cluster's changes, the user's commands and what the subject shows in
// public. It never sees the subject's insides, nor which defects are on.
package invariant

// Reasons that several invariants give.
const (
	lateWrite = "a write that landed late"
	// Unsettled is why an invariant that needs a settled world skips one that is not.
	Unsettled = "the world did not settle"
)
