package faults_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/kind"
)

var user = sim.Identity{Name: "user", Role: sim.User}

// bench is a cluster whose subject does only what a test has it do.
type bench struct {
	*testing.T
	*sim.World
	target   faults.Target
	restarts int
	strikes  int
	needs    []string
}

func (b *bench) Restart(time.Duration) { b.restarts++ }

func newBench(t *testing.T) *bench {
	b := &bench{T: t, World: sim.New(sim.Options{Seed: 1})}
	t.Cleanup(b.Close)
	c, err := cluster.Start(b.World)
	b.must(err)
	b.target = faults.Target{Cluster: c, Subject: b, Namespace: metav1.NamespaceDefault}
	b.Observe(func(e sim.Event) {
		if strike, ok := e.Fact.(sim.Strike); ok && !strike.Again {
			b.strikes++
		}
		if strike, ok := e.Fact.(sim.Strike); ok && strike.Needs != "" {
			b.needs = append(b.needs, strike.Needs)
		}
	})
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) inject(line string) {
	b.Helper()
	injection, err := faults.Parse(strings.Fields(line)...)
	b.must(err)
	b.must(injection.Resolve(b.target).Inject(b.target))
}

// asSubject runs the world until f has returned, or its actor was killed.
func (b *bench) asSubject(f func(a *sim.Actor)) {
	actor := b.Go(sim.Identity{Name: "subject", Role: sim.Subject}, func(a *sim.Actor) error { f(a); return nil })
	b.RunUntil(b.Now()+time.Hour, func() bool { return !actor.Alive() })
	b.must(b.Err())
}

func (b *bench) create(o kind.Object) {
	b.Helper()
	_, err := b.Do(user, sim.Write(sim.VerbCreate, o))
	b.must(err)
}

func (b *bench) has(name string) bool {
	return sim.Lookup[*corev1.ConfigMap](b.Objects(), metav1.NamespaceDefault, name) != nil
}

func (b *bench) pod() *corev1.Pod {
	return sim.Lookup[*corev1.Pod](b.Objects(), metav1.NamespaceDefault, "p")
}

func (b *bench) startPod() {
	b.create(&corev1.Pod{ObjectMeta: configMap("p").ObjectMeta, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "i"}}}})
	b.RunFor(time.Minute)
}

func (b *bench) want(holds bool, what string) {
	b.Helper()
	if !holds {
		b.Error("want " + what)
	}
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceDefault}}
}

func write(a *sim.Actor, name string) error {
	_, err := a.Do(sim.Write(sim.VerbCreate, configMap(name)))
	return err
}

// read gets the ConfigMap "a".
func read(a *sim.Actor, oldest string) error {
	_, err := a.Do(sim.Request{Verb: sim.VerbGet, Kind: kind.ConfigMap, Namespace: metav1.NamespaceDefault, Name: "a", ResourceVersion: oldest})
	return err
}

func TestEveryResolvedFaultReadsBackAsItself(t *testing.T) {
	b := newBench(t)
	b.startPod()
	for _, f := range faults.All() {
		open, err := faults.Parse(f.Name)
		b.must(err)
		for range 30 {
			words := open.Resolve(b.target).Words()
			again, err := faults.Parse(words...)
			b.must(err)
			b.want(slices.Equal(again.Resolve(b.target).Words(), words), strings.Join(words, " ")+" to stay as it is")
		}
	}
}

func TestBadArgumentsAreRefused(t *testing.T) {
	for _, line := range []string{
		"reboot everything", "force-remove service/a", "etcd-timeout soon", "etcd-timeout 0s", "etcd-timeout --on make/pods",
		"etcd-timeout --on get/pots", "etcd-timeout --outcome maybe", "etcd-timeout --percent 101", "worker-crash --after get/pods",
		"map-reorder now", "throttle 1s 2s", "crash-loop web soon", "crash-loop thing/web",
	} {
		if _, err := faults.Parse(strings.Fields(line)...); err == nil || !strings.Contains(err.Error(), "usage: fault ") {
			t.Errorf("%s: want an error with the usage, got %v", line, err)
		}
	}
}

