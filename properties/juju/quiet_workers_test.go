package juju

import (
	"testing"

	"github.com/squall/squall/properties/internal/judge"
)

func TestAWorkerMayPollButNotSpin(t *testing.T) {
	runs := func(perSecond float64) func(h *history) {
		return func(h *history) { h.Publish(user, judge.Settled{Busiest: provisioner, PerSecond: perSecond}) }
	}
	histories{"it polls": {"", runs(2)}, "it spins": {"spins", runs(120)}}.test(t, "quiet-workers")
}
