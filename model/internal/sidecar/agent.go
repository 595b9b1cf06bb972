package sidecar

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/charmpod"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/uniter"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/kind"
)

var (
	initCommand   = []string{"/opt/containeragent", "init"}
	agentCommand  = []string{"/charm/bin/containeragent", "unit"}
	pebbleCommand = []string{"/charm/bin/pebble", "run"}
)

// InstallAgents puts Juju's programs into the containers of sidecar pods.
func InstallAgents(c *cluster.Cluster, st *state.State) *charmpod.Site {
	site := charmpod.NewSite(c, st, slices.Concat(rights(false)))
	c.Install(pebbleCommand, site.RunPebble)
	c.Install(initCommand, func(a *sim.Actor, pod *corev1.Pod) error {
		introduce(a, st, pod)
		return nil
	})
	c.Install(agentCommand, func(a *sim.Actor, pod *corev1.Pod) error {
		// If the unit goes and the pod stays, a scale-up has overtaken a scale-down: the pod is a new unit's.
		for {
			unit := introduce(a, st, pod)
			if terminated := uniter.Run(a, st, unit, uniter.Options{Pod: site.Pod(pod)}); terminated {
				return nil
			}
		}
	})
	return site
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