func TestAFailedWriteIsLostAppliedOrLate(t *testing.T) {
	for outcome, want := range map[string][2]bool{"lost": {false, false}, "applied": {true, true}, "late": {false, true}} {
		t.Run(outcome, func(t *testing.T) {
			b := newBench(t)
			b.inject("etcd-timeout --on create/configmaps --outcome " + outcome)
			b.asSubject(func(a *sim.Actor) {
				b.want(apierrors.IsNotFound(read(a, "")), "a request that is not aimed at to pass")
				err := write(a, "a")
				b.want(err != nil && err.Error() == "etcdserver: request timed out", "etcd's error")
				b.want(b.has("a") == want[0], "the write's fate at once")
				b.want(write(a, "b") == nil, "the next write to pass")
				a.Sleep(30 * time.Second)
				b.want(b.has("a") == want[1], "the write's fate in the end")
			})
		})
	}
}

func TestOnlyAnAimedReadGetsTheErrorOfAnOlderServer(t *testing.T) {
	b := newBench(t)
	b.asSubject(func(a *sim.Actor) {
		b.inject("etcd-timeout --on get/configmaps")
		b.want(apierrors.IsInternalError(read(a, "")) && len(b.needs) == 1, "etcd's own error, and the need of an older server")
		b.inject("etcd-timeout 1m")
		b.want(apierrors.IsTimeout(read(a, "")) && len(b.needs) == 1, "504, and no further need")
	})
}

func TestWorkerCrashComesBetweenTwoWrites(t *testing.T) {
	b := newBench(t)
	b.inject("worker-crash --after create/configmaps --nth 2")
	b.asSubject(func(a *sim.Actor) {
		for _, name := range []string{"a", "b", "c"} {
			b.must(write(a, name))
		}
	})
	b.want(b.has("b") && !b.has("c") && b.strikes == 1, "the second write made, and not the third")
}

// namedA leaves out the ConfigMap that every namespace has.
var namedA = fields.OneTermEqualSelector("metadata.name", "a")

func TestStaleReadLagsCachesAndWatchesOnly(t *testing.T) {
	b := newBench(t)
	b.asSubject(func(a *sim.Actor) {
		seen := 0
		_, err := a.Watch(sim.Request{Kind: kind.ConfigMap, Fields: namedA}, func(sim.Change) { seen++ })
		b.must(err)
		b.inject("stale-read 1m")
		b.must(write(a, "a"))
		b.want(apierrors.IsNotFound(read(a, "0")), "a cached read to miss the write")
		b.want(read(a, "") == nil && read(a, b.Objects().List(kind.ConfigMap)[0].GetResourceVersion()) == nil, "a read that asks for it to see it")
		a.Sleep(20 * time.Second)
		b.want(seen == 0, "the watch to lag")
		a.Sleep(time.Minute)
		b.want(seen == 1, "the watch to catch up")
	})
}

func TestStaleReadNeedsSeveralServersOnlyToFallBehindAWatch(t *testing.T) {
	b := newBench(t)
	b.asSubject(func(a *sim.Actor) {
		_, err := a.Watch(sim.Request{Kind: kind.ConfigMap, Fields: namedA}, func(sim.Change) { a.Wake() })
		b.must(err)
		b.inject("stale-read 1m")
		b.must(write(a, "a"))
		b.want(apierrors.IsNotFound(read(a, "0")) && len(b.needs) == 0, "one server's cache to lag")
		stream, err := a.Do(sim.Request{Verb: sim.VerbList, Kind: kind.ConfigMap, Fields: namedA, Streamed: true})
		b.want(err == nil && len(stream.Items) == 1, "a streaming list to be consistent")
		a.Wait()
		b.want(apierrors.IsNotFound(read(a, "0")) && len(b.needs) == 1, "another server's cache to be behind the watch")
	})
}

