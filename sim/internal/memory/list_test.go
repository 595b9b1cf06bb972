package memory_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func TestSelectors(t *testing.T) {
	w := start(t)
	simtest.Create(w, simtest.Namespace("other"))
	web := labels.Set{"app": "web"}
	simtest.Create(w, simtest.With(simtest.Pod("c"), func(p *corev1.Pod) { p.Namespace, p.Labels = "other", web }))
	simtest.Create(w, simtest.With(simtest.Pod("b"), func(p *corev1.Pod) { p.Spec.NodeName = "node" }))
	simtest.Create(w, simtest.With(simtest.Pod("a"), func(p *corev1.Pod) { p.Labels = web }))
	list := func(r sim.Request) []string {
		r.Verb, r.Kind = sim.VerbList, kind.Pod
		return simtest.Names(w.Must(r).Items)
	}
	simtest.Sequence(t, "namespace", list(sim.Request{Namespace: "default"}), "a", "b")
	simtest.Sequence(t, "label", list(sim.Request{Labels: web.AsSelector()}), "a", "c")
	simtest.Sequence(t, "field", list(sim.Request{Fields: fields.OneTermEqualSelector("spec.nodeName", "node")}), "b")
	simtest.Refused(t, "unknown field", w.Try(sim.Request{Verb: sim.VerbList, Kind: kind.Pod, Fields: fields.OneTermEqualSelector("spec.other", "")}), apierrors.IsBadRequest)
	simtest.Refused(t, "future version", w.Try(sim.Request{Verb: sim.VerbList, Kind: kind.Pod, ResourceVersion: "999"}), apierrors.IsTimeout)
}
