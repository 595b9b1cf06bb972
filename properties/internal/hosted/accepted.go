package hosted

import (
	"slices"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// write is one of the user's that changed something.
type write struct {
	// text names the step and the change.
	step, text string
	// to is the owner whose object it changed, or nil.
	to *root
	// mentions holds the values in that object, if it is the owner's own.
	mentions map[string]bool
}

func (l *ledger) accept(c sim.Change) {
	w, owner := write{step: l.step, text: l.step + ": " + c.String()}, l.OwnerOf(c.Object())
	if i := slices.IndexFunc(l.roots, func(r *root) bool { return r.Owner == owner }); i >= 0 {
		w.to = l.roots[i]
	}
	if l.rootOf(c.Object()) != nil {
		w.mentions = valuesOf(c.Object())
	}
	l.accepted = append(l.accepted, w)
}

func valuesOf(o kind.Object) map[string]bool {
	values := map[string]bool{}
	for _, value := range fieldpath.Flatten(o) {
		values[value] = true
	}
	return values
}

// acceptedFor returns the writes that can have shaped an owner. It leaves out only those to its peers: other
// objects of its kind, where neither has ever named the other. Anything else may be an input to it.
func (l *ledger) acceptedFor(r *root) (texts []string) {
	isPeer := func(other *root) bool {
		return other != nil && other.managed && other.key.Kind == r.key.Kind && other.key != r.key &&
			!l.hasNamed(r.key, other.key.Name) && !l.hasNamed(other.key, r.key.Name)
	}
	for _, w := range l.accepted {
		if !isPeer(w.to) {
			texts = append(texts, w.text)
		}
	}
	return texts
}

// hasNamed reports whether the user ever had a name among the values of an owner's own object.
func (l *ledger) hasNamed(key sim.Key, name string) bool {
	return name != key.Name && slices.ContainsFunc(l.accepted, func(w write) bool { return w.mentions[name] && w.to.key == key })
}
