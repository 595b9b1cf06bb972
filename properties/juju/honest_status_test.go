package juju

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
)

func TestHonestStatus(t *testing.T) {
	installing := status.Info{Current: status.Waiting, Message: status.InstallingAgent}
	// stuck shows a status at some moment after a deployment that can never work.
	stuck := func(sample string, faults, at time.Duration, shown status.Info) func(h *history) {
		return func(h *history) {
			h.juju("deploy sample-" + sample + "-noimage web")
			h.app(status.Alive, installing)
			h.FaultsEnd, h.Now = faults, at
			h.app(status.Alive, shown)
			h.Now += time.Hour
			h.Step()
		}
	}
	withCause, vague := status.Info{Current: status.Error, Message: `resource "image" not found`}, status.Info{Current: status.Error, Message: "oops"}
	atRest := func(write func(h *history)) func(h *history) {
		return after("sidecar", 1, func(h *history) { write(h); h.Settle() })
	}
	standingBy := status.Info{Current: status.Waiting, Message: "standing by"}
	crashes := func(struck string, shown status.Info) func(h *history) {
		return after("sidecar", 1, func(h *history) {
			h.Publish(fault, sim.Strike{Fault: struck})
			waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
			tracetest.Edit(h.Trace, kube, "web-0", func(p pod) { p.Status.ContainerStatuses = []corev1.ContainerStatus{{State: waiting}} })
			h.unit(0, status.Alive, "web-0", shown)
			h.Now += 10 * time.Second
			tracetest.Edit(h.Trace, kube, "web-0", func(p pod) { p.Status.ContainerStatuses = nil })
		})
	}
	// twoFailures has a missing image and a name that is taken, and shows the second.
	twoFailures := func(shown status.Info, freed bool) func(h *history) {
		return func(h *history) {
			h.juju("deploy sample-sidecar web-endpoints -n 0")
			rival := &corev1.Service{ObjectMeta: tracetest.Named("web-endpoints")}
			rival.Labels = map[string]string{"app.kubernetes.io/name": "web-endpoints"}
			tracetest.Add(h.Trace, provisioner, rival)
			stuck("sidecar", 0, time.Second, shown)(h)
			if freed {
				tracetest.Remove[service](h.Trace, user, "web-endpoints")
			}
			h.Settle()
		}
	}
	histories{
		"one of two failures":          {"", twoFailures(vague, false)},
		"neither of them":              {"hidden-failure", twoFailures(installing, false)},
		"the one that is over":         {"hidden-failure", twoFailures(vague, true)},
		"a failure shown in time":      {"", stuck("sidecar", 0, 59*time.Second, withCause)},
		"a failure shown too late":     {"hidden-failure", stuck("sidecar", 0, 61*time.Second, withCause)},
		"late, but for a fault":        {"", stuck("sidecar", time.Minute, 119*time.Second, withCause)},
		"a failure without its cause":  {"hidden-failure", stuck("sidecar", 0, time.Second, vague)},
		"a charm that has not yet run": {"", stuck("v2", 0, time.Hour, installing)},
		"a healthy application":        {"", atRest(func(*history) {})},
		"a unit's stale progress":      {"stale-progress", atRest(func(h *history) { h.unit(0, status.Alive, "web-0", installing) })},
		"an application's":             {"stale-progress", atRest(func(h *history) { h.app(status.Alive, installing) })},
		"a charm's own waiting message": {"", after("sidecar-standby", 0, func(h *history) {
			h.AddPod("web-0", "")
			h.unit(0, status.Alive, "web-0", standingBy)
			h.app(status.Alive, standingBy)
			h.Settle()
		})},
		"one that it never set":                   {"not-the-charms", atRest(func(h *history) { h.unit(0, status.Alive, "web-0", standingBy) })},
		"an application that is not as its units": {"not-the-charms", atRest(func(h *history) { h.app(status.Alive, standingBy) })},
		"an old address": {"wrong-address", atRest(func(h *history) {
			tracetest.Edit(h.Trace, kube, "web-0", func(p pod) { p.Status.PodIP = "10.0.0.9" })
		})},
		"a crash that is shown":      {"", crashes("crash-loop", vague)},
		"a crash that is not":        {"hidden-crash", crashes("crash-loop", installing)},
		"a crash while Juju is down": {"", crashes("reboot", installing)},
		"an error that is over":      {"stale-failure", atRest(func(h *history) { h.app(status.Alive, vague) })},
		"active with no pod":         {"false-health", atRest(func(h *history) { tracetest.Remove[pod](h.Trace, fault, "web-0") })},
	}.test(t, "honest-status")
}
