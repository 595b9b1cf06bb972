package juju

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// ledger is what the user has asked for, kept from the accepted commands alone, beside what Juju's
// status claims. The invariants hold the second, and the cluster, to the first.
type ledger struct {
	*judge.History
	status *status.Model
	// applications holds the latest of each name, removed or not.
	applications map[string]*application
	destroyed    bool
	// podsByName and byApplication go by the application's label.
	podsByName, byApplication *sim.Index
	podsByUID                 *sim.Index

	// version is the one that the model's agents are to run, and firstVersion the one that they began with.
	version, firstVersion string
	storageWishes
	// related holds the accepted commands about the relations of each two applications, since both were deployed.
	related map[[2]string][]string
	// relations holds those that are asked for now.
	relations map[[2]status.End]bool
	charmRecord
}

func newLedger(h *judge.History) *ledger {
	byName := func(o kind.Object) []string { return []string{applicationOf(o)} }
	l := &ledger{
		storageWishes: newStorageWishes(), related: map[[2]string][]string{},
		History: h, status: status.NewModel(), applications: map[string]*application{}, relations: map[[2]status.End]bool{},
		podsByUID:  h.Objects.Index(kind.Pod, func(o kind.Object) []string { return []string{string(o.GetUID())} }),
		podsByName: h.Objects.Index(kind.Pod, byName), byApplication: h.Objects.Index(nil, byName),
	}
	l.made, l.hooks, l.failed = map[types.UID]*application{}, map[string]int{}, map[string]string{}
	h.NameOf = func(o kind.Object) judge.ID { return judge.ID{Name: applicationOf(o)} }
	h.Asked = l
	return l
}

// applicationOf returns the application that an object is labelled with. Other namespaces hold none of the model's.
func applicationOf(o kind.Object) string {
	if namespace := o.GetNamespace(); namespace != "" && namespace != status.ModelName {
		return ""
	}
	return model.ApplicationOf(o)
}

func (l *ledger) observe(e sim.Event) {
	l.status.Apply(e.Fact)
	if l.runsCode {
		l.observeCharms(e)
	}
	switch fact := e.Fact.(type) {
	case model.Command:
		l.command(fact, e)
		l.remember(fact)
		l.commands, l.eventful = append(l.commands, fact), l.eventful || fact.Verb != model.Deploy
	case status.Versions:
		l.firstVersion, l.version = cmp.Or(l.firstVersion, fact.Model), cmp.Or(l.version, fact.Model)
	case status.Unit:
		if app := l.applications[fact.Application]; app != nil {
			app.ports.unitChanged(fact)
		}
	case sim.Change:
		switch fact.Kind {
		case kind.Claim:
			l.claimChanged(fact, e.By)
		case kind.Volume:
			l.volumeChanged(fact, e.By)
		}
		if app := l.applications[applicationOf(fact.Object())]; app != nil {
			app.observe(fact, e.By, l.OwnerOf(fact.Object()) == app.Owner)
		}
	case judge.Settled:
		for _, app := range l.applications {
			app.Waiting, app.wishesWhenSettled = l.hindrance(app) == nameTaken, app.wishes
			app.ports.moved = app.ports.moved && fact.Restless != ""
		}
	case status.CharmAction:
		if app := l.applications[fact.Application]; fact.Action == status.SetPodspec {
			app.Asks++
			app.AskRoll(app.Name)
		}
	}
}

// all returns the latest application of each name, by name.
func (l *ledger) all() []*application {
	var apps []*application
	for _, name := range slices.Sorted(maps.Keys(l.applications)) {
		apps = append(apps, l.applications[name])
	}
	return apps
}

// pods returns every pod that is labelled with a name, whichever application of that name it was made for.
func (l *ledger) pods(name string) []*corev1.Pod {
	return sim.Only[*corev1.Pod](l.podsByName.Get(name))
}

// podOf returns the pod that a unit claims, or nil.
func (l *ledger) podOf(u status.Unit) *corev1.Pod {
	if pod := sim.Lookup[*corev1.Pod](l.Objects, status.ModelName, u.ProviderID); pod != nil {
		return pod
	}
	for _, pod := range l.podsByUID.Get(u.ProviderID) {
		if applicationOf(pod) == u.Application {
			return pod.(*corev1.Pod)
		}
	}
	return nil
}

// wantedUnits returns the scale that the user asked for or, for a daemon, the number of nodes.
func (l *ledger) wantedUnits(app *application) int {
	if app.isDaemon() {
		return len(l.Objects.List(kind.Node))
	}
	return app.Scale
}
