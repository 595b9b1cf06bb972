package kind

import (
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PodCondition returns one of a pod's conditions, or nil.
func PodCondition(pod *corev1.Pod, which corev1.PodConditionType) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == which {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

// PodReady reports whether a pod is ready and not being deleted.
func PodReady(pod *corev1.Pod) bool {
	ready := PodCondition(pod, corev1.PodReady)
	return pod.DeletionTimestamp == nil && ready != nil && ready.Status == corev1.ConditionTrue
}

// PodFinished reports whether a pod's containers have ended for good.
func PodFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// PodClaims returns the names of the claims that a pod mounts, with those of its ephemeral volumes.
func PodClaims(pod *corev1.Pod) []string {
	var names []string
	for i := range pod.Spec.Volumes {
		if source := pod.Spec.Volumes[i].PersistentVolumeClaim; source != nil {
			names = append(names, source.ClaimName)
		} else if pod.Spec.Volumes[i].Ephemeral != nil {
			names = append(names, pod.Name+"-"+pod.Spec.Volumes[i].Name)
		}
	}
	return names
}

// PodOrdinal returns a pod's ordinal, if a StatefulSet owns it.
func PodOrdinal(pod *corev1.Pod) (int, bool) {
	if owner := metav1.GetControllerOfNoCopy(pod); owner == nil || owner.Kind != StatefulSet.Kind {
		return 0, false
	}
	_, ordinal, ok := CutOrdinal(pod.Name)
	return ordinal, ok
}

// CutOrdinal splits the name of a StatefulSet's pod or claim, "web-2", into "web" and 2.
func CutOrdinal(name string) (stem string, ordinal int, ok bool) {
	dash := strings.LastIndexByte(name, '-')
	if dash < 0 {
		return name, 0, false
	}
	ordinal, err := strconv.Atoi(name[dash+1:])
	return name[:dash], ordinal, err == nil
}

// SetPodCondition sets a condition, stamping it with now if its status is new. The old list is left as it was.
func SetPodCondition(status *corev1.PodStatus, c corev1.PodCondition, now time.Time) {
	c.LastTransitionTime = metav1.NewTime(now)
	i := slices.IndexFunc(status.Conditions, func(old corev1.PodCondition) bool { return old.Type == c.Type })
	if i < 0 {
		status.Conditions = append(slices.Clip(status.Conditions), c)
		return
	}
	if old := status.Conditions[i]; old.Status == c.Status {
		if c.LastTransitionTime = old.LastTransitionTime; c == old {
			return
		}
	}
	status.Conditions = slices.Clone(status.Conditions)
	status.Conditions[i] = c
}
