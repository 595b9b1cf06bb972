package envtest

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// admissionLag is ample for the server's admission plugins to see a write that its watch has already shown.
const admissionLag = 30 * time.Millisecond

// quotaResync is how often the real controller counts anew.
const quotaResync = 2 * time.Second

var quotaKind, limitRangeKind = kind.Of(&corev1.ResourceQuota{}), kind.Of(&corev1.LimitRange{})

// governsAdmission reports whether the server's admission plugins read what a request writes, from caches of their own.
func governsAdmission(r sim.Request) bool {
	relabels := r.Kind == kind.Namespace && r.Subresource == "" && (r.Verb == sim.VerbUpdate || r.Verb == sim.VerbPatch)
	return r.Kind == quotaKind || r.Kind == limitRangeKind || relabels
}

// mayCharge reports whether the server may have written to a quota as it admitted a request, even one that then failed.
func (b *backend) mayCharge(r sim.Request) bool {
	return b.alone && r.Verb.Writes() && r.Verb != sim.VerbDelete && r.Subresource == "" && !r.DryRun &&
		r.Kind.Namespaced && b.remote.objects.Count(quotaKind) > 0
}

// catchUpWithQuotas takes in what admission wrote. That comes by another watch than the request's own change, so the
// two are put in the order in which they were made.
func (b *backend) catchUpWithQuotas(r sim.Request) error {
	list, err := b.remote.do(sim.Request{Verb: sim.VerbList, Kind: quotaKind, Namespace: r.Namespace})
	if err != nil {
		return err
	}
	var charges, others []sim.Change
	sort := func(c sim.Change) {
		if c.Kind == quotaKind && c.Op == sim.Modified && sim.KeyOf(c.New) != r.Key() {
			charges = append(charges, c)
		} else {
			others = append(others, c)
		}
	}
	isAhead := func(q kind.Object) bool { return number(q.GetResourceVersion()) > b.remote.versions[quotaKind] }
	if !b.remote.pumpUntil(requestTimeout, sort, func() bool { return !slices.ContainsFunc(list.Items, isAhead) }) {
		return errNoEvent
	}
	slices.SortStableFunc(charges, func(a, b sim.Change) int { return sim.KeyOf(a.New).Compare(sim.KeyOf(b.New)) })
	for _, c := range slices.Concat(charges, others) {
		b.mirror(c, c.Kind == quotaKind || sim.KeyOf(c.Object()) == r.Key())
	}
	if len(charges) > 0 {
		b.awaitAdmission()
	}
	return nil
}

func (b *backend) awaitAdmission() { b.remote.errands.Run(func() { time.Sleep(admissionLag) }) }

// awaitRecount holds virtual time after a quota's first count, which misses what is being made at that moment.
func (b *backend) awaitRecount(c sim.Change) {
	if c.Op != sim.Modified {
		return
	}
	if !quotav1.Equals(c.Old.(*corev1.ResourceQuota).Status.Hard, c.New.(*corev1.ResourceQuota).Status.Hard) {
		b.holdFor(quotaResync + reaction)
	}
}
