package quota

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Ledger keeps the usage of one spec of a quota, so that a change of one object needs no look at the others.
type Ledger struct {
	// quota has its spec's limits in its status, where the evaluator reads them.
	quota   *corev1.ResourceQuota
	kinds   kind.Set
	used    corev1.ResourceList
	charges map[sim.Key]corev1.ResourceList
}

// NewLedger returns a ledger with nothing in it. What none of the kinds uses is left out of its usage.
func NewLedger(q *corev1.ResourceQuota, kinds kind.Set) *Ledger {
	l := &Ledger{quota: kind.ShallowCopy(q), used: corev1.ResourceList{}, charges: map[sim.Key]corev1.ResourceList{}}
	l.quota.Status.Hard = q.Spec.Hard
	limited := quotav1.ResourceNames(q.Spec.Hard)
	for _, k := range kinds {
		names := evaluator{kind: k}.MatchingResources(limited)
		if len(names) > 0 {
			l.kinds = append(l.kinds, k)
		}
		for _, name := range names {
			l.used[name] = count(0)
		}
	}
	return l
}

// IsFor reports whether the ledger holds for a quota as it is now.
func (l *Ledger) IsFor(q *corev1.ResourceQuota) bool {
	return l != nil && l.quota.UID == q.UID && kind.Same(&l.quota.Spec, &q.Spec)
}

// Kinds returns those whose objects count.
func (l *Ledger) Kinds() kind.Set { return l.kinds }

// Used returns the usage, which is never changed afterwards.
func (l *Ledger) Used() corev1.ResourceList { return l.used }

// Enter records the state of an object, which is nil if it is gone. It reports whether the usage changed.
func (l *Ledger) Enter(key sim.Key, o kind.Object, now time.Time) (changed bool) {
	if key.Namespace != l.quota.Namespace || !slices.Contains(l.kinds, key.Kind) {
		return false
	}
	before, after := l.charges[key], l.chargeFor(o, now)
	if quotav1.Equals(before, after) {
		return false
	}
	l.used, l.charges[key] = quotav1.Add(quotav1.Subtract(l.used, before), after), after
	if after == nil {
		delete(l.charges, key)
	}
	return true
}

func (l *Ledger) chargeFor(o kind.Object, now time.Time) corev1.ResourceList {
	if o == nil {
		return nil
	}
	e := evaluator{kind.Of(o), now}
	if matches, _ := e.Matches(l.quota, o); !matches { // Its scopes never fail.
		return nil
	}
	return quotav1.Mask(e.usage(o), e.MatchingResources(quotav1.ResourceNames(l.used)))
}

// Lapse returns how long it is until an object stops counting with no change of its own, or 0.
func Lapse(o kind.Object, now time.Time) time.Duration {
	pod, isPod := o.(*corev1.Pod)
	if !isPod {
		return 0
	}
	free, deleted := freeAt(pod)
	if !deleted {
		return 0
	}
	return max(0, free.Sub(now))
}
