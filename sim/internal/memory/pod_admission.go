package memory

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/kind"
)

// admitPod does the work of the admission plugins that are on by default, less ServiceAccount.
func admitPod(s *Server, pod, old *corev1.Pod) error {
	spec := &pod.Spec
	tolerateBriefOutages(spec)
	dropGatedFields(spec)
	if old != nil {
		orDefault(&spec.Priority, old.Spec.Priority)
		orDefault(&spec.PreemptionPolicy, old.Spec.PreemptionPolicy)
		return nil
	}
	if err := s.resolvePriority(pod); err != nil {
		return err
	}
	if err := s.applyRuntimeClass(pod); err != nil {
		return err
	}
	mergeLabelKeys(pod)
	adoptAppArmorAnnotations(pod)
	pod.Status.Phase, pod.Status.QOSClass = corev1.PodPending, qosClass(spec)
	if len(spec.SchedulingGates) > 0 {
		kind.SetPodCondition(&pod.Status, corev1.PodCondition{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonSchedulingGated,
			Message: "Scheduling is blocked due to non-empty scheduling gates",
		}, s.world.Time())
	}
	return nil
}

func tolerateBriefOutages(spec *corev1.PodSpec) {
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == taint || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}) {
			spec.Tolerations = append(slices.Clip(spec.Tolerations), corev1.Toleration{
				Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
			})
		}
	}
}

// mergeLabelKeys writes matchLabelKeys and mismatchLabelKeys into their selectors, with the pod's own values.
func mergeLabelKeys(pod *corev1.Pod) {
	merge := func(selector **metav1.LabelSelector, keys []string, operator metav1.LabelSelectorOperator) {
		for _, key := range keys {
			value, has := pod.Labels[key]
			if has && *selector != nil {
				*selector = (*selector).DeepCopy()
				(*selector).MatchExpressions = append((*selector).MatchExpressions,
					metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
			}
		}
	}
	spec := &pod.Spec
	spec.TopologySpreadConstraints = slices.Clone(spec.TopologySpreadConstraints)
	for i := range spec.TopologySpreadConstraints {
		spread := &spec.TopologySpreadConstraints[i]
		merge(&spread.LabelSelector, spread.MatchLabelKeys, metav1.LabelSelectorOpIn)
	}
	if !slices.ContainsFunc(podAffinityTerms(spec.Affinity), func(term *corev1.PodAffinityTerm) bool {
		return len(term.MatchLabelKeys)+len(term.MismatchLabelKeys) > 0
	}) {
		return
	}
	spec.Affinity = spec.Affinity.DeepCopy()
	for _, term := range podAffinityTerms(spec.Affinity) {
		merge(&term.LabelSelector, term.MatchLabelKeys, metav1.LabelSelectorOpIn)
		merge(&term.LabelSelector, term.MismatchLabelKeys, metav1.LabelSelectorOpNotIn)
	}
}

func podAffinityTerms(affinity *corev1.Affinity) (terms []*corev1.PodAffinityTerm) {
	if affinity == nil {
		return nil
	}
	for _, a := range [...]*corev1.PodAffinity{affinity.PodAffinity, (*corev1.PodAffinity)(affinity.PodAntiAffinity)} {
		if a == nil {
			continue
		}
		for i := range a.RequiredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, &a.RequiredDuringSchedulingIgnoredDuringExecution[i])
		}
		for i := range a.PreferredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, &a.PreferredDuringSchedulingIgnoredDuringExecution[i].PodAffinityTerm)
		}
	}
	return terms
}

func qosClass(spec *corev1.PodSpec) corev1.PodQOSClass {
	asksForAny, limitsAll := false, true
	look := func(resources *corev1.ResourceRequirements) {
		for _, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := resources.Requests[name], resources.Limits[name]
			asksForAny = asksForAny || !request.IsZero() || !limit.IsZero()
			limitsAll = limitsAll && !limit.IsZero() && limit.Equal(request)
		}
	}
	if spec.Resources != nil {
		look(spec.Resources)
	} else {
		for c := range containersOf(spec) {
			look(&c.Resources)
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
