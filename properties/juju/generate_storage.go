package juju

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// This file writes the commands that name storage. They take its id when their turn comes, as from juju storage.

// someStore is empty for a charm that has none.
func (w *writer) someStore(app *plannedApp) string {
	if len(app.deploy.Charm.Stores) == 0 {
		return ""
	}
	return generate.OneOf(w.Draw, slices.Sorted(maps.Keys(app.deploy.Charm.Stores))...)
}

// detach mostly has a unit go, since Juju acts only on storage that is detached. It reports whether it has.
func (w *writer) detach(app *plannedApp) bool {
	if !app.deployed || app.scale == 0 || !slices.Contains(w.verbs, model.Scale) || w.Percent(25) {
		return false
	}
	app.scale--
	scale := model.Command{Verb: model.Scale, Target: app.deploy.Target, Units: app.scale}
	w.Add(play.Settle(), commandStep(scale), generate.OneOf(w.Draw, play.Settle(), play.Settle(), play.Wait(5*time.Second)))
	return true
}

func (w *writer) removeStorage(app *plannedApp) {
	store := w.someStore(app)
	if store == "" {
		return
	}
	shrank := w.detach(app)
	w.Add(removeStorage(store, w.Percent(30)))
	if shrank && w.Percent(50) {
		w.Add(w.Pause()...)
		app.scale++
		w.addCommand(model.Command{Verb: model.Scale, Target: app.deploy.Target, Units: app.scale})
	}
}

// importStorage releases a claim, imports its volume, and mostly gives that to a new unit.
func (w *writer) importStorage(app *plannedApp) {
	store := w.someStore(app)
	if store == "" {
		return
	}
	w.detach(app)
	if slices.Contains(w.verbs, model.RemoveStorage) {
		w.Add(removeStorage(store, true))
	}
	w.Add(importVolume(store))
	w.Add(w.Pause()...)
	if to := generate.OneOf(w.Draw, w.apps...); slices.Contains(w.verbs, model.AddUnit) && to.deploy.Charm.Sidecar && w.Percent(70) {
		w.Add(withStorage(model.Command{Verb: model.AddUnit, Target: to.deploy.Target, Units: 1}, store))
		to.scale++
	}
}

// withPicked returns the step of a command that names one of some candidates, or the guess if there is none.
func withPicked(guess string, command func(name string) model.Command, candidates func(*ledger) []string) play.Step {
	return play.Picked(commandStep(command(guess)), func(r *play.Run, pick *sim.Rand) (play.Step, bool) {
		names := candidates(instanceOf(r).ledger)
		if len(names) == 0 {
			return play.Step{}, false
		}
		return commandStep(command(names[pick.IntN(len(names))])), true
	})
}

// freeStorage returns the ids with a prefix: those that are not attached, if there are any.
func (l *ledger) freeStorage(prefix string) []string {
	var all, free []string
	for _, s := range l.status.Storage() {
		if !strings.HasPrefix(s.ID, prefix) {
			continue
		}
		all = append(all, s.ID)
		if s.Status != status.Attached {
			free = append(free, s.ID)
		}
	}
	if len(free) > 0 {
		return free
	}
	return all
}

func removeStorage(guess string, release bool) play.Step {
	return withPicked(guess+"/0", func(id string) model.Command {
		return model.Command{Verb: model.RemoveStorage, Target: id, ReleaseStorage: release}
	}, func(l *ledger) []string { return l.freeStorage("") })
}

// withStorage attaches some of a store to the unit that a command adds.
func withStorage(c model.Command, store string) play.Step {
	return withPicked(store+"/0", func(id string) model.Command {
		attaching := c
		attaching.Attach = []string{id}
		return attaching
	}, func(l *ledger) []string { return l.freeStorage(store + "/") })
}

func importVolume(store string) play.Step {
	return withPicked("volume", func(name string) model.Command {
		return model.Command{Verb: model.ImportFilesystem, Target: name, Other: store, Force: true}
	}, func(l *ledger) (names []string) {
		for _, volume := range sim.Only[*corev1.PersistentVolume](l.Objects.List(kind.Volume)) {
			if ref := volume.Spec.ClaimRef; ref == nil || l.claimsReleased[ref.UID] {
				names = append(names, volume.Name)
			}
		}
		return names
	})
}
