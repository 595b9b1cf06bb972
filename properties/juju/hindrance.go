package juju

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// What the user can put in an application's way, for as long as it lasts in the cluster.
const (
	nameTaken    = "another application has one of its objects' names"
	storageTaken = "the user deleted storage that is in use"
)

// hindrance says what keeps an application from being as asked, though Juju does all it can. It is empty if nothing does.
func (l *ledger) hindrance(app *application) string {
	for _, key := range app.fixedNames() {
		o := l.Objects.Get(key)
		if o == nil {
			continue
		}
		if owner := l.OwnerOf(o); owner != nil && owner.Name != app.Name && !owner.Removed {
			return nameTaken
		}
	}
	for key := range app.storageDeleted {
		if claim, ok := l.Objects.Get(key).(*corev1.PersistentVolumeClaim); ok && kind.Terminating(claim) {
			return storageTaken
		}
	}
	return ""
}

// fixedNames returns those of an application's objects that can have the name of another application's.
func (app *application) fixedNames() (keys []sim.Key) {
	add := func(name string, kinds ...*kind.Kind) {
		for _, k := range kinds {
			keys = append(keys, sim.Key{Kind: k, Namespace: status.ModelName, Name: name})
		}
	}
	add(app.Name, kind.Service, kind.ServiceAccount, kind.Role, kind.RoleBinding, app.charm.WorkloadKind())
	if app.charm.WorkloadKind() == kind.StatefulSet {
		add(app.endpointsName(), kind.Service)
	}
	if !app.charm.Sidecar {
		add(app.operatorName(), kind.Service, kind.ServiceAccount, kind.Role, kind.RoleBinding, kind.StatefulSet)
	}
	for _, container := range slices.Sorted(maps.Keys(app.charm.Containers)) {
		add(app.Name+"-"+strings.ReplaceAll(container, "_", "-")+"-secret", kind.Secret)
	}
	return keys
}

// meetRivals marks a new application, and each other that wants one of the same names. Either may get there first.
func (l *ledger) meetRivals(app *application) {
	for _, suffix := range []string{operatorSuffix, endpointsSuffix} {
		for _, other := range l.applications {
			if other.Name == app.Name+suffix || app.Name == other.Name+suffix {
				app.Obstructed, other.Obstructed = true, true
				app.hasHistory, other.hasHistory = true, true
			}
		}
	}
}

// judgeHindered holds an application that cannot have its names to saying so.
func (l *ledger) judgeHindered(app *application, check *judge.Check) {
	shown, _ := l.status.Application(app.Name)
	if l.hindrance(app) == nameTaken && l.unmet(app).Kind != "" && !isFailure(shown.Status) {
		check.Breach("hidden-failure", app.Name, []string{"application " + app.Name},
			"%s is stuck, since %s, but its status says %s", app.Name, nameTaken, shown.Status)
	} else {
		check.Excuse(l.hindrance(app))
	}
}
