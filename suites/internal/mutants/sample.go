package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"github.com/squall/squall/suites/internal/mutants/mutate"
)

// sample draws from the mutants whose name matches, and returns them in the order of their IDs. A size of 0 means all.
// Each is ranked by the seed and its name alone, so a mutant that comes or goes changes at most one place.
func sample(all []mutate.Mutant, match *regexp.Regexp, seed uint64, size int) []mutate.Mutant {
	chosen := slices.DeleteFunc(slices.Clone(all), func(m mutate.Mutant) bool { return !match.MatchString(m.Name) })
	slices.SortFunc(chosen, func(a, b mutate.Mutant) int { return bytes.Compare(rank(seed, a), rank(seed, b)) })
	if size > 0 && size < len(chosen) {
		chosen = chosen[:size]
	}
	slices.SortFunc(chosen, func(a, b mutate.Mutant) int { return a.ID - b.ID })
	return chosen
}

func rank(seed uint64, m mutate.Mutant) []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", seed, m.Name))
	return sum[:]
}
