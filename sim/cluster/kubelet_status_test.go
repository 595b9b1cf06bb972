package cluster_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func podWith(edit func(*corev1.Pod)) *corev1.Pod { return simtest.With(simtest.Pod("a"), edit) }

func podConditions(pod *corev1.Pod) (all []string) {
	for _, c := range pod.Status.Conditions {
		all = append(all, strings.TrimSpace(fmt.Sprintf("%s=%s %s %s", c.Type, c.Status, c.Reason, c.Message)))
	}
	return all
}

func tcpProbe(port intstr.IntOrString, delay int32) *corev1.Probe {
	return &corev1.Probe{InitialDelaySeconds: delay, ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: port}}}
}

func TestARunningPodHasTheUsualStatus(t *testing.T) {
	w, _ := start(t, 1)
	pod := settled(w, podWith(func(p *corev1.Pod) { p.Spec.NodeName = "node-2" }))
	simtest.Sequence(t, "conditions", podConditions(pod),
		"PodReadyToStartContainers=True", "Initialized=True", "Ready=True", "ContainersReady=True", "PodScheduled=True")
	address := sim.Lookup[*corev1.Node](w.Objects(), "", "node-2").Status.Addresses[0].Address
	simtest.Equal(t, "host IP", pod.Status.HostIP, address)
	simtest.Sequence(t, "host IPs", pod.Status.HostIPs, corev1.HostIP{IP: address})
	c := pod.Status.ContainerStatuses[0]
	simtest.Equal(t, "started", *c.Started, true)
	simtest.Equal(t, "length of the id", len(strings.TrimPrefix(c.ContainerID, "containerd://")), 64)
	simtest.Equal(t, "length of the digest", len(strings.TrimPrefix(c.ImageID, "app@sha256:")), 64)
	restarted := change(w, pod, func(p *corev1.Pod) { p.Spec.Containers[0].Image = "app:2" }).Status.ContainerStatuses[0]
	simtest.Equal(t, "the last state's id", restarted.LastTerminationState.Terminated.ContainerID, c.ContainerID)
	simtest.Equal(t, "new ids", restarted.ContainerID != c.ContainerID && restarted.ImageID != c.ImageID, true)

	onHost := settled(w, podWith(func(p *corev1.Pod) { p.Name, p.Spec.NodeName, p.Spec.HostNetwork = "b", "node-2", true }))
	simtest.Sequence(t, "addresses on the host's network", onHost.Status.PodIPs, corev1.PodIP{IP: address})
}

func TestAReadinessGateHoldsAPodBack(t *testing.T) {
	w, _ := start(t, 1)
	pod := settled(w, podWith(func(p *corev1.Pod) {
		p.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/in"}}
	}))
	simtest.Sequence(t, "conditions", podConditions(pod)[2:4],
		`Ready=False ReadinessGatesNotReady corresponding condition of pod readiness gate "example.com/in" does not exist.`,
		"ContainersReady=True")
	for _, status := range []corev1.ConditionStatus{corev1.ConditionTrue, corev1.ConditionFalse} {
		r := sim.Write(sim.VerbUpdate, simtest.With(simtest.Current(w, pod), func(p *corev1.Pod) {
			kind.SetPodCondition(&p.Status, corev1.PodCondition{Type: "example.com/in", Status: status}, w.Time())
		}))
		r.Subresource = "status"
		send(w, r)
		simtest.Equal(t, "ready", kind.PodCondition(simtest.Current(w, pod), corev1.PodReady).Status, status)
	}
}

func TestADeadlineFailsAPodBeforeTheWorldSettles(t *testing.T) {
	w, _ := start(t, 1)
	pod := settled(w, podWith(func(p *corev1.Pod) { p.Spec.ActiveDeadlineSeconds = new(int64(3 * 3600)) }))
	simtest.Equal(t, "phase", pod.Status.Phase, corev1.PodFailed)
	simtest.Equal(t, "reason", pod.Status.Reason, "DeadlineExceeded")
	ran := pod.Status.ContainerStatuses[0].State.Terminated.FinishedAt.Sub(pod.Status.StartTime.Time)
	simtest.Equal(t, "hours", ran.Truncate(10*time.Second), 3*time.Hour)
}

