package controllers

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var scheduler = controller{
	name:     "scheduler",
	kind:     kind.Pod,
	concerns: unscheduled,
	sync:     func(s session, o kind.Object) error { return schedule(s, o.(*corev1.Pod)) },
	watch: func(v *view, q *queue) {
		v.Subscribe(kind.Node, func(sim.Change) { q.addEach(v.podsByNode.Get("")) })
		v.Subscribe(kind.Claim, func(c sim.Change) {
			for _, pod := range v.podsUsing(c.Object()) {
				q.addObject(pod)
			}
		})
	},
}

func unscheduled(o kind.Object) bool {
	return o.(*corev1.Pod).Spec.NodeName == "" && !kind.Terminating(o)
}

func schedule(s session, pod *corev1.Pod) error {
	if !unscheduled(pod) {
		return nil
	}
	node, obstacle := place(s.view, pod)
	if obstacle == "" {
		_, err := s.Do(sim.Request{
			Verb: sim.VerbCreate, Kind: kind.Pod, Namespace: pod.Namespace, Name: pod.Name, Subresource: "binding",
			Object: &corev1.Binding{
				ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
				Target:     corev1.ObjectReference{Kind: kind.Node.Kind, Name: node},
			},
		})
		return err
	}
	if before := kind.PodCondition(pod, corev1.PodScheduled); before != nil && before.Message == obstacle {
		return nil
	}
	pod = kind.ShallowCopy(pod)
	kind.SetPodCondition(&pod.Status, corev1.PodCondition{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: obstacle,
	}, s.World().Time())
	return s.updateStatus(pod)
}

// place returns the emptiest node that can take the pod, or else why none can.
func place(v *view, pod *corev1.Pod) (node, obstacle string) {
	for _, name := range kind.PodClaims(pod) {
		switch claim := sim.Lookup[*corev1.PersistentVolumeClaim](v.Cache, pod.Namespace, name); {
		case claim == nil:
			return "", fmt.Sprintf("persistentvolumeclaim %q not found", name)
		case kind.Terminating(claim):
			return "", fmt.Sprintf("persistentvolumeclaim %q is being deleted", name)
		case claim.Status.Phase != corev1.ClaimBound:
			return "", "pod has unbound immediate PersistentVolumeClaims"
		}
	}
	nodes, pinned := sim.Only[*corev1.Node](v.List(kind.Node)), pinnedNode(pod)
	for _, candidate := range nodes {
		allowed := candidate.Name == pinned || (pinned == "" && !candidate.Spec.Unschedulable)
		if allowed && nodeReady(candidate) && matchesNodeSelector(&pod.Spec, candidate) &&
			(node == "" || v.podsByNode.Count(candidate.Name) < v.podsByNode.Count(node)) {
			node = candidate.Name
		}
	}
	if node == "" {
		return "", fmt.Sprintf("0/%d nodes are available", len(nodes))
	}
	return node, ""
}

func nodeReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func matchesNodeSelector(spec *corev1.PodSpec, node *corev1.Node) bool {
	return labels.ValidatedSetSelector(spec.NodeSelector).Matches(labels.Set(node.Labels))
}

// pinnedNode returns the node that a pod is on, or the one that its DaemonSet made it for.
func pinnedNode(pod *corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return pod.Spec.NodeName
	}
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}
