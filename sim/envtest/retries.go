package envtest

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// retryAnnotation is changed to have an object synced at once. The world is not shown it.
const retryAnnotation = "squall.invalid/retry"

// retryRefused has the real controllers try again to make the pods that they were refused. Their back-off grows to
// many minutes of real time. It reports whether there was any.
func (b *backend) retryRefused() (retried bool) {
	objects, warned := b.remote.objects, map[types.UID]bool{}
	for _, e := range sim.Only[*corev1.Event](objects.List(kind.Event)) {
		warned[e.InvolvedObject.UID] = warned[e.InvolvedObject.UID] || e.Reason == "FailedCreate" || e.Reason == "FailedDelete"
	}
	for _, k := range []*kind.Kind{kind.ReplicaSet, kind.StatefulSet, kind.DaemonSet, kind.Job} {
		for _, o := range objects.List(k) {
			if isRefused(o, warned[o.GetUID()]) {
				patch := fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, retryAnnotation, o.GetResourceVersion())
				b.poke(sim.KeyOf(o), "", types.MergePatchType, patch)
				retried = true
			}
		}
	}
	return retried
}

// isRefused goes by a past warning for the kinds whose status does not say.
func isRefused(o kind.Object, warned bool) bool {
	switch o := o.(type) {
	case *appsv1.ReplicaSet:
		return slices.ContainsFunc(o.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool {
			return c.Type == appsv1.ReplicaSetReplicaFailure
		})
	case *batchv1.Job:
		return warned && !hasEnded(o)
	}
	return warned
}
