package juju

import (
	"encoding/json"
	"time"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
)

// Invariants returns every invariant that the model is held to.
func Invariants() []properties.Invariant { return invariants(nil) }

func invariants(l *ledger) []properties.Invariant {
	return []properties.Invariant{
		noChurn(l), properties.PVCNeverReused(), unitsConverge(l), properties.StorageKept(), properties.ForeignFieldsKept(),
		honestStatus(l), properties.NoLeaks(), properties.QuietWorkers(), properties.MountsBounded(), properties.SameEndState(),
	}
}

// seat puts Juju's records and invariants on a panel.
func seat(panel *judge.Panel) *ledger {
	l := newLedger(panel.History)
	panel.Follow(l.observe)
	for _, invariant := range invariants(l) {
		panel.Add(invariant)
	}
	return l
}

func subject(release model.Release) play.Subject {
	return func(c *cluster.Cluster, panel *judge.Panel) (play.Instance, error) {
		l := seat(panel)
		m, err := model.Start(c, release)
		return &instance{Model: m, ledger: l}, err
	}
}

// instance is the model in one run.
type instance struct {
	*model.Model
	ledger *ledger
}

func instanceOf(r *play.Run) *instance { return r.Instance.(*instance) }

func (*instance) Namespace() string { return status.ModelName }

func (*instance) QuietWindow() time.Duration { return model.QuietWindow }

func (*instance) Patience() time.Duration { return play.DefaultPatience }

func (i *instance) Reached() []string { return i.DefectsReached() }

func (i *instance) Status() (string, []byte) {
	data, _ := json.Marshal(i.ledger.status) // It holds only text and numbers.
	return i.ledger.status.Table(), data
}

// Applications implements faults.Remover.
func (i *instance) Applications() []string {
	var names []string
	for _, app := range i.ledger.status.Applications() {
		names = append(names, app.Name)
	}
	return names
}

// ForceRemove implements faults.Remover.
func (i *instance) ForceRemove(by sim.Identity, application string) error {
	return i.Execute(by, model.Command{Verb: model.RemoveApplication, Target: application, Force: true, NoWait: true})
}
