package store

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	// nameAlphabet has no vowels, as Kubernetes' own has none.
	nameAlphabet  = "bcdfghjklmnpqrstvwxz2456789"
	suffixLength  = 5
	maxNamePrefix = 63 - suffixLength
)

// GenerateName returns a seeded name that is free, for an object that asks for one.
func (s *Store) GenerateName(w *sim.World, r sim.Request) string {
	prefix := r.Object.GetGenerateName()
	prefix = prefix[:min(len(prefix), maxNamePrefix)]
	for {
		r.Name = prefix + w.Rand("name/"+prefix).Text(nameAlphabet, suffixLength)
		if s.Get(r.Key()) == nil {
			return r.Name
		}
	}
}

// NewUID returns a seeded UID for a new object.
func NewUID(w *sim.World, o kind.Object) types.UID { return uids(w, o).UID() }

// NextUID returns what [NewUID] will, without using it up.
func NextUID(w *sim.World, o kind.Object) types.UID {
	stream := *uids(w, o)
	return stream.UID()
}

func uids(w *sim.World, o kind.Object) *sim.Rand {
	return w.Rand("uid/" + kind.Of(o).Resource + "/" + o.GetNamespace() + "/" + o.GetName())
}
