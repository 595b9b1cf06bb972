package node

import (
	"maps"
	"slices"

	"github.com/squall/squall/sim"
)

// waiters holds the pod workers that wait for something outside their pod.
type waiters map[sim.Key]*podWorker

func (all waiters) set(p *podWorker, waiting bool) {
	if waiting {
		all[p.key] = p
	} else if all[p.key] == p {
		delete(all, p.key)
	}
}

func (all waiters) wake() {
	if len(all) == 0 {
		return
	}
	for _, key := range slices.SortedFunc(maps.Keys(all), sim.Key.Compare) {
		all[key].actor.Wake()
	}
}
