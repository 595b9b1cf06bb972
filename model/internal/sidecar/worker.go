// Package sidecar provisions sidecar charms, whose agents run in the workload's own pods.
package sidecar

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/worker"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Provision keeps a worker for each sidecar application. One that crashes is restarted alone.
func Provision(a *sim.Actor, b *broker.Broker) error {
	return worker.PerApplication{
		Serves: func(app *state.Application) bool { return app.Charm.Sidecar },
		Run: func(a *sim.Actor, app *state.Application) error {
			p := &provisioner{Session: b.Session(a, app, state.Workload)}
			p.Commit(func() { app.Password = a.Rand().Hex(24) })
			p.watchUnits()
			return p.Provision(p.pass)
		},
	}.Supervise(a, b.State)
}

// provisioner is one application's worker. Its fields are lost when it restarts.
type provisioner struct {
	*broker.Session
	plan    broker.Plan
	planned inputs
	// changed holds the numbers of the units to report, and reportedReplicas the size that they were last reported at.
	changed          broker.Pending[int]
	reportedReplicas int
	// claimed is the number of pods up to which claims of a new size have been made.
	claimed int
	// applied says that the cluster has held the plan.
	applied bool
}

// inputs is all that the plan depends on and that can change.
type inputs struct {
	broker.Inputs
	trust    bool
	password string
}

func (p *provisioner) pass() error {
	p.noteScale()
	broker.Report(p.Session, p.changedUnits, p.reportUnits)
	return broker.Each(
		func() error { return p.RefusedPod(p.App.Name) }, p.makeClaims, p.ensure,
		func() error { return p.Scale(kind.StatefulSet, p.App.Name, p.replicas) }, p.openPorts,
	)
}

func (p *provisioner) ensure() error {
	if !p.App.Alive() {
		return nil
	}
	if wanted := (inputs{p.Inputs(), p.App.Trust, p.App.Password}); p.plan == nil || wanted != p.planned {
		if failure := p.App.Charm.ImageFailure(); failure != "" {
			err := broker.Lastingf("%s", failure)
			if p.State.Defects.On(defects.SilentResourceError) {
				return broker.Unreported{Err: errors.New(err.Error())}
			}
			return err
		}
		plan, err := p.makePlan()
		if err != nil {
			return err
		}
		if p.plan == nil {
			if err := p.resendService(); err != nil {
				return err
			}
		}
		p.plan, p.planned, p.applied = plan, wanted, false
	}
	exists := p.Cached(kind.StatefulSet, p.App.Name) != nil
	if p.applied && !exists && p.State.Defects.On(defects.StatefulSetNotRecreated) {
		return nil
	}
	err := p.Ensure(p.plan, p.replicas)
	p.applied = p.applied || (exists && err == nil)
	return err
}

// resendService is the work of a worker that starts by sending its whole Service again. The reference
// sends nothing: a charm may have changed the Service, and the stamp shows that it is otherwise as asked.
func (p *provisioner) resendService() error {
	if p.Cached(kind.Service, p.App.Name) == nil || !p.State.Defects.On(defects.ServiceReset) {
		return nil
	}
	live, err := p.Read(kind.Service, p.App.Name)
	if err != nil || live == nil {
		return err
	}
	patch, err := json.Marshal(corev1.Service{Spec: p.service().Spec})
	if err != nil {
		return err
	}
	return p.Patch(live, types.StrategicMergePatchType, patch)
}

// noteScale makes a new scale the worker's target. The StatefulSet may not be there to take it yet.
func (p *provisioner) noteScale() {
	if p.App.ScaleNoted == p.App.Scale {
		return
	}
	p.Commit(func() {
		p.App.ScaleNoted = p.App.Scale
		if p.Cached(kind.StatefulSet, p.App.Name) != nil || !p.State.Defects.On(defects.EarlyScaleLost) {
			p.App.ScaleTarget = p.App.Scale
		}
	})
}

func (p *provisioner) wantedPods() int {
	if !p.App.Alive() {
		return 0
	}
	return p.App.UsableOrdinals(min(p.App.Scale, p.App.ScaleTarget))
}

// makeClaims gives the pods to come claims of the size that a refresh has asked for. The templates cannot change.
func (p *provisioner) makeClaims() error {
	if len(p.App.Sizes) == 0 {
		return nil
	}
	p.claimed = 0
	wanted := p.wantedPods()
	for ordinal := p.cachedReplicas(); ordinal < wanted; ordinal++ {
		for _, store := range slices.Sorted(maps.Keys(p.App.Sizes)) {
			claim := p.UnitClaim(store, ordinal, p.App.Sizes[store])
			if p.Cached(kind.Claim, claim.Name) != nil || ordinal >= p.wantedPods() {
				continue
			}
			if err := p.Create(claim); err != nil {
				return err
			}
		}
	}
	p.claimed = wanted
	return nil
}

// replicas keeps a dying unit's pod until its teardown is over, and then takes it away.
func (p *provisioner) replicas(current int) int {
	wanted := p.wantedPods()
	if len(p.App.Sizes) > 0 {
		wanted = min(wanted, max(current, p.claimed))
	}
	if leaving := p.App.LeavingUnits(); len(leaving) > 0 {
		wanted = min(wanted, leaving[0].Number)
	}
	if dying := p.App.DyingUnits(); len(dying) > 0 {
		wanted = max(wanted, min(dying[len(dying)-1].Number+1, current))
	}
	return wanted
}

// cachedReplicas is 0 while there is no StatefulSet.
func (p *provisioner) cachedReplicas() int {
	set := p.Cached(kind.StatefulSet, p.App.Name)
	if set == nil {
		return 0
	}
	return int(**kind.Replicas(set))
}
