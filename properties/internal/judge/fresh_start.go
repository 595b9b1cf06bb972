package judge

import (
	"slices"

	"github.com/squall/squall/properties/internal/fieldpath"
)

// FreshStart holds how one thing that the user asked for ended, and how it ends in a new world that is given
// only the final wishes.
type FreshStart struct {
	Own, Fresh End
	// Reseeded is the fresh start again with another seed. It is played only if the first two differ.
	Reseeded End
	// Skipped says why there is nothing to compare with. It is empty if there is.
	Skipped string
}

// Differences returns the fields in which the end differs from the fresh start's, less those that chance, timing
// or the run's history rightly decide. It also returns how many of those there were.
func (f FreshStart) Differences() (harm []fieldpath.Field, tolerated int) {
	var drawn []fieldpath.Field
	if f.Reseeded.Fields != nil {
		drawn = fieldpath.Differences(f.Fresh.Fields, f.Reseeded.Fields)
	}
	all := fieldpath.Differences(f.Fresh.Fields, f.Own.Fields)
	count := len(all)
	harm = slices.DeleteFunc(all, func(field fieldpath.Field) bool {
		return f.Own.Unsure(field.Path) || f.Fresh.Unsure(field.Path) ||
			slices.ContainsFunc(drawn, func(other fieldpath.Field) bool { return other.Path == field.Path }) ||
			(f.Own.LeftByHistory != nil && f.Own.LeftByHistory(f, field.Path))
	})
	return harm, count - len(harm)
}

// Type implements sim.Fact.
func (FreshStart) Type() string { return "fresh-start" }

func (f FreshStart) String() string {
	if f.Skipped != "" {
		return f.Own.Owner + " is not compared with a fresh start: " + f.Skipped
	}
	return f.Own.Owner + " is compared with a fresh start"
}
