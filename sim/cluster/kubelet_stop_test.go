package cluster_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func sidecar(name string) corev1.Container {
	return corev1.Container{Name: name, Image: name, Command: []string{name}, RestartPolicy: new(corev1.ContainerRestartPolicyAlways)}
}

func execHook(command ...string) *corev1.LifecycleHandler {
	return &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: command}}
}

func TestADeletedPodReachesATerminalPhase(t *testing.T) {
	for want, edit := range map[string]func(*corev1.Pod){
		"Succeeded 0 Completed":             func(*corev1.Pod) {},
		"Failed 143 Error":                  func(p *corev1.Pod) { p.Spec.RestartPolicy = corev1.RestartPolicyNever },
		"Failed 137 Error":                  func(p *corev1.Pod) { p.Spec.Containers[0].Command = []string{"stubborn"} },
		"Failed 137 ContainerStatusUnknown": func(p *corev1.Pod) { p.Spec.Containers[0].Image = "a.invalid/b" },
	} {
		w, c := start(t, 1)
		c.Install([]string{"stubborn"}, func(a *sim.Actor, _ *corev1.Pod) error {
			c.TrapTerm(a, func() {})
			a.Wait()
			return nil
		})
		pod := podWith(edit)
		pod.Finalizers = []string{"example.com/hold"}
		send(w, sim.Deletion(settled(w, pod)))
		pod = simtest.Current(w, pod)
		status := pod.Status.ContainerStatuses[0]
		simtest.Equal(t, "end", fmt.Sprintf("%s %d %s", pod.Status.Phase, status.State.Terminated.ExitCode, status.State.Terminated.Reason), want)
		simtest.Equal(t, "started or ready", *status.Started || status.Ready, false)
		simtest.Equal(t, "sandbox", podConditions(pod)[0], "PodReadyToStartContainers=False")
		simtest.Equal(t, "grace left", *pod.DeletionGracePeriodSeconds, 0)
	}
}

func TestAPreStopHookTakesItsTimeWithinTheGracePeriod(t *testing.T) {
	for _, c := range []struct {
		hook  *corev1.LifecycleHandler
		least time.Duration
	}{
		{&corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 20}}, 20 * time.Second},
		{execHook("/bin/sleep", "0.25m"), 15 * time.Second},
		{execHook("/bin/sh", "-ec", "touch /down; sleep 10 && quit\nsleep 10"), 20 * time.Second},
		{execHook("sleep", "infinity"), 30 * time.Second},
		{execHook("sh", "-c", "while busy; do true; sleep 20; done"), 0},
		{execHook("sh", "-c", "sleep $DELAY"), 0},
	} {
		w, _ := start(t, 1)
		pod := settled(w, podWith(func(p *corev1.Pod) { p.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: c.hook} }))
		began := w.Now()
		w.Must(sim.Deletion(pod))
		w.RunUntil(began+time.Hour, func() bool { return !w.Has(pod) })
		if took := w.Now() - began; took < c.least || took > min(c.least+6*time.Second, 33*time.Second) {
			t.Errorf("with %v the pod went after %s, want just over %s", c.hook, took, c.least)
		}
	}
}

func TestAPostStartHookHoldsUpTheLaterContainers(t *testing.T) {
	w, _ := start(t, 1)
	pod := simtest.Create(w, podWith(func(p *corev1.Pod) {
		p.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PostStart: execHook("sleep", "1h")}
		p.Spec.Containers = append(p.Spec.Containers, corev1.Container{Name: "next", Image: "next"})
	}))
	w.RunFor(time.Minute)
	simtest.Equal(t, "ready", podConditions(simtest.Current(w, pod))[2], "Ready=False ContainersNotReady containers with unready status: [app next]")
	w.Quiesce()
	simtest.Equal(t, "ready once settled", isReadyNow(w, pod), true)
}

func TestSidecarsStartFirstAndStopLast(t *testing.T) {
	w, c := start(t, 1)
	var steps []string
	for _, name := range []string{"one", "two", "app"} {
		c.Install([]string{name}, func(a *sim.Actor, _ *corev1.Pod) error {
			steps = append(steps, "start "+name)
			c.TrapTerm(a, a.Wake)
			a.Wait()
			steps = append(steps, "term "+name)
			a.Sleep(time.Second)
			steps = append(steps, "end "+name)
			return nil
		})
	}
	pod := simtest.Create(w, podWith(func(p *corev1.Pod) {
		p.Spec.InitContainers = []corev1.Container{sidecar("one"), {Name: "setup", Image: "setup"}, sidecar("two")}
		p.Spec.InitContainers[0].StartupProbe = tcpProbe(intstr.FromInt32(80), 60)
		p.Spec.InitContainers[0].ReadinessProbe = tcpProbe(intstr.FromInt32(80), 200)
	}))
	w.RunFor(time.Minute)
	simtest.Equal(t, "before the startup probe", podConditions(simtest.Current(w, pod))[1],
		"Initialized=False ContainersNotInitialized containers with incomplete status: [one setup two]")
	w.RunFor(time.Minute)
	simtest.Equal(t, "before the readiness probe", podConditions(simtest.Current(w, pod))[2],
		"Ready=False ContainersNotReady containers with unready status: [one]")
	send(w, sim.Deletion(pod))
	simtest.Sequence(t, "steps", steps,
		"start one", "start two", "start app", "term app", "end app", "term two", "end two", "term one", "end one")
}

func TestASidecarRestartsButDoesNotKeepAJobRunning(t *testing.T) {
	w, c := start(t, 1)
	c.EndJobs(func(*corev1.Pod) (time.Duration, bool) { return time.Minute, true })
	starts := 0
	c.Install([]string{"proxy"}, func(a *sim.Actor, _ *corev1.Pod) error {
		starts++
		if starts > 1 {
			a.Wait()
		}
		a.Sleep(10 * time.Second)
		return errExit
	})
	spec := simtest.Pod("a").Spec
	spec.RestartPolicy, spec.InitContainers = corev1.RestartPolicyNever, []corev1.Container{sidecar("proxy")}
	job := settled(w, &batchv1.Job{ObjectMeta: simtest.Meta("a"), Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: spec}}})
	simtest.Equal(t, "succeeded", job.Status.Succeeded, 1)
	proxy := pods(w)[0].Status.InitContainerStatuses[0]
	simtest.Equal(t, "restarts", proxy.RestartCount, 1)
	simtest.Equal(t, "the sidecar has ended", proxy.State.Terminated != nil, true)
	simtest.Equal(t, "any pod is live", slices.ContainsFunc(pods(w), func(p *corev1.Pod) bool { return !kind.PodFinished(p) }), false)
}

func TestATrapThatIsSetAfterSIGTERMSavesNoProcess(t *testing.T) {
	late := 0
	for seed := range uint64(20) {
		w, c := start(t, seed)
		var program *sim.Actor
		c.Install([]string{"late"}, func(a *sim.Actor, _ *corev1.Pod) error {
			for program = a; ; {
				a.Wait()
			}
		})
		w.Must(sim.Deletion(settled(w, podWith(func(p *corev1.Pod) { p.Spec.Containers[0].Command = []string{"late"} }))))
		if w.RunFor(500 * time.Millisecond); !program.Alive() {
			continue
		}
		told := false
		c.TrapTerm(program, func() { told = true })
		if w.RunFor(20 * time.Second); !told {
			late++
			simtest.Equal(t, "alive", program.Alive(), false)
		}
	}
	simtest.Equal(t, "some trap was late", late > 0, true)
}
