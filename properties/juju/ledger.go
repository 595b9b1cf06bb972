package juju

import (
	"cmp"
	"maps"
	"slices"
	"strings"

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

	storageDestroyed map[*judge.Owner]bool
	claimsRemoved    map[types.UID]bool
	// related holds the accepted commands about the relations of each two applications, since both were deployed.
	related map[[2]string][]string
	// relations holds those that are asked for now.
	relations map[[2]status.End]bool
	charmRecord
}

func newLedger(h *judge.History) *ledger {
	byName := func(o kind.Object) []string { return []string{applicationOf(o)} }
	l := &ledger{
		storageDestroyed: map[*judge.Owner]bool{}, claimsRemoved: map[types.UID]bool{}, related: map[[2]string][]string{},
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
	case sim.Change:
		if app := l.applications[applicationOf(fact.Object())]; app != nil {
			app.observe(fact, e.By, l.OwnerOf(fact.Object()) == app.Owner)
		}
	case judge.Settled:
		for _, app := range l.applications {
			app.Waiting, app.wishesWhenSettled = l.hindrance(app) == nameTaken, app.wishes
		}
	case status.CharmAction:
		if app := l.applications[fact.Application]; fact.Action == status.SetPodspec {
			app.Asks++
			app.AskRoll(app.Name)
		}
	}
}

func (l *ledger) command(c model.Command, e sim.Event) {
	app := l.applications[c.Target]
	switch c.Verb {
	case model.Deploy:
		reused := app != nil
		app = newApplication(l.Begin(judge.ID{Name: c.Target}, e.Seq, c.Units), c)
		app.hasHistory, l.applications[c.Target] = reused, app
		app.deployedAt = len(l.commands)
		if c.Charm.RunsCode() {
			l.runsCode = true
			l.onCode()
		}
		l.meetRivals(app)
		if app.isDaemon() {
			app.SetScale(0) // The nodes decide, so no number of units is promised.
		}
		// A podspec application's workload is asked for by its charm, when that sets a spec.
		if app.charm.Sidecar {
			app.AskRoll(app.Name)
		}
		app.AskRoll(app.operatorName())
	case model.Trust:
		app.Asks++
		app.configure(c.Trust, app.config)
	case model.RemoveStorage:
		for _, storage := range l.status.Storage() {
			if storage.ID == c.Target {
				l.claimsRemoved[types.UID(storage.ProviderID)] = true
			}
		}
	case model.Refresh:
		app.Asks++
		app.revision, app.channel = app.revision+1, cmp.Or(c.Channel, app.channel)
		app.charm, app.source = cmp.Or(c.Charm, app.charm), cmp.Or(c.Source, app.source)
		maps.DeleteFunc(app.config, func(key, _ string) bool { return app.charm.Options[key].Type == "" })
		app.AskRoll(app.Name)
		app.AskRoll(app.operatorName())
	case model.Config:
		config := maps.Clone(app.config)
		maps.Copy(config, c.Config)
		maps.DeleteFunc(config, func(key, _ string) bool { return slices.Contains(c.Reset, key) })
		app.configure(app.trust, config)
	case model.Scale, model.AddUnit, model.RemoveUnit:
		app.SetScale(c.ScaleAfter(app.Scale))
	case model.RemoveApplication:
		app.remove(c, e.At)
		l.storageDestroyed[app.Owner] = l.storageDestroyed[app.Owner] || c.DestroyStorage
	case model.DestroyModel:
		l.destroyed = true
		for _, app := range l.applications {
			app.remove(c, e.At)
		}
		clear(l.relations)
	}
}

// remember keeps what follows from a command for the application or the relation that it names.
func (l *ledger) remember(c model.Command) {
	if l.runsCode {
		l.noteWish(c)
	}
	if c.Verb.NeedsCode() {
		return
	}
	switch app := l.applications[c.Target]; c.Verb {
	case model.Integrate, model.RemoveRelation:
		a, _, _ := strings.Cut(c.Target, ":")
		b, _, _ := strings.Cut(c.Other, ":")
		pair := [2]string{min(a, b), max(a, b)}
		l.related[pair] = append(l.related[pair], c.String())
		l.relate(c)
	case model.RemoveApplication:
		maps.DeleteFunc(l.relations, func(ends [2]status.End, _ bool) bool {
			return ends[0].Application == c.Target || ends[1].Application == c.Target
		})
		maps.DeleteFunc(l.related, func(pair [2]string, _ []string) bool { return slices.Contains(pair[:], c.Target) })
	case model.RemoveStorage, model.DestroyModel:
	default:
		app.accepted, app.cause = append(app.accepted, c.String()), app.lastingCause()
		app.Obstructed = app.Obstructed || app.cause != ""
		app.hasHistory, app.declaredNow, app.asDeclared = app.hasHistory || c.Verb != model.Deploy, nil, false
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
