package model_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
)

// Allocations stand in for time: they do not depend on the machine, and most walks over all units make some.
func TestWorkIsLinearInAnApplicationsUnits(t *testing.T) {
	library, err := charm.NewLibrary()
	must(t, err)
	for _, name := range []string{"webapp", "dashboard", "keeper"} {
		c, err := library.Bundled(name)
		must(t, err)
		allocations := func(units int) float64 {
			return testing.AllocsPerRun(1, func() {
				deploy := fmt.Sprint("deploy ", name, " app -n ", units)
				play(t, sim.DefaultBudget, c, deploy, "refresh app", "remove-application app --destroy-storage")
			})
		}
		if ratio := allocations(120) / allocations(12); ratio > 11 {
			t.Errorf("ten times the units of %s make %.1f times the allocations", name, ratio)
		}
	}
}

func TestAScaleDownDoesNotWakeEveryAgentForEachUnit(t *testing.T) {
	library, err := charm.NewLibrary()
	must(t, err)
	c, err := library.Bundled("webapp")
	must(t, err)
	play(t, 200*eventsForEachUnit, c, "deploy webapp app -n 200", "scale-application app 1")
}

// eventsForEachUnit is a budget with a little to spare.
const eventsForEachUnit = 250

// play lets the world settle after each command.
func play(t *testing.T, budget int, deployed *charm.Charm, lines ...string) {
	w := sim.New(sim.Options{Seed: 1, Budget: budget})
	defer w.Close()
	c, err := cluster.Start(w)
	must(t, err)
	m, err := model.Start(c, model.Release{})
	must(t, err)
	for _, line := range lines {
		commands, err := model.ParseCommand(strings.Fields(line))
		must(t, err)
		commands[0].Charm = deployed
		must(t, m.Execute(sim.Identity{Name: "user", Role: sim.User}, commands[0]))
		if !w.Settle(model.QuietWindow, time.Hour) {
			t.Fatalf("the world did not settle after %s: %v", line, w.Err())
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
