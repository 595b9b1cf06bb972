package juju

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
)

func TestNoChurn(t *testing.T) {
	recreate := func(h *history) {
		tracetest.Remove[service](h.Trace, provisioner, "web")
		tracetest.Add(h.Trace, provisioner, &corev1.Service{ObjectMeta: tracetest.Named("web")})
	}
	histories{
		"a roll for no cause": {"template", after("sidecar", 1, func(h *history) { h.Roll(provisioner) })},
		"a roll for a refresh": {"", after("sidecar", 1, func(h *history) {
			h.juju("refresh web")
			h.Roll(provisioner)
			tracetest.Remove[pod](h.Trace, kube, "web-0")
		})},
		"two rolls for one refresh":    {"template", after("sidecar", 1, func(h *history) { h.juju("refresh web"); h.Roll(provisioner); h.Roll(provisioner) })},
		"a roll for an old refresh":    {"template", after("sidecar", 1, func(h *history) { h.juju("refresh web"); h.Settle(); h.Step(); h.Roll(provisioner) })},
		"a roll for a new podspec":     {"", after("v2-store", 1, func(h *history) { h.setPodspec(); h.Roll(provisioner) })},
		"a roll for config alone":      {"template", after("sidecar", 1, func(h *history) { h.juju("config web port=1"); h.Roll(provisioner) })},
		"a roll for a reboot":          {"template", after("sidecar", 1, func(h *history) { h.Publish(fault, sim.Strike{}); h.Roll(provisioner) })},
		"a roll after a late one":      {"template", after("sidecar", 1, func(h *history) { h.Late = true; h.Roll(provisioner); h.Roll(provisioner) })},
		"a pod deleted by the subject": {"deleted", after("sidecar", 1, func(h *history) { tracetest.Remove[pod](h.Trace, provisioner, "web-0") })},
		"a pod deleted for no cause":   {"deleted", after("sidecar", 1, func(h *history) { tracetest.Remove[pod](h.Trace, kube, "web-0") })},
		"a pod deleted by a fault":     {"", after("sidecar", 1, func(h *history) { tracetest.Remove[pod](h.Trace, fault, "web-0") })},
		"a workload deleted":           {"deleted", after("sidecar", 1, func(h *history) { tracetest.Remove[*appsv1.StatefulSet](h.Trace, provisioner, "web") })},
		"an object recreated":          {"recreated", after("v2-store", 1, func(h *history) { h.setPodspec(); recreate(h) })},
		"dropped and asked for again":  {"", after("v2-store", 1, func(h *history) { h.setPodspec(); h.setPodspec(); recreate(h) })},
		"a scale-down that is asked": {"", after("sidecar", 3, func(h *history) {
			h.juju("scale-application web 2")
			h.unit(2, status.Dying, "web-2", active)
			h.ScaleSet(provisioner, 2)
		})},
		"a scale-up that is asked":   {"", after("sidecar", 1, func(h *history) { h.juju("add-unit web"); h.ScaleSet(provisioner, 2) })},
		"a scale-up that goes on":    {"scaled-up", after("sidecar", 1, func(h *history) { h.juju("add-unit web"); h.ScaleSet(provisioner, 3) })},
		"a scale-down that goes on":  {"scaled-down", after("sidecar", 3, func(h *history) { h.juju("scale-application web 2"); h.ScaleSet(provisioner, 1) })},
		"the wrong unit scaled away": {"unit-replaced", after("sidecar", 3, func(h *history) { h.juju("scale-application web 2"); h.unit(1, status.Dying, "web-1", active) })},
		"a stateful unit lost": {"unit-replaced", after("v2-store", 1, func(h *history) {
			tracetest.Remove[pod](h.Trace, fault, "web-0")
			h.unit(0, status.Dying, "web-0", active)
		})},
		"a unit given another pod": {"unit-moved", after("v2-store", 2, func(h *history) { h.unit(0, status.Alive, "web-1", active) })},
		"a stateless unit and its pod": {"", after("v2", 1, func(h *history) {
			h.unit(5, status.Alive, "uid-gone", active)
			h.unit(5, status.Dying, "uid-gone", active)
		})},
		"a stateless unit alone": {"unit-replaced", after("v2", 1, func(h *history) {
			uid := string(tracetest.Get[pod](h.Trace, "web-0").UID)
			h.unit(5, status.Alive, uid, active)
			h.unit(5, status.Dying, uid, active)
		})},
		"a removal":             {"", after("sidecar", 1, func(h *history) { h.undeploy("") })},
		"a change once settled": {"restless", after("sidecar", 1, func(h *history) { h.Settle(); h.Publish(user, judge.Step{Passive: true}); h.app(status.Alive, active) })},
	}.test(t, "no-churn")
}
