package memory_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

// start's world also fails any test in which a stored object is changed in place.
func start(t *testing.T) simtest.World {
	t.Helper()
	w, _ := simtest.WithServer(t, 1)
	return w
}

func creation(o kind.Object) sim.Request { return sim.Write(sim.VerbCreate, o) }

func update[T kind.Object](o T, change func(T)) sim.Request {
	return sim.Write(sim.VerbUpdate, simtest.With(o, change))
}

func through(subresource string, r sim.Request) sim.Request {
	r.Subresource = subresource
	return r
}

func patch(o kind.Object, how types.PatchType, body string) sim.Request {
	r := simtest.On(sim.VerbPatch, o)
	r.PatchType, r.Patch = how, []byte(body)
	return r
}

func TestWhatIsNotImplementedSaysSo(t *testing.T) {
	w := start(t)
	pod := simtest.Create(w, simtest.Pod("a"))
	for name, r := range map[string]sim.Request{
		"log": through("log", simtest.On(sim.VerbGet, pod)),
	} {
		simtest.Refused(t, name, w.Try(r), simtest.IsNotImplemented)
	}
}

func TestADryRunStoresNothing(t *testing.T) {
	w := start(t)
	m := simtest.Create(w, simtest.ConfigMap("a"))
	before := w.Digest()
	for _, r := range []sim.Request{creation(simtest.ConfigMap("b")), update(m, func(m *corev1.ConfigMap) { m.Data = nil }), sim.Deletion(m)} {
		r.DryRun = true
		w.Must(r)
		simtest.Equal(t, "trace after "+r.String(), w.Digest(), before)
	}
}

func TestLaterRequestsLeaveStoredObjectsAlone(t *testing.T) {
	w := start(t)
	stored := simtest.Create(w, simtest.Service("a", corev1.ServiceTypeNodePort))
	before := stored.DeepCopy()
	// A shallow copy shares its ports with the store, and the new type drops their node ports.
	shallow := kind.ShallowCopy(stored)
	shallow.Spec.Type = corev1.ServiceTypeClusterIP
	w.Must(sim.Write(sim.VerbUpdate, shallow))
	w.Must(sim.Deletion(stored))
	simtest.Equal(t, "unchanged", kind.Same(stored, before), true)
}
