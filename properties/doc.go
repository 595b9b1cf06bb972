// Package properties tests an unmodified Go controller under faults, and holds the invariants that every subject must keep.
//
// [Check] explores a controller from go test, and [Start] lets a test script one. Both take a [Subject].
//
// Each invariant has a file of its own. It reads the trace: the cluster's changes, the user's commands
// and what the subject shows in public. It never sees the subject's insides, nor which defects are on.
package properties

import "github.com/squall/squall/properties/internal/judge"

// Invariant is one of Squall's own promises. It has a Name, and a Promise that says it in a sentence. For one of yours, see [Promise].
type Invariant = judge.Invariant
