// Package switches is what mutated code calls at each site. It is not safe for concurrent use: a search with one job
// runs one thing at a time.
package switches

import (
	"cmp"
	"os"
	"strconv"
)

// Variable is the environment variable that holds the ID of the mutant that is on. IDs count from 1.
const Variable = "SQUALL_MUTANT"

var (
	// active is read at once, because a site may be in the initialiser of a package's variable.
	active, _ = strconv.Atoi(os.Getenv(Variable))
	reached   []bool
)

// On reports whether a mutant is on, and notes that its site was reached.
func On(id int) bool {
	if id >= len(reached) {
		reached = append(reached, make([]bool, id+1-len(reached))...)
	}
	reached[id] = true
	return id == active
}

// TakeReached returns the IDs of the sites that were reached since the last call.
func TakeReached() (ids []int) {
	for id, was := range reached {
		if was {
			ids = append(ids, id)
		}
	}
	clear(reached)
	return ids
}

// Negate returns a condition, or its opposite if the mutant is on.
func Negate[B ~bool](id int, condition B) bool { return On(id) != bool(condition) }

// Call makes a call, unless the mutant is on.
func Call(id int, call func()) {
	if !On(id) {
		call()
	}
}

// Try is [Call] for a call that returns an error.
func Try(id int, call func() error) error {
	if On(id) {
		return nil
	}
	return call()
}

// Flip returns a bit, or the other one if the mutant is on.
func Flip(id, bit int) int {
	if On(id) {
		return 1 - bit
	}
	return bit
}

// Less is a < b, or a <= b if the mutant is on.
func Less[T cmp.Ordered](id int, a, b T) bool { return On(id) && a == b || a < b }

// AtMost is a <= b, or a < b if the mutant is on.
func AtMost[T cmp.Ordered](id int, a, b T) bool { return !On(id) && a == b || a < b }

// Greater is a > b, or a >= b if the mutant is on.
func Greater[T cmp.Ordered](id int, a, b T) bool { return Less(id, b, a) }

// AtLeast is a >= b, or a > b if the mutant is on.
func AtLeast[T cmp.Ordered](id int, a, b T) bool { return AtMost(id, b, a) }
