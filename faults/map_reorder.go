package faults

import "github.com/squall/squall/sim"

var mapReorder = Fault{
	Name:    "map-reorder",
	Summary: "From here on, every walk over a map in the subject takes a fresh seeded order",
	parse: func(args []string) (plan, error) {
		_, err := parseFlags(args, 0, nil)
		return mapReorderPlan{}, err
	},
}

type mapReorderPlan struct{}

func (p mapReorderPlan) resolve(Target, *sim.Rand) plan { return p }

func (mapReorderPlan) args() []string { return nil }

func (mapReorderPlan) inject(s *striker) error {
	s.world.ReorderMaps(func() {
		if !s.struck {
			s.strike("a map is walked in a new order")
		}
	})
	return nil
}
