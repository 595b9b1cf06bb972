package memory

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// admitPod does the work of the admission plugins that are on by default, less ServiceAccount.
func admitPod(_ *Server, pod, old *corev1.Pod) error {
	spec := &pod.Spec
	if old != nil {
		orDefault(&spec.Priority, old.Spec.Priority)
		orDefault(&spec.PreemptionPolicy, old.Spec.PreemptionPolicy)
	}
	orNew(&spec.Priority, 0)
	orNew(&spec.PreemptionPolicy, corev1.PreemptLowerPriority)
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == taint || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}) {
			spec.Tolerations = append(slices.Clip(spec.Tolerations), corev1.Toleration{
				Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
			})
		}
	}
	requestLimits(spec.InitContainers)
	requestLimits(spec.Containers)
	if old == nil {
		pod.Status.Phase, pod.Status.QOSClass = corev1.PodPending, qosClass(slices.Concat(spec.InitContainers, spec.Containers))
	}
	return nil
}

// requestLimits has a container request what it is limited to, where it requests nothing else.
func requestLimits(containers []corev1.Container) {
	for i := range containers {
		resources := &containers[i].Resources
		if merged := maps.Clone(resources.Limits); len(merged) > 0 {
			if maps.Copy(merged, resources.Requests); len(merged) > len(resources.Requests) {
				resources.Requests = merged
			}
		}
	}
}

func qosClass(containers []corev1.Container) corev1.PodQOSClass {
	asksForAny, limitsAll := false, true
	for i := range containers {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := containers[i].Resources.Requests[name], containers[i].Resources.Limits[name]
			asksForAny = asksForAny || !request.IsZero() || !limit.IsZero()
			limitsAll = limitsAll && !limit.IsZero() && limit.Equal(request)
		}
	}
	switch {
	case !asksForAny:
		return corev1.PodQOSBestEffort
	case limitsAll:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}
