package controllers

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/quota"
	"github.com/squall/squall/sim/kind"
)

var resourceQuotas = controller{
	name: "resourcequota-controller",
	kind: kind.Named("resourcequota"),
	watch: func(_ *view, q *queue) {
		books := &quotaBooks{queue: q, ledgers: map[sim.Key]*quota.Ledger{}}
		q.sync = books.sync
		q.world.Objects().Subscribe(nil, books.observe)
	},
}

// quotaBooks reads the cluster as it is. Admission raises a quota's usage, and a view that lagged would undo that.
type quotaBooks struct {
	queue   *queue
	ledgers map[sim.Key]*quota.Ledger
}

func (b *quotaBooks) observe(c sim.Change) {
	if len(b.ledgers) == 0 {
		return
	}
	key := sim.KeyOf(c.Object())
	if c.Kind == kind.Definition && c.Op == sim.Added {
		clear(b.ledgers) // A quota may count the new kind.
		b.queue.addAll()
	}
	if c.New == nil {
		delete(b.ledgers, key)
	}
	b.enter(key)
	if c.BeginsDeletion() {
		b.awaitLapse(c.New)
	}
}

func (b *quotaBooks) enter(key sim.Key) {
	w := b.queue.world
	for _, quotaKey := range slices.SortedFunc(maps.Keys(b.ledgers), sim.Key.Compare) {
		if b.ledgers[quotaKey].Enter(key, w.Objects().Get(key), w.Time()) {
			b.queue.add(quotaKey)
		}
	}
}

func (b *quotaBooks) awaitLapse(o kind.Object) {
	w := b.queue.world
	if left := quota.Lapse(o, w.Time()); left > 0 {
		w.After(left, func() { b.enter(sim.KeyOf(o)) })
	}
}

func (b *quotaBooks) open(q *corev1.ResourceQuota) *quota.Ledger {
	w := b.queue.world
	ledger := quota.NewLedger(q, w.Objects().Kinds())
	for _, k := range ledger.Kinds() {
		for _, o := range w.Objects().List(k) {
			if ledger.Enter(sim.KeyOf(o), o, w.Time()) {
				b.awaitLapse(o)
			}
		}
	}
	return ledger
}

func (b *quotaBooks) sync(s session, o kind.Object) error {
	key := sim.KeyOf(o)
	q, _ := s.World().Objects().Get(key).(*corev1.ResourceQuota)
	if q == nil {
		return nil
	}
	if !b.ledgers[key].IsFor(q) {
		b.ledgers[key] = b.open(q)
	}
	used := b.ledgers[key].Used()
	if quotav1.Equals(q.Status.Hard, q.Spec.Hard) && quotav1.Equals(q.Status.Used, used) {
		return nil
	}
	q = kind.ShallowCopy(q)
	q.Status = corev1.ResourceQuotaStatus{Hard: q.Spec.Hard, Used: used}
	return s.updateStatus(q)
}
