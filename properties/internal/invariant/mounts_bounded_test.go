package invariant_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/properties/internal/invariant"
	. "github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
)

func TestMountsBounded(t *testing.T) {
	then := func(second sim.Mounts) func(w *web) {
		return func(w *web) {
			w.Publish(Cluster, sim.Mounts{Node: "a", Entries: 44})
			w.Publish(Cluster, second)
		}
	}
	restart := func(propagation corev1.MountPropagationMode) func(w *web) {
		return func(w *web) {
			plugin := corev1.Container{Name: "plugin", VolumeMounts: []corev1.VolumeMount{{MountPropagation: &propagation}}}
			Add(w.Trace, Cluster, &corev1.Pod{ObjectMeta: Named("csi"), Spec: corev1.PodSpec{Containers: []corev1.Container{plugin}}})
			Edit(w.Trace, Cluster, "csi", func(p pod) {
				p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "plugin", RestartCount: 1}}
			})
		}
	}
	cases{
		"a restart with shared mounts": {Held, restart(corev1.MountPropagationBidirectional)},
		"a restart with private ones":  {Unseen, restart(corev1.MountPropagationNone)},
		"growth with a restart":        {"grew", then(sim.Mounts{Node: "a", Entries: 48, Restart: true})},
		"growth with a first start":    {Unseen, then(sim.Mounts{Node: "a", Entries: 48})},
		"a restart that adds none":     {Unseen, then(sim.Mounts{Node: "a", Entries: 44, Restart: true})},
		"another node's table":         {Unseen, then(sim.Mounts{Node: "b", Entries: 48, Restart: true})},
	}.test(t, invariant.MountsBounded())
}
