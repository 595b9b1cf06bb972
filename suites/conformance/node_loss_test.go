package conformance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/suites/internal/realtest"
)

// loseNode cordons a node and powers it off. It returns the node's taints and its pods' fates, before and after
// the default toleration ends.
func loseNode(t *testing.T, w *sim.World) (seen []string) {
	defer w.Close()
	c := must(cluster.Start(w))
	look := func(after time.Duration) {
		w.RunFor(after)
		var lines []string
		for _, taint := range sim.Lookup[*corev1.Node](w.Objects(), "", "node-1").Spec.Taints {
			lines = append(lines, taint.ToString())
		}
		for _, pod := range sim.Only[*corev1.Pod](w.Objects().List(kind.Pod)) {
			line := fmt.Sprint(pod.Name, " ", kind.PodCondition(pod, corev1.PodReady).Status, " ", kind.Terminating(pod))
			if target := kind.PodCondition(pod, corev1.DisruptionTarget); target != nil {
				line += " " + target.Reason + ": " + target.Message
			}
			lines = append(lines, line)
		}
		seen = append(seen, fmt.Sprint(slices.Sorted(slices.Values(lines))))
	}
	for name, seconds := range map[string]int64{"hasty": 0, "usual": 300} {
		must(w.Do(tester, sim.Write(sim.VerbCreate, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name},
			Spec: corev1.PodSpec{
				NodeName: "node-1", Containers: []corev1.Container{{Name: "c", Image: "c"}},
				Tolerations: []corev1.Toleration{{
					Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: &seconds,
				}},
			},
		})))
	}
	node := sim.Lookup[*corev1.Node](w.Objects(), "", "node-1").DeepCopy()
	node.Spec.Unschedulable = true
	must(w.Do(tester, sim.Write(sim.VerbUpdate, node)))
	w.RunFor(10 * time.Second)
	realtest.Require(t, c.PowerOff(node.Name))
	look(5 * time.Minute)
	look(2 * time.Minute)
	return seen
}

func TestALostNodeIsTaintedAndEmptiedAsByTheRealControllers_Long(t *testing.T) {
	actual := loseNode(t, must(realtest.Server(t, envtest.Options{ControlPlane: true}).NewWorld(sim.Options{Seed: 1})))
	simulated := loseNode(t, sim.New(sim.Options{Seed: 1}))
	if !slices.Equal(simulated, actual) || actual[0] == actual[1] {
		t.Errorf("simulated:\n%q\nreal:\n%q", simulated, actual)
	}
}
