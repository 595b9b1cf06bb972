package hosted

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/kind"
)

// written is a hand-written trace of a controller whose users create ConfigMaps and Deployments.
type written struct {
	*tracetest.Trace
	instance *instance
}

var (
	user       = tracetest.User
	controller = tracetest.Subject
)

func newTrace(t *testing.T) written {
	s := &Subject{
		Config:  Config{Namespace: tracetest.Namespace}.withDefaults(),
		objects: []sample{{key: sim.Key{Kind: kind.ConfigMap}}, {key: sim.Key{Kind: kind.Deployment}}},
	}
	w := written{tracetest.New(t), s.New().(*instance)}
	w.instance.host = &host.Host{}
	w.instance.ledger = newLedger(w.Judge.History, s)
	w.instance.watch(w.Judge)
	return w
}

// create has the user create the ConfigMap web in a namespace.
func (w written) create(namespace string) *corev1.ConfigMap {
	return tracetest.Add(w.Trace, user, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: namespace}})
}

// cases maps what happens to the outcome that it must have.
type cases map[string]struct {
	want  string
	write func(w written)
}

func (all cases) test(t *testing.T, invariant string) {
	for name, c := range all {
		t.Run(name, func(t *testing.T) {
			w := newTrace(t)
			c.write(w)
			w.Want(invariant, c.want)
		})
	}
}
