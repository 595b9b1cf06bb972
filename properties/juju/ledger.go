package juju

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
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
	podsByName   *sim.Index

	storageDestroyed map[*judge.Owner]bool
	claimsRemoved    map[types.UID]bool
	// related holds the accepted commands about the relations of each two applications, since both were deployed.
	related map[[2]string][]string
}

type application struct {
	*judge.Owner
	charm  *charm.Charm
	config map[string]string
	// cause is what the scenario itself has put in the application's way, or "".
	cause string
	// accepted holds its commands, and touched the objects of it that the user has changed with kubectl.
	accepted []string
	touched  map[sim.Key]bool
}

func newLedger(h *judge.History) *ledger {
	l := &ledger{
		storageDestroyed: map[*judge.Owner]bool{}, claimsRemoved: map[types.UID]bool{}, related: map[[2]string][]string{},
		History: h, status: status.NewModel(), applications: map[string]*application{},
		podsByName: h.Objects.Index(kind.Pod, func(o kind.Object) []string { return []string{applicationOf(o)} }),
	}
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
	switch fact := e.Fact.(type) {
	case model.Command:
		l.command(fact, e.Seq)
		l.remember(fact)
	case sim.Change:
		if app := l.applications[applicationOf(fact.Object())]; app != nil && e.By.Role == sim.User {
			app.touched[sim.KeyOf(fact.Object())] = true
		}
	case status.CharmAction:
		if app := l.applications[fact.Application]; fact.Action == status.SetPodspec {
			app.Asks++
			app.AskRoll(app.Name)
		}
	}
}

func (l *ledger) command(c model.Command, seq int) {
	app := l.applications[c.Target]
	switch c.Verb {
	case model.Deploy:
		app = &application{Owner: l.Begin(judge.ID{Name: c.Target}, seq, c.Units), charm: c.Charm, config: map[string]string{}, touched: map[sim.Key]bool{}}
		maps.Copy(app.config, c.Config)
		l.applications[c.Target] = app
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
	case model.RemoveStorage:
		for _, storage := range l.status.Storage() {
			if storage.ID == c.Target {
				l.claimsRemoved[types.UID(storage.ProviderID)] = true
			}
		}
	case model.Refresh:
		app.Asks++
		app.AskRoll(app.Name)
		app.AskRoll(app.operatorName())
	case model.Config:
		maps.Copy(app.config, c.Config)
		maps.DeleteFunc(app.config, func(key, _ string) bool { return slices.Contains(c.Reset, key) })
	case model.Scale, model.AddUnit, model.RemoveUnit:
		app.SetScale(c.ScaleAfter(app.Scale))
	case model.RemoveApplication:
		app.Removed = true
		l.storageDestroyed[app.Owner] = l.storageDestroyed[app.Owner] || c.DestroyStorage
	case model.DestroyModel:
		l.destroyed = true
		for _, app := range l.applications {
			app.Removed = true
		}
	}
}

// remember keeps what follows from a command for the application or the relation that it names.
func (l *ledger) remember(c model.Command) {
	switch app := l.applications[c.Target]; c.Verb {
	case model.Integrate, model.RemoveRelation:
		a, _, _ := strings.Cut(c.Target, ":")
		b, _, _ := strings.Cut(c.Other, ":")
		pair := [2]string{min(a, b), max(a, b)}
		l.related[pair] = append(l.related[pair], c.String())
	case model.RemoveApplication:
		maps.DeleteFunc(l.related, func(pair [2]string, _ []string) bool { return slices.Contains(pair[:], c.Target) })
	case model.RemoveStorage, model.DestroyModel:
	default:
		app.accepted, app.cause = append(app.accepted, c.String()), app.lastingCause()
		app.Obstructed = app.Obstructed || app.cause != ""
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
	for _, pod := range l.pods(u.Application) {
		if string(pod.UID) == u.ProviderID {
			return pod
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

func (app *application) isDaemon() bool { return app.charm.Workload == charm.Daemon }

func (app *application) operatorName() string { return app.Name + "-operator" }

// lastingCause goes by the charm and the config, never by status: an error there excuses nothing.
func (app *application) lastingCause() string {
	if image := app.charm.MissingImage(); image != "" || app.charm.Sidecar {
		return image
	}
	config, _ := app.charm.CheckConfig(app.config) // Juju has accepted it.
	if _, err := app.charm.Spec(app.charm.SpecValues(app.Name, app.Scale, config)); err != nil {
		return "invalid pod spec"
	}
	return ""
}
