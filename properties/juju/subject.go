package juju

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/manifests"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
)

// Invariants returns every invariant that the model or a manifest is held to. Their type is properties.Invariant.
func Invariants() []judge.Invariant {
	return append(jujuSubject{}.Invariants(), manifests.DrainsFinish())
}

func invariants(l *ledger) []judge.Invariant {
	return []judge.Invariant{
		noChurn(l), invariant.PVCNeverReused(), unitsConverge(l), storageKept(l), invariant.ForeignFieldsKept(),
		honestStatus(l), invariant.NoLeaks(), quietWorkers(), invariant.MountsBounded(), invariant.SameEndState(),
		lifeCycle(l), asAsked(l),
	}
}

// watch gives a judge Juju's ledger and invariants.
func watch(j *judge.Judge) *ledger {
	l := newLedger(j.History)
	j.Doubts = l.doubt
	j.Follow(l.observe)
	j.Add(invariants(l)...)
	// With no code to judge, it would only be listed as having judged nothing.
	l.onCode = sync.OnceFunc(func() { j.Add(hooksSucceed(l)) })
	return l
}

// controllerProcess is the one process of the model. Agents in pods are workloads.
const controllerProcess = "controller"

// jujuSubject is the model, as a subject.Subject.
type jujuSubject struct {
	release model.Release
	// loader is needed only to read steps, and space only to generate them.
	loader *loader
	space  space
	// blank has each charm replaced by one that does nothing.
	blank bool
	// memo is nil outside a search.
	memo *play.Memo
}

func (s jujuSubject) New() play.Instance {
	return &instance{release: s.release, blank: s.blank, memo: s.memo}
}

func (jujuSubject) Offer() faults.Offer {
	return faults.Offer{Processes: []string{controllerProcess}, SeededMaps: true, Hooks: true}
}

// JujuVersion implements play.Versioned.
func (s jujuSubject) JujuVersion() string { return s.release.Version() }

func (s jujuSubject) Dialect() play.Dialect { return s.loader.dialect() }

// UseCharmCode is called for a scenario that asks for that, before its steps are read.
func (s jujuSubject) UseCharmCode() { s.loader.library.UseCode() }

func (s jujuSubject) Generate(d generate.Draw) []play.Step { return s.space.generate(d) }

func (s jujuSubject) Tours(d generate.Draw) [][]play.Step { return s.space.tours(d) }

func (s jujuSubject) Allows(fault string) bool { return subject.Has(s.space.faults, fault) }

func (jujuSubject) Invariants() []judge.Invariant { return append(invariants(nil), hooksSucceed(nil)) }

// withRelease returns a subject with another release of the model. Plain manifests have no model.
func withRelease(s play.Subject, release model.Release) play.Subject {
	if _, plain := s.(manifests.Subject); plain {
		return s
	}
	return jujuSubject{release: release}
}

// instance is the model in one run.
type instance struct {
	*model.Model
	release model.Release
	memo    *play.Memo
	ledger  *ledger
	world   *sim.World
	// hasBehaviour says that some charm has been deployed that does more than a blank one.
	blank, hasBehaviour bool
	// kept is nil unless the run is recorded.
	kept *keptLog
}

func (i *instance) Start(c *cluster.Cluster, j *judge.Judge) (err error) {
	i.ledger, i.world = watch(j), c.World()
	i.Model, err = model.Start(c, i.release)
	return err
}

func instanceOf(r *play.Run) *instance { return r.Instance.(*instance) }

func (*instance) Namespace() string { return status.ModelName }

func (i *instance) give(c model.Command) error {
	if c.Charm != nil && i.blank {
		c.Charm = c.Charm.Blank()
	}
	i.hasBehaviour = i.hasBehaviour || (c.Charm != nil && !c.Charm.IsBlank())
	i.assumePriorityClass(c)
	return i.Execute(play.User, c)
}

func (i *instance) QuietWindow() time.Duration {
	if i.ledger.runsCode {
		return (1 + i.ledger.slowness) * model.CodeQuietWindow
	}
	return model.QuietWindow
}

func (i *instance) Patience() time.Duration { return i.ledger.patience() }

// patience lets a charm mend things in several rounds of update-status.
func (l *ledger) patience() time.Duration {
	if l.runsCode {
		return (1 + l.slowness) * 3 * play.DefaultPatience
	}
	return play.DefaultPatience
}

// Restless implements play.Outsider.
func (i *instance) Restless() bool { return i.ledger.restless != "" }

// Gaps implements play.Outsider.
func (i *instance) Gaps() []string { return i.ledger.gaps }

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
