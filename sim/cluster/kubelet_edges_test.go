package cluster_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

func TestACrashLoopSettles(t *testing.T) {
	w, c := start(t, 1)
	c.Install([]string{"app"}, func(*sim.Actor, *corev1.Pod) error { return errExit })
	settled(w, simtest.Pod("a"))
}

func TestARebootFailsAPodThatNeverRestarts(t *testing.T) {
	w, c := start(t, 1)
	pod := settled(w, simtest.With(simtest.Pod("a"), func(p *corev1.Pod) { p.Spec.RestartPolicy = corev1.RestartPolicyNever }))
	c.RebootNodes(time.Minute)
	w.RunFor(2 * time.Minute)
	simtest.Equal(t, "phase", simtest.Current(w, pod).Status.Phase, corev1.PodFailed)
}

func TestAShortenedGracePeriodIsObeyed(t *testing.T) {
	eachSeed(t, func(t *testing.T, w simtest.World) {
		pod := settled(w, simtest.Pod("a"))
		w.Must(simtest.Graceful(pod, 600))
		w.RunFor(10 * time.Second)
		if w.Has(pod) {
			w.Must(simtest.Graceful(pod, 1))
		}
		w.RunFor(5 * time.Second)
		simtest.Equal(t, "kept", w.Has(pod), false)
	})
}

func TestAPodWaitsForAMissingKey(t *testing.T) {
	w, _ := start(t, 1)
	simtest.Create(w, simtest.ConfigMap("settings"))
	settled(w, simtest.With(simtest.Pod("a"), func(p *corev1.Pod) {
		p.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "A", ValueFrom: &corev1.EnvVarSource{ConfigMapKeyRef: &corev1.ConfigMapKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "settings"}, Key: "absent"}}}}
	}))
	simtest.Sequence(t, "ready", readyImages(w))
}

func TestANewImageRestartsItsContainer(t *testing.T) {
	w, _ := start(t, 1)
	status := change(w, settled(w, simtest.Pod("a")), func(p *corev1.Pod) { p.Spec.Containers[0].Image = "app:2" }).Status.ContainerStatuses[0]
	simtest.Equal(t, "image", status.Image, "app:2")
	simtest.Equal(t, "restarts", status.RestartCount, 1)
}

func TestSettleWaitsForARebootOfAnIdleCluster(t *testing.T) {
	w, c := start(t, 1)
	pod := settled(w, simtest.Pod("a"))
	c.RebootNodes(time.Minute)
	w.Quiesce()
	simtest.Equal(t, "restarts", simtest.Current(w, pod).Status.ContainerStatuses[0].RestartCount, 1)
}
