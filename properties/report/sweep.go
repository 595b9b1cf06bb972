package report

import "fmt"

// Sweep says how much of a sweep was made.
type Sweep struct {
	// Points counts the subject's writes in the Scenarios, which have no faults.
	Scenarios int `json:"scenarios"`
	Points    int `json:"points"`
	// Runs is how many the whole sweep takes. Missed counts those that were made, but did not meet their point.
	Runs   int `json:"runs"`
	Missed int `json:"missed"`
	// Complete says that every trial was made at every point.
	Complete bool `json:"complete"`
}

// noteSweep is for a summary that has the runs of a sweep and no others.
func (s *Summary) noteSweep(size Sweep, missed int) {
	size.Missed, size.Complete = missed, s.Runs == size.Runs && missed == 0 && size.Runs > size.Scenarios
	s.Sweep = &size
	if size.Runs == size.Scenarios {
		s.Doubt("the sweep had nothing to try: it needs a write, and then worker-crash, etcd-timeout or a later command")
	}
}

func (s *Summary) describeSweep() string {
	size := plural(s.Sweep.Points, "point") + " in " + plural(s.Sweep.Scenarios, "scenario")
	switch {
	case s.Sweep.Complete:
		return fmt.Sprintf("%s, and all were tried, in %s", size, plural(s.Sweep.Runs, "run"))
	case s.Sweep.Missed > 0:
		return fmt.Sprintf("%s, NOT all tried: in %d of the %d runs that it takes, the subject stopped short of the point",
			size, s.Sweep.Missed, s.Sweep.Runs)
	}
	return fmt.Sprintf("%s, NOT all tried: it takes %s", size, plural(s.Sweep.Runs, "run"))
}
