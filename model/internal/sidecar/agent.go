package sidecar

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/uniter"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/kind"
)

var (
	initCommand  = []string{"/opt/containeragent", "init"}
	agentCommand = []string{"/charm/bin/containeragent", "unit"}
)

// InstallAgents puts Juju's programs into the containers of sidecar pods.
func InstallAgents(c *cluster.Cluster, st *state.State) {
	c.Install(initCommand, func(a *sim.Actor, pod *corev1.Pod) error {
		introduce(a, st, pod)
		return nil
	})
	c.Install(agentCommand, func(a *sim.Actor, pod *corev1.Pod) error {
		// If the unit goes and the pod stays, a scale-up has overtaken a scale-down: the pod is a new unit's.
		for {
			uniter.Run(a, st, introduce(a, st, pod), nil)
		}
	})
}

// introduce tells the controller which pod this is, until the controller answers with its unit.
func introduce(a *sim.Actor, st *state.State, pod *corev1.Pod) (unit *state.Unit) {
	a.SleepBetween(100*time.Millisecond, 2*time.Second)
	app := broker.OwnerIn(st, pod)
	_, ordinal, _ := kind.CutOrdinal(pod.Name)
	acceptable := func() bool {
		if app == nil || !app.Alive() {
			return false
		}
		if known := app.Unit(ordinal); known != nil {
			return known.Alive()
		}
		return ordinal < app.Scale && app.AliveUnits() == len(app.Units)
	}
	if app != nil {
		app.Resized.Watch(a)
	}
	for unit == nil {
		for !acceptable() {
			a.Wait()
		}
		st.Commit(a, app, func() {
			if !acceptable() {
				return
			}
			if unit = app.Unit(ordinal); unit == nil {
				unit = st.AddUnit(app, ordinal)
			}
			unit.ProviderID, unit.Pod = pod.Name, pod.UID
			unit.Touch()
		})
	}
	app.Resized.Forget(a)
	return unit
}
