package printed

import (
	"cmp"
	"slices"

	"github.com/squall/squall/sim/document"
)

// half is one end of a relation. YAML and JSON name only the application at the other end, not its endpoint.
type half struct {
	line            int
	endpoint, iface string
}

// halves holds the ends that each application lists toward each other one.
type halves struct {
	order  [][2]string
	toward map[[2]string][]half
}

func (h *halves) read(app document.Entry) {
	if h.toward == nil {
		h.toward = map[[2]string][]half{}
	}
	for endpoint, related := range app.Get("relations").All() {
		for _, n := range related.OneOrMore() {
			// Before 3.1 an entry is only a name.
			other := n
			if n.IsMap() {
				other = n.Get("related-application")
			}
			pair := [2]string{app.Key, other.Required()}
			if h.toward[pair] == nil {
				h.order = append(h.order, pair)
			}
			h.toward[pair] = append(h.toward[pair], half{n.Line(), endpoint, n.TextAt("interface")})
		}
	}
}

func (h *halves) relations() (all []Relation) {
	done := map[[2]string]bool{}
	for _, pair := range h.order {
		back := [2]string{pair[1], pair[0]}
		if done[back] {
			continue
		}
		done[pair] = true
		all = append(all, join(pair, h.toward[pair], h.toward[back])...)
	}
	return all
}

// join pairs the ends of two applications: by interface and name, then by interface, by name, and last in order.
func join(apps [2]string, ours, theirs []half) (joined []Relation) {
	add := func(a, b half, guessed bool) {
		joined = append(joined, Relation{
			Line: a.line, Ends: [2]End{{apps[0], a.endpoint}, {apps[1], b.endpoint}},
			Interface: cmp.Or(a.iface, b.iface), Guessed: guessed,
		})
	}
	if len(theirs) == 0 {
		theirs = []half{{}}
	}
	keys := []func(half) string{
		func(h half) string { return h.iface + " " + h.endpoint },
		func(h half) string { return h.iface },
		func(h half) string { return h.endpoint },
		func(half) string { return "" },
	}
	all := [2][]half{ours, theirs}
	for _, key := range keys {
		left, right := groups(ours, key), groups(theirs, key)
		for _, first := range ours {
			a, b := left[key(first)], right[key(first)]
			if len(a) == 0 || len(b) == 0 {
				continue
			}
			for i := range max(len(a), len(b)) {
				add(a[min(i, len(a)-1)], b[min(i, len(b)-1)], len(a) > 1 && len(b) > 1)
			}
			left[key(first)], right[key(first)] = nil, nil
		}
		ours = slices.DeleteFunc(slices.Clone(ours), func(h half) bool { return left[key(h)] == nil })
		theirs = slices.DeleteFunc(slices.Clone(theirs), func(h half) bool { return right[key(h)] == nil })
	}
	// An endpoint that has several relations with one application is listed once.
	for side, rest := range [2][]half{ours, theirs} {
		others := all[1-side]
		byInterface := groups(others, keys[1])
		for _, h := range rest {
			fitting := byInterface[h.iface]
			if fitting == nil {
				fitting = others
			}
			var ends [2]half
			ends[side], ends[1-side] = h, fitting[0]
			add(ends[0], ends[1], len(fitting) > 1)
		}
	}
	return joined
}

func groups(ends []half, key func(half) string) map[string][]half {
	grouped := map[string][]half{}
	for _, h := range ends {
		grouped[key(h)] = append(grouped[key(h)], h)
	}
	return grouped
}
