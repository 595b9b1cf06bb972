package memory

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var runtimeClassKind = kind.Of(&nodev1.RuntimeClass{})

// applyRuntimeClass gives a new pod the overhead and the placement of its class.
func (s *Server) applyRuntimeClass(pod *corev1.Pod) error {
	spec, class := &pod.Spec, &nodev1.RuntimeClass{}
	if name := spec.RuntimeClassName; name != nil {
		if *name == "" {
			return unexplained("runtimeClassName: resource name may not be empty")
		}
		class, _ = s.Get(sim.Key{Kind: runtimeClassKind, Name: *name}).(*nodev1.RuntimeClass)
		if class == nil {
			return refusePod(pod, "pod rejected: RuntimeClass %q not found", *name)
		}
	}
	if class.Overhead != nil {
		if len(spec.Overhead) > 0 && !equality.Semantic.DeepEqual(spec.Overhead, class.Overhead.PodFixed) {
			return refusePod(pod, "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead")
		}
		spec.Overhead = class.Overhead.PodFixed
	}
	if class.Scheduling == nil {
		return nil
	}
	if labels.Conflicts(spec.NodeSelector, class.Scheduling.NodeSelector) {
		return refusePod(pod, "conflict: the node selectors of the pod and of RuntimeClass %q differ", class.Name)
	}
	spec.NodeSelector = labels.Merge(spec.NodeSelector, class.Scheduling.NodeSelector)
	for _, t := range class.Scheduling.Tolerations {
		if !slices.ContainsFunc(spec.Tolerations, func(own corev1.Toleration) bool { return own.MatchToleration(&t) }) {
			spec.Tolerations = append(slices.Clip(spec.Tolerations), t)
		}
	}
	return nil
}

// vetOverhead refuses a new pod with an overhead that is not its class's.
func (s *Server) vetOverhead(pod *corev1.Pod) error {
	if len(pod.Spec.Overhead) == 0 {
		return nil
	}
	if name := pod.Spec.RuntimeClassName; name != nil {
		class, found := s.Get(sim.Key{Kind: runtimeClassKind, Name: *name}).(*nodev1.RuntimeClass)
		if found && class.Overhead != nil {
			return nil
		}
	}
	return refusePod(pod, "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead")
}
