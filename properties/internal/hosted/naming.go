package hosted

import (
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// How sure it is that an object which bears an owner's name was made for that owner, and not for a namesake.
const (
	unrelated = iota
	possible
	namesItsNamespace
	besideIt
)

// nameOf finds the owner of an object that has no reference to one: by a label that holds the owner's name,
// or by its own name. The nearest owner wins, then the longest name, then one that lives.
func (l *ledger) nameOf(o kind.Object) judge.ID {
	if owner := l.OwnerOf(o); owner != nil {
		return owner.ID
	}
	if !isSubstance(kind.Of(o)) {
		return judge.ID{}
	}
	var best judge.ID
	var bestRank []int
	ambiguous := false
	for _, r := range l.roots {
		rank := []int{l.nearness(o, r), len(r.key.Name), 1}
		if r.Removed {
			rank[2] = 0
		}
		switch order := slices.Compare(rank, bestRank); {
		case rank[0] == unrelated:
		case order > 0:
			best, bestRank, ambiguous = r.ID, rank, false
		case order == 0 && r.Namespace != best.Namespace:
			ambiguous = true
		}
	}
	if ambiguous {
		return judge.ID{}
	}
	return best
}

func (l *ledger) nearness(o kind.Object, r *root) int {
	labelled := slices.Contains(slices.Collect(maps.Values(o.GetLabels())), r.key.Name)
	named := o.GetName() == r.key.Name || strings.HasPrefix(o.GetName(), r.key.Name+"-")
	switch {
	case !r.managed || (!labelled && !named):
		return unrelated
	case r.Namespace == "" || r.Namespace == o.GetNamespace():
		return besideIt
	case mentions(o, r.Namespace):
		return namesItsNamespace
	// In a namespace that is not the owner's in any sense, a like name alone is chance.
	case labelled || o.GetNamespace() == "" || l.ownsNamespace(r, o.GetNamespace()):
		return possible
	}
	return unrelated
}

func (l *ledger) ownsNamespace(r *root, name string) bool {
	namespace := l.Objects.Get(sim.Key{Kind: kind.Namespace, Name: name})
	return namespace != nil && l.OwnerOf(namespace) == r.Owner
}

// mentions reports whether an object's name, labels or annotations hold a namespace.
func mentions(o kind.Object, namespace string) bool {
	marks := slices.AppendSeq(slices.Collect(maps.Values(o.GetLabels())), maps.Values(o.GetAnnotations()))
	return strings.Contains("-"+o.GetName()+"-", "-"+namespace+"-") ||
		slices.ContainsFunc(marks, func(mark string) bool { return mark == namespace || strings.HasPrefix(mark, namespace+"/") })
}
