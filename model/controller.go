package model

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/operator"
	"github.com/squall/squall/model/internal/sidecar"
	"github.com/squall/squall/model/internal/storage"
	"github.com/squall/squall/model/internal/worker"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// brokerWorkers depend on the broker, and go down with it.
var brokerWorkers = []struct {
	name string
	run  func(*sim.Actor, *broker.Broker) error
}{
	{"caas-application-provisioner", sidecar.Provision},
	{"caas-operator-provisioner", operator.ProvisionOperators},
	{"caas-unit-provisioner", operator.ProvisionUnits},
	{"caas-storage-provisioner", storage.Attachments},
	{"storage-provisioner", storage.Provision},
	{"volume-mover", storage.Move},
	{"orphan-sweeper", func(a *sim.Actor, b *broker.Broker) error { return b.Sweep(a) }},
	{"undertaker", undertake},
}

var controllerIdentity = sim.Identity{Name: "jujud", Role: sim.Subject}

func (m *Model) boot(delay time.Duration) {
	m.controller = m.world.Go(controllerIdentity, func(a *sim.Actor) error {
		a.Sleep(delay)
		m.awaitUpgrade(a)
		m.state.SetControllerDown(false)
		worker.Start(a, worker.Worker{Name: "state-cleaner", Run: m.clean})
		worker.Start(a, worker.Worker{Name: "caas-broker-tracker", Run: m.trackBroker})
		for {
			a.Wait()
		}
	})
}

func (m *Model) trackBroker(a *sim.Actor) error {
	b := broker.New(m.state)
	for _, dependent := range brokerWorkers {
		worker.Start(a, worker.Worker{Name: dependent.name, Run: func(a *sim.Actor) error {
			b.Await(a)
			a.SleepBetween(0, 500*time.Millisecond)
			return dependent.run(a, b)
		}})
	}
	return b.Track(a)
}

// clean runs the fallbacks that --force has queued.
func (m *Model) clean(a *sim.Actor) error {
	for m.state.CleanupsChanged.Watch(a); ; {
		if len(m.state.Cleanups) == 0 {
			a.Wait()
		} else if wait := m.state.Cleanups[0].Due - m.world.Now(); wait > 0 {
			a.WaitAtMost(wait)
		} else {
			m.state.Commit(a, nil, m.state.RunDueCleanups)
		}
	}
}

// undertake deletes the namespace of a dying model, once the model is empty.
func undertake(a *sim.Actor, b *broker.Broker) error {
	st := b.State
	st.Changed.Watch(a)
	st.StorageChanged.Watch(a)
	for st.Life == status.Alive || len(st.Applications)+len(st.Volumes) > 0 || st.HasDyingStorage() {
		a.Wait()
	}
	if err := storage.RetainAll(a, b); err != nil {
		return err
	}
	for st.Life != status.Removed {
		switch err := a.Client().CoreV1().Namespaces().Delete(context.Background(), broker.Namespace, metav1.DeleteOptions{}); {
		case apierrors.IsNotFound(err):
			st.Commit(a, nil, func() { st.SetLife(status.Removed) })
		case err != nil:
			return fmt.Errorf("deleting the namespace: %w", err)
		default:
			a.Sleep(worker.RestartDelay)
		}
	}
	return nil
}
