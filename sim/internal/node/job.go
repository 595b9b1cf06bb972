package node

import (
	"errors"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var errJobFailed = errors.New("failed")

// madeByJob also goes by the label, because a pod that its Job orphaned still runs the same command.
func madeByJob(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return pod.Labels[batchv1.JobNameLabel] != "" || (owner != nil && owner.Kind == kind.Job.Kind && owner.APIVersion == kind.Job.GroupVersion().String())
}

func endAfter(d time.Duration, succeeds bool) Program {
	return func(a *sim.Actor, _ *corev1.Pod) error {
		if a.Sleep(d); !succeeds {
			return errJobFailed
		}
		return nil
	}
}
