package store

import (
	"maps"
	"slices"
	"strconv"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// List answers a list request.
func (s *Store) List(r sim.Request) (sim.Response, error) {
	if err := r.CheckFields(); err != nil {
		return sim.Response{}, err
	}
	if err := s.CheckVersion(r.ResourceVersion); err != nil {
		return sim.Response{}, err
	}
	return sim.Response{Items: s.Matching(r), ResourceVersion: strconv.FormatUint(s.version, 10)}, nil
}

// Matching returns the objects that a request selects, in a fixed order.
func (s *Store) Matching(r sim.Request) []kind.Object {
	kinds := []*kind.Kind{r.Kind}
	if r.Kind == nil {
		kinds = slices.Collect(maps.Keys(s.objects))
	}
	var keys []sim.Key
	for _, k := range kinds {
		for key, o := range s.objects[k] {
			if r.Selects(o) {
				keys = append(keys, key)
			}
		}
	}
	slices.SortFunc(keys, sim.Key.Compare)
	items := make([]kind.Object, len(keys))
	for i, key := range keys {
		items[i] = s.objects[key.Kind][key]
	}
	return items
}
