package sim_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

// distinctDigests checks that each edit gives a digest of its own, whatever the two states share in memory.
func distinctDigests[T kind.Object](t *testing.T, old T, edits map[string]func(T)) {
	t.Helper()
	digestOf := func(edit func(T), next T) uint64 {
		w := simtest.New(t, 1)
		edit(next)
		w.Publish(simtest.User, sim.Change{Op: sim.Modified, Kind: kind.Of(old), Old: old, New: next})
		return w.Digest()
	}
	seen := map[uint64]string{digestOf(func(T) {}, old): "no edit"}
	for name, edit := range edits {
		digest := digestOf(edit, old.DeepCopyObject().(T))
		if other, repeated := seen[digest]; repeated {
			t.Errorf("%s and %s have the same digest", name, other)
		}
		seen[digest] = name
		simtest.Equal(t, name+" on a shallow copy", digestOf(edit, kind.ShallowCopy(old)), digest)
	}
}

func TestTheDigestTellsChangesOfAPodApart(t *testing.T) {
	old := simtest.Pod("a")
	old.Labels, old.Annotations = map[string]string{"a": "1"}, map[string]string{"a": "1"}
	distinctDigests(t, old, map[string]func(*corev1.Pod){
		"a label":        func(p *corev1.Pod) { p.Labels = map[string]string{"a": "2"} },
		"no labels":      func(p *corev1.Pod) { p.Labels = nil },
		"an annotation":  func(p *corev1.Pod) { p.Annotations = map[string]string{"a": "2"} },
		"no annotations": func(p *corev1.Pod) { p.Annotations = nil },
		"a finalizer":    func(p *corev1.Pod) { p.Finalizers = []string{"a"} },
		"the spec":       func(p *corev1.Pod) { p.Spec.NodeName = "a" },
		"the status":     func(p *corev1.Pod) { p.Status.PodIP = "a" },
	})
}

func TestTheDigestTellsChangesOfASliceApart(t *testing.T) {
	edits := map[string]func(*discoveryv1.EndpointSlice){}
	for _, addresses := range []string{"abc", "", "ab", "ac", "bc", "a", "c", "abcc", "aabc", "abbc", "axc", "cba"} {
		edits["the addresses "+addresses] = func(slice *discoveryv1.EndpointSlice) {
			slice.Endpoints = nil
			for _, address := range addresses {
				slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{string(address)}})
			}
		}
	}
	old := &discoveryv1.EndpointSlice{}
	edits["the addresses abc"](old)
	delete(edits, "the addresses abc")
	edits["a port"] = func(slice *discoveryv1.EndpointSlice) { slice.Ports = []discoveryv1.EndpointPort{{}} }
	distinctDigests(t, old, edits)
}
