package workload

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"
	helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Selects reports whether a pod's node selector and required node affinity take a node.
func Selects(spec *corev1.PodSpec, node *corev1.Node) bool {
	matches, _ := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity).Match(node) // A bad term matches nothing.
	return matches
}

// admits is [Selects] for a node that must also be open to the pod.
func admits(spec *corev1.PodSpec, node *corev1.Node) bool {
	taints := node.Spec.Taints
	if node.Spec.Unschedulable {
		taints = append(slices.Clip(taints), corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	repels := func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }
	_, repelled := helpers.FindMatchingUntoleratedTaint(klog.Logger{}, taints, spec.Tolerations, repels, false)
	return !repelled && Selects(spec, node)
}

// NodesFor counts the nodes that a workload's pods may go to.
func NodesFor(objects *sim.Cache, o kind.Object) int {
	spec := *PodSpec(o)
	if kind.Of(o) == kind.DaemonSet {
		cordons := corev1.Toleration{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists}
		spec.Tolerations = append(slices.Clip(spec.Tolerations), cordons)
	}
	nodes := sim.Only[*corev1.Node](objects.List(kind.Node))
	return len(slices.DeleteFunc(nodes, func(node *corev1.Node) bool { return !admits(&spec, node) }))
}

// ofPlace returns why a pod has no node that runs it, or nil.
func (s Survey) ofPlace(pod *corev1.Pod) *Trouble {
	scheduled := kind.PodCondition(pod, corev1.PodScheduled)
	switch spec := &pod.Spec; {
	case spec.NodeName != "" && pod.Status.StartTime == nil:
		return vague(Unmodelled, "no kubelet runs on %s", spec.NodeName)
	case spec.NodeName != "":
		return nil
	case len(spec.SchedulingGates) > 0:
		return trouble(Unmodelled, "the program that removes the scheduling gate %s does not run", spec.SchedulingGates[0].Name)
	case spec.SchedulerName != corev1.DefaultSchedulerName:
		return trouble(Unmodelled, "its scheduler, %s, does not run", spec.SchedulerName)
	case scheduled == nil:
		return vague(Manifest, "pod/%s has not been scheduled", pod.Name)
	}
	// What follows the first sentence is about preemption.
	reasons, _, _ := strings.Cut(scheduled.Message, ". ")
	t := s.ofUnschedulable(pod, reasons)
	if t.Origin == Manifest {
		t.Cause = "pod/" + pod.Name + " cannot be scheduled: " + strings.TrimSuffix(reasons, ".") + t.Cause
	}
	t.ByPlacement = true
	return t
}

// ofUnschedulable blames the manifest only if a larger cluster would not help, or if the pod is one that a rollout
// adds to the replicas. The cause is then what to say after the scheduler's own reasons.
func (s Survey) ofUnschedulable(pod *corev1.Pod, reasons string) *Trouble {
	because := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(reasons, text) })
	}
	nodes := sim.Only[*corev1.Node](s.objects.List(kind.Node))
	selected := slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return !Selects(&pod.Spec, node) })
	switch {
	case s.lostNodeByStep(pod):
		return trouble(Step, "a step cordoned, tainted, relabelled or deleted the nodes that a pod can run on")
	case len(selected) == 0 && len(pod.Spec.NodeSelector) > 0 && pod.Spec.Affinity == nil:
		return trouble(Manifest, "; no node has the labels %s", labels.Set(pod.Spec.NodeSelector))
	case len(selected) == 0 || because("ReadWriteOncePod"):
		return trouble(Manifest, "")
	case because("Insufficient ") && fitsNoMachine(pod):
		return trouble(Manifest, "; no machine is that large")
	case because("Insufficient ", "Too many pods"):
		return &Trouble{Origin: Unmodelled, Cause: "the nodes of this cluster have no room for its pods", Crowded: pod}
	case because("didn't match pod affinity rules"):
		return s.ofCompanions(pod)
	case because("anti-affinity", "free ports", "topology spread"):
		return s.ofCrowded(pod, because("free ports"))
	case !because("volume", "Volume"):
		return trouble(Manifest, "")
	case s.nodeLost:
		return trouble(Step, "a fault or a step took away a node, and a pod's volume is tied to it")
	case len(selected) < len(nodes):
		return trouble(Unmodelled, "no node of this cluster suits both its pods and their volumes")
	}
	return trouble(Manifest, "")
}

// largestMachine is well above any that clouds offer, so a larger request is a slip, such as a missing unit.
var largestMachine = corev1.ResourceList{
	corev1.ResourceCPU: resource.MustParse("4096"), corev1.ResourceMemory: resource.MustParse("64Ti"),
}

func fitsNoMachine(pod *corev1.Pod) bool {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	return requests.Cpu().Cmp(*largestMachine.Cpu()) > 0 || requests.Memory().Cmp(*largestMachine.Memory()) > 0
}

// lostNodeByStep reports whether a step has closed to a pod a node that was open to it.
func (s Survey) lostNodeByStep(pod *corev1.Pod) bool {
	isOpen := func(o kind.Object) bool { return o != nil && admits(&pod.Spec, o.(*corev1.Node)) }
	for key, earlier := range s.edited {
		if key.Kind == kind.Node && slices.ContainsFunc(earlier, isOpen) && !isOpen(s.objects.Get(key)) {
			return true
		}
	}
	return false
}

