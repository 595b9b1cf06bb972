package cluster_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func TestCascadingDeletion(t *testing.T) {
	for policy, want := range map[metav1.DeletionPropagation][]*kind.Kind{
		metav1.DeletePropagationBackground: {kind.Deployment, kind.ReplicaSet, kind.Pod},
		metav1.DeletePropagationForeground: {kind.Pod, kind.ReplicaSet, kind.Deployment},
		metav1.DeletePropagationOrphan:     {kind.Deployment},
	} {
		t.Run(string(policy), func(t *testing.T) {
			eachSeed(t, func(t *testing.T, w simtest.World) {
				var gone []*kind.Kind
				w.Objects().Subscribe(nil, func(c sim.Change) {
					if c.New == nil {
						gone = append(gone, c.Kind)
					}
				})
				send(w, simtest.Propagated(settled(w, simtest.Deployment("web", 1)), policy))
				simtest.Sequence(t, "order of going", gone, want...)
			})
		})
	}
}

func TestANewSetAdoptsOrphans(t *testing.T) {
	w, _ := start(t, 1)
	send(w, simtest.Propagated(settled(w, simtest.StatefulSet("db", 1)), metav1.DeletePropagationOrphan))
	orphan := pods(w)[0]
	set := settled(w, simtest.StatefulSet("db", 1))
	simtest.Equal(t, "the pod is kept", w.Has(orphan), true)
	simtest.Equal(t, "adopted", metav1.IsControlledBy(pods(w)[0], set), true)
}

func TestADependentGoesWithItsLastOwner(t *testing.T) {
	w, _ := start(t, 1)
	a, b, m := simtest.Create(w, simtest.ConfigMap("a")), simtest.Create(w, simtest.ConfigMap("b")), simtest.ConfigMap("dependent")
	for _, owner := range []*corev1.ConfigMap{a, b} {
		m.OwnerReferences = append(m.OwnerReferences, metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: owner.Name, UID: owner.UID})
	}
	m = settled(w, m)
	send(w, sim.Deletion(a))
	simtest.Equal(t, "owners", len(simtest.Current(w, m).OwnerReferences), 1)
	w.Must(sim.Deletion(b))
	settled(w, simtest.ConfigMap("b"))
	simtest.Equal(t, "kept by a namesake of its owner", w.Has(m), false)
}

func TestAnOwnerFromAnotherGroupIsNotTakenForALostOne(t *testing.T) {
	w, _ := start(t, 1)
	m := simtest.Create(w, simtest.With(simtest.ConfigMap("a"), func(m *corev1.ConfigMap) {
		m.OwnerReferences = []metav1.OwnerReference{{APIVersion: "serving.example/v1", Kind: "Service", Name: "a", UID: "a"}}
	}))
	w.Quiesce()
	simtest.Equal(t, "kept", w.Has(m), true)
}
