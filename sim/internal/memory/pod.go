package memory

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/internal/shared"
	"github.com/squall/squall/sim/kind"
)

var podRules = typedRules[*corev1.Pod]{
	outdates: specChanged,
	defaults: defaultPod,
	admit:    admitPod,
	admitStatus: func(_ *Server, pod, old *corev1.Pod) field.ErrorList {
		pod.OwnerReferences = old.OwnerReferences // A kubelet has no say in them.
		orDefault(&pod.Status.QOSClass, old.Status.QOSClass)
		return nil
	},
	validate: validatePod,
	vet: func(s *Server, pod, old *corev1.Pod) error {
		if old != nil {
			return nil
		}
		return s.vetOverhead(pod)
	},
}

// podStatusIsComplete reports whether o is a pod that admitStatus will leave as it is, as it does a kubelet's.
func podStatusIsComplete(o, old kind.Object) bool {
	pod, isPod := o.(*corev1.Pod)
	return isPod && pod.Status.QOSClass != "" && shared.List(pod.OwnerReferences, old.GetOwnerReferences())
}

func validatePod(pod, old *corev1.Pod) field.ErrorList {
	var p problems
	if old == nil || !shared.EqualMaps(pod.Annotations, old.Annotations) {
		p.podAnnotations(nil, pod.Annotations, &pod.Spec)
		if old != nil {
			p.fixedAnnotations(pod.Annotations, old.Annotations)
		}
	}
	if old != nil && !specChanged(pod, old) {
		return p.list()
	}
	p.podSpec(specPath, &pod.Spec)
	p.ephemeralClaimNames(pod)
	for c := range containersOf(&pod.Spec) {
		if c.Image != strings.TrimSpace(c.Image) {
			at := specPath.Child("containers").Key(c.Name).Child("image")
			p.add(field.Invalid(at, c.Image, "must not have leading or trailing whitespace"))
		}
	}
	if old != nil {
		p.podUpdate(pod.Spec, &old.Spec)
	} else if pod.Spec.NodeName != "" && len(pod.Spec.SchedulingGates) > 0 {
		p.add(field.Forbidden(specPath.Child("nodeName"), "cannot be set until all schedulingGates have been cleared"))
	}
	return p.list()
}

// podUpdate checks each change that is allowed, and undoes it in its copy of the spec. No other may be left.
func (p *problems) podUpdate(spec corev1.PodSpec, old *corev1.PodSpec) {
	spec.Containers = withImagesOf(spec.Containers, old.Containers)
	spec.InitContainers = withImagesOf(spec.InitContainers, old.InitContainers)
	if before := old.ActiveDeadlineSeconds; before != nil {
		at := specPath.Child("activeDeadlineSeconds")
		if spec.ActiveDeadlineSeconds == nil {
			p.add(field.Invalid(at, nil, "must not update from a positive integer to nil value"))
		} else if *spec.ActiveDeadlineSeconds > *before {
			p.add(field.Invalid(at, *spec.ActiveDeadlineSeconds, "must be less than or equal to previous value"))
		}
	}
	for _, before := range old.Tolerations {
		if !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&before) }) {
			p.add(field.Forbidden(specPath.Child("tolerations"),
				"existing toleration can not be modified except its tolerationSeconds"))
			break
		}
	}
	for i, gate := range spec.SchedulingGates {
		if !slices.Contains(old.SchedulingGates, gate) {
			p.add(field.Forbidden(specPath.Child("schedulingGates").Index(i).Child("name"),
				"only deletion is allowed, but found new scheduling gate '"+gate.Name+"'"))
		}
	}
	spec.ActiveDeadlineSeconds, spec.Tolerations = old.ActiveDeadlineSeconds, old.Tolerations
	spec.SchedulingGates = old.SchedulingGates
	if len(old.SchedulingGates) > 0 {
		p.narrowedPlacement(&spec, old)
		spec.NodeSelector = old.NodeSelector
		// Kubernetes does not let an affinity that holds nothing come or go.
		if onlyNodeAffinityDiffers(spec.Affinity, old.Affinity) && spec.Affinity.Size()+old.Affinity.Size() > 0 {
			spec.Affinity = old.Affinity
		}
	}
	if !shared.Equivalent(&spec, old) {
		p.add(field.Forbidden(specPath, "pod updates may not change fields other than `spec.containers[*].image`,"+
			"`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing "+
			"tolerations),`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)"))
	}
}

// narrowedPlacement checks that a gated pod is allowed on no node that it was not allowed on before.
func (p *problems) narrowedPlacement(spec, old *corev1.PodSpec) {
	kept := map[string]string{}
	maps.Copy(kept, spec.NodeSelector)
	maps.Copy(kept, old.NodeSelector)
	if !maps.Equal(kept, spec.NodeSelector) {
		p.add(field.Invalid(specPath.Child("nodeSelector"), spec.NodeSelector,
			"only additions to spec.nodeSelector are allowed (no mutations or deletions)"))
	}
	terms, before := requiredNodeTerms(spec), requiredNodeTerms(old)
	narrowed := slices.EqualFunc(terms, before, func(term, before corev1.NodeSelectorTerm) bool {
		return startsWith(term.MatchExpressions, before.MatchExpressions) && startsWith(term.MatchFields, before.MatchFields)
	})
	if len(before) > 0 && !narrowed {
		at := specPath.Child("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
		p.add(field.Invalid(at, terms, "only additions are allowed (no mutations or deletions)"))
	}
}

func startsWith(list, start []corev1.NodeSelectorRequirement) bool {
	return len(list) >= len(start) && equality.Semantic.DeepEqual(list[:len(start)], start)
}

func requiredNodeTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	required := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	return ptr.Deref(required, corev1.NodeSelector{}).NodeSelectorTerms
}

func onlyNodeAffinityDiffers(affinity, old *corev1.Affinity) bool {
	a, b := ptr.Deref(affinity, corev1.Affinity{}), ptr.Deref(old, corev1.Affinity{})
	a.NodeAffinity = b.NodeAffinity
	return kind.Same(&a, &b)
}

func withImagesOf(containers, source []corev1.Container) []corev1.Container {
	containers = slices.Clone(containers)
	for i := range min(len(containers), len(source)) {
		containers[i].Image = source[i].Image
	}
	return containers
}
