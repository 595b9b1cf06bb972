package sidecar

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim/kind"
)

func (p *provisioner) watchUnits() {
	p.App.WatchUnits(p.Actor, func(u *state.Unit) { p.changed.Add(u.Number) })
	p.WatchPods(func(pod *corev1.Pod) {
		if ordinal, ok := kind.PodOrdinal(pod); ok {
			p.changed.Add(ordinal)
		}
	})
}

// changedUnits includes, after a scale-down of the StatefulSet, the units that may have waited for it.
func (p *provisioner) changedUnits() []int {
	replicas := p.cachedReplicas()
	if replicas < p.reportedReplicas {
		for _, u := range p.App.LeavingUnits() {
			p.changed.Add(u.Number)
		}
	}
	p.reportedReplicas = replicas
	return p.changed.Take()
}

func (p *provisioner) reportUnits(numbers []int, apply func(change func())) {
	for _, number := range numbers {
		u := p.App.Unit(number)
		if u == nil {
			continue
		}
		pod := p.podOf(u)
		p.ReportPod(u, pod, apply)
		if u.Life == status.Dead && pod == nil && p.reportedReplicas <= number {
			apply(func() { p.State.RemoveUnit(u) })
		}
	}
}

// podOf returns the StatefulSet's pod for a unit, or nil.
func (p *provisioner) podOf(u *state.Unit) *corev1.Pod {
	pod := p.Pod(p.App.Name + "-" + strconv.Itoa(u.Number))
	if pod == nil {
		return nil
	}
	if _, controlled := kind.PodOrdinal(pod); !controlled {
		return nil
	}
	return pod
}
