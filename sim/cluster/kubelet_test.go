package cluster_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

var errExit = errors.New("exit 1")

func TestInitContainersRunOneByOneAndFirst(t *testing.T) {
	w, c := start(t, 1)
	var steps []string
	pod := simtest.Pod("a")
	for _, name := range []string{"one", "two", "app"} {
		c.Install([]string{name}, func(a *sim.Actor, _ *corev1.Pod) error {
			steps = append(steps, "start "+name)
			a.Sleep(time.Minute)
			steps = append(steps, "end "+name)
			return nil
		})
		if name != "app" {
			pod.Spec.InitContainers = append(pod.Spec.InitContainers, corev1.Container{Name: name, Image: name, Command: []string{name}})
		}
	}
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	settled(w, pod)
	simtest.Sequence(t, "steps", steps, "start one", "end one", "start two", "end two", "start app", "end app")
}

func TestReadinessWaitsForTheProbe(t *testing.T) {
	w, _ := start(t, 1)
	pod := simtest.Create(w, simtest.With(simtest.Pod("a"), func(p *corev1.Pod) {
		p.Spec.Containers[0].ReadinessProbe = &corev1.Probe{InitialDelaySeconds: 60, ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}}
	}))
	w.RunFor(time.Minute)
	simtest.Equal(t, "phase", simtest.Current(w, pod).Status.Phase, corev1.PodRunning)
	simtest.Sequence(t, "ready early", readyImages(w))
	w.RunFor(20 * time.Second)
	simtest.Sequence(t, "ready", readyImages(w), "app:1")
}

func TestADeletedPodGoesWithinItsGracePeriod(t *testing.T) {
	eachSeed(t, func(t *testing.T, w simtest.World) {
		pod := settled(w, simtest.Pod("a"))
		w.Must(simtest.Graceful(pod, 10))
		simtest.Equal(t, "kept at first", w.Has(pod), true)
		w.RunFor(12 * time.Second)
		simtest.Equal(t, "kept after the grace period", w.Has(pod), false)
	})
}

func TestRestartBackOffDoublesUpToFiveMinutes(t *testing.T) {
	w, c := start(t, 1)
	var starts []time.Duration
	c.Install([]string{"app"}, func(*sim.Actor, *corev1.Pod) error {
		starts = append(starts, w.Now())
		return errExit
	})
	pod := simtest.Create(w, simtest.Pod("a"))
	w.RunFor(16 * time.Minute)
	var gaps []int
	for i := 1; i < len(starts); i++ {
		gaps = append(gaps, int((starts[i]-starts[i-1])/(10*time.Second))*10)
	}
	simtest.Sequence(t, "seconds between starts", gaps, 0, 10, 20, 40, 80, 160, 300, 300)
	status := simtest.Current(w, pod).Status.ContainerStatuses[0]
	simtest.Equal(t, "restarts", status.RestartCount, 8)
	simtest.Equal(t, "reason", status.State.Waiting.Reason, "CrashLoopBackOff")
}

func TestRestartPolicies(t *testing.T) {
	for _, c := range []struct {
		policy corev1.RestartPolicy
		exit   error
		phase  corev1.PodPhase
	}{
		{corev1.RestartPolicyAlways, nil, corev1.PodRunning},
		{corev1.RestartPolicyAlways, errExit, corev1.PodRunning},
		{corev1.RestartPolicyOnFailure, nil, corev1.PodSucceeded},
		{corev1.RestartPolicyOnFailure, errExit, corev1.PodRunning},
		{corev1.RestartPolicyNever, nil, corev1.PodSucceeded},
		{corev1.RestartPolicyNever, errExit, corev1.PodFailed},
	} {
		t.Run(fmt.Sprint(c.policy, " ", c.exit), func(t *testing.T) {
			w, k := start(t, 1)
			k.Install([]string{"app"}, func(*sim.Actor, *corev1.Pod) error { return c.exit })
			pod := simtest.Create(w, simtest.With(simtest.Pod("a"), func(p *corev1.Pod) { p.Spec.RestartPolicy = c.policy }))
			w.RunFor(time.Minute)
			status := simtest.Current(w, pod).Status
			simtest.Equal(t, "phase", status.Phase, c.phase)
			simtest.Equal(t, "restarted", status.ContainerStatuses[0].RestartCount > 0, c.phase == corev1.PodRunning)
		})
	}
}

func TestAPodWaitsForItsConfigMap(t *testing.T) {
	name := corev1.LocalObjectReference{Name: "settings"}
	for reason, refer := range map[string]func(*corev1.Pod){
		"ContainerCreating": func(p *corev1.Pod) {
			p.Spec.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: name}}}}
		},
		"CreateContainerConfigError": func(p *corev1.Pod) {
			p.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: name}}}
		},
	} {
		w, _ := start(t, 1)
		simtest.Equal(t, "reason", settled(w, simtest.With(simtest.Pod("a"), refer)).Status.ContainerStatuses[0].State.Waiting.Reason, reason)
		settled(w, simtest.ConfigMap(name.Name))
		simtest.Sequence(t, "ready after "+reason, readyImages(w), "app:1")
	}
}

func TestARebootRestartsContainersInTheSamePods(t *testing.T) {
	w, c := start(t, 1)
	pod := settled(w, simtest.Pod("a"))
	c.RebootNodes(time.Minute)
	w.RunFor(2 * time.Minute)
	simtest.Equal(t, "same pod", w.Has(pod), true)
	simtest.Equal(t, "restarts", simtest.Current(w, pod).Status.ContainerStatuses[0].RestartCount, 1)
	simtest.Sequence(t, "ready", readyImages(w), "app:1")
}
