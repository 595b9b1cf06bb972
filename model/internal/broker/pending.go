package broker

import (
	"cmp"
	"slices"
)

// Pending holds the keys of what has changed since a worker last looked, so that it need not look at every unit.
type Pending[K cmp.Ordered] struct{ keys []K }

// Add notes that something has changed.
func (p *Pending[K]) Add(keys ...K) { p.keys = append(p.keys, keys...) }

// Take returns the keys, sorted and each once, and forgets them.
func (p *Pending[K]) Take() []K {
	keys := p.keys
	p.keys = nil
	slices.Sort(keys)
	return slices.Compact(keys)
}
