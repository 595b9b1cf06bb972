package juju

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// showCrashWithin is shorter than the kubelet's first back-off.
const showCrashWithin = 9 * time.Second

// crashWatch holds a unit whose container waits out a back-off to showing an error.
type crashWatch struct {
	*ledger
	check *judge.Check
	// since holds when each pod began to wait, and shown the provider ids whose units have had an error.
	since map[string]time.Duration
	shown map[string]bool
	// hampered says that a fault which can hold up Juju itself has struck since the world last settled.
	hampered bool
}

// sparesJuju names the faults that strike only containers.
var sparesJuju = []string{"crash-loop", "hook-kill", "slow-stop", "map-reorder", "container-restart", "slow-start", "leader-change"}

func (w *crashWatch) observe(e sim.Event) {
	switch fact := e.Fact.(type) {
	case sim.Strike:
		w.hampered = w.hampered || !slices.Contains(sparesJuju, fact.Fault)
	case model.Command:
		w.hampered = w.hampered || fact.Verb == model.UpgradeController
	case judge.Settled:
		w.hampered = w.hampered && fact.Restless != ""
	case status.Unit:
		if fact.Workload.Current == status.Error || fact.Life != status.Alive {
			w.shown[fact.ProviderID] = true
		}
	case sim.Change:
		if pod, ok := fact.Object().(*corev1.Pod); ok && !model.IsOperators(pod) {
			w.podChanged(pod, fact.New != nil && !kind.Terminating(pod) && backsOff(pod), e.At)
		}
	}
}

func backsOff(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.State.Waiting.Reason == "CrashLoopBackOff"
	})
}

func (w *crashWatch) podChanged(pod *corev1.Pod, waits bool, now time.Duration) {
	since, waited := w.since[pod.Name]
	if waits && !waited {
		w.since[pod.Name] = now
	}
	if waits || !waited {
		return
	}
	shown := w.shown[pod.Name] || w.shown[string(pod.UID)]
	delete(w.since, pod.Name)
	delete(w.shown, pod.Name)
	delete(w.shown, string(pod.UID))
	app := w.applications[applicationOf(pod)]
	if app == nil || app.Removed || app.Owner != w.OwnerOf(pod) || now-since < showCrashWithin {
		return
	}
	for _, u := range w.status.Units(app.Name) {
		switch {
		case u.Life != status.Alive || (u.ProviderID != pod.Name && u.ProviderID != string(pod.UID)):
		case shown || u.Workload.Current == status.Error:
			w.check.Held()
		case w.hampered:
			w.check.Excuse("a fault may have held Juju up")
		default:
			w.check.Breach("hidden-crash", app.Name, append(judge.Names(pod), "unit "+u.Name()),
				"pod %s was in CrashLoopBackOff for %s, but %s says %s", pod.Name, (now - since).Round(time.Second), u.Name(), u.Workload)
		}
	}
}
