package juju

import (
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

func lifeCycle(l *ledger) judge.Invariant {
	return judge.Invariant{
		Name: "life-cycle",
		Promise: "An application has one living leader; hooks come in an order that Juju allows; teardown runs before " +
			"its pod goes, unless forced; storage records agree with claims",
		Watch: func(_ *judge.History, check *judge.Check) func(sim.Event) {
			w := &lifeWatch{ledger: l, check: check, groups: map[string]*unitGroup{}}
			removals := &removalWatch{ledger: l, check: check, added: map[types.UID]time.Duration{}}
			return func(e sim.Event) {
				w.observe(e)
				removals.observe(e)
			}
		},
	}
}

type lifeWatch struct {
	*ledger
	check  *judge.Check
	groups map[string]*unitGroup
	// changed holds the applications whose units changed at changedAt. One transaction shows them one by one.
	changed   []string
	changedAt time.Duration
	now       time.Duration
	faults    int
}

// unitGroup holds the units of one application name.
type unitGroup struct {
	units   map[int]*hookRecord
	leaders map[int]status.Life
	// connected counts the living units that have an agent.
	connected int
}

func (w *lifeWatch) observe(e sim.Event) {
	w.now = e.At
	settled, isSettled := e.Fact.(judge.Settled)
	if e.At > w.changedAt || isSettled {
		for _, name := range w.changed {
			w.judgeLeaders(name)
		}
		w.changed = w.changed[:0]
	}
	switch fact := e.Fact.(type) {
	case sim.Strike:
		w.faults++
	case model.Command:
		if fact.Verb == model.UpgradeController {
			w.faults++ // To an agent it is one more restart of the controller.
		}
	case status.Storage:
		w.judgeRecordAgain(fact, w.check)
	case status.Hook:
		w.hookChanged(fact)
	case status.Unit:
		w.unitChanged(fact)
		if !slices.Contains(w.changed, fact.Application) {
			w.changed = append(w.changed, fact.Application)
		}
		w.changedAt = e.At
	case sim.Change:
		if pod, ok := fact.New.(*corev1.Pod); ok && fact.Old != nil && kind.PodReady(pod) && !kind.PodReady(fact.Old.(*corev1.Pod)) {
			w.judgeStart(pod)
		}
		if set, ok := fact.Old.(*appsv1.StatefulSet); ok && e.By.Role == sim.Subject {
			w.setChanged(set, fact, e.By)
		}
	case judge.Settled:
		if settled.Restless != "" {
			w.check.Skip(invariant.Unsettled)
			return
		}
		w.judgeHooksAtRest()
		w.judgeStorage(w.check)
	}
}

// unitAnnotation is how a podspec pod learns which unit it is. Only then can its operator copy the charm in.
const unitAnnotation = "unit.juju.is/id"

func (w *lifeWatch) judgeStart(pod *corev1.Pod) {
	app := w.applications[applicationOf(pod)]
	switch {
	case app == nil || app.Owner != w.OwnerOf(pod) || app.charm.Sidecar || model.IsOperators(pod) || len(app.edited) > 0:
	case strings.HasPrefix(pod.Annotations[unitAnnotation], app.Name+"/"):
		w.check.Held()
	default:
		w.check.Breach("no-unit", app.Name, judge.Names(pod), "pod %s is ready, though it has not been told which unit it is", pod.Name)
	}
}

func (w *lifeWatch) judgeLeaders(name string) {
	g, involves := w.groups[name], []string{"application " + name}
	numbers := slices.Sorted(maps.Keys(g.leaders))
	switch {
	case len(numbers) > 1:
		w.check.Breach("leaders", name, involves, "units %d and %d of %s are both its leader", numbers[0], numbers[1], name)
	case len(numbers) == 0 && g.connected > 0:
		w.check.Breach("leaders", name, involves, "%s has agents that wait for its lease, but no leader", name)
	case len(numbers) == 1 && g.leaders[numbers[0]] == status.Dead:
		w.check.Breach("leaders", name, involves, "the leader of %s is unit %d, which is %s", name, numbers[0], g.leaders[numbers[0]])
	}
}

var lives = []status.Life{status.Alive, status.Dying, status.Dead, status.Removed}

func (w *lifeWatch) unitChanged(u status.Unit) {
	g, app := w.groups[u.Application], w.applications[u.Application]
	if g == nil {
		g = &unitGroup{units: map[int]*hookRecord{}, leaders: map[int]status.Life{}}
		w.groups[u.Application] = g
	}
	if g.units[u.Number] == nil {
		g.units[u.Number] = newHookRecord(app)
	}
	r := g.units[u.Number]
	before := r.shown
	g.count(before, -1)
	g.count(u, 1)
	if u.Life == status.Removed {
		delete(g.units, u.Number)
	}
	r.show(u)
	involves := []string{"unit " + u.Name()}
	ends := slices.Index(lives, before.Life) < slices.Index(lives, status.Dead) && (u.Life == status.Dead || u.Life == status.Removed)
	switch {
	case slices.Index(lives, u.Life) < slices.Index(lives, before.Life):
		w.check.Breach("revived", u.Application, involves, "%s was %s, and is %s again", u.Name(), before.Life, u.Life)
	case before.Leader && !u.Leader && u.Life == status.Alive && hasAgent(before) && hasAgent(u) && w.faults == 0:
		w.check.Breach("deposed", u.Application, involves, "%s is no longer the leader, though its agent is up and no fault has struck", u.Name())
	case ends:
		w.judgeTeardown(r, involves, u.Name()+" is "+string(u.Life))
	}
}

func (w *lifeWatch) hookChanged(h status.Hook) {
	r := w.groups[h.Application].units[h.Number]
	switch h.Stage {
	case status.Begun:
		around := surroundings{faults: w.faults, address: w.addressOf(h.Application)}
		if pod := w.podOf(r.shown); pod != nil && r.app.charm.Sidecar {
			around.podGoes = kind.Terminating(pod)
			// A force-removed pod's agent runs until its node hears of it, and by then another pod may have the name.
			if len(pod.Status.InitContainerStatuses)+len(pod.Status.ContainerStatuses) > 0 {
				around.pod = pod.UID
			}
		}
		if wrong := r.begin(h.Name, around); wrong != "" {
			w.check.Breach("hook-order", h.Application, []string{"hook of " + h.Unit()}, "%s runs the %s hook %s", h.Unit(), h.Name, wrong)
		} else {
			w.check.Held()
		}
	case status.Succeeded, status.Skipped:
		r.finish(h.Name)
	}
}

func (w *lifeWatch) addressOf(name string) string {
	shown, _ := w.status.Application(name)
	return shown.Address
}

func (g *unitGroup) count(u status.Unit, by int) {
	if u.Life == status.Alive && hasAgent(u) {
		g.connected += by
	}
	if u.Leader && by > 0 && u.Life != status.Removed {
		g.leaders[u.Number] = u.Life
	} else if u.Leader {
		delete(g.leaders, u.Number)
	}
}

func (w *lifeWatch) judgeTeardown(r *hookRecord, involves []string, what string) {
	switch {
	case r.begun[removeHook] || !r.finished[installHook]:
		w.check.Held()
	case r.app.force != nil && w.now >= r.app.force.from:
		w.check.Excuse("the removal was forced")
	case !hasAgent(r.shown):
		w.check.Excuse("the unit had no agent to run its teardown")
	default:
		w.check.Breach("no-teardown", r.app.Name, involves, "%s, though its agent has not run the remove hook", what)
	}
}

// setChanged looks at the units whose agents lose their pod by a write of Juju's.
func (w *lifeWatch) setChanged(before *appsv1.StatefulSet, c sim.Change, by sim.Identity) {
	app := w.applications[applicationOf(before)]
	if app == nil || app.Owner != w.OwnerOf(before) || w.groups[app.Name] == nil || app.charm.Sidecar == model.IsOperators(before) {
		return
	}
	kept := 0
	if c.New != nil && !kind.Terminating(c.New) {
		kept = int(**kind.Replicas(c.New))
	}
	if kind.Terminating(before) || kept >= int(*before.Spec.Replicas) {
		return
	}
	units := w.groups[app.Name].units
	for _, number := range slices.Sorted(maps.Keys(units)) {
		r := units[number]
		losesPod := !app.charm.Sidecar || (number >= kept && number < int(*before.Spec.Replicas))
		if losesPod && r.shown.Life != status.Dead {
			involves := append(judge.Names(before), "unit "+r.shown.Name())
			w.judgeTeardown(r, involves, by.Name+" takes away the pod in which the hooks of "+r.shown.Name()+" run")
		}
	}
}

func (w *lifeWatch) judgeHooksAtRest() {
	relations := map[string]map[string]int{}
	for _, relation := range w.status.Relations() {
		for _, end := range relation.Ends {
			if relations[end.Application] == nil {
				relations[end.Application] = map[string]int{}
			}
			relations[end.Application][end.Endpoint]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.groups)) {
		units := w.groups[name].units
		for _, number := range slices.Sorted(maps.Keys(units)) {
			r := units[number]
			if r.shown.Life != status.Alive || r.shown.Agent.Current != status.Idle {
				continue
			}
			// A pod keeps an earlier charm's containers while the new one's images cannot be fetched.
			if r.app.cause != "" && r.app.revision > 1 {
				clear(r.pebblesDue)
			}
			if r.app.charm.RunsCode() && r.shown.Workload.Current == status.Error {
				w.check.Skip("the unit is in error state")
			} else if missed := r.settle(relations[name], w.addressOf(name)); len(missed) > 0 {
				w.check.Breach("hook-missed", name, []string{"unit " + r.shown.Name(), "hook of " + r.shown.Name()},
					"%s is idle, but has yet to run %s", r.shown.Name(), strings.Join(missed, ", "))
			} else {
				w.check.Held()
			}
		}
	}
}
