package node

import (
	"errors"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// terminatedCode is the exit code of a process that SIGTERM ended.
const terminatedCode = 143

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

// reportStopped fails a deleted pod whose containers were killed. Its Job may be waiting for that to replace it.
func (p *podWorker) reportStopped(pod *corev1.Pod) error {
	now := p.node.world.Time()
	for _, c := range slices.Concat(p.inits, p.containers) {
		if c.running() {
			end := &corev1.ContainerStateTerminated{ExitCode: terminatedCode, Reason: "Error", StartedAt: c.status.State.Running.StartedAt, FinishedAt: metav1.NewTime(now)}
			c.status.State, c.status.Ready = corev1.ContainerState{Terminated: end}, false
		}
	}
	status := pod.Status
	status.Phase = corev1.PodFailed
	status.InitContainerStatuses, status.ContainerStatuses = statuses(p.inits, nil), statuses(p.containers, nil)
	setReadiness(&status, false, now)
	return p.writeStatus(pod, status, false)
}
