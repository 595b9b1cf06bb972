package judge

import (
	"slices"
	"strings"
	"unicode"

	"github.com/squall/squall/properties/internal/fieldpath"
)

// FreshStart holds how one thing that the user asked for ended, and how it ends in a new world that is given
// only the final wishes.
type FreshStart struct {
	Own, Fresh End
	// Reseeded is the fresh start again with another seed. Patient is the run's own commands with no fault, each
	// given time to take effect. They are played only where they can explain a difference.
	Reseeded, Patient End
	// Skipped says why there is nothing to compare with. It is empty if there is.
	Skipped string
}

// Differences returns the fields in which the end differs from the fresh start's, less those that chance, timing
// or the run's history rightly decide. It also returns how many of those there were.
func (f FreshStart) Differences() (harm []fieldpath.Field, tolerated int) {
	all := fieldpath.Differences(f.Fresh.Fields, f.Own.Fields)
	if len(all) == 0 {
		return nil, 0
	}
	count, isDrawn := len(all), drawn(f.Fresh, f.Reseeded)
	harm = slices.DeleteFunc(all, func(field fieldpath.Field) bool {
		return f.Own.Unsure(field.Path) || f.Fresh.Unsure(field.Path) || isDrawn(field.Path) || f.leftByHistory(field.Path)
	})
	return harm, count - len(harm)
}

// NeedsPatient reports whether only a patient run can tell if a difference is harm.
func (f FreshStart) NeedsPatient() bool {
	return slices.ContainsFunc(fieldpath.Differences(f.Fresh.Fields, f.Own.Fields), func(field fieldpath.Field) bool {
		return f.IsHistoric(field.Path) && !f.Own.Unsure(field.Path) && !f.Fresh.Unsure(field.Path)
	})
}

// IsHistoric reports whether a field is of a sort that history can rightly decide.
func (f FreshStart) IsHistoric(path string) bool {
	return f.Own.Historic[path] || f.Fresh.Historic[path]
}

// leftByHistory is false of a field that the subject, given time, brings to what a fresh start has.
func (f FreshStart) leftByHistory(path string) bool {
	patient, has := f.Patient.Fields[path]
	fresh, freshHas := f.Fresh.Fields[path]
	return f.IsHistoric(path) && (f.Patient.Fields == nil || f.Patient.Halted || f.isUntried(path) || patient != fresh || has != freshHas)
}

// isUntried also holds of a path that needs a trial, and that the patient run knows nothing of.
func (f FreshStart) isUntried(path string) bool {
	untried, met := f.Patient.Untried[path]
	_, ownNeeds := f.Own.Untried[path]
	_, freshNeeds := f.Fresh.Untried[path]
	return untried || (!met && (ownNeeds || freshNeeds))
}

// drawn returns what tells the fields that the seed decides: by their value, or by a word in their path.
func drawn(end, reseeded End) func(path string) bool {
	if reseeded.Fields == nil {
		return func(string) bool { return false }
	}
	lasting := map[string]bool{}
	for path := range reseeded.Fields {
		for _, word := range wordsOf(path) {
			lasting[word] = true
		}
	}
	var patterns [][]string
	for _, field := range fieldpath.Differences(reseeded.Fields, end.Fields) {
		patterns = append(patterns, wordsOf(field.Path))
	}
	return func(path string) bool {
		words := wordsOf(path)
		return slices.ContainsFunc(patterns, func(pattern []string) bool {
			return slices.EqualFunc(pattern, words, func(word, other string) bool { return word == other || !lasting[word] })
		})
	}
}

func wordsOf(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Type implements sim.Fact.
func (FreshStart) Type() string { return "fresh-start" }

func (f FreshStart) String() string {
	if f.Skipped != "" {
		return "not compared with a fresh start: " + f.Skipped
	}
	return strings.TrimSpace(f.Own.Owner + " compared with a fresh start")
}
