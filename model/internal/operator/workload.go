package operator

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/podspec"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/worker"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// ProvisionUnits keeps the workload of each podspec application. As in Juju, a crash in one
// application's worker restarts them all.
func ProvisionUnits(a *sim.Actor, b *broker.Broker) error {
	return worker.PerApplication{
		Serves: isPodspec,
		Fatal:  true,
		Run: func(a *sim.Actor, app *state.Application) error {
			p := &unitProvisioner{Session: b.Session(a, app, state.Workload)}
			p.stores = p.Stores(a)
			p.workload = app.Charm.WorkloadKind()
			p.watchUnits()
			return p.Provision(p.pass)
		},
	}.Supervise(a, b.State)
}

// unitProvisioner is one application's worker. Its fields are lost when it restarts, so each start plans afresh.
type unitProvisioner struct {
	*broker.Session
	stores   []broker.Store
	workload *kind.Kind

	plan    broker.Plan
	spec    *podspec.Spec
	planned broker.Inputs

	// pods holds those that are not being deleted, by provider id.
	pods map[string]*corev1.Pod
	// changed holds the provider ids to report, and unannotated those whose pods may not know their unit.
	changed, unannotated broker.Pending[string]
	reportedScale        int
}

func (p *unitProvisioner) pass() error {
	broker.Report(p.Session, p.changedIDs, p.reportUnits)
	if !p.App.Alive() || p.App.Podspec == nil {
		return nil
	}
	return broker.Each(p.ensure, p.scale, p.annotatePods, func() error { return p.RefusedPod(p.App.Name) })
}

func (p *unitProvisioner) scale() error {
	if p.workload == kind.DaemonSet {
		return nil
	}
	return p.Scale(p.workload, p.App.Name, p.replicas)
}

func (p *unitProvisioner) ensure() error {
	if p.planned != p.Inputs() || p.spec != p.App.Podspec {
		p.plan, p.spec, p.planned = p.makePlan(p.App.Podspec), p.App.Podspec, p.Inputs()
		for _, binding := range sim.Only[*rbacv1.RoleBinding](p.plan) {
			if old := p.Cached(kind.RoleBinding, binding.Name); old != nil && p.State.Defects.On(defects.RBACRecreate) {
				if err := p.deleteAndWait(old); err != nil {
					return err
				}
			}
		}
	}
	return p.Ensure(p.plan, p.replicas)
}

// deleteAndWait gives an object 20 seconds to go.
func (p *unitProvisioner) deleteAndWait(o kind.Object) error {
	if err := p.Delete(p.Actor, o); err != nil {
		return err
	}
	for range 10 {
		if live, err := p.Read(kind.Of(o), o.GetName()); err != nil || live == nil {
			return err
		}
		p.Actor.Sleep(2 * time.Second)
	}
	return fmt.Errorf("replacing %s: resource is still being deleted", sim.KeyOf(o))
}

func (p *unitProvisioner) replicas(int) int { return p.App.UsableOrdinals(p.App.Scale) }

// reportDaemonScale follows the cluster: a DaemonSet's scale is the number of nodes, which no command can set.
func (p *unitProvisioner) reportDaemonScale(apply func(change func())) {
	set, ok := p.Cached(kind.DaemonSet, p.App.Name).(*appsv1.DaemonSet)
	if ok && set.Status.ObservedGeneration > 0 && p.App.Alive() && p.App.Scale != int(set.Status.DesiredNumberScheduled) {
		apply(func() { p.State.SetScale(p.App, int(set.Status.DesiredNumberScheduled)) })
	}
}
