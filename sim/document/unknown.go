package document

import "github.com/squall/squall/sim/internal/suggest"

// Unknown says that a word is not one of those known, and names the nearest, or all if they are few.
func Unknown(what, word string, known []string) string { return suggest.Unknown(what, word, known) }