// ofCrowded is for a pod that others keep from every node.
func (s Survey) ofCrowded(pod *corev1.Pod, byPorts bool) *Trouble {
	owner := s.workloadOf(pod)
	if rival := s.daemonWithPortOf(pod, owner); byPorts && rival != nil {
		return trouble(Manifest, "; %s uses the same host port", sim.KeyOf(rival))
	}
	switch {
	case isPinned(&pod.Spec) && kind.Of(owner) == kind.DaemonSet && s.placed(owner) < int(owner.(*appsv1.DaemonSet).Status.DesiredNumberScheduled):
		return trouble(Unmodelled, "other pods of this small cluster keep it from a node")
	case isPinned(&pod.Spec):
		return trouble(Manifest, "")
	case kind.Of(owner) == kind.Deployment && s.Unplaced(owner) == 0:
		return trouble(Manifest, "; no old pod may go first, so the rollout needs a spare node")
	}
	return &Trouble{Origin: Unmodelled, Cause: "this cluster has too few nodes for its pods", Crowded: pod}
}

// isPinned reports whether a pod names its node, so that no new one could take it.
func isPinned(spec *corev1.PodSpec) bool {
	terms := RequiredTerms(spec)
	namesNoNode := func(term corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(slices.Concat(term.MatchExpressions, term.MatchFields), func(r corev1.NodeSelectorRequirement) bool {
			return r.Operator == corev1.NodeSelectorOpIn && (r.Key == corev1.LabelHostname || r.Key == metav1.ObjectNameField)
		})
	}
	return spec.NodeSelector[corev1.LabelHostname] != "" || (len(terms) > 0 && !slices.ContainsFunc(terms, namesNoNode))
}

// RequiredTerms returns the terms of a pod's required node affinity, of which one must hold.
func RequiredTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	return cmp.Or(spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution, &corev1.NodeSelector{}).NodeSelectorTerms
}

// daemonWithPortOf returns a DaemonSet that holds one of a pod's host ports on every node that the pod may go to.
func (s Survey) daemonWithPortOf(pod *corev1.Pod, owner kind.Object) kind.Object {
	for _, rival := range s.objects.List(kind.DaemonSet) {
		spec := PodSpec(rival)
		escapes := func(node *corev1.Node) bool { return Selects(&pod.Spec, node) && !Selects(spec, node) }
		clashes := slices.ContainsFunc(hostPorts(spec), func(port hostPort) bool { return slices.Contains(hostPorts(&pod.Spec), port) })
		if rival != owner && clashes && !slices.ContainsFunc(sim.Only[*corev1.Node](s.objects.List(kind.Node)), escapes) {
			return rival
		}
	}
	return nil
}

type hostPort struct {
	number   int32
	protocol corev1.Protocol
}

func hostPorts(spec *corev1.PodSpec) (ports []hostPort) {
	for i := range spec.Containers {
		for _, port := range spec.Containers[i].Ports {
			if spec.HostNetwork {
				port.HostPort = port.ContainerPort
			}
			if port.HostPort != 0 {
				ports = append(ports, hostPort{port.HostPort, port.Protocol})
			}
		}
	}
	return ports
}

// ofCompanions is for a pod that must run beside others. Where those run is this cluster's choice.
func (s Survey) ofCompanions(pod *corev1.Pod) *Trouble {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAffinity == nil {
		return trouble(Manifest, "")
	}
	for _, term := range pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		if selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector); err == nil && s.thinnedOut("", selector) {
			return trouble(Step, "a step deleted or scaled down the pods that a pod must run beside")
		}
	}
	return &Trouble{Origin: Unmodelled, Cause: "no node that it fits runs the pods that it must run beside", Crowded: pod}
}

// workloadOf returns the topmost controller of a pod, or the pod.
func (s Survey) workloadOf(o kind.Object) kind.Object {
	for range 3 {
		ref := metav1.GetControllerOfNoCopy(o)
		if ref == nil || kind.Named(ref.Kind) == nil {
			break
		}
		owner := s.objects.Get(sim.Key{Kind: kind.Named(ref.Kind), Namespace: o.GetNamespace(), Name: ref.Name})
		if owner == nil || PodSpec(owner) == nil {
			break
		}
		o = owner
	}
	return o
}

func (s Survey) placed(o kind.Object) (count int) {
	for _, pod := range sim.Only[*corev1.Pod](s.family(o)) {
		if pod.Spec.NodeName != "" && !kind.PodFinished(pod) && !kind.Terminating(pod) {
			count++
		}
	}
	return count
}

// Unplaced returns how many of the pods that a workload asks for have no node.
func (s Survey) Unplaced(o kind.Object) int {
	if replicas := kind.Replicas(o); replicas != nil {
		return max(0, int(**replicas)-s.placed(o))
	}
	waiting := sim.Only[*corev1.Pod](s.family(o))
	return len(slices.DeleteFunc(waiting, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }))
}
