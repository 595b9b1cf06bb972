package juju

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// showWithin is how long a lasting failure may stay out of status.
const showWithin = time.Minute

const taskedStatus = "an action or a command may have set the status"

var progressMessages = []string{status.InstallingAgent, status.WaitingForContainer, status.AgentInitialising}

func honestStatus(l *ledger) judge.Invariant {
	return judge.Invariant{
		Name:    "honest-status",
		Promise: "A lasting failure shows in status, with its cause, within a minute of fault-free time; progress messages don't outlive the progress",
		Watch: func(_ *judge.History, check *judge.Check) func(sim.Event) {
			w := &statusWatch{ledger: l, check: check, hidden: map[string]hiddenFailure{}}
			crashes := &crashWatch{ledger: l, check: check, since: map[string]time.Duration{}, shown: map[string]bool{}}
			return func(e sim.Event) {
				w.observe(e)
				crashes.observe(e)
			}
		},
	}
}

type statusWatch struct {
	*ledger
	check *judge.Check
	// hidden holds the lasting failures that status does not show, by application.
	hidden map[string]hiddenFailure
}

type hiddenFailure struct {
	cause string
	since time.Duration
	shown status.Info
	// outranked says that status, which has room for one failure, shows that a name is taken. Only a retry can
	// find it free again, so that is judged at rest.
	outranked bool
}

func (w *statusWatch) observe(e sim.Event) {
	// Deadlines come first: one may have passed since the last event, before this one mended matters.
	var hidden []string
	if len(w.hidden) > 0 {
		hidden = slices.Sorted(maps.Keys(w.hidden))
	}
	for _, name := range hidden {
		failure := w.hidden[name]
		overdue := e.At > max(failure.since, w.FaultsEnd())+showWithin
		if failure.outranked {
			settled, atRest := e.Fact.(judge.Settled)
			overdue = atRest && settled.Restless == "" && w.hindrance(w.applications[name]) != nameTaken
		}
		if overdue {
			w.check.Breach("hidden-failure", name, []string{"application " + name},
				"for over a minute %s has been stuck on %q, but its status says %s", name, failure.cause, failure.shown)
		}
	}
	switch fact := e.Fact.(type) {
	case model.Command:
		for _, name := range append(slices.Collect(maps.Keys(w.hidden)), fact.Target) {
			w.update(name, e.At)
		}
	case status.Application:
		w.update(fact.Name, e.At)
	case sim.Change:
		if fact.Kind == kind.Pod && model.IsOperators(fact.Object()) {
			w.update(applicationOf(fact.Object()), e.At)
		}
	case judge.Settled:
		if fact.Restless == "" {
			w.checkAtRest()
		} else {
			w.check.Skip(invariant.Unsettled)
		}
	}
}

func (w *statusWatch) update(name string, now time.Duration) {
	app := w.applications[name]
	shown, _ := w.status.Application(name)
	failing := app != nil && !app.Removed && app.cause != "" && w.charmCanRun(app)
	if !failing || (isFailure(shown.Status) && strings.Contains(shown.Status.Message, app.cause)) {
		delete(w.hidden, name)
		return
	}
	failure, known := w.hidden[name]
	if !known || (failure.outranked && failure.shown != shown.Status) {
		failure = hiddenFailure{since: now}
	}
	failure.outranked = failure.outranked || (isFailure(shown.Status) && w.hindrance(app) == nameTaken)
	failure.cause, failure.shown = app.cause, shown.Status
	w.hidden[name] = failure
}

// charmCanRun is false of a podspec application with no operator yet: nothing has failed until its charm has tried.
func (w *statusWatch) charmCanRun(app *application) bool {
	operator := sim.Lookup[*corev1.Pod](w.Objects, status.ModelName, app.operatorName()+"-0")
	return app.charm.Sidecar || (operator != nil && w.OwnerOf(operator) == app.Owner && kind.PodReady(operator))
}

func isFailure(i status.Info) bool { return i.Current == status.Error || i.Current == status.Blocked }

