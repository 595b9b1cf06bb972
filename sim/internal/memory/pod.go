package memory

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/shared"
	"github.com/squall/squall/sim/kind"
)

var podRules = typedRules[*corev1.Pod]{
	outdates: specChanged,
	defaults: func(pod *corev1.Pod) {
		defaultPodSpec(&pod.Spec)
		orNew(&pod.Spec.EnableServiceLinks, corev1.DefaultEnableServiceLinks)
	},
	admit: admitPod,
	admitStatus: func(_ *Server, pod, old *corev1.Pod) field.ErrorList {
		pod.OwnerReferences = old.OwnerReferences // A kubelet has no say in them.
		orDefault(&pod.Status.QOSClass, old.Status.QOSClass)
		return nil
	},
	validate: func(pod, old *corev1.Pod) field.ErrorList {
		if old != nil && !specChanged(pod, old) {
			return nil
		}
		var p problems
		p.podSpec(specPath, &pod.Spec)
		if old != nil && !onlyMutableFieldsDiffer(pod.Spec, &old.Spec) {
			p.add(field.Forbidden(specPath, "pod updates may not change fields other than `spec.containers[*].image`,"+
				"`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations`"))
		}
		return p.list()
	},
}

// podStatusIsComplete reports whether o is a pod that admitStatus will leave as it is, as it does a kubelet's.
func podStatusIsComplete(o, old kind.Object) bool {
	pod, isPod := o.(*corev1.Pod)
	return isPod && pod.Status.QOSClass != "" && shared.List(pod.OwnerReferences, old.GetOwnerReferences())
}

func onlyMutableFieldsDiffer(spec corev1.PodSpec, old *corev1.PodSpec) bool {
	spec.Containers = withImagesOf(spec.Containers, old.Containers)
	spec.InitContainers = withImagesOf(spec.InitContainers, old.InitContainers)
	spec.ActiveDeadlineSeconds, spec.Tolerations = old.ActiveDeadlineSeconds, old.Tolerations
	return kind.Same(&spec, old)
}

func withImagesOf(containers, source []corev1.Container) []corev1.Container {
	containers = slices.Clone(containers)
	for i := range min(len(containers), len(source)) {
		containers[i].Image = source[i].Image
	}
	return containers
}
