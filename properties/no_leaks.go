package properties

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// NoLeaks returns the invariant that removal is complete.
func NoLeaks() Invariant {
	return Invariant{
		Name:    "no-leaks",
		Promise: "Removal leaves no object, worker or queued job behind, except storage that the user kept",
		Watch: func(h *judge.History, report judge.Report) func(sim.Event) {
			w := &leakWatch{History: h, report: report, workers: map[workerName]int{}, jobs: map[string]*judge.Owner{}}
			return w.observe
		},
	}
}

type leakWatch struct {
	*judge.History
	report judge.Report
	// workers counts, since a leaked worker and its successor have the same name.
	workers map[workerName]int
	jobs    map[string]*judge.Owner
}

type workerName struct{ name, owner string }

func (w *leakWatch) observe(e sim.Event) {
	switch fact := e.Fact.(type) {
	case sim.Worker:
		name := workerName{fact.Name, fact.Owner}
		if fact.Running {
			w.workers[name]++
		} else if w.workers[name]--; w.workers[name] == 0 {
			delete(w.workers, name)
		}
	case sim.Job:
		if w.jobs[fact.Name] = w.Latest(fact.Owner); !fact.Queued {
			delete(w.jobs, fact.Name)
		}
	case judge.Settled:
		if fact.Restless == "" {
			w.checkObjects()
			w.checkWork()
		}
	}
}

func (w *leakWatch) checkObjects() {
	for _, o := range w.Objects.List(nil) {
		owner := w.OwnerOf(o)
		if owner == nil && kind.Of(o) == kind.Claim {
			owner = w.Latest(w.NameOf(o)) // No pod ever mounted it.
		}
		if owner != nil && w.leaked(o, owner) {
			w.report.Breach("object", owner.Name, judge.Names(o), "%s is still there, though its removal was asked for", sim.KeyOf(o))
		}
	}
}

func (w *leakWatch) leaked(o kind.Object, owner *judge.Owner) bool {
	switch o := o.(type) {
	case *corev1.PersistentVolumeClaim:
		return w.Asked.ToDelete(owner, o)
	case *corev1.PersistentVolume:
		// A volume is judged by its claim, unless it has outlived that.
		return o.Status.Phase == corev1.VolumeReleased && o.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
	}
	return owner.Removed
}

func (w *leakWatch) checkWork() {
	for _, worker := range slices.SortedFunc(maps.Keys(w.workers), func(a, b workerName) int { return strings.Compare(a.name, b.name) }) {
		if owner := w.Latest(worker.owner); owner != nil && (owner.Removed || w.workers[worker] > 1) {
			w.report.Breach("worker", owner.Name, []string{worker.name}, "the worker %s runs on for an application that was removed", worker.name)
		}
	}
	for _, job := range slices.Sorted(maps.Keys(w.jobs)) {
		if owner := w.jobs[job]; owner != nil && owner.Removed {
			w.report.Breach("job", owner.Name, []string{job}, "%s is still queued, though %s was removed", job, owner.Name)
		}
	}
}
