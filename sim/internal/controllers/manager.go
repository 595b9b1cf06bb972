// Package controllers holds Kubernetes' built-in controllers and its scheduler.
//
// They read the world's view of the cluster, which for some a fault can make lag, and write through the backend,
// where faults can reach them. Each is one actor with a work queue, so a decision can be out of date by
// the time its write lands: writes carry preconditions.
package controllers

import (
	"slices"
	"time"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/node"
	"github.com/squall/squall/sim/kind"
)

// controller brings one object at a time to the state that it asks for.
type controller struct {
	name string
	// kind is what sync is called for. Nil means every kind.
	kind *kind.Kind
	// sync is not called for an object that is gone. An error has it called again, with back-off.
	sync func(s session, o kind.Object) error
	// watch subscribes to the changes, beyond those of kind, that concern the controller.
	watch func(v *view, q *queue)
	// concerns narrows which objects of kind are queued. Nil means all.
	concerns func(o kind.Object) bool
	// lags says that the controller has the real one's guards against a stale view, and so may be given one.
	lags bool
	// expects is the kind of which it has to see its own writes before it writes more.
	expects *kind.Kind
}

// Manager runs the controllers.
type Manager struct {
	view      *view
	queues    []*queue
	informers *informers
}

var (
	// builtIn is what kube-controller-manager and kube-scheduler do.
	builtIn = []controller{
		statefulSets, deployments, replicaSets, daemonSets, garbageCollector, namespaces,
		binder, volumePhases, claimProtection, volumeProtection, ephemeralVolumes, scheduler,
		cronJobs, jobs, jobPodReleaser, jobExpiry, disruptionBudgets, staleTargets, endpointSlices,
		resourceQuotas, defaultAccounts, rootCAPublisher,
	}
	// surroundings is what a cloud and a storage driver do.
	surroundings = []controller{provisioner, resizer, reclaimer, loadBalancers}
)

// Start runs every controller or, beside the real ones, those that they lack.
func Start(w *sim.World, heartbeats *node.Heartbeats, besideRealOnes bool) *Manager {
	m := &Manager{view: newView(w.Objects())}
	m.informers = newInformers(w, m.view)
	running := slices.Concat(surroundings, builtIn)
	if besideRealOnes {
		running = append(slices.Clip(surroundings), cronClock)
	}
	for _, c := range slices.Concat(running, nodeControllers(w.Objects(), heartbeats, besideRealOnes)) {
		q := &queue{controller: c, world: w, view: m.view}
		if c.lags {
			q.view = m.informers.view
		}
		q.view.Subscribe(c.kind, func(change sim.Change) {
			if change.New != nil {
				q.addObject(change.New)
			} else if len(q.awaited) > 0 {
				q.dropWait(sim.KeyOf(change.Old))
			}
		})
		if c.watch != nil {
			c.watch(q.view, q)
		}
		q.start(0)
		m.queues = append(m.queues, q)
	}
	return m
}

// Restart kills every controller. Each comes back, with no memory, after the time that down gives for it.
func (m *Manager) Restart(down func(controller string) time.Duration) {
	m.informers.relist()
	for _, q := range m.queues {
		q.actor.Kill(nil)
		q.start(down(q.name))
	}
}