func TestProbesDecideWhenAContainerIsStartedAndReady(t *testing.T) {
	w, _ := start(t, 1)
	pod := simtest.Create(w, podWith(func(p *corev1.Pod) {
		c := &p.Spec.Containers[0]
		c.Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: 80}}
		c.StartupProbe, c.ReadinessProbe = tcpProbe(intstr.FromString("http"), 60), tcpProbe(intstr.FromInt32(80), 0)
		c.ReadinessProbe.SuccessThreshold = 5
	}))
	var seen []string
	for _, wait := range []time.Duration{55 * time.Second, 25 * time.Second, 40 * time.Second} {
		w.RunFor(wait)
		c := simtest.Current(w, pod).Status.ContainerStatuses[0]
		seen = append(seen, fmt.Sprint(*c.Started, c.Ready))
	}
	simtest.Sequence(t, "started and ready", seen, "false false", "true false", "true true")
}

func TestAProbeOfAnUndeclaredPortNeitherPassesNorFails(t *testing.T) {
	probe := tcpProbe(intstr.FromString("http"), 0)
	for which, c := range map[string]struct {
		container corev1.Container
		want      string
	}{
		"Startup":   {corev1.Container{StartupProbe: probe}, "false false 0"},
		"Readiness": {corev1.Container{ReadinessProbe: probe}, "true false 0"},
		"Liveness":  {corev1.Container{LivenessProbe: probe}, "true true 0"},
	} {
		w, _ := start(t, 1)
		c.container.Name, c.container.Image = "app", "app:1"
		pod := settled(w, podWith(func(p *corev1.Pod) { p.Spec.Containers[0] = c.container }))
		got := pod.Status.ContainerStatuses[0]
		simtest.Equal(t, which+": started, ready and restarts", fmt.Sprint(*got.Started, got.Ready, got.RestartCount), c.want)
		simtest.Equal(t, "event", podWarning(w, pod, "Unhealthy"),
			which+` probe errored and resulted in unknown state: strconv.Atoi: parsing "http": invalid syntax`)
	}
}

func TestAStallRestartsAContainerThatHasNotStarted(t *testing.T) {
	w, c := start(t, 1)
	var failed []string
	c.StallProbes(func(*corev1.Pod) bool { return true }, 35*time.Second, func(_, _, probe string, _ time.Duration) {
		failed = append(failed, probe)
	})
	pod := settled(w, podWith(func(p *corev1.Pod) {
		p.Spec.Containers[0].StartupProbe, p.Spec.Containers[0].LivenessProbe = tcpProbe(intstr.FromInt32(80), 0), tcpProbe(intstr.FromInt32(80), 0)
	}))
	simtest.Sequence(t, "failed", failed, "startup")
	simtest.Equal(t, "restarts", pod.Status.ContainerStatuses[0].RestartCount, 1)
	simtest.Equal(t, "ready", kind.PodReady(pod), true)
}

func TestAnImageUnderInvalidCannotBePulled(t *testing.T) {
	for _, init := range []bool{false, true} {
		w, _ := start(t, 1)
		setTo := func(image string) func(*corev1.Pod) {
			return func(p *corev1.Pod) {
				if init {
					p.Spec.InitContainers = append(p.Spec.InitContainers, corev1.Container{Name: "init"})[:1]
					p.Spec.InitContainers[0].Image = image
				} else {
					p.Spec.Containers[0].Image = image
				}
			}
		}
		pod := simtest.Create(w, podWith(setTo("registry.invalid:5000/app:1")))
		reason := func() string {
			status := simtest.Current(w, pod).Status
			return append(status.InitContainerStatuses, status.ContainerStatuses...)[0].State.Waiting.Reason
		}
		w.RunFor(8 * time.Second)
		simtest.Equal(t, "at first", reason(), "ErrImagePull")
		w.Quiesce()
		simtest.Equal(t, "then", reason(), "ImagePullBackOff")
		simtest.Equal(t, "event", strings.HasPrefix(podWarning(w, pod, "Failed"), `Failed to pull image "registry.invalid:5000/app:1": `), true)
		simtest.Equal(t, "ready with another", kind.PodReady(change(w, pod, setTo("registry.example/app.invalid"))), true)
	}
}

