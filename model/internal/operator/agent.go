package operator

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/podspec"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/uniter"
	"github.com/squall/squall/model/internal/worker"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
)

var (
	operatorCommand = []string{"/opt/jujud", "caasoperator"}
	podInitCommand  = []string{"/opt/jujud", "caas-unit-init"}
)

// agents holds what the programs in podspec pods share.
type agents struct {
	st *state.State
	// initialising holds the init containers that wait for their operator to exec into them.
	initialising map[types.UID]*sim.Actor
}

// InstallAgents puts Juju's programs into operator pods and into the init containers of workload pods.
func InstallAgents(c *cluster.Cluster, st *state.State) {
	g := &agents{st: st, initialising: map[types.UID]*sim.Actor{}}
	c.Install(operatorCommand, g.runOperator)
	c.Install(podInitCommand, g.awaitInit)
}

func (g *agents) runOperator(a *sim.Actor, pod *corev1.Pod) error {
	a.SleepBetween(200*time.Millisecond, 2*time.Second)
	app := broker.OwnerIn(g.st, pod)
	var changed broker.Pending[int]
	if app != nil {
		a.Go(a.Identity().Name+"/charm", func(a *sim.Actor) error { return g.setPodspecs(a, app) })
		app.Changed.Watch(a)
		app.WatchUnits(a, func(u *state.Unit) { changed.Add(u.Number) })
	}
	for started := map[int]bool{}; ; a.Wait() {
		for _, number := range changed.Take() {
			switch u := app.Unit(number); {
			case u == nil:
				delete(started, number)
			case u.Alive() && !started[number]:
				started[number] = true
				a.Go("uniter/"+u.Name(), func(a *sim.Actor) error {
					uniter.Run(a, g.st, u, uniter.Options{Between: func() { g.initRemotely(a, u) }})
					return nil
				})
			}
		}
	}
}

// setPodspecs is the charm's own work: it sets a spec whenever the values that go into it change.
func (g *agents) setPodspecs(a *sim.Actor, app *state.Application) error {
	var triedBy *charm.Charm
	var tried map[string]string
	for app.Intent.Watch(a); app.Alive(); a.Wait() {
		a.SleepBetween(50*time.Millisecond, 1500*time.Millisecond)
		// After a forced removal the operator runs on for a while, but the controller no longer hears it.
		if app.Life == status.Removed {
			break
		}
		c := app.Charm
		values := c.SpecValues(app.Name, app.Scale, app.Config)
		if triedBy == c && maps.Equal(values, tried) {
			continue
		}
		triedBy, tried = c, values
		failure := c.ImageFailure()
		spec, err := c.Spec(values)
		if err != nil && failure == "" {
			failure = "invalid pod spec: " + podspec.Cause(err)
		}
		if failure != "" {
			worker.Logf(a, sim.Error, app.Name, "%s: %s", app.Name, failure)
		}
		g.st.Commit(a, app, func() {
			app.Failures[state.Hooks] = failure
			if failure == "" && app.Alive() && app.SetPodspec(spec, c, values) {
				a.Publish(status.CharmAction{Application: app.Name, Action: status.SetPodspec})
			}
		})
	}
	return nil
}

// awaitInit is the init container: it ends once the operator has copied the charm in.
func (g *agents) awaitInit(a *sim.Actor, pod *corev1.Pod) error {
	g.initialising[pod.UID] = a
	a.OnExit(func(error) { delete(g.initialising, pod.UID) })
	if app := broker.OwnerIn(g.st, pod); app != nil {
		for _, u := range app.UnitsInPod(pod.UID) {
			u.Changed.Fire()
		}
	}
	a.Wait()
	return nil
}

func (g *agents) initRemotely(a *sim.Actor, u *state.Unit) {
	for container := g.initialising[u.Pod]; container != nil && u.Alive(); container = g.initialising[u.Pod] {
		pod := u.Pod
		a.SleepBetween(500*time.Millisecond, 3*time.Second)
		if container.Alive() {
			delete(g.initialising, pod)
			container.Wake()
		} else {
			// Pods are replaced for good reasons too, so this is no error: the next pod gets its own turn.
			worker.Logf(a, sim.Warning, u.App.Name, "%s: remote init failed: the pod is gone", u.Name())
		}
	}
}
