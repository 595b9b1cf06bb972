// Package suggest says which word a user may have meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown says that a word is not one of those known, and names the nearest, or all if they are few.
func Unknown(what, word string, known []string) string {
	message := fmt.Sprintf("unknown %s %q", what, word)
	nearest, distance := "", max(len(word)/3, 2)+1
	for _, candidate := range known {
		if len(word) > 2*len(candidate)+2 {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); d < distance {
			nearest, distance = candidate, d
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("%s; did you mean %q?", message, nearest)
	case len(known) > 0 && len(known) <= 16:
		return message + "; expected one of " + strings.Join(known, ", ")
	}
	return message
}
