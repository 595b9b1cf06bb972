package manifests

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// operator writes what people do to workloads and nodes on an ordinary day.
type operator struct {
	*generate.Writer
	manifest *play.Manifest
	// rollable holds the workloads that have rollouts, and scalable those that have a pod to spare.
	rollable, scalable []kind.Object
}

// operations returns the sorts of command that make sense for a manifest. A repeat has more weight.
func operations(w *generate.Writer, m *play.Manifest) []func() {
	o := operator{Writer: w, manifest: m}
	for _, object := range m.Objects {
		if _, rolls := play.ReadyPods(object); rolls {
			o.rollable = append(o.rollable, object)
		}
		if replicas := kind.Replicas(object); replicas != nil && ptr.Deref(*replicas, 1) > 0 {
			o.scalable = append(o.scalable, object)
		}
	}
	all := []func(){o.change, o.change, o.drain, o.drain}
	if len(o.rollable) > 0 {
		all = append(all, o.roll, o.roll)
	}
	if len(o.scalable) > 0 {
		all = append(all, o.scale)
	}
	return all
}

func (o operator) change() { o.Add(Change(o.Draw, o.manifest)) }

// roll now and then restarts every workload, so that each has its turn however many there are.
func (o operator) roll() {
	chosen := o.rollable
	if !o.Percent(20) {
		chosen = []kind.Object{generate.OneOf(o.Draw, chosen...)}
	}
	for _, workload := range chosen {
		o.Add(commandOn(workload, "rollout", "restart"))
	}
}

func (o operator) scale() {
	workload := generate.OneOf(o.Draw, o.scalable...)
	size := int(ptr.Deref(*kind.Replicas(workload), 1))
	to := func(replicas int) play.Step {
		return commandOn(workload, "scale", "--replicas="+strconv.Itoa(replicas))
	}
	o.Add(to(generate.OneOf(o.Draw, 0, size/2, size-1)))
	o.meanwhile()
	o.Add(to(size))
}

func (o operator) drain() {
	drain := func(node string) play.Step {
		return play.KubectlStep("drain", node, "--ignore-daemonsets", "--delete-emptydir-data", "--force")
	}
	uncordon := func(node string) play.Step { return play.KubectlStep("uncordon", node) }
	o.Add(onNode(drain, hasMovablePod))
	o.meanwhile()
	o.Add(onNode(uncordon, isCordoned))
}

// meanwhile comes between a command and the one that takes it back.
func (o operator) meanwhile() {
	o.Add(o.Pause()...)
	if len(o.Faults) > 0 && o.Percent(15) {
		o.AddFault()
	}
}

func commandOn(o kind.Object, words ...string) play.Step {
	words = append(words, sim.KeyOf(o).String())
	if o.GetNamespace() != "" {
		words = append(words, "--namespace="+o.GetNamespace())
	}
	return play.KubectlStep(words...)
}

// onNode picks a node that suits when the step's turn comes, or else any.
func onNode(step func(node string) play.Step, suits func(objects *sim.Cache, node string) bool) play.Step {
	return play.Picked(step("node-1"), func(r *play.Run, pick *sim.Rand) (play.Step, bool) {
		nodes := slices.DeleteFunc(r.Cluster.Nodes(), func(node string) bool { return !suits(r.World.Objects(), node) })
		if len(nodes) == 0 {
			nodes = r.Cluster.Nodes()
		}
		if len(nodes) == 0 {
			return play.Step{}, false
		}
		return step(nodes[pick.IntN(len(nodes))]), true
	})
}

func hasMovablePod(objects *sim.Cache, node string) bool {
	return slices.ContainsFunc(sim.Only[*corev1.Pod](objects.List(kind.Pod)), func(pod *corev1.Pod) bool {
		owner := metav1.GetControllerOfNoCopy(pod)
		return pod.Spec.NodeName == node && (owner == nil || owner.Kind != kind.DaemonSet.Kind)
	})
}

func isCordoned(objects *sim.Cache, name string) bool {
	node := sim.Lookup[*corev1.Node](objects, "", name)
	return node != nil && node.Spec.Unschedulable
}
