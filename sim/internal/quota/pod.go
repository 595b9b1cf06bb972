package quota

import (
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/squall/squall/sim/kind"
)

const requests, limits = corev1.DefaultResourceRequestsPrefix, "limits."

var compute = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}

func isHugePages(name string) bool { return strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) }

func isExtended(name string) bool {
	return strings.Contains(name, "/") && !strings.Contains(name, corev1.ResourceDefaultNamespacePrefix)
}

func isOfPods(name corev1.ResourceName) bool {
	if limited, isLimit := strings.CutPrefix(string(name), limits); isLimit {
		return slices.Contains(compute, corev1.ResourceName(limited))
	}
	requested, isRequest := strings.CutPrefix(string(name), requests)
	return name == corev1.ResourcePods || slices.Contains(compute, corev1.ResourceName(requested)) ||
		isHugePages(requested) || (isRequest && isExtended(requested))
}

// freeAt returns when a pod that is being deleted stops counting, even if its node is lost.
func freeAt(pod *corev1.Pod) (_ time.Time, deleted bool) {
	if pod.DeletionTimestamp == nil || pod.DeletionGracePeriodSeconds == nil {
		return time.Time{}, false
	}
	return pod.DeletionTimestamp.Add(time.Duration(*pod.DeletionGracePeriodSeconds+1) * time.Second), true
}

func addPod(used corev1.ResourceList, pod *corev1.Pod, now time.Time) {
	free, deleted := freeAt(pod)
	if kind.PodFinished(pod) || (deleted && !now.Before(free)) {
		return
	}
	used[corev1.ResourcePods] = count(1)
	var options resourcehelper.PodResourcesOptions
	addResources(used, resourcehelper.PodRequests(pod, options), resourcehelper.PodLimits(pod, options))
}

func addResources(used, requested, limited corev1.ResourceList) {
	for name, quantity := range requested {
		used[requests+name] = quantity
		if !isExtended(string(name)) {
			used[name] = quantity
		}
	}
	for name, quantity := range limited {
		used[limits+name] = quantity
	}
}

// checkSpecified has each container state the CPU and memory that a quota limits, unless the pod does so as a whole.
func checkSpecified(required []corev1.ResourceName, pod *corev1.Pod) error {
	if resourcehelper.IsPodLevelResourcesSet(pod) {
		return nil
	}
	var problems []string
	for _, name := range required {
		plain := corev1.ResourceName(strings.TrimPrefix(strings.TrimPrefix(string(name), requests), limits))
		if plain != corev1.ResourceCPU && plain != corev1.ResourceMemory {
			continue
		}
		var silent []string
		for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			stated := corev1.ResourceList{}
			addResources(stated, c.Resources.Requests, c.Resources.Limits)
			if _, has := stated[name]; !has {
				silent = append(silent, c.Name)
			}
		}
		if len(silent) > 0 {
			slices.Sort(silent)
			problems = append(problems, string(name)+" for: "+strings.Join(silent, ","))
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return errors.New("must specify " + strings.Join(problems, "; "))
}

func hasDeadline(pod *corev1.Pod) bool { return pod.Spec.ActiveDeadlineSeconds != nil }

func podInScope(s scope, pod *corev1.Pod) bool {
	switch s.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return hasDeadline(pod)
	case corev1.ResourceQuotaScopeNotTerminating:
		return !hasDeadline(pod)
	case corev1.ResourceQuotaScopeBestEffort:
		return pod.Status.QOSClass == corev1.PodQOSBestEffort
	case corev1.ResourceQuotaScopeNotBestEffort:
		return pod.Status.QOSClass != corev1.PodQOSBestEffort
	case corev1.ResourceQuotaScopePriorityClass:
		return selects(s, pod.Spec.PriorityClassName)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		a := pod.Spec.Affinity
		return a != nil && (crossesNamespaces(a.PodAffinity) || crossesNamespaces((*corev1.PodAffinity)(a.PodAntiAffinity)))
	}
	return false
}

func crossesNamespaces(a *corev1.PodAffinity) bool {
	if a == nil {
		return false
	}
	crosses := func(t corev1.PodAffinityTerm) bool { return len(t.Namespaces) > 0 || t.NamespaceSelector != nil }
	return slices.ContainsFunc(a.RequiredDuringSchedulingIgnoredDuringExecution, crosses) ||
		slices.ContainsFunc(a.PreferredDuringSchedulingIgnoredDuringExecution, func(t corev1.WeightedPodAffinityTerm) bool {
			return crosses(t.PodAffinityTerm)
		})
}