func TestTheKubeletSaysWhatAPodLacks(t *testing.T) {
	settings := corev1.LocalObjectReference{Name: "settings"}
	mount := func(source corev1.VolumeProjection) func(*corev1.Pod) {
		return func(p *corev1.Pod) {
			projected := &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{source}}
			p.Spec.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{Projected: projected}}}
		}
	}
	for want, edit := range map[string]func(*corev1.Pod){
		`FailedMount: MountVolume.SetUp failed for volume "v" : secret "settings" not found`: mount(
			corev1.VolumeProjection{Secret: &corev1.SecretProjection{LocalObjectReference: settings}}),
		`FailedMount: MountVolume.SetUp failed for volume "v" : configmap references non-existent config key: k`: mount(
			corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: settings, Items: []corev1.KeyToPath{{Key: "k", Path: "p"}}}}),
		`Failed: Error: secret "settings" not found`: func(p *corev1.Pod) {
			p.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: settings}}}
		},
		`Failed: Error: container's runAsUser breaks non-root policy`: func(p *corev1.Pod) {
			p.Spec.SecurityContext = &corev1.PodSecurityContext{RunAsNonRoot: new(true)}
			p.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{RunAsUser: new(int64)}
		},
	} {
		w, _ := start(t, 1)
		simtest.Create(w, simtest.ConfigMap(settings.Name))
		pod := settled(w, podWith(edit))
		reason, message, _ := strings.Cut(want, ": ")
		if got := podWarning(w, pod, reason); !strings.HasPrefix(got, message) || pod.Status.Phase != corev1.PodPending {
			t.Errorf("the pod is %s with %q, want Pending with %q", pod.Status.Phase, got, want)
		}
	}
}

func TestAPodWaitsForTheClaimOfItsEphemeralVolume(t *testing.T) {
	for _, taken := range []bool{false, true} {
		w, _ := start(t, 1)
		if taken {
			settled(w, simtest.Claim("a-v"))
		}
		pod := settled(w, podWith(func(p *corev1.Pod) {
			source := &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: simtest.Claim("").Spec}}
			p.Spec.NodeName, p.Spec.Volumes = "node-1", []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{Ephemeral: source}}}
		}))
		simtest.Equal(t, "ready", kind.PodReady(pod), !taken)
		simtest.Equal(t, "told of another's claim", strings.HasSuffix(podWarning(w, pod, "FailedMount"), "(pod is not owner)"), taken)
	}
}

func TestTheKubeletRejectsAPodThatDoesNotFit(t *testing.T) {
	for reason, edit := range map[string]func(*corev1.PodSpec){
		"NodeAffinity": func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{"disk": "none"} },
		"NodePorts": func(s *corev1.PodSpec) {
			s.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
		},
		"OutOfcpu": func(s *corev1.PodSpec) {
			s.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("40")}
		},
	} {
		w, _ := start(t, 1)
		pod := podWith(func(p *corev1.Pod) {
			p.Spec.NodeName = "node-1"
			edit(&p.Spec)
		})
		simtest.Equal(t, "the first is ready", kind.PodReady(settled(w, pod)), reason != "NodeAffinity")
		pod.Name = "b"
		status := settled(w, pod).Status
		simtest.Equal(t, "the second", fmt.Sprint(status.Phase, " ", status.Reason), "Failed "+reason)
	}
}
