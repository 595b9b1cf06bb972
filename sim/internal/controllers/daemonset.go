package controllers

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/scheduling"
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

// tolerationsOf returns the tolerations of a daemon's pods.
func tolerationsOf(spec *corev1.PodSpec) []corev1.Toleration {
	all, added := slices.Clone(spec.Tolerations), daemonTolerations
	if spec.HostNetwork {
		added = append(slices.Clip(added), corev1.Toleration{
			Key: corev1.TaintNodeNetworkUnavailable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule,
		})
	}
	for _, toleration := range added {
		if i := slices.IndexFunc(all, func(own corev1.Toleration) bool { return own.MatchToleration(&toleration) }); i >= 0 {
			all[i] = toleration
		} else {
			all = append(all, toleration)
		}
	}
	return all
}

// daemonSync is one pass over a DaemonSet.
type daemonSync struct {
	session
	set   *appsv1.DaemonSet
	hash  string
	now   time.Time
	posts []post
	// desired counts the posts that should have a pod.
	desired int32
	pods    []*corev1.Pod
}

// post is a node, as a DaemonSet sees it.
type post struct {
	node string
	// wanted says that the node should have a pod, and allowed that it may keep one that it has.
	wanted, allowed bool
	// pods holds the oldest first.
	pods []*corev1.Pod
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
	y.now = s.World().Time()
	y.awaitAvailability()
	strays := y.survey()
	if kind.Terminating(set) {
		return y.reportStatus()
	}
	inUse := func(name string) bool {
		hash := strings.TrimPrefix(name, set.Name+"-")
		return hash == y.hash || slices.ContainsFunc(y.pods, func(pod *corev1.Pod) bool { return revisionOf(pod) == hash })
	}
	return errors.Join(y.movePods(strays), y.reportStatus(), history.trim(s, *set.Spec.RevisionHistoryLimit, inUse))
}

