package defects

// Switches are the defects that are on in one run.
type Switches struct{ reached map[Name]bool }

// Switch returns switches with these defects on.
func Switch(on ...Name) *Switches {
	s := &Switches{reached: map[Name]bool{}}
	for _, name := range on {
		s.reached[name] = false
	}
	return s
}

// On reports whether a defect is on. Ask only where the answer makes a difference: asking counts as reaching it.
func (s *Switches) On(name Name) bool {
	_, on := s.reached[name]
	if on {
		s.reached[name] = true
	}
	return on
}

// Reached returns the defects whose mechanism has run, in the catalogue's order.
func (s *Switches) Reached() []Name {
	var names []Name
	for _, d := range catalogue {
		if s.reached[d.Name] {
			names = append(names, d.Name)
		}
	}
	return names
}
