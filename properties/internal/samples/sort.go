package samples

import (
	"fmt"
	"slices"

	"github.com/squall/squall/properties/internal/install"
)

// Roles says what becomes of each sample.
type Roles struct {
	// Main are for the search to create and delete. Supporting are there from the start.
	Main, Supporting []Sample
	// Alternatives only show more values.
	Alternatives []Sample
	Warnings     []string
}

// Sort gives samples their roles. Beside custom resources, a built-in object is taken for something that they need.
func Sort(all []Sample, installed *install.Set) (r Roles) {
	anyCustom := slices.ContainsFunc(all, func(s Sample) bool { return s.IsCustom })
	isLossless := func(s Sample) bool { return !s.IsCustom || installed.Converts(s.GroupVersionKind()) }
	for _, s := range all {
		// A kind keeps its samples if it has no better.
		hasPeer := func(isBetter func(Sample) bool) bool {
			return slices.ContainsFunc(all, func(other Sample) bool {
				return other.GroupVersionKind().GroupKind() == s.GroupVersionKind().GroupKind() && isBetter(other)
			})
		}
		kept, isSupporting := &r.Main, anyCustom && !s.IsCustom
		if isSupporting {
			kept = &r.Supporting
		}
		namesake := slices.IndexFunc(*kept, func(other Sample) bool {
			return other.Title() == s.Title() && (!isSupporting || other.GetNamespace() == s.GetNamespace())
		})
		switch {
		case !isLossless(s) && hasPeer(isLossless):
			r.warn(s, "is left out: its CRD names no webhook that converts %s to the stored version", s.GetAPIVersion())
		case namesake >= 0:
			r.Alternatives = append(r.Alternatives, s)
			r.warn(s, "is not created, since %s has the same name", (*kept)[namesake].Place)
		case !isSupporting && s.isUnlisted && hasPeer(func(other Sample) bool { return !other.isUnlisted && isLossless(other) }):
			r.Alternatives = append(r.Alternatives, s)
			r.warn(s, "is not created, since its kustomization does not list it")
		case isSupporting:
			r.Supporting = append(r.Supporting, s)
			r.warn(s, "is taken for one of Existing, since it is of a built-in kind")
		default:
			r.Main = append(r.Main, s)
		}
	}
	return r
}

func (r *Roles) warn(s Sample, format string, args ...any) {
	r.Warnings = append(r.Warnings, s.Place+": "+s.Title()+" "+fmt.Sprintf(format, args...))
}
