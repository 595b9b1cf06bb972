package controllers

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/node"
	"github.com/squall/squall/sim/kind"
)

// nodeTainter is the half of the node-lifecycle controller that turns a node's conditions and cordon into taints.
var nodeTainter = controller{
	name: "node-lifecycle-controller",
	kind: kind.Node,
	concerns: func(o kind.Object) bool {
		host := o.(*corev1.Node)
		return len(host.Spec.Taints) > 0 || len(dueTaints(host, false)) > 0
	},
	sync: func(s session, o kind.Object) error { return taintNode(s, o.(*corev1.Node)) },
	watch: func(v *view, q *queue) {
		// Whether a node that is down is to lose its pods depends on whether any other is up.
		v.Subscribe(kind.Node, func(c sim.Change) {
			if isReadyNode(c.Old) != isReadyNode(c.New) {
				q.addAll()
			}
		})
	},
}

type conditionTaint struct {
	condition corev1.NodeConditionType
	status    corev1.ConditionStatus
	key       string
}

var conditionTaints = []conditionTaint{
	{corev1.NodeReady, corev1.ConditionFalse, corev1.TaintNodeNotReady},
	{corev1.NodeReady, corev1.ConditionUnknown, corev1.TaintNodeUnreachable},
	{corev1.NodeMemoryPressure, corev1.ConditionTrue, corev1.TaintNodeMemoryPressure},
	{corev1.NodeDiskPressure, corev1.ConditionTrue, corev1.TaintNodeDiskPressure},
	{corev1.NodePIDPressure, corev1.ConditionTrue, corev1.TaintNodePIDPressure},
	{corev1.NodeNetworkUnavailable, corev1.ConditionTrue, corev1.TaintNodeNetworkUnavailable},
}

func isReadyNode(o kind.Object) bool {
	return o != nil && node.Readiness(o.(*corev1.Node)) == corev1.ConditionTrue
}

// dueTaints returns the taints that follow from a node's state. Only if evicts is set are any NoExecute.
func dueTaints(host *corev1.Node, evicts bool) (due []corev1.Taint) {
	if host.Spec.Unschedulable {
		due = append(due, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	for _, c := range host.Status.Conditions {
		i := slices.IndexFunc(conditionTaints, func(t conditionTaint) bool { return t.condition == c.Type && t.status == c.Status })
		if i < 0 {
			continue
		}
		due = append(due, corev1.Taint{Key: conditionTaints[i].key, Effect: corev1.TaintEffectNoSchedule})
		if evicts && c.Type == corev1.NodeReady {
			due = append(due, corev1.Taint{Key: conditionTaints[i].key, Effect: corev1.TaintEffectNoExecute})
		}
	}
	return due
}

// isLifecycleTaint reports whether a taint is one that the controller takes off, whoever put it on.
func isLifecycleTaint(taint corev1.Taint) bool {
	if taint.Effect == corev1.TaintEffectNoExecute {
		return taint.Key == corev1.TaintNodeNotReady || taint.Key == corev1.TaintNodeUnreachable
	}
	ofCondition := slices.ContainsFunc(conditionTaints, func(t conditionTaint) bool { return t.key == taint.Key })
	return taint.Effect == corev1.TaintEffectNoSchedule && (ofCondition || taint.Key == corev1.TaintNodeUnschedulable)
}

func taintNode(s session, host *corev1.Node) error {
	// With every node down, the trouble is taken to be the control plane's own, and no pod is evicted.
	due := dueTaints(host, !isReadyNode(host) && slices.ContainsFunc(s.List(kind.Node), isReadyNode))
	among := func(taints []corev1.Taint, taint corev1.Taint) bool {
		return slices.ContainsFunc(taints, func(other corev1.Taint) bool { return other.MatchTaint(&taint) })
	}
	taints := slices.DeleteFunc(slices.Clone(host.Spec.Taints), func(t corev1.Taint) bool { return isLifecycleTaint(t) && !among(due, t) })
	changed := len(taints) < len(host.Spec.Taints)
	for _, taint := range due {
		if !among(taints, taint) {
			taint.TimeAdded = new(metav1.NewTime(s.World().Time()))
			taints, changed = append(taints, taint), true
		}
	}
	if !changed {
		return nil
	}
	host = kind.ShallowCopy(host)
	host.Spec.Taints = taints
	return s.update(host)
}
