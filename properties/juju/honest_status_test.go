package juju

import (
	"testing"
	"time"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/tracetest"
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
	histories{
		"a failure shown in time":      {"", stuck("sidecar", 0, 59*time.Second, withCause)},
		"a failure shown too late":     {"hidden-failure", stuck("sidecar", 0, 61*time.Second, withCause)},
		"late, but for a fault":        {"", stuck("sidecar", time.Minute, 119*time.Second, withCause)},
		"a failure without its cause":  {"hidden-failure", stuck("sidecar", 0, time.Second, vague)},
		"a charm that has not yet run": {"", stuck("v2", 0, time.Hour, installing)},
		"a healthy application":        {"", atRest(func(*history) {})},
		"a unit's stale progress":      {"stale-progress", atRest(func(h *history) { h.unit(0, status.Alive, "web-0", installing) })},
		"an application's":             {"stale-progress", atRest(func(h *history) { h.app(status.Alive, installing) })},
		"a charm's own waiting message": {"", atRest(func(h *history) {
			h.unit(0, status.Alive, "web-0", status.Info{Current: status.Waiting, Message: "standing by"})
		})},
		"an error that is over": {"stale-failure", atRest(func(h *history) { h.app(status.Alive, vague) })},
		"active with no pod":    {"false-health", atRest(func(h *history) { tracetest.Remove[pod](h.Trace, fault, "web-0") })},
	}.test(t, "honest-status")
}
