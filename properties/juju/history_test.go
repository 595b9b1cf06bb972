package juju

import (
	"strconv"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var (
	user        = play.User
	provisioner = sim.Identity{Name: "provisioner", Role: sim.Subject}
	kube        = sim.Identity{Name: "controller", Role: sim.Cluster}
	charmCode   = sim.Identity{Name: "charm", Role: sim.Workload}
	fault       = sim.Identity{Name: "fault", Role: sim.Fault}
)

// history is a written trace about one application, web. No model and no cluster runs.
type history struct {
	*testing.T
	judge     *judge.Judge
	seq, uids int
	now       time.Duration
	faultsEnd time.Duration
	// late marks the next change as a late write.
	late bool
}

// histories maps what happens to the kind of breach that it is, or to "" if it is none.
type histories map[string]struct {
	breach string
	write  func(h *history)
}

func (all histories) test(t *testing.T, invariant string) {
	for name, c := range all {
		t.Run(name, func(t *testing.T) {
			h := &history{T: t, judge: judge.New(judge.NewHistory(sim.NewCache()))}
			h.judge.History.FaultsEnd = func() time.Duration { return h.faultsEnd }
			watch(h.judge)
			c.write(h)
			var got judge.Violation
			for _, v := range h.judge.Violations {
				if v.Invariant == invariant {
					got = v
				}
			}
			if got.Kind != c.breach {
				t.Errorf("the breach is %q, want %q: %s", got.Kind, c.breach, got.Message)
			}
		})
	}
}

func (h *history) publish(by sim.Identity, fact sim.Fact) {
	h.seq++
	h.judge.Observe(sim.Event{Seq: h.seq, At: h.now, By: by, Fact: fact})
}

func (h *history) juju(line string) {
	h.Helper()
	words, err := scenario.Split(line)
	if err != nil {
		h.Fatal(err)
	}
	commands, err := model.ParseCommand(words[0])
	if err != nil {
		h.Fatal(err)
	}
	if s, ok := parseSample(commands[0].Source); ok {
		commands[0].Charm = s.charm()
	}
	h.publish(user, judge.Step{Text: line})
	h.publish(user, commands[0])
}

func (h *history) settle() { h.publish(user, judge.Settled{}) }

// step stands for any step that is not passive.
func (h *history) step() { h.publish(user, judge.Step{Text: "a step"}) }

func (h *history) apply(by sim.Identity, c sim.Change) {
	c.Kind, c.SentAfter, c.Late, h.late = kind.Of(c.Object()), h.seq, h.late, false
	h.judge.History.Objects.Apply(c)
	h.publish(by, c)
}

func add[T kind.Object](h *history, by sim.Identity, o T) T {
	h.uids++
	o.SetUID(types.UID("uid-" + strconv.Itoa(h.uids)))
	h.apply(by, sim.Change{Op: sim.Added, New: o})
	return o
}

func get[T kind.Object](h *history, name string) T {
	return sim.Lookup[T](h.judge.History.Objects, status.ModelName, name)
}

func edit[T kind.Object](h *history, by sim.Identity, name string, change func(T)) {
	old := get[T](h, name)
	o := old.DeepCopyObject().(T)
	change(o)
	o.SetGeneration(old.GetGeneration() + 1)
	h.apply(by, sim.Change{Op: sim.Modified, Old: old, New: o})
}

func remove[T kind.Object](h *history, by sim.Identity, name string) {
	h.apply(by, sim.Change{Op: sim.Deleted, Old: get[T](h, name)})
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: status.ModelName, Labels: map[string]string{"app.kubernetes.io/name": "web"}}
}

func (h *history) addSet(replicas int, claimTemplate string) {
	add(h, provisioner, &appsv1.StatefulSet{ObjectMeta: named("web"), Spec: appsv1.StatefulSetSpec{
		Replicas: new(int32(replicas)), VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: named(claimTemplate)}},
	}})
}

// addPod adds a ready pod of the StatefulSet, and its claim if that is not there.
func (h *history) addPod(name, claim string) {
	if get[*corev1.PersistentVolumeClaim](h, claim) == nil {
		add(h, kube, &corev1.PersistentVolumeClaim{ObjectMeta: named(claim)})
	}
	pod := &corev1.Pod{ObjectMeta: named(name), Spec: corev1.PodSpec{NodeName: "node-1", Volumes: []corev1.Volume{{
		VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}},
	}}}}
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(get[*appsv1.StatefulSet](h, "web"), kind.StatefulSet.GroupVersionKind)}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	add(h, kube, pod)
}

var active = status.Info{Current: status.Active}

func (h *history) app(life status.Life, shown status.Info) {
	h.publish(provisioner, status.Application{Name: "web", Life: life, Status: shown})
}

func (h *history) unit(number int, life status.Life, pod string, shown status.Info) {
	h.publish(provisioner, status.Unit{Application: "web", Number: number, Life: life, ProviderID: pod, Workload: shown, Agent: status.Info{Current: status.Idle}})
}

// deploy writes a whole, healthy deployment of a sample, with claims such as data-a-web-0, and settles.
func (h *history) deploy(features string, scale int) {
	h.juju("deploy sample-" + features + " web -n " + strconv.Itoa(scale))
	add(h, provisioner, &corev1.Service{ObjectMeta: named("web"), Spec: corev1.ServiceSpec{Selector: named("").Labels, Type: corev1.ServiceTypeClusterIP, Ports: []corev1.ServicePort{{Port: 8080}}}})
	h.addSet(scale, "data-a")
	for i := range scale {
		pod := "web-" + strconv.Itoa(i)
		h.addPod(pod, "data-a-"+pod)
		h.unit(i, status.Alive, pod, active)
	}
	h.app(status.Alive, active)
	h.settle()
	h.step()
}

// undeploy writes the removal of a deployment of scale 1. It leaves the claim.
func (h *history) undeploy(flags string) {
	h.juju("remove-application web " + flags)
	h.unit(0, status.Removed, "web-0", active)
	remove[*corev1.Pod](h, kube, "web-0")
	remove[*appsv1.StatefulSet](h, provisioner, "web")
	remove[*corev1.Service](h, provisioner, "web")
	h.app(status.Removed, active)
}

func (h *history) roll(by sim.Identity) {
	edit(h, by, "web", func(s *appsv1.StatefulSet) { s.Spec.Template.Spec.Hostname += "x" })
}

func (h *history) scaleSet(by sim.Identity, replicas int32) {
	edit(h, by, "web", func(s *appsv1.StatefulSet) { s.Spec.Replicas = &replicas })
}

func (h *history) setPodspec() {
	h.publish(charmCode, status.CharmAction{Application: "web", Action: status.SetPodspec})
}
