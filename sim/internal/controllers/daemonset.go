package controllers

import (
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var daemonSets = controller{
	name: "daemonset-controller",
	kind: kind.DaemonSet,
	sync: func(s session, o kind.Object) error { return syncDaemonSet(s, o.(*appsv1.DaemonSet)) },
	watch: func(v *view, q *queue) {
		watchOwned(v, q, kind.Pod)
		v.Subscribe(kind.Node, func(sim.Change) { q.addAll() })
	},
}

// daemonTolerations keep a daemon on a node that is in trouble.
var daemonTolerations = []corev1.Toleration{
	{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	{Key: corev1.TaintNodeDiskPressure, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
	{Key: corev1.TaintNodeMemoryPressure, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
	{Key: corev1.TaintNodePIDPressure, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
	{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
}

// daemonSync is one pass over a DaemonSet.
type daemonSync struct {
	session
	set   *appsv1.DaemonSet
	hash  string
	nodes []string
	pods  []*corev1.Pod
}

func syncDaemonSet(s session, set *appsv1.DaemonSet) error {
	y := daemonSync{session: s, set: set, hash: s.templateHash(set)}
	history, err := recordRevision(s, set, set.Spec.Selector, appsv1.DefaultDaemonSetUniqueLabelKey, y.hash)
	if err != nil {
		return err
	}
	if y.pods, err = claim[*corev1.Pod](s, set, set.Spec.Selector, nil); err != nil {
		return err
	}
	for _, node := range sim.Only[*corev1.Node](s.List(kind.Node)) {
		if matchesNodeSelector(&set.Spec.Template.Spec, node) {
			y.nodes = append(y.nodes, node.Name)
		}
	}
	if kind.Terminating(set) {
		return y.reportStatus()
	}
	return errors.Join(y.movePods(), y.reportStatus(), history.trim(s, *set.Spec.RevisionHistoryLimit, func(name string) bool {
		return name == set.Name+"-"+y.hash || slices.ContainsFunc(y.pods, func(pod *corev1.Pod) bool { return name == set.Name+"-"+revisionOf(pod) })
	}))
}

func (y *daemonSync) podsOn(node string) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(y.pods), func(pod *corev1.Pod) bool { return pinnedNode(pod) != node })
}

func (y *daemonSync) movePods() error {
	var errs []error
	for _, pod := range y.pods {
		if !kind.Terminating(pod) && (kind.PodFinished(pod) || !slices.Contains(y.nodes, pinnedNode(pod))) {
			errs = append(errs, y.delete(pod))
		}
	}
	unavailable, surge := y.pace()
	for _, node := range y.nodes {
		pods := y.podsOn(node)
		if count(pods, kind.PodReady) == 0 {
			unavailable--
		}
		if count(pods, active) > 1 {
			surge--
		}
	}
	for _, node := range y.nodes {
		errs = append(errs, y.moveOn(node, &unavailable, &surge))
	}
	return errors.Join(errs...)
}

// pace returns how many nodes may lack a ready pod, and how many may have two, in a rolling update.
func (y *daemonSync) pace() (unavailable, surge int32) {
	rolling := y.set.Spec.UpdateStrategy.RollingUpdate
	if y.set.Spec.UpdateStrategy.Type != appsv1.RollingUpdateDaemonSetStrategyType {
		return 0, 0
	}
	return share(rolling.MaxUnavailable, int32(len(y.nodes)), true), share(rolling.MaxSurge, int32(len(y.nodes)), true)
}

func (y *daemonSync) moveOn(node string, unavailable, surge *int32) error {
	pods := y.podsOn(node)
	if len(pods) == 0 {
		return y.create(y.newPod(node))
	}
	var updated, outdated []*corev1.Pod
	for _, pod := range pods {
		switch {
		case !active(pod):
		case revisionOf(pod) == y.hash || y.set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType:
			updated = append(updated, pod)
		default:
			outdated = append(outdated, pod)
		}
	}
	slices.SortStableFunc(updated, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	switch {
	case len(updated) > 1:
		return y.delete(updated[len(updated)-1])
	case len(outdated) == 0:
	case !kind.PodReady(outdated[0]) || count(updated, kind.PodReady) > 0:
		return y.delete(outdated[0])
	case len(updated) > 0:
	case *surge > 0:
		*surge--
		return y.create(y.newPod(node))
	case *unavailable > 0:
		*unavailable--
		return y.delete(outdated[0])
	}
	return nil
}

func (y *daemonSync) newPod(node string) *corev1.Pod {
	pod := podFrom(&y.set.Spec.Template, y.set)
	pod.Labels[appsv1.ControllerRevisionHashLabelKey] = y.hash
	pod.Labels["pod-template-generation"] = y.set.Annotations[appsv1.DeprecatedTemplateGeneration]
	for _, toleration := range daemonTolerations {
		if !slices.Contains(pod.Spec.Tolerations, toleration) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
		}
	}
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	pod.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
		}}},
	}
	return pod
}

func (y *daemonSync) reportStatus() error {
	status := appsv1.DaemonSetStatus{ObservedGeneration: y.set.Generation, DesiredNumberScheduled: int32(len(y.nodes))}
	for _, node := range y.nodes {
		pods := y.podsOn(node)
		status.CurrentNumberScheduled += min(1, int32(len(pods)))
		status.NumberReady += min(1, count(pods, kind.PodReady))
		status.UpdatedNumberScheduled += min(1, count(pods, func(pod *corev1.Pod) bool { return revisionOf(pod) == y.hash }))
	}
	status.NumberAvailable, status.NumberUnavailable = status.NumberReady, status.DesiredNumberScheduled-status.NumberReady
	if kind.Same(&status, &y.set.Status) {
		return nil
	}
	set := kind.ShallowCopy(y.set)
	set.Status = status
	return y.updateStatus(set)
}
