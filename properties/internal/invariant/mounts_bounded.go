package invariant

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// MountsBounded returns the invariant that restarts leak no mounts.
func MountsBounded() judge.Invariant {
	return judge.Invariant{
		Name:    "mounts-bounded",
		Promise: "A node's mount table does not grow with container restarts",
		Watch: func(_ *judge.History, check *judge.Check) func(sim.Event) {
			w := &mountWatch{check: check, entries: map[string]int{}, grew: map[string]bool{}}
			return w.observe
		},
	}
}

type mountWatch struct {
	check *judge.Check
	// entries holds the size of each node's table, and grew the pods whose restarts have added to one.
	entries map[string]int
	grew    map[string]bool
}

func (w *mountWatch) observe(e sim.Event) {
	switch fact := e.Fact.(type) {
	case sim.Mounts:
		if before, known := w.entries[fact.Node]; known && fact.Restart && fact.Entries > before {
			w.grew[fact.Pod] = true
			w.check.Breach("grew", "", []string{"node " + fact.Node, "pod/" + fact.Pod},
				"a restart of container %s in pod %s took the mount table of %s from %d entries to %d",
				fact.Container, fact.Pod, fact.Node, before, fact.Entries)
		}
		w.entries[fact.Node] = fact.Entries
	case sim.Change:
		// A restart that leaves the table alone shows only in the pod's status.
		before, wasPod := fact.Old.(*corev1.Pod)
		after, isPod := fact.New.(*corev1.Pod)
		if wasPod && isPod && !w.grew[after.Name] && sharingRestarts(after) > sharingRestarts(before) {
			w.check.Held()
		}
	}
}

// sharingRestarts counts the restarts of the containers whose mounts propagate to the host. No other can leak one.
func sharingRestarts(pod *corev1.Pod) (restarts int32) {
	propagates := func(m corev1.VolumeMount) bool {
		return m.MountPropagation != nil && *m.MountPropagation == corev1.MountPropagationBidirectional
	}
	for _, status := range pod.Status.ContainerStatuses {
		for i := range pod.Spec.Containers {
			if c := &pod.Spec.Containers[i]; c.Name == status.Name && slices.ContainsFunc(c.VolumeMounts, propagates) {
				restarts += status.RestartCount
			}
		}
	}
	return restarts
}
