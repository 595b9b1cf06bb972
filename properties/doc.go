// Package properties holds the invariants that every subject must keep, one file for each.
//
// An invariant reads the trace: the cluster's changes, the user's commands and what the subject
// shows in public. It never sees the subject's insides, nor which defects are on.
package properties

import "github.com/squall/squall/properties/internal/judge"

// Invariant is a promise that every run must keep. It has a Name, and a Promise that says it in a sentence.
type Invariant = judge.Invariant
