package operator

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim/kind"
)

// providerID is the pod's name if it is stateful, since that outlives the pod, and otherwise its UID.
func (p *unitProvisioner) providerID(pod *corev1.Pod) string {
	if p.workload == kind.StatefulSet {
		return pod.Name
	}
	return string(pod.UID)
}

func (p *unitProvisioner) watchUnits() {
	p.pods, p.reportedScale = map[string]*corev1.Pod{}, p.App.Scale
	p.App.WatchUnits(p.Actor, func(u *state.Unit) { p.note(u.ProviderID) })
	p.WatchPods(func(pod *corev1.Pod) {
		id := p.providerID(pod)
		p.note(id)
		delete(p.pods, id)
		if p.Pod(pod.Name) == pod && pod.DeletionTimestamp == nil {
			p.pods[id] = pod
		}
	})
}

func (p *unitProvisioner) note(id string) {
	if id != "" {
		p.changed.Add(id)
		p.unannotated.Add(id)
	}
}

// changedIDs returns every id after a change of scale, which decides which pods are to have units.
func (p *unitProvisioner) changedIDs() []string {
	if p.reportedScale != p.App.Scale {
		p.reportedScale = p.App.Scale
		p.changed.Add(slices.Collect(maps.Keys(p.pods))...)
		for _, u := range p.App.Units {
			p.note(u.ProviderID)
		}
	}
	return p.changed.Take()
}

// byOrdinal orders the names of a StatefulSet's pods by their number.
func byOrdinal(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// reportUnits matches pods to units.
func (p *unitProvisioner) reportUnits(ids []string, apply func(change func())) {
	p.reportDaemonScale(apply)
	slices.SortFunc(ids, byOrdinal)
	var unmatched []*state.Unit
	for _, id := range ids {
		u, pod := p.App.UnitWithID(id), p.pods[id]
		if pod != nil {
			p.reportPod(u, pod, apply)
		} else if u != nil {
			unmatched = append(unmatched, u)
		}
	}
	slices.SortFunc(unmatched, func(a, b *state.Unit) int { return a.Number - b.Number })
	for _, u := range unmatched {
		p.ReportPod(u, nil, apply)
		// A stateful pod comes back under the same name, unless it was scaled away.
		if p.beyondScale(u.ProviderID) {
			apply(func() { p.State.DestroyUnit(u) })
		} else if !p.reportsStateful() {
			apply(func() { p.lose(u) })
		}
	}
}

// reportPod finds the pod a unit if u is nil.
func (p *unitProvisioner) reportPod(u *state.Unit, pod *corev1.Pod, apply func(change func())) {
	id := p.providerID(pod)
	if u == nil && p.App.Alive() && !p.beyondScale(id) {
		apply(func() { u = p.unitFor(id) })
	}
	if u == nil {
		return
	}
	p.ReportPod(u, pod, apply)
	p.destroyOrphans(u, apply)
	if u.Pod != pod.UID && pod.Annotations[broker.UnitAnnotation] == u.Name() {
		apply(func() {
			u.Pod = pod.UID
			u.Touch()
			u.Changed.Fire()
		})
	}
}

// reportsStateful is the flag that goes with the pods' reports.
func (p *unitProvisioner) reportsStateful() bool {
	return p.workload == kind.StatefulSet && !p.State.Defects.On(defects.StatelessPodReport)
}

// lose destroys a unit whose pod will not come back. Storage that was its alone has no owner any more.
func (p *unitProvisioner) lose(u *state.Unit) {
	p.State.DestroyUnit(u)
	for _, attachment := range u.Attachments {
		attachment.Storage.Ownerless = attachment.Storage.Ordinal != state.SharedClaim
	}
}

// destroyOrphans takes ownerless storage that has the filesystem id of a live pod for a stale record of it.
func (p *unitProvisioner) destroyOrphans(u *state.Unit, apply func(change func())) {
	for _, attachment := range u.Attachments {
		if storage := attachment.Storage; storage.Ownerless && storage.Life == status.Alive {
			apply(func() { p.State.DestroyStorage(storage) })
		}
	}
}

func (p *unitProvisioner) beyondScale(id string) bool {
	_, ordinal, _ := kind.CutOrdinal(id)
	return p.workload == kind.StatefulSet && ordinal >= p.App.Scale
}

// unitFor gives a new pod the first unit that has none, or else a new unit.
func (p *unitProvisioner) unitFor(id string) *state.Unit {
	var u *state.Unit
	if unassigned := p.App.UnassignedUnits(); len(unassigned) > 0 {
		u = unassigned[0]
	} else {
		u = p.State.AddNextUnit(p.App)
	}
	u.ProviderID = id
	u.Touch()
	return u
}

// annotatePods tells each pod which unit it is. Its init container waits for that.
func (p *unitProvisioner) annotatePods() error {
	ids := p.unannotated.Take()
	slices.SortFunc(ids, byOrdinal)
	var steps []func() error
	for _, id := range ids {
		u, pod := p.App.UnitWithID(id), p.pods[id]
		if u != nil && pod != nil && pod.Annotations[broker.UnitAnnotation] != u.Name() {
			p.unannotated.Add(id) // It is pending until the cache shows the annotation.
			steps = append(steps, func() error { return p.Annotate(pod, broker.UnitAnnotation, u.Name()) })
		}
	}
	return broker.Each(steps...)
}
