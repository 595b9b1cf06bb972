package controllers

import "slices"

// podState is what a workload's status counts.
type podState struct {
	revision                              string
	ready, pending, terminating, finished bool
	// serving is readiness that holds on while a pod is being deleted.
	serving bool
}

func (s podState) active() bool { return !s.terminating && !s.finished }

// census says how many pods are in each state. Few states occur at a time.
type census []stateCount

type stateCount struct {
	podState
	pods int32
}

func (t *census) add(state podState, pods int32) {
	i := slices.IndexFunc(*t, func(c stateCount) bool { return c.podState == state })
	switch {
	case i < 0:
		*t = append(*t, stateCount{state, pods})
	case (*t)[i].pods+pods == 0:
		*t = slices.Delete(*t, i, i+1)
	default:
		(*t)[i].pods += pods
	}
}

func (t census) count(counts func(podState) bool) (n int32) {
	for _, c := range t {
		if counts(c.podState) {
			n += c.pods
		}
	}
	return n
}
