package memory

import "github.com/squall/squall/sim/kind"

// genericRules are those of a kind that has none of its own: only its metadata is checked.
func genericRules(k *kind.Kind) *rules {
	r := typedRules[kind.Object]{}.erase()
	r.sample = k.New()
	return r
}
