package scheduling

import (
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// Selects reports whether a pod's node selector and required node affinity allow a node.
func Selects(spec *corev1.PodSpec, node *corev1.Node) bool {
	if len(spec.NodeSelector) == 0 && spec.Affinity == nil {
		return true
	}
	// A term that cannot be parsed matches no node.
	matches, _ := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity).Match(node)
	return matches
}

// Tolerates reports whether the tolerations cover all of a node's taints that have one of these effects.
func Tolerates(tolerations []corev1.Toleration, node *corev1.Node, effects ...corev1.TaintEffect) bool {
	return untolerated(tolerations, node.Spec.Taints, effects...) == 0
}

func untolerated(tolerations []corev1.Toleration, taints []corev1.Taint, effects ...corev1.TaintEffect) (n int) {
	for i := range taints {
		if !slices.Contains(effects, taints[i].Effect) {
			continue
		}
		if !schedulinghelpers.TolerationsTolerateTaint(logr.Discard(), tolerations, &taints[i], false) {
			n++
		}
	}
	return n
}

// PinnedNode returns the node that a pod is on, or the only one that its affinity names, as a DaemonSet's does.
func PinnedNode(pod *corev1.Pod) string {
	if pod.Spec.NodeName != "" {
		return pod.Spec.NodeName
	}
	if names := namedNodes(&pod.Spec); len(names) == 1 {
		return names[0]
	}
	return ""
}

// namedNodes returns the nodes that a pod's required affinity allows by name, or nil if it is not limited so.
func namedNodes(spec *corev1.PodSpec) []string {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	required := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil || len(required.NodeSelectorTerms) == 0 {
		return nil
	}
	all := []string{}
	for _, term := range required.NodeSelectorTerms {
		var names []string
		for _, field := range term.MatchFields {
			switch {
			case field.Key != metav1.ObjectNameField || field.Operator != corev1.NodeSelectorOpIn:
			case names == nil:
				names = append([]string{}, field.Values...)
			default:
				names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(field.Values, name) })
			}
		}
		if names == nil {
			return nil
		}
		all = append(all, names...)
	}
	return all
}

func (a *attempt) filterName(h *host) *refusal {
	if a.named != nil && !slices.Contains(a.named, h.node.Name) {
		return final("node(s) didn't satisfy plugin(s) [NodeAffinity]")
	}
	return nil
}

func (a *attempt) filterCordon(h *host) *refusal {
	if h.node.Spec.Unschedulable && !a.toleratesKey(corev1.TaintNodeUnschedulable) {
		return final("node(s) were unschedulable")
	}
	return nil
}

func (a *attempt) toleratesKey(key string) bool {
	taint := corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule}
	return untolerated(a.pod.Spec.Tolerations, []corev1.Taint{taint}, taint.Effect) == 0
}

func (a *attempt) filterTaints(h *host) *refusal {
	due := dueTaint(h.node)
	if !a.toleratesHardTaints(h) || (due != "" && !a.toleratesKey(due)) {
		return final("node(s) had untolerated taint(s)")
	}
	return nil
}

func (a *attempt) toleratesHardTaints(h *host) bool {
	return Tolerates(a.pod.Spec.Tolerations, h.node, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute)
}

// dueTaint returns the key of the taint that a node has, or is about to get, for not being ready.
func dueTaint(node *corev1.Node) string {
	for i := range node.Status.Conditions {
		switch c := &node.Status.Conditions[i]; {
		case c.Type != corev1.NodeReady:
		case c.Status == corev1.ConditionTrue:
			return ""
		case c.Status == corev1.ConditionUnknown:
			return corev1.TaintNodeUnreachable
		}
	}
	return corev1.TaintNodeNotReady
}

func (a *attempt) filterNodeAffinity(h *host) *refusal {
	if !Selects(&a.pod.Spec, h.node) {
		return final("node(s) didn't match Pod's node affinity/selector")
	}
	return nil
}
