package juju

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// The containers in which hooks run.
const (
	agentContainer    = "charm"
	operatorContainer = "juju-operator"
)

// OnHook implements faults.HookRunner.
func (i *instance) OnHook(f func(faults.Hook)) {
	running := map[string]*faults.Hook{}
	i.world.Observe(func(e sim.Event) {
		if u, ok := e.Fact.(status.Unit); ok && !hasAgent(u) {
			delete(running, u.Name())
		}
		fact, ok := e.Fact.(status.Hook)
		if !ok {
			return
		}
		unit := fact.Unit()
		delete(running, unit)
		if fact.Stage != status.Begun {
			return
		}
		app := i.ledger.applications[fact.Application]
		pod, container := sim.Key{Kind: kind.Pod, Namespace: status.ModelName, Name: app.podName(fact.Number)}, agentContainer
		if !app.charm.Sidecar {
			pod.Name, container = app.operatorName()+"-0", operatorContainer
		}
		hook := &faults.Hook{Unit: unit, Name: fact.Name}
		hook.Agent = func() (sim.Key, string, bool) { return pod, container, running[unit] == hook }
		running[unit] = hook
		f(*hook)
	})
}

// podName is that of a sidecar unit.
func (app *application) podName(unit int) string { return app.Name + "-" + strconv.Itoa(unit) }

// UnitOf implements faults.CharmRunner.
func (i *instance) UnitOf(pod *corev1.Pod, container string) (unit string, isWorkload bool) {
	app := i.ledger.applications[applicationOf(pod)]
	number, numbered := kind.PodOrdinal(pod)
	if app == nil || !app.charm.Sidecar || !numbered || pod.Name != app.podName(number) {
		return "", false
	}
	isWorkload = container != agentContainer && slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == container })
	return status.Unit{Application: app.Name, Number: number}.Name(), isWorkload
}
