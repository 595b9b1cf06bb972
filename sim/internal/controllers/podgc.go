package controllers

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// podCollector deletes the pods of a node that is gone, which no kubelet will ever end.
var podCollector = controller{
	name:     "pod-garbage-collector",
	kind:     kind.Pod,
	concerns: func(o kind.Object) bool { return o.(*corev1.Pod).Spec.NodeName != "" },
	sync: func(s session, o kind.Object) error {
		node, grace := o.(*corev1.Pod).Spec.NodeName, o.GetDeletionGracePeriodSeconds()
		if node == "" || s.Get(sim.Key{Kind: kind.Node, Name: node}) != nil || (grace != nil && *grace == 0) {
			return nil
		}
		r := sim.Deletion(o)
		r.Delete.GracePeriodSeconds = new(int64)
		_, err := s.Do(r)
		return err
	},
	watch: func(v *view, q *queue) {
		v.Subscribe(kind.Node, func(c sim.Change) { q.addEach(v.podsByNode.Get(c.Object().GetName())) })
	},
}