func TestRewindShowsThePastForAWhile(t *testing.T) {
	b := newBench(t)
	b.create(configMap("a"))
	b.inject("rewind 1m")
	b.asSubject(func(a *sim.Actor) {
		b.want(b.restarts == 1 && read(a, "") == nil, "a restart, and a consistent read to see the present")
		b.want(len(b.needs) == 0, "no need of several servers so far")
		b.want(apierrors.IsNotFound(read(a, "0")), "a cached read to see the past")
		b.want(slices.Equal(b.needs, []string{"several API servers"}), "the need of several servers")
		_, err := a.Do(sim.Request{Verb: sim.VerbList, Kind: kind.ConfigMap, Streamed: true})
		b.want(apierrors.IsInternalError(err) && len(b.needs) == 2, "a streaming list to fail, and that to be needed too")
		b.want(apierrors.IsTimeout(read(a, b.Objects().List(kind.ConfigMap)[0].GetResourceVersion())), "a read that asks for the present to be refused")
		b.want(apierrors.IsAlreadyExists(write(a, "a")), "writes to meet the present")
		a.Sleep(2 * time.Minute)
		b.want(read(a, "0") == nil, "the present again")
	})
}

func TestWatchDropHidesWhatHappensBeforeTheEnd(t *testing.T) {
	b := newBench(t)
	b.asSubject(func(a *sim.Actor) {
		w, err := a.Watch(sim.Request{Kind: kind.ConfigMap}, func(sim.Change) { t.Error("a dropped watch saw a change") })
		b.must(err)
		b.inject("watch-drop")
		b.create(configMap("a"))
		a.Wait()
		b.want(apierrors.IsResourceExpired(w.Err()), "410 Gone")
	})
}

func TestThrottleIsWaitedOutByTheClientset(t *testing.T) {
	b := newBench(t)
	b.inject("throttle 8s")
	b.asSubject(func(a *sim.Actor) {
		_, suggested := apierrors.SuggestsClientDelay(write(a, "a"))
		b.want(suggested, "Retry-After")
		_, err := a.Client().CoreV1().ConfigMaps(metav1.NamespaceDefault).Create(t.Context(), configMap("a"), metav1.CreateOptions{})
		b.want(err == nil && b.Now() >= 8*time.Second, "the clientset to get through afterwards")
	})
}

func TestSlowDeleteHoldsAnObjectAndLetsItGo(t *testing.T) {
	b := newBench(t)
	b.create(configMap("a"))
	b.inject("slow-delete 1m")
	b.asSubject(func(a *sim.Actor) {
		_, err := a.Do(sim.Deletion(b.Objects().List(kind.ConfigMap)[0]))
		b.must(err)
		a.Sleep(59 * time.Second)
		b.want(b.has("a"), "it Terminating")
		a.Sleep(2 * time.Second)
		b.want(!b.has("a"), "it gone")
	})
}

func TestSlowStopTakesTheWholeGracePeriodOnlyWhileItLasts(t *testing.T) {
	b := newBench(t)
	timeToGo := func() time.Duration {
		b.startPod()
		start := b.Now()
		_, err := b.Do(user, sim.Deletion(b.pod()))
		b.must(err)
		b.RunUntil(start+time.Hour, func() bool { return b.pod() == nil })
		return b.Now() - start
	}
	const grace = corev1.DefaultTerminationGracePeriodSeconds * time.Second
	for range 20 {
		b.want(timeToGo() < grace/2, "a pod to stop promptly with no fault")
	}
	b.inject("slow-stop 2m")
	b.want(b.strikes == 0, "no strike until a pod is stopped")
	took := timeToGo()
	b.want(took >= grace-time.Second && took < grace+10*time.Second && b.strikes == 1, "the pod killed at the end of its grace")
	b.want(timeToGo() < grace/2, "a pod to stop promptly afterwards")
}

func TestReboot(t *testing.T) {
	for scope, want := range map[string][2]int{"all": {1, 1}, "controller": {1, 0}, "node": {0, 1}} {
		b := newBench(t)
		b.startPod()
		uid := b.pod().UID
		b.inject("reboot " + scope)
		b.RunFor(time.Minute)
		b.want([2]int{b.restarts, int(b.pod().Status.ContainerStatuses[0].RestartCount)} == want && b.pod().UID == uid && kind.PodReady(b.pod()), "the restarts of "+scope)
	}
}

func TestForceRemoveGivesAPodNoGrace(t *testing.T) {
	b := newBench(t)
	b.startPod()
	b.inject("force-remove")
	b.want(b.pod() == nil && b.strikes == 1, "the pod gone at once")
}

