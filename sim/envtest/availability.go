package envtest

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const minReady = "minReadySeconds"

// unprovenFor returns how long a ready pod has yet to stay so, before its workload may count it as available.
func (t *timers) unprovenFor(pod *corev1.Pod) time.Duration {
	owner, ready := metav1.GetControllerOfNoCopy(pod), kind.PodCondition(pod, corev1.PodReady)
	if owner == nil || ready == nil || ready.Status != corev1.ConditionTrue {
		return 0
	}
	var least int32
	switch o := t.Get(sim.Key{Kind: kind.Named(owner.Kind), Namespace: pod.Namespace, Name: owner.Name}).(type) {
	case *appsv1.ReplicaSet:
		least = o.Spec.MinReadySeconds
	case *appsv1.StatefulSet:
		least = o.Spec.MinReadySeconds
	case *appsv1.DaemonSet:
		least = o.Spec.MinReadySeconds
	}
	return max(0, ready.LastTransitionTime.Add(seconds(least)).Sub(t.world.Time()))
}

// postdate has such a pod become ready in the real future. Its virtual date is so long ago that any wait would be over.
func (t *timers) postdate(o kind.Object) kind.Object {
	pod, isPod := o.(*corev1.Pod)
	if t == nil || !isPod || t.unprovenFor(pod) == 0 {
		return o
	}
	pod = kind.ShallowCopy(pod)
	shiftReadiness(pod, century)
	return pod
}

func restoreReadiness(pod *corev1.Pod) {
	ready := kind.PodCondition(pod, corev1.PodReady)
	if ready != nil && ready.LastTransitionTime.Sub(sim.Epoch()) >= century {
		shiftReadiness(pod, -century)
	}
}

func shiftReadiness(pod *corev1.Pod, by time.Duration) {
	pod.Status.Conditions = slices.Clone(pod.Status.Conditions)
	for i, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			pod.Status.Conditions[i].LastTransitionTime = metav1.NewTime(c.LastTransitionTime.Add(by))
		}
	}
}

func (t *timers) followPod(c sim.Change) {
	pod := c.Object().(*corev1.Pod)
	name, wait, left := timerName{pod.UID, minReady}, timerName{pod.UID, settling}, t.unprovenFor(pod)
	if c.New == nil || !kind.PodReady(pod) {
		t.stop(name)
		t.stop(wait)
		return
	}
	if left == 0 || t.running[name] != nil {
		return
	}
	since := kind.PodCondition(pod, corev1.PodReady).LastTransitionTime.UTC().Format(time.RFC3339)
	t.set(name, left, func() {
		patch := fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","lastTransitionTime":%q}]}}`, since)
		t.poke(sim.KeyOf(pod), "status", types.StrategicMergePatchType, patch)
	})
	t.running[wait] = t.world.AwaitPod(pod, t.world.Now()+left, nil)
}
