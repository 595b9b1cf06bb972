package juju

import (
	"testing"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/tracetest"
)

func TestUnitsConverge(t *testing.T) {
	settling := func(features string, write func(h *history)) func(h *history) {
		return after(features, 1, func(h *history) { write(h); h.Settle() })
	}
	failing := status.Info{Current: status.Error, Message: "some excuse"}
	histories{
		"a healthy deployment":   {"", settling("sidecar", func(*history) {})},
		"too few units":          {"unit-count", settling("sidecar", func(h *history) { h.juju("add-unit web") })},
		"an error is no excuse":  {"unit-count", settling("sidecar", func(h *history) { h.juju("add-unit web"); h.app(status.Alive, failing) })},
		"a missing image is one": {"", settling("sidecar-noimage", func(h *history) { h.juju("add-unit web") })},
		"an invalid spec is one": {"", settling("v2", func(h *history) { h.juju("config web port=70000"); h.juju("add-unit web") })},
		"until it is mended": {"unit-count", settling("v2", func(h *history) {
			h.juju("config web port=70000")
			h.juju("add-unit web")
			h.juju("config web --reset port")
		})},
		"a unit with no pod":      {"no-pod", settling("sidecar", func(h *history) { tracetest.Remove[pod](h.Trace, fault, "web-0") })},
		"two units with one pod":  {"no-pod", settling("sidecar", func(h *history) { h.juju("add-unit web"); h.unit(1, status.Alive, "web-0", active) })},
		"a pod that is not ready": {"not-ready", settling("sidecar", func(h *history) { tracetest.Edit(h.Trace, kube, "web-0", func(p pod) { p.Status.Conditions = nil }) })},
		"a Service that misses it": {"misrouted", settling("sidecar", func(h *history) {
			tracetest.Edit(h.Trace, provisioner, "web", func(s service) { s.Spec.Selector["a"] = "b" })
		})},
		"a Service that is missing": {"no-service", settling("sidecar", func(h *history) { tracetest.Remove[service](h.Trace, user, "web") })},
		"the operator's":            {"no-service", settling("v2-store", func(h *history) { tracetest.Remove[service](h.Trace, fault, "web-operator") })},
		"one that the charm omits":  {"", settling("v2-store-unserved", func(h *history) { tracetest.Remove[service](h.Trace, provisioner, "web") })},
		"a pod with no unit":        {"extra-pod", settling("sidecar", func(h *history) { h.AddPod("web-1", "data-a-web-1") })},
		"a unit that stays dying":   {"agent", settling("sidecar", func(h *history) { h.unit(0, status.Dying, "web-0", active) })},
		"a removal that ends":       {"", settling("sidecar", func(h *history) { h.undeploy("") })},
		"a removal that does not":   {"not-gone", settling("sidecar", func(h *history) { h.juju("remove-application web") })},
		"a model that stays":        {"not-gone", settling("sidecar", func(h *history) { h.undeploy(""); h.juju("destroy-model") })},
		"an application that goes":  {"vanished", settling("sidecar", func(h *history) { h.app(status.Removed, active) })},
		"a world that never rests":  {"unsettled", after("sidecar", 1, func(h *history) { h.Publish(user, judge.Settled{Restless: "something"}) })},
		"work that is still to end": {"", after("sidecar", 1, func(h *history) { h.juju("add-unit web") })},
	}.test(t, "units-converge")
}
