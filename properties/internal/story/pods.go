package story

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// stuckPods shows why the newest pod that is not ready is so, once the world has settled, and what became of anything
// that it says it lacks.
func (t *teller) stuckPods() {
	if !t.settled {
		return
	}
	stuck := t.objects(func(l *life) bool {
		pod, ok := l.last.(*corev1.Pod)
		isConcerned := slices.Contains(t.named.objects, l) || (t.violation.Owner != "" && t.isOwners(l))
		return ok && isConcerned && !l.gone && !kind.PodReady(pod) && pod.Status.Phase != corev1.PodSucceeded
	})
	for _, l := range first(1, stuck) {
		pod, _ := l.last.(*corev1.Pod)
		last, why := l.changes[len(l.changes)-1], waitsFor(pod)
		if why == "" && l.warning >= 0 {
			last, why = l.warning, warning(t.events[l.warning])
		} else if t.events[last].By.Role == sim.Cluster && last != l.born && last != l.ending {
			t.texts[last] = strings.TrimSuffix(l.name+" is not ready: "+why, ": ")
		}
		t.show(last)
		for _, lacked := range first(2, t.objectsIn(why, true)) {
			t.object(lacked)
		}
		t.follow(l.born)
	}
}

// waitsFor returns why a pod is not scheduled or a container of it does not run, if it says.
func waitsFor(pod *corev1.Pod) string {
	if c := kind.PodCondition(pod, corev1.PodScheduled); c != nil && c.Status == corev1.ConditionFalse {
		return c.Reason + ": " + c.Message
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && waiting.Message != "" {
			return waiting.Reason + ": " + waiting.Message
		}
	}
	return ""
}

// warning returns what a Kubernetes Event says. It is empty for any other event.
func warning(e sim.Event) string {
	c, _ := e.Fact.(sim.Change)
	event, ok := c.New.(*corev1.Event)
	if !ok || event.Type != corev1.EventTypeWarning {
		return ""
	}
	return strings.ToLower(event.InvolvedObject.Kind) + "/" + event.InvolvedObject.Name + " has the warning " + event.Reason + ": " + event.Message
}
