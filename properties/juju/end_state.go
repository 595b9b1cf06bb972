package juju

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// End returns the state of each live application, and of the relations between each two.
func (i *instance) End() map[string]judge.End {
	l, ends := i.ledger, map[string]judge.End{}
	objects := map[*judge.Owner][]kind.Object{}
	for _, o := range l.Objects.List(nil) {
		// Claims depend on how far a scale got before the next one came. storage-kept sees to those.
		if k := kind.Of(o); k != kind.Claim && k != kind.Volume && metav1.GetControllerOfNoCopy(o) == nil {
			owner := l.OwnerOf(o)
			// What a predecessor's charm has left may be taken over.
			if maker := l.made[o.GetUID()]; maker != nil && owner == nil && o.GetGenerateName() == "" && k != kind.Event {
				owner = l.applications[maker.Name].Owner
			}
			objects[owner] = append(objects[owner], o)
		}
	}
	for _, app := range l.all() {
		if app.Removed {
			continue
		}
		end := l.end(app, objects[app.Owner])
		if app.charm.RunsCode() && app.cause == "" {
			i.addCharmEnd(app, &end)
		}
		ends[app.Name] = end
	}
	for pair, accepted := range l.related {
		a, b := l.applications[pair[0]], l.applications[pair[1]]
		if a.Removed || b.Removed {
			continue
		}
		end := judge.End{Owner: a.Name, Accepted: accepted, Fields: map[string]string{}}
		for _, r := range l.status.Relations() {
			if r.Ends[0].Application == a.Name && r.Ends[1].Application == b.Name {
				end.Fields["the relation "+r.Ends[0].String()+" "+r.Ends[1].String()] = string(r.Life)
			}
		}
		ends[a.Name+" "+b.Name] = end
	}
	return ends
}

// drawnIDs holds the words that model.Normaliser writes.
var drawnIDs = map[string]string{"STORAGE-ID": "the application's storage id", "INCARNATION": "the id of this deployment"}

func (l *ledger) end(app *application, objects []kind.Object) judge.End {
	shown, _ := l.status.Application(app.Name)
	end := judge.End{Owner: app.Name, Accepted: app.accepted, Involves: []string{"application " + app.Name}, Fields: map[string]string{
		"the config of " + app.Name: shown.Config,
		"the trust of " + app.Name:  strconv.FormatBool(shown.Trust),
		"the status of " + app.Name: string(shown.Status.Current),
	}}
	end.Asked, end.Excuse = l.asked(app), l.hindrance(app)
	// How far an application got before something was put in its way is a matter of timing.
	if app.cause != "" {
		return end
	}
	var units []string
	for _, u := range l.status.Units(app.Name) {
		units = append(units, u.Workload.String())
	}
	slices.Sort(units)
	end.Fields["the scale of "+app.Name] = strconv.Itoa(shown.Scale)
	if !app.charm.RunsCode() {
		end.Fields["the status of the units of "+app.Name] = strings.Join(units, ", ")
	}

	if set, ok := l.own(app, kind.StatefulSet, app.Name).(*appsv1.StatefulSet); ok && holdsRollout(set) {
		end.Excuse = "the spec's update strategy keeps pods of an earlier spec"
	}
	normalise := model.Normaliser(objects)
	end.Drawn = drawnIDs
	for _, o := range objects {
		name := sim.KeyOf(o).String()
		end.Involves = append(end.Involves, name)
		fields := fieldpath.Flatten(o)
		maps.Copy(fields, fieldpath.FlattenTies(o))
		for path, value := range fields {
			if !model.IsDrawn(o, path) {
				end.Fields[name+" "+normalise.Replace(path)] = normalise.Replace(value)
			}
		}
	}
	end.Timed = app.timedFields()
	return end
}

func holdsRollout(set *appsv1.StatefulSet) bool {
	strategy := set.Spec.UpdateStrategy
	partitioned := strategy.RollingUpdate != nil && ptr.Deref(strategy.RollingUpdate.Partition, 0) > 0
	return set.Status.CurrentRevision != set.Status.UpdateRevision && (partitioned || strategy.Type == appsv1.OnDeleteStatefulSetStrategyType)
}

// timedFields says where the end depends on who was last: Juju, the charm or the user.
func (app *application) timedFields() (prefixes []string) {
	for key, paths := range app.edited {
		for _, path := range paths {
			prefixes = append(prefixes, key.String()+" "+path)
		}
	}
	patch, service := app.charm.Hints.PatchService, "service/"+app.Name+" .spec"
	// A fresh start is not given the ports that a command has opened. as-asked holds the Service to them.
	if app.ports.ever {
		prefixes = append(prefixes, service+".ports", "service/"+app.Name+" .metadata.annotations.app.juju.is/ports")
	}
	switch {
	case app.patchesService && app.serviceUnsure:
		prefixes = append(prefixes, service)
	case patch == nil:
	case app.Scale == 0 || !slices.Contains(patch.Hooks, "install"):
		prefixes = append(prefixes, service) // Whether any unit ran the hook.
	case !app.charm.Sidecar:
		prefixes = append(prefixes, service+".ports") // Whether the spec's port changed before or after.
	}
	return prefixes
}
