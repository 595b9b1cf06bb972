package faults

import "errors"

var mapReorder = Fault{
	Name:    "map-reorder",
	Summary: "From here on, every walk over a map in the subject takes a fresh seeded order",
	Lasting: true,
	needs: func(o Offer) error {
		if !o.SeededMaps {
			return errors.New("the order of this subject's maps is not Squall's to decide")
		}
		return nil
	},
	parse: bare(func(s *striker) error {
		s.world.ReorderMaps(func() { s.strikeOnce("a map is walked in a new order") })
		return nil
	}),
}
