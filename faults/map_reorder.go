package faults

var mapReorder = Fault{
	Name:    "map-reorder",
	Summary: "From here on, every walk over a map in the subject takes a fresh seeded order",
	Lasting: true,
	parse: bare(func(s *striker) error {
		s.world.ReorderMaps(func() { s.strikeOnce("a map is walked in a new order") })
		return nil
	}),
}
