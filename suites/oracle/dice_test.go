package oracle

import (
	"iter"
	"math/rand/v2"
	"strings"
)

// dice make YAML, in flow style. Most inputs get at most one odd part, since a reader that refuses one part says
// nothing of the others.
type dice struct{ *rand.Rand }

// seeded gives dice for each seed below count.
func seeded(count uint64) iter.Seq[*dice] {
	return func(yield func(*dice) bool) {
		for seed := range count {
			if !yield(&dice{rand.New(rand.NewPCG(seed, 0))}) {
				return
			}
		}
	}
}

func (d *dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// of returns one of some texts, which are parted by bars.
func (d *dice) of(texts string) string {
	choices := strings.Split(texts, "|")
	return choices[d.IntN(len(choices))]
}

// mostly returns one of the usual texts, and now and then an odd one.
func (d *dice) mostly(usual, odd string) string {
	if d.oneIn(25) {
		return d.of(odd)
	}
	return d.of(usual)
}

// absent stands for a value whose key is left out.
const absent = "-"

func (d *dice) maybe(value string) string {
	if d.oneIn(2) {
		return absent
	}
	return value
}

// mapping takes keys and values in turn.
func mapping(pairs ...string) string {
	var entries []string
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != absent {
			entries = append(entries, pairs[i]+": "+pairs[i+1])
		}
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

// list has up to most items.
func (d *dice) list(most int, item func() string) string {
	items := make([]string, d.IntN(most+1))
	for i := range items {
		items[i] = item()
	}
	return "[" + strings.Join(items, ", ") + "]"
}