// survey sorts the pods by node, and returns those that wait for a node that is gone.
func (y *daemonSync) survey() (strays []*corev1.Pod) {
	slices.SortStableFunc(y.pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	byNode := map[string][]*corev1.Pod{}
	for _, pod := range y.pods {
		node := scheduling.PinnedNode(pod)
		byNode[node] = append(byNode[node], pod)
		if pod.Spec.NodeName == "" && y.Get(sim.Key{Kind: kind.Node, Name: node}) == nil {
			strays = append(strays, pod)
		}
	}
	spec := &y.set.Spec.Template.Spec
	tolerations := tolerationsOf(spec)
	for _, node := range sim.Only[*corev1.Node](y.List(kind.Node)) {
		p := post{node: node.Name, pods: byNode[node.Name]}
		p.allowed = (spec.NodeName == "" || spec.NodeName == node.Name) && scheduling.Selects(spec, node) &&
			scheduling.Tolerates(tolerations, node, corev1.TaintEffectNoExecute)
		p.wanted = p.allowed && scheduling.Tolerates(tolerations, node, corev1.TaintEffectNoSchedule)
		if p.wanted {
			y.desired++
		}
		y.posts = append(y.posts, p)
	}
	return strays
}

func (y *daemonSync) available(pod *corev1.Pod) bool {
	wait := y.set.Spec.MinReadySeconds
	return kind.PodReady(pod) && (wait == 0 || !availableAt(pod, wait).After(y.now))
}

// awaitAvailability has the set synced again when the next of its pods has been ready for long enough.
func (y *daemonSync) awaitAvailability() {
	wait := y.set.Spec.MinReadySeconds
	var next *corev1.Pod
	for _, pod := range y.pods {
		if kind.PodReady(pod) && !y.available(pod) && (next == nil || availableAt(pod, wait).Before(availableAt(next, wait))) {
			next = pod
		}
	}
	if next != nil {
		y.await(y.set, availableAt(next, wait), next)
	}
}

// pace is how many more nodes may lack an available pod, or else have two pods, in a rolling update.
type pace struct {
	surges             bool
	unavailable, surge int32
}

func (y *daemonSync) movePods(strays []*corev1.Pod) error {
	var errs []error
	for _, p := range y.posts {
		for _, pod := range p.pods {
			if kind.PodFinished(pod) || !p.allowed {
				strays = append(strays, pod)
			}
		}
	}
	for _, pod := range strays {
		if !kind.Terminating(pod) {
			errs = append(errs, y.delete(pod))
		}
	}
	// The real controller takes the nodes in any order, and the first pod to be placed may keep others out.
	for i := len(y.posts) - 1; i > 0; i-- {
		j := y.Rand().IntN(i + 1)
		y.posts[i], y.posts[j] = y.posts[j], y.posts[i]
	}
	left := y.pace()
	for _, p := range y.posts {
		if p.allowed {
			errs = append(errs, y.moveOn(p, &left))
		}
	}
	return errors.Join(errs...)
}

func (y *daemonSync) pace() (left pace) {
	if y.set.Spec.UpdateStrategy.Type != appsv1.RollingUpdateDaemonSetStrategyType {
		return left
	}
	rolling := y.set.Spec.UpdateStrategy.RollingUpdate
	left.surge = share(rolling.MaxSurge, y.desired, true)
	left.surges = left.surge > 0
	if !left.surges {
		left.unavailable = max(1, share(rolling.MaxUnavailable, y.desired, true))
	}
	for _, p := range y.posts {
		if (p.wanted || len(p.pods) > 0) && count(p.pods, y.available) == 0 {
			left.unavailable--
		}
		if count(p.pods, active) > 1 {
			left.surge--
		}
	}
	return left
}

func (y *daemonSync) moveOn(p post, left *pace) error {
	var updated, outdated []*corev1.Pod
	for _, pod := range p.pods {
		switch {
		case !active(pod):
		case revisionOf(pod) == y.hash || y.set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType:
			updated = append(updated, pod)
		default:
			outdated = append(outdated, pod)
		}
	}
	switch {
	case len(updated)+len(outdated) == 0:
		if p.wanted && (len(p.pods) == 0 || left.surges) {
			return y.addPod(p.node)
		}
	case len(updated) > 1:
		return y.delete(updated[len(updated)-1])
	case len(outdated) > 1:
		// An earlier rollout's surge is still there.
		return y.delete(outdated[len(outdated)-1])
	case len(outdated) == 0:
	case len(updated) > 0:
		if !left.surges || !kind.PodReady(outdated[0]) || y.available(updated[0]) {
			return y.delete(outdated[0])
		}
	case left.surges && !p.wanted:
	case left.surges && (left.surge > 0 || !y.available(outdated[0])):
		left.surge--
		return y.addPod(p.node)
	case !y.available(outdated[0]):
		return y.delete(outdated[0])
	case left.unavailable > 0:
		left.unavailable--
		return y.delete(outdated[0])
	}
	return nil
}

func (y *daemonSync) addPod(node string) error {
	pod := podFrom(&y.set.Spec.Template, y.set)
	pod.Labels[appsv1.ControllerRevisionHashLabelKey] = y.hash
	pod.Labels["pod-template-generation"] = y.set.Annotations[appsv1.DeprecatedTemplateGeneration]
	pod.Spec.Tolerations = tolerationsOf(&pod.Spec)
	affinity := cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
	affinity.NodeAffinity = cmp.Or(affinity.NodeAffinity, &corev1.NodeAffinity{})
	affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchFields: []corev1.NodeSelectorRequirement{labelIn(metav1.ObjectNameField, node)},
		}},
	}
	pod.Spec.Affinity = affinity
	return y.createPod(pod, y.set)
}

func (y *daemonSync) reportStatus() error {
	status := appsv1.DaemonSetStatus{ObservedGeneration: y.set.Generation, DesiredNumberScheduled: y.desired}
	for _, p := range y.posts {
		scheduled := min(1, int32(len(p.pods)))
		if !p.wanted {
			status.NumberMisscheduled += scheduled
			continue
		}
		// Of two pods on a node, the older counts.
		oldest := p.pods[:scheduled]
		status.CurrentNumberScheduled += scheduled
		status.NumberReady += count(oldest, kind.PodReady)
		status.NumberAvailable += count(oldest, y.available)
		status.UpdatedNumberScheduled += count(oldest, func(pod *corev1.Pod) bool { return revisionOf(pod) == y.hash })
	}
	status.NumberUnavailable = status.DesiredNumberScheduled - status.NumberAvailable
	if kind.Same(&status, &y.set.Status) {
		return nil
	}
	set := kind.ShallowCopy(y.set)
	set.Status = status
	return y.updateStatus(set)
}
