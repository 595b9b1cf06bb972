package controllers

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/event"
	"github.com/squall/squall/sim/internal/scheduling"
	"github.com/squall/squall/sim/kind"
)

// scheduler decides on the world's own objects, since the real one never loses sight of a pod that it has placed.
var scheduler = controller{
	name:     "scheduler",
	kind:     kind.Pod,
	concerns: unscheduled,
	sync:     func(s session, o kind.Object) error { return schedule(s, o.(*corev1.Pod)) },
	watch: func(v *view, q *queue) {
		v.ledger = scheduling.NewLedger(q.world.Objects(), q.add)
		v.Subscribe(kind.Claim, func(c sim.Change) {
			for _, pod := range v.podsUsing(c.Object()) {
				q.addObject(pod)
			}
		})
	},
}

// unscheduled reports whether a pod waits for the default scheduler.
func unscheduled(o kind.Object) bool {
	pod := o.(*corev1.Pod)
	return pod.Spec.NodeName == "" && active(pod) && len(pod.Spec.SchedulingGates) == 0 &&
		pod.Spec.SchedulerName == corev1.DefaultSchedulerName
}

func schedule(s session, pod *corev1.Pod) error {
	pod = sim.Lookup[*corev1.Pod](s.World().Objects(), pod.Namespace, pod.Name)
	if pod == nil || !unscheduled(pod) {
		return nil
	}
	decision := s.ledger.Place(pod, s.World().Rand("placement"))
	switch {
	case decision.Node == "":
		return reportUnschedulable(s, pod, decision)
	case len(decision.Bindings) > 0:
		return startBindings(s, decision)
	}
	_, err := s.Do(sim.Request{
		Verb: sim.VerbCreate, Kind: kind.Pod, Namespace: pod.Namespace, Name: pod.Name, Subresource: "binding",
		Object: &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
			Target:     corev1.ObjectReference{Kind: kind.Node.Kind, Name: decision.Node},
		},
	})
	return err
}

// startBindings tells the binder and the provisioner what to do. The pod is placed again when its claims change.
func startBindings(s session, decision scheduling.Decision) error {
	for _, b := range decision.Bindings {
		var err error
		switch {
		case b.Volume == nil && !volumehelpers.IsDelayBindingProvisioning(b.Claim):
			claim := kind.ShallowCopy(b.Claim)
			claim.Annotations = with(claim.Annotations, volumehelpers.AnnSelectedNode, decision.Node)
			err = s.update(claim)
		case b.Volume != nil && b.Volume.Spec.ClaimRef == nil:
			err = s.update(reservedFor(b.Claim, b.Volume))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func reportUnschedulable(s session, pod *corev1.Pod, decision scheduling.Decision) error {
	// Nearly every pod with a new claim waits for a moment, and an Event for each would slow all searches.
	if !decision.Passing {
		event.Warn(s.Actor, pod, "FailedScheduling", decision.Obstacle)
	}
	for _, victim := range decision.Victims {
		if err := preempt(s, victim, pod, decision.Nominated); err != nil {
			return err
		}
	}
	before := kind.PodCondition(pod, corev1.PodScheduled)
	if before != nil && before.Message == decision.Obstacle && pod.Status.NominatedNodeName == decision.Nominated {
		return nil
	}
	pod = kind.ShallowCopy(pod)
	pod.Status.NominatedNodeName = decision.Nominated
	kind.SetPodCondition(&pod.Status, corev1.PodCondition{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, ObservedGeneration: pod.Generation,
		Reason: corev1.PodReasonUnschedulable, Message: decision.Obstacle,
	}, s.World().Time())
	return s.updateStatus(pod)
}

func preempt(s session, victim, by *corev1.Pod, node string) error {
	current := sim.Lookup[*corev1.Pod](s.World().Objects(), victim.Namespace, victim.Name)
	if current == nil || current.UID != victim.UID || kind.Terminating(current) {
		return nil
	}
	marked := kind.ShallowCopy(current)
	kind.SetPodCondition(&marked.Status, corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, ObservedGeneration: marked.Generation,
		Reason:  corev1.PodReasonPreemptionByScheduler,
		Message: corev1.DefaultSchedulerName + ": preempting to accommodate a higher priority pod",
	}, s.World().Time())
	if err := s.updateStatus(marked); err != nil {
		return err
	}
	event.Note(s.Actor, current, "Preempted", fmt.Sprintf("Preempted by pod %s on node %s", by.UID, node))
	return s.delete(current)
}
