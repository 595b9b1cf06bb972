package bench

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/suites/internal/benchtest"
	"github.com/squall/squall/suites/internal/realtest"
)

var roll = []byte(`[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"db:2"}]`)

func isRolledOut(set *appsv1.StatefulSet, generation int64) bool {
	return set != nil && set.Status.ObservedGeneration == generation && set.Status.ReadyReplicas == 3 && set.Status.CurrentRevision == set.Status.UpdateRevision
}

func inMemory(seed uint64) error {
	w := sim.New(sim.Options{Seed: seed})
	defer w.Close()
	_, err := cluster.Start(w)
	step := func(r sim.Request, done func() bool) {
		if _, refused := w.Do(user, r); refused != nil || !w.RunUntil(w.Now()+time.Hour, done) {
			err = errors.Join(err, refused, fmt.Errorf("%s did not end", r))
		}
	}
	set := func() *appsv1.StatefulSet { return sim.Lookup[*appsv1.StatefulSet](w.Objects(), "default", "db") }
	step(sim.Write(sim.VerbCreate, statefulSet("db")), func() bool { return isRolledOut(set(), 1) })
	step(sim.Request{Verb: sim.VerbPatch, Kind: kind.StatefulSet, Namespace: "default", Name: "db", PatchType: types.JSONPatchType, Patch: roll}, func() bool { return isRolledOut(set(), 2) })
	step(sim.Deletion(set()), func() bool { return w.Objects().Count(kind.Pod) == 0 })
	return err
}

// plane is a real control plane with the quickest node and provisioner that there can be: they answer each event at once.
type plane struct {
	kubernetes.Interface
	informers.SharedInformerFactory
	changed chan struct{}
}

func startPlane(b *testing.B) *plane {
	config, ctx := realtest.Server(b, envtest.Options{ControlPlane: true}).Config(), b.Context()
	config.QPS = -1
	p := &plane{Interface: kubernetes.NewForConfigOrDie(config), changed: make(chan struct{}, 1)}
	p.SharedInformerFactory = informers.NewSharedInformerFactory(p.Interface, 0)
	node, err := p.CoreV1().Nodes().Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}, Status: corev1.NodeStatus{
		Allocatable: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("100")}, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
	}}, metav1.CreateOptions{})
	must(b, err)
	_, err = p.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, []byte(`{"spec":{"taints":null}}`), metav1.PatchOptions{})
	must(b, err)
	react := func(o any) {
		p.serve(ctx, o)
		select {
		case p.changed <- struct{}{}:
		default:
		}
	}
	for _, informer := range []cache.SharedIndexInformer{p.Core().V1().Pods().Informer(), p.Core().V1().PersistentVolumeClaims().Informer(), p.Apps().V1().StatefulSets().Informer()} {
		_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: react, UpdateFunc: func(_, o any) { react(o) }, DeleteFunc: func(any) { react(nil) }})
		must(b, err)
	}
	p.Start(ctx.Done())
	p.WaitForCacheSync(ctx.Done())
	return p
}

// serve drops errors: a write that fails has been overtaken, and the next event brings another try.
func (p *plane) serve(ctx context.Context, o any) {
	switch o := o.(type) {
	case *corev1.PersistentVolumeClaim:
		if o.Spec.VolumeName == "" {
			_, _ = p.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: o.Name}, Spec: corev1.PersistentVolumeSpec{
				Capacity: o.Spec.Resources.Requests, AccessModes: o.Spec.AccessModes, ClaimRef: &corev1.ObjectReference{Namespace: o.Namespace, Name: o.Name, UID: o.UID},
				PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/none"}},
			}}, metav1.CreateOptions{})
		}
	case *corev1.Pod:
		pods := p.CoreV1().Pods(o.Namespace)
		switch {
		case o.DeletionTimestamp != nil:
			_ = pods.Delete(ctx, o.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64), Preconditions: metav1.NewUIDPreconditions(string(o.UID))})
		case o.Spec.NodeName == "":
			// The scheduler would back off for a second when it is quicker than the claim.
			_ = pods.Bind(ctx, &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: o.Name, UID: o.UID}, Target: corev1.ObjectReference{Kind: "Node", Name: "node"}}, metav1.CreateOptions{})
		case o.Status.Phase != corev1.PodRunning:
			o = o.DeepCopy()
			o.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
			_, _ = pods.UpdateStatus(ctx, o, metav1.UpdateOptions{})
		}
	}
}

func (p *plane) play(b *testing.B, name string) {
	await := func(err error, done func() bool) {
		must(b, err)
		for limit := time.After(time.Minute); !done(); {
			select {
			case <-p.changed:
			case <-limit:
				b.Fatal("the control plane does not get on")
			}
		}
	}
	rolledOut := func(generation int64) func() bool {
		return func() bool {
			set, _ := p.Apps().V1().StatefulSets().Lister().StatefulSets("default").Get(name)
			return isRolledOut(set, generation)
		}
	}
	sets, ctx := p.AppsV1().StatefulSets("default"), b.Context()
	_, err := sets.Create(ctx, statefulSet(name), metav1.CreateOptions{})
	await(err, rolledOut(1))
	_, err = sets.Patch(ctx, name, types.JSONPatchType, roll, metav1.PatchOptions{})
	await(err, rolledOut(2))
	await(sets.Delete(ctx, name, metav1.DeleteOptions{}), func() bool { return len(p.Core().V1().Pods().Informer().GetStore().ListKeys()) == 0 })
}

func BenchmarkStatefulSet(b *testing.B) {
	ours := benchtest.Seconds(b, "memory", func(b *testing.B) {
		for seed := uint64(0); b.Loop(); seed++ {
			must(b, inMemory(seed))
		}
	})
	actual := benchtest.Seconds(b, "control-plane", func(b *testing.B) {
		p := startPlane(b)
		p.play(b, "warm")
		for i := 0; b.Loop(); i++ {
			p.play(b, fmt.Sprint("db", i))
		}
	})
	benchtest.AtLeast("a StatefulSet's life: speed against the control plane", actual/ours, 100, 1000)
}
