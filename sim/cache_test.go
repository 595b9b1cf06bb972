package sim_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func TestCacheAndIndexFollowChanges(t *testing.T) {
	w := served(t)
	cache := w.Objects()
	b := simtest.Create(w, simtest.ConfigMap("b"))
	index := cache.Index(kind.ConfigMap, func(o kind.Object) []string { return []string{o.(*corev1.ConfigMap).Data["key"]} })
	var counts []int
	cache.Subscribe(kind.ConfigMap, func(sim.Change) { counts = append(counts, index.Count("value")) })
	a := simtest.Create(w, simtest.ConfigMap("a"))
	simtest.Create(w, simtest.Pod("a"))
	simtest.Sequence(t, "everything", simtest.Names(cache.List(nil)), "default", "a", "b", "a")
	simtest.Sequence(t, "indexed", simtest.Names(index.Get("value")), "a", "b")

	b = simtest.Edit(w, b, func(m *corev1.ConfigMap) { m.Data["key"] = "other" })
	w.Must(sim.Deletion(a))
	simtest.Sequence(t, "under the new term", index.Get("other"), kind.Object(b))
	simtest.Sequence(t, "counts that a subscriber saw", counts, 2, 1, 0)
	simtest.Equal(t, "lookup", sim.Lookup[*corev1.ConfigMap](cache, "default", "b"), b)
	simtest.Equal(t, "lookup of a deleted object", sim.Lookup[*corev1.ConfigMap](cache, "default", "a"), nil)
}

func TestAnIndexOfMetadataIsAskedOnlyWhenThatChanges(t *testing.T) {
	w, asked := served(t), 0
	index := w.Objects().IndexMetadata(kind.ConfigMap, func(o kind.Object) []string {
		asked++
		return []string{o.GetLabels()["a"]}
	})
	m := simtest.Create(w, simtest.ConfigMap("a"))
	m = simtest.Edit(w, m, func(m *corev1.ConfigMap) { m.Labels = map[string]string{"a": "1"} })
	simtest.Equal(t, "under the new label", index.Count("1"), 1)

	m, asked = kind.ShallowCopy(m), 0
	m.Data = nil
	stored := w.Must(sim.Write(sim.VerbUpdate, m)).Object
	simtest.Equal(t, "times asked after a change of data", asked, 0)
	simtest.Sequence(t, "indexed", index.Get("1"), stored)
}
