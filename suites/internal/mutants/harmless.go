package main

import (
	"maps"
	"slices"

	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/suites/internal/mutants/mutate"
)

// harmlessList holds the mutants that were judged harmless, by name.
type harmlessList map[string]harmlessEntry

type harmlessEntry struct{ reason, place string }

func readHarmless(path string) (harmlessList, error) {
	file, err := document.Read(path)
	if err != nil {
		return nil, err
	}
	root := file.Root()
	root.OnlyKeys("harmless")
	list := harmlessList{}
	for _, item := range root.Get("harmless").Items() {
		item.OnlyKeys("name", "reason")
		name, reason := item.Get("name").Required(), item.Get("reason").Required()
		if earlier, ok := list[name]; ok && name != "" {
			item.Errorf("this mutant is listed already, at %s", earlier.place)
		}
		list[name] = harmlessEntry{reason: reason, place: item.Place()}
	}
	return list, file.Err()
}

// stale returns the entries that name no mutant, each as "file:line: name".
func (l harmlessList) stale(all []mutate.Mutant) (entries []string) {
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if !slices.ContainsFunc(all, func(m mutate.Mutant) bool { return m.Name == name }) {
			entries = append(entries, l[name].place+": "+name)
		}
	}
	return entries
}