func isProgress(i status.Info) bool {
	return i.Current == status.Maintenance || (i.Current == status.Waiting && slices.Contains(progressMessages, i.Message))
}

// checkAtRest runs when nothing is under way, so any claim that something is must be stale.
func (w *statusWatch) checkAtRest() {
	for _, app := range w.all() {
		shown, exists := w.status.Application(app.Name)
		if !exists || app.Removed {
			continue
		}
		if w.hindrance(app) != "" && app.cause == "" {
			w.judgeHindered(app, w.check)
			continue
		}
		// What a charm's own code says of itself is its own affair, unless it claims that something is under way.
		modelled := !app.charm.RunsCode()
		allReady, worst := true, status.Unknown
		for _, u := range w.status.Units(app.Name) {
			involves := []string{"unit " + u.Name(), "hook of " + u.Name()}
			pod := w.podOf(u)
			ready := pod != nil && kind.PodReady(pod)
			allReady, worst = allReady && ready, moreSevere(worst, u.Workload.Current)
			switch {
			case isProgress(u.Workload) && app.tasked:
				w.check.Excuse(taskedStatus)
			case isProgress(u.Workload):
				w.check.Breach("stale-progress", app.Name, involves, "nothing is under way, but %s still says %s", u.Name(), u.Workload)
			case !ready && u.Workload.Current == status.Active:
				w.check.Breach("false-health", app.Name, involves, "%s says it is active, but has no ready pod", u.Name())
			case ready && app.cause == "" && ((modelled && isFailure(u.Workload)) || u.Workload.Current == status.Terminated):
				w.check.Breach("stale-failure", app.Name, involves, "%s has a ready pod, but still says %s", u.Name(), u.Workload)
			case ready && app.cause == "" && modelled && u.Agent.Current == status.Idle && u.Workload != app.statusAtRest(u):
				w.check.Breach("not-the-charms", app.Name, involves, "%s says %s, but its charm has set %s", u.Name(), u.Workload, app.statusAtRest(u))
			case ready && u.Address != pod.Status.PodIP:
				w.check.Breach("wrong-address", app.Name, involves, "%s shows the address %q, but its pod has %s", u.Name(), u.Address, pod.Status.PodIP)
			default:
				w.check.Held()
			}
		}
		address := ""
		if service, ok := w.own(app, kind.Service, app.Name).(*corev1.Service); ok {
			address = service.Spec.ClusterIP
		}
		switch involves := []string{"application " + app.Name}; {
		case isProgress(shown.Status) && app.tasked:
			w.check.Excuse(taskedStatus)
		case isProgress(shown.Status):
			w.check.Breach("stale-progress", app.Name, involves, "nothing is under way, but %s still says %s", app.Name, shown.Status)
		case modelled && allReady && app.cause == "" && isFailure(shown.Status):
			w.check.Breach("stale-failure", app.Name, involves, "nothing is wrong with %s, but it still says %s", app.Name, shown.Status)
		case modelled && allReady && app.cause == "" && shown.Status.Current != worst:
			w.check.Breach("not-the-charms", app.Name, involves, "%s says %s, but the worst of its units is %s", app.Name, shown.Status, worst)
		case shown.Address != address && len(app.edited) == 0:
			w.check.Breach("wrong-address", app.Name, involves, "%s shows the address %q, but its Service has %q", app.Name, shown.Address, address)
		default:
			w.check.Held()
		}
	}
}

// statusAtRest is what the charm has set for a unit that has started.
func (app *application) statusAtRest(u status.Unit) status.Info {
	if message := app.charm.Hints.FollowersWait; message != "" && !u.Leader {
		return status.Info{Current: status.Waiting, Message: message}
	}
	return status.Info{Current: status.Active}
}

func moreSevere(a, b status.Value) status.Value {
	if order := status.BySeverity(); slices.Index(order, b) < slices.Index(order, a) {
		return b
	}
	return a
}
