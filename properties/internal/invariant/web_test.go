package invariant_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/properties/internal/judge"
	. "github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim/kind"
)

type (
	pod     = *corev1.Pod
	claim   = *corev1.PersistentVolumeClaim
	service = *corev1.Service
)

// web is a trace with one owner, whose user has asked only for what the fields say.
type web struct {
	*Trace
	owner           *judge.Owner
	destroysStorage bool
	setField        string
}

func (w *web) ToDelete(*judge.Owner, claim) bool { return w.destroysStorage }
func (w *web) Released(*judge.Owner, claim) bool { return w.destroysStorage }

func (w *web) ToSet(_ *judge.Owner, _ kind.Object, path string) bool { return path == w.setField }

// begin starts a new life of the owner.
func (w *web) begin() {
	w.Step()
	w.owner = w.Judge.History.Begin(judge.ID{Name: "web"}, w.Seq, 2)
}

// deploy adds a StatefulSet of one pod, which mounts data-web-0.
func (w *web) deploy() {
	w.AddSet(2, "data")
	w.AddPod("web-0", "data-web-0")
}

// undeploy leaves the claim.
func (w *web) undeploy() {
	w.owner.Removed = true
	Remove[pod](w.Trace, Cluster, "web-0")
	Remove[*appsv1.StatefulSet](w.Trace, Subject, "web")
}

// cases maps what happens to the outcome that it must have.
type cases map[string]struct {
	want  string
	write func(w *web)
}

func (all cases) test(t *testing.T, invariant judge.Invariant) {
	for name, c := range all {
		t.Run(name, func(t *testing.T) {
			w := &web{Trace: New(t)}
			w.Judge.History.NameOf = func(o kind.Object) judge.ID { return judge.ID{Name: o.GetLabels()[NameLabel]} }
			w.Judge.History.Asked = w
			w.Judge.Add(invariant)
			w.begin()
			c.write(w)
			w.Want(invariant.Name, c.want)
		})
	}
}

// deployed starts a case with the owner deployed.
func deployed(write func(w *web)) func(w *web) {
	return func(w *web) {
		w.deploy()
		write(w)
	}
}
