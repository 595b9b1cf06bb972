// Package outcome is what the process of one search tells the program that started it.
package outcome

// What can catch a mutant, apart from an invariant.
const (
	Crash = "crash"
	Hang  = "hang"
)

// Outcome is the result of one search.
type Outcome struct {
	// CaughtBy is an invariant's name, [Crash] or [Hang]. It is empty if the search found nothing.
	CaughtBy string
	// Run is the one in which it was caught, from 0. It is nil if that is not known.
	Run *int
	// Detail is the first line of the violation or the error, or says that the search was inconclusive or cut short.
	Detail string
	// Digest is empty unless the search made all of its runs.
	Digest string
	// Reached counts the runs that reached each site, by the mutant's ID.
	Reached map[int]int
}

// BadUsage is the exit code of a search that could not start. Go itself exits with 2 on a fatal error.
const BadUsage = 3