func TestNodeLossEvictsAndReplaces(t *testing.T) {
	b := newBench(t)
	b.startPod()
	lost := b.pod().Spec.NodeName
	b.inject("node-loss " + lost)
	b.RunFor(5 * time.Minute)
	left := slices.DeleteFunc([]string{"node-1", "node-2", "node-3"}, func(name string) bool { return name == lost })
	b.want(b.pod() == nil && slices.Equal(b.target.Cluster.Nodes(), left) && len(b.Objects().List(kind.Node)) == 2, "the pod evicted, and a new node")
}

func TestNodeLossHasTwoEndings(t *testing.T) {
	for flag, want := range map[string]string{"": "DeletionByPodGC", "--deleted-after 7m": "DeletionByTaintManager"} {
		b := newBench(t)
		b.startPod()
		var first string
		b.Objects().Subscribe(kind.Pod, func(c sim.Change) {
			if target := kind.PodCondition(c.Object().(*corev1.Pod), corev1.DisruptionTarget); target != nil && first == "" {
				first = target.Reason
			}
		})
		b.inject("node-loss " + b.pod().Spec.NodeName + " " + flag)
		b.RunUntil(b.FaultsEnd(), nil)
		b.want(first == want && b.pod() == nil, "the pod gone within the fault's time, by "+want)
	}
}

func TestCrashLoopBacksOffAndRecovers(t *testing.T) {
	b := newBench(t)
	b.startPod()
	b.inject("crash-loop p 1m")
	b.RunFor(50 * time.Second)
	waiting := b.pod().Status.ContainerStatuses[0].State.Waiting
	b.want(waiting != nil && waiting.Reason == "CrashLoopBackOff", "a back-off")
	b.RunFor(time.Minute)
	b.want(kind.PodReady(b.pod()) && b.pod().Status.ContainerStatuses[0].RestartCount == 4, "ready after restarts at 0, 10, 30 and 70 seconds")
}

func TestAHangRestartsOnlyWhatIsProbed(t *testing.T) {
	b := newBench(t)
	probe := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}}
	b.create(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "p"}, Spec: corev1.PodSpec{
		Containers: []corev1.Container{
			{Name: "live", Image: "i", LivenessProbe: probe}, {Name: "ready", Image: "i", ReadinessProbe: probe}, {Name: "plain", Image: "i"},
		},
	}})
	b.RunFor(time.Minute)
	b.inject("crash-loop p 40s --hang")
	b.RunFor(15 * time.Second)
	b.want(kind.PodReady(b.pod()) && b.strikes == 0, "nothing before the third failure")
	b.RunFor(15 * time.Second)
	got := b.pod().Status.ContainerStatuses
	b.want(got[0].RestartCount == 1 && got[0].Ready, "a restart for the liveness probe")
	b.want(got[1].RestartCount == 0 && !got[1].Ready, "no restart for the readiness probe, but not ready")
	b.want(got[2].RestartCount == 0 && got[2].Ready, "no change without a probe")
	b.RunFor(time.Minute)
	b.want(kind.PodReady(b.pod()) && b.pod().Status.ContainerStatuses[0].RestartCount == 1, "ready again")
}

func TestMapReorderStrikesOnlyWhenAMapIsWalked(t *testing.T) {
	b := newBench(t)
	b.inject("map-reorder")
	b.want(b.strikes == 0, "no strike yet")
	b.asSubject(func(a *sim.Actor) {
		orders := map[string]bool{}
		for range 50 {
			orders[strings.Join(sim.MapOrder(a, map[string]int{"a": 1, "b": 2, "c": 3}), "")] = true
		}
		b.want(len(orders) == 6 && b.strikes == 1, "every order, and one strike")
	})
}

func TestPauseTellsItsProgramFromItsDuration(t *testing.T) {
	for line, isValid := range map[string]bool{
		"pause": true, "pause 30s": true, "pause leader": true, "pause controller-1 1m --nth 2": true,
		"pause leader soon": false, "pause 0s": false, "pause a 1s b": false, "pause --nth -1": false,
	} {
		injection, err := faults.Parse(strings.Fields(line)...)
		if (err == nil) != isValid || (isValid && strings.Join(injection.Words(), " ") != line) {
			t.Errorf("%s: %v", line, err)
		}
	}
}
