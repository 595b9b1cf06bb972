package juju

import (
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
		u, ok := e.Fact.(status.Unit)
		if !ok {
			return
		}
		unit, name := u.Name(), hookOf(u)
		if name == "" || u.Life == status.Removed {
			delete(running, unit)
			return
		}
		if running[unit] != nil && running[unit].Name == name {
			return
		}
		pod, container := sim.Key{Kind: kind.Pod, Namespace: status.ModelName, Name: u.ProviderID}, agentContainer
		if app := i.ledger.applications[u.Application]; !app.charm.Sidecar {
			pod.Name, container = app.operatorName()+"-0", operatorContainer
		}
		hook := &faults.Hook{Unit: unit, Name: name}
		hook.Agent = func() (sim.Key, string, bool) { return pod, container, running[unit] == hook }
		running[unit] = hook
		f(*hook)
	})
}
