package scheduling

import (
	"cmp"
	"slices"

	"github.com/squall/squall/sim"
)

// changes is a set of the sorts of change that can make room for a pod.
type changes uint8

const (
	podArrives changes = 1 << iota
	podLeaves
	storageChanges
	nodeChanges
	anyChange = podArrives | podLeaves | storageChanges | nodeChanges
)

// waiter is a pod that is not bound yet. Changes to the pod and to its own claims are for the caller to watch.
type waiter struct {
	key      sim.Key
	priority int32
	awaits   changes
}

// wake has the pods that a change may help tried again, the more important first.
func (l *Ledger) wake(happened changes) {
	if happened == 0 || len(l.waiting) == 0 {
		return
	}
	var woken []waiter
	for _, w := range l.waiting {
		if w.awaits&happened != 0 {
			woken = append(woken, w)
		}
	}
	slices.SortFunc(woken, func(a, b waiter) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), a.key.Compare(b.key))
	})
	for _, w := range woken {
		delete(l.waiting, w.key)
		l.retry(w.key)
	}
}
