package operator

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim/kind"
)

// podReport is a pod, as the provisioner reports it to the controller.
type podReport struct {
	*corev1.Pod
	// id is the pod's name if it is stateful, since that outlives the pod, and otherwise its UID.
	id string
}

// reports leaves out the pods that are being deleted.
func (p *unitProvisioner) reports() []podReport {
	var reports []podReport
	for _, pod := range p.Pods() {
		if pod.DeletionTimestamp != nil {
			continue
		}
		report := podReport{Pod: pod, id: string(pod.UID)}
		if p.workload == kind.StatefulSet {
			report.id = pod.Name
		}
		reports = append(reports, report)
	}
	slices.SortFunc(reports, func(a, b podReport) int { return cmp.Or(cmp.Compare(len(a.id), len(b.id)), cmp.Compare(a.id, b.id)) })
	return reports
}

func (p *unitProvisioner) unitsByID() map[string]*state.Unit {
	units := map[string]*state.Unit{}
	for _, u := range p.App.Units {
		if u.Alive() && u.ProviderID != "" {
			units[u.ProviderID] = u
		}
	}
	return units
}

// reportUnits matches pods to units.
func (p *unitProvisioner) reportUnits(apply func(change func())) {
	p.reportDaemonScale(apply)
	unmatched := p.unitsByID()
	for _, report := range p.reports() {
		u := unmatched[report.id]
		delete(unmatched, report.id)
		if u == nil && p.App.Alive() && !p.beyondScale(report.id) {
			apply(func() { u = p.unitFor(report.id) })
		}
		if u == nil {
			continue
		}
		p.ReportPod(u, report.Pod, apply)
		p.destroyOrphans(u, apply)
		if u.Pod != report.UID && report.Annotations[broker.UnitAnnotation] == u.Name() {
			apply(func() {
				u.Pod = report.UID
				u.Changed.Fire()
			})
		}
	}
	for _, u := range p.App.Units {
		if unmatched[u.ProviderID] != u {
			continue
		}
		p.ReportPod(u, nil, apply)
		// A stateful pod comes back under the same name, unless it was scaled away.
		if p.beyondScale(u.ProviderID) {
			apply(func() { p.State.DestroyUnit(u) })
		} else if !p.reportsStateful() {
			apply(func() { p.lose(u) })
		}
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
	if i := slices.IndexFunc(p.App.Units, func(u *state.Unit) bool { return u.Alive() && u.ProviderID == "" }); i >= 0 {
		u = p.App.Units[i]
	} else {
		u = p.State.AddNextUnit(p.App)
	}
	u.ProviderID = id
	return u
}

// annotatePods tells each pod which unit it is. Its init container waits for that.
func (p *unitProvisioner) annotatePods() error {
	units := p.unitsByID()
	var steps []func() error
	for _, report := range p.reports() {
		if u := units[report.id]; u != nil && report.Annotations[broker.UnitAnnotation] != u.Name() {
			patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, broker.UnitAnnotation, u.Name())
			steps = append(steps, func() error { return p.Patch(report.Pod, types.MergePatchType, patch) })
		}
	}
	return broker.Each(steps...)
}
