package sim

import (
	"slices"

	"github.com/squall/squall/sim/internal/shared"
	"github.com/squall/squall/sim/kind"
)

// Index finds a cache's objects by terms derived from them.
type Index struct {
	terms func(kind.Object) []string
	slots map[string][]*slot
	// ofMetadata is set by IndexMetadata.
	ofMetadata bool
}

// Index starts indexing the objects of a kind, or of every kind if k is nil.
func (c *Cache) Index(k *kind.Kind, terms func(kind.Object) []string) *Index {
	index := &Index{terms: terms, slots: map[string][]*slot{}}
	t := c.tableOf(k)
	t.indexes = append(t.indexes, index)
	for _, o := range c.List(k) {
		key := KeyOf(o)
		index.update(c.slots(key.Kind)[key], nil)
	}
	return index
}

// IndexMetadata is [Cache.Index] for terms that depend only on an object's key, labels and owners. Most changes
// leave those alone, and then cost nothing.
func (c *Cache) IndexMetadata(k *kind.Kind, terms func(kind.Object) []string) *Index {
	index := c.Index(k, terms)
	index.ofMetadata = true
	return index
}

// sharesLabelsAndOwners reports whether two states of an object, of which either may be nil, hold the very same ones.
func sharesLabelsAndOwners(a, b kind.Object) bool {
	return a != nil && b != nil && shared.Map(a.GetLabels(), b.GetLabels()) &&
		shared.List(a.GetOwnerReferences(), b.GetOwnerReferences())
}

// Get returns the objects that have a term, in the order of their keys.
func (x *Index) Get(term string) []kind.Object {
	slots := x.slots[term]
	objects := make([]kind.Object, len(slots))
	for i, held := range slots {
		objects[i] = held.object
	}
	return objects
}

// Count returns how many objects have a term.
func (x *Index) Count(term string) int { return len(x.slots[term]) }

func (x *Index) update(held *slot, old kind.Object) {
	var before, after []string
	if old != nil {
		before = x.terms(old)
	}
	if held.object != nil {
		after = x.terms(held.object)
	}
	if slices.Equal(before, after) {
		return
	}
	for _, term := range before {
		if i, found := slices.BinarySearchFunc(x.slots[term], held, compareSlots); found {
			if x.slots[term] = slices.Delete(x.slots[term], i, i+1); len(x.slots[term]) == 0 {
				delete(x.slots, term)
			}
		}
	}
	for _, term := range after {
		if i, found := slices.BinarySearchFunc(x.slots[term], held, compareSlots); !found {
			x.slots[term] = slices.Insert(x.slots[term], i, held)
		}
	}
}
