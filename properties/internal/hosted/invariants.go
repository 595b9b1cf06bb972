package hosted

import (
	"slices"

	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
)

// optIn holds the invariants that a correct operator may break: it may delete its own claims, and repair drift.
var optIn = []string{invariant.StorageKept().Name, invariant.ForeignFieldsKept().Name}

// Invariants implements subject.Subject.
func (s *Subject) Invariants() []judge.Invariant { return s.New().(*instance).invariants() }

// invariants returns all that a controller can be held to. Of two that one event breaks, the earlier says more.
func (h *instance) invariants() []judge.Invariant {
	all := []judge.Invariant{
		noSockets, rightsSuffice(h.subject), noPanic(), noHotLoop(), noDeadlock(h), oneLeader(),
		staysDeleted(h), invariant.PVCNeverReused(), invariant.StorageKept(), invariant.ForeignFieldsKept(), invariant.NoChurn(h.causesWithUpgrades),
		unitsConverge(h), invariant.NoLeaks(), invariant.QuietWorkers(h.subject.ExpectedErrors...),
		steadyStatus(h.subject), invariant.MountsBounded(), invariant.SameEndState(), invariant.AsAsked(),
	}
	for _, p := range h.subject.Promises {
		all = append(all, p.invariant(h.Cluster))
	}
	return all
}

// checks leaves out as-asked with same-end-state: an end that need not be its twin's need not be a fresh start's.
func (s *Subject) checks(name string) bool {
	if name == invariant.AsAsked().Name && !s.checks(invariant.SameEndState().Name) {
		return false
	}
	if (name == rightsSufficeName && len(s.RBAC) == 0) || (name == oneLeaderName && s.Replicas < 2) {
		return false
	}
	return !slices.Contains(s.Disable, name) && (!slices.Contains(optIn, name) || slices.Contains(s.Enable, name))
}

// watch gives a judge the ledger, and the invariants that are switched on.
func (h *instance) watch(j *judge.Judge) {
	j.Follow(h.ledger.observe)
	h.watchFields(j)
	j.Pardons = h.pardon
	if h.subject.Excuse != nil {
		j.Excuses = h.excuses
	}
	for _, i := range h.invariants() {
		if h.subject.checks(i.Name) {
			j.Add(i)
		}
	}
}

// excuses asks about a breach's owner, and about the object that it is first of all about.
func (h *instance) excuses(name string, b judge.Breach) bool {
	about := append([]string{b.Owner}, b.Involves[:min(1, len(b.Involves))]...)
	return slices.ContainsFunc(about, func(object string) bool {
		o := h.ledger.lastSeen(b.Namespace, object)
		excused := func(name string) bool { return o != nil && h.subject.Excuse(name, h.subject.typed(o)) }
		return excused(name) || (name == invariant.AsAsked().Name && excused(invariant.SameEndState().Name))
	})
}

// pardon says why a breach is not the present controller's fault, or returns "".
func (h *instance) pardon(name string, b judge.Breach) string {
	reason := h.excusePrevious()
	if reason == "" && h.fields != nil {
		return h.fields.pardon(name, b)
	}
	return reason
}
