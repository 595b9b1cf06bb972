package manifests

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// mostAssumedNodes keeps a workload of thousands of pods, one to a node, from making every run slow.
const mostAssumedNodes = 100

// makeRoom assumes nodes for each workload that lacks only those, for as long as they help. It returns the last trial.
func (s *Subject) makeRoom(now *trial, again func() (*trial, error), file string) (_ *trial, warnings []string, err error) {
	for _, first := range now.survey.Workloads() {
		key, m := sim.KeyOf(first), s.Manifest
		var added []string
		for {
			nodes := s.nodesFor(now, key, len(added))
			if len(nodes) == 0 {
				break
			}
			before := m.Objects
			m.Objects = slices.Concat(nodes, before)
			next, err := again()
			if err != nil {
				return nil, nil, err
			}
			if next.unplaced(key) >= now.unplaced(key) {
				m.Objects = before
				break
			}
			now = next
			for _, node := range nodes {
				added = append(added, describe(node))
			}
		}
		if len(added) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: assumed enough nodes for the pods of %s: added %s", file, key, summarise(added)))
		}
	}
	return now, warnings, nil
}

func summarise(names []string) string {
	const shown = 3
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// nodesFor returns the nodes to try for a workload next: one at first, and then one for each pod that still has none.
func (s *Subject) nodesFor(now *trial, key sim.Key, added int) (nodes []kind.Object) {
	o := now.objects.Get(key)
	if o == nil || key.Kind == kind.DaemonSet {
		return nil
	}
	t := now.survey.NotReady(o)
	if t == nil || t.Crowded == nil {
		return nil
	}
	assumed := slices.DeleteFunc(sim.Only[*corev1.Node](s.Manifest.Objects), func(n *corev1.Node) bool { return !play.IsAssumed(n) })
	pods, count := now.unplaced(key), 1
	if added > 0 && keepsApart(&t.Crowded.Spec) {
		count = pods
	}
	for i := 0; i < count && len(assumed) < mostAssumedNodes; i++ {
		node := nodeFor(&t.Crowded.Spec, assumed, added+i+1)
		if node == nil || now.objects.Get(sim.KeyOf(node)) != nil {
			break
		}
		node.GetObjectKind().SetGroupVersionKind(kind.Node.GroupVersionKind)
		play.MarkAssumed(node)
		setApart(node, &t.Crowded.Spec)
		node.Status.Allocatable = roomFor(t.Crowded, pods, sim.Only[*corev1.Node](now.objects.List(kind.Node)))
		assumed, nodes = append(assumed, node), append(nodes, node)
	}
	return nodes
}

func antiAffinity(spec *corev1.PodSpec) []corev1.PodAffinityTerm {
	if spec.Affinity == nil || spec.Affinity.PodAntiAffinity == nil {
		return nil
	}
	return spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

// keepsApart reports whether each pod may need a node of its own.
func keepsApart(spec *corev1.PodSpec) bool {
	hasHostPort := func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.HostPort != 0 })
	}
	return len(antiAffinity(spec)) > 0 || slices.ContainsFunc(spec.Containers, hasHostPort)
}

// setApart puts a node in a domain of its own, for each topology that the pod's rules name.
func setApart(node *corev1.Node, spec *corev1.PodSpec) {
	var keys []string
	for _, term := range antiAffinity(spec) {
		keys = append(keys, term.TopologyKey)
	}
	for _, constraint := range spec.TopologySpreadConstraints {
		keys = append(keys, constraint.TopologyKey)
	}
	if spec.Affinity != nil && spec.Affinity.PodAffinity != nil {
		for _, term := range spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			if !plainLabels.Has(term.TopologyKey) {
				keys = append(keys, term.TopologyKey)
			}
		}
	}
	for _, key := range keys {
		if _, given := node.Labels[key]; !given && key != corev1.LabelHostname {
			metav1.SetMetaDataLabel(&node.ObjectMeta, key, node.Name)
		}
	}
}

// roomFor returns what a node needs beyond the usual to hold twice some pods, as it may during a rollout.
func roomFor(pod *corev1.Pod, pods int, nodes []*corev1.Node) corev1.ResourceList {
	room := corev1.ResourceList{}
	for name, request := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		request.Mul(2 * int64(pods))
		lacks := func(node *corev1.Node) bool { return request.Cmp(node.Status.Allocatable[name]) > 0 }
		if slices.ContainsFunc(nodes, lacks) {
			room[name] = request
		}
	}
	return room
}
