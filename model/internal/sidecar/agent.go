package sidecar

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/charmpod"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/uniter"
	"github.com/squall/squall/model/internal/worker"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/kind"
)

var (
	initCommand = []string{"/opt/containeragent", "init"}
	// The agent is the one service of its container's Pebble. A workload's Pebble starts none.
	agentCommand  = []string{"/charm/bin/pebble", "run", "--http"}
	pebbleCommand = []string{"/charm/bin/pebble", "run", "--create-dirs", "--hold", "--http"}
)

// InstallAgents puts Juju's programs into the containers of sidecar pods.
func InstallAgents(c *cluster.Cluster, st *state.State) *charmpod.Site {
	site := charmpod.NewSite(c, st, slices.Concat(rights(false)))
	c.Install(pebbleCommand, func(a *sim.Actor, pod *corev1.Pod) error {
		if err := checkPort(a, pod); err != nil {
			return err
		}
		return site.RunPebble(a, pod)
	})
	c.Install(initCommand, func(a *sim.Actor, pod *corev1.Pod) error {
		if err := checkOptions(a, pod); err != nil {
			return err
		}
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

// checkPort fails a workload's Pebble whose port an earlier container of the pod listens on.
func checkPort(a *sim.Actor, pod *corev1.Pod) error {
	_, name, _ := strings.Cut(a.Identity().Name, "/")
	taken := map[string]bool{}
	for _, c := range pod.Spec.Containers {
		i := slices.Index(c.Args, "--http")
		if i < 0 || i+1 == len(c.Args) {
			continue
		}
		address := c.Args[i+1]
		if c.Name == name && taken[address] {
			return fmt.Errorf("cannot listen on %s: address already in use", address)
		}
		taken[address] = true
	}
	return nil
}

// checkOptions fails an agent that is given the option of another release than its own.
func checkOptions(a *sim.Actor, pod *corev1.Pod) error {
	for _, c := range pod.Spec.InitContainers {
		for _, arg := range c.Args {
			release, isNew := strings.CutPrefix(arg, releaseOption)
			if isNew && c.Name == initContainer && !strings.HasSuffix(c.Image, ":"+release) {
				err := fmt.Errorf("option provided but not defined: %s", arg)
				worker.Logf(a, sim.Error, broker.ApplicationName(pod), "%v", err)
				return err
			}
		}
	}
	return nil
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
