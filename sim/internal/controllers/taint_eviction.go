package controllers

import (
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/event"
	"github.com/squall/squall/sim/kind"
)

// longestToleration, in seconds, stands for any longer one.
const longestToleration = 100 * 365 * 24 * 60 * 60

// taintEvictor deletes the pods that do not tolerate their node's NoExecute taints, or no longer do. The real one
// counts tolerationSeconds in real time, so beside it this one takes just the pods that are tolerated for a time.
func taintEvictor(objects *sim.Cache, besideRealOne bool) controller {
	pending := countdowns{}
	return controller{
		name: "taint-eviction-controller",
		kind: kind.Pod,
		concerns: func(o kind.Object) bool {
			_, limited := toleratedFor(objects, o.(*corev1.Pod))
			return limited || pending[o.GetUID()] != nil
		},
		sync: func(s session, o kind.Object) error {
			pod := o.(*corev1.Pod)
			length, limited := toleratedFor(s.Cache, pod)
			if !limited || (besideRealOne && length == 0) {
				pending.cancel(pod.UID)
				return nil
			}
			if !pending.isOver(s, pod, length) {
				return nil
			}
			return evictForTaint(s, pod)
		},
		watch: pending.watch,
	}
}

// toleratedFor returns how long a pod may stay on its node, if that is limited. For each taint, the first
// toleration that matches counts.
func toleratedFor(objects *sim.Cache, pod *corev1.Pod) (length time.Duration, limited bool) {
	if pod.Spec.NodeName == "" || kind.Terminating(pod) {
		return 0, false
	}
	host := sim.Lookup[*corev1.Node](objects, "", pod.Spec.NodeName)
	if host == nil {
		return 0, false
	}
	least := int64(longestToleration)
	for _, taint := range host.Spec.Taints {
		if taint.Effect != corev1.TaintEffectNoExecute {
			continue
		}
		i := slices.IndexFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
			return t.ToleratesTaint(logr.Discard(), &taint, false)
		})
		if i < 0 {
			return 0, true
		}
		if limit := pod.Spec.Tolerations[i].TolerationSeconds; limit != nil {
			least, limited = min(least, max(*limit, 0)), true
		}
	}
	return time.Duration(least) * time.Second, limited
}

func evictForTaint(s session, pod *corev1.Pod) error {
	event.Note(s.Actor, pod, "TaintManagerEviction", "Marking for deletion Pod "+qualified(pod.Namespace, pod.Name))
	marked := kind.ShallowCopy(pod)
	markDisrupted(s, marked, "DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint")
	if !kind.Same(&marked.Status, &pod.Status) {
		if err := s.updateStatus(marked); err != nil {
			return err
		}
	}
	return s.deleteWith(pod, nil)
}
