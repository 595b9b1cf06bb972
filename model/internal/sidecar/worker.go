// Package sidecar provisions sidecar charms, whose agents run in the workload's own pods.
package sidecar

import (
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/worker"
	"github.com/squall/squall/model/status"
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
			return p.Provision(p.pass)
		},
	}.Supervise(a, b.State)
}

// provisioner is one application's worker. Its fields are lost when it restarts.
type provisioner struct {
	*broker.Session
	plan    broker.Plan
	planned inputs
}

// inputs is all that the plan depends on and that can change.
type inputs struct {
	revision int
	trust    bool
	password string
}

func (p *provisioner) pass() error {
	p.noteScale()
	p.Report(p.reportUnits)
	return broker.Each(p.ensure, func() error { return p.Scale(kind.StatefulSet, p.App.Name, p.replicas) })
}

func (p *provisioner) ensure() error {
	if !p.App.Alive() {
		return nil
	}
	if wanted := (inputs{p.App.Revision, p.App.Trust, p.App.Password}); p.plan == nil || wanted != p.planned {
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
		p.plan, p.planned = plan, wanted
	}
	return p.Ensure(p.plan, p.replicas)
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

// replicas keeps a dying unit's pod until its teardown is over, and then takes it away.
func (p *provisioner) replicas() int {
	wanted, dying := min(p.App.Scale, p.App.ScaleTarget), 0
	if !p.App.Alive() {
		wanted = 0
	}
	for _, u := range p.App.Units {
		if !u.Alive() {
			wanted = min(wanted, u.Number)
		}
		if u.Life == status.Dying {
			dying = u.Number + 1
		}
	}
	if set := p.Cached(kind.StatefulSet, p.App.Name); set != nil {
		wanted = max(wanted, min(dying, int(**kind.Replicas(set))))
	}
	return p.App.UsableOrdinals(wanted)
}

func (p *provisioner) reportUnits(apply func(change func())) {
	pods := map[int]*corev1.Pod{}
	for _, pod := range p.Pods() {
		if ordinal, ok := kind.PodOrdinal(pod); ok {
			pods[ordinal] = pod
		}
	}
	set := p.Cached(kind.StatefulSet, p.App.Name)
	for _, u := range p.App.Units {
		p.ReportPod(u, pods[u.Number], apply)
		if u.Life == status.Dead && pods[u.Number] == nil && (set == nil || int(**kind.Replicas(set)) <= u.Number) {
			apply(func() { p.State.RemoveUnit(u) })
		}
	}
}
