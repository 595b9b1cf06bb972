package sim_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

func TestStreamsAreIndependent(t *testing.T) {
	plain, busy := simtest.New(t, 1), simtest.New(t, 1)
	for range 10 {
		other := busy.Rand("other").UID()
		got := busy.Rand("mine").UID()
		simtest.Equal(t, "draw", got, plain.Rand("mine").UID())
		simtest.Equal(t, "two streams agree", got == other, false)
	}
}

func TestBetweenIncludesBothEnds(t *testing.T) {
	r, seen := simtest.New(t, 1).Rand("test"), map[time.Duration]bool{}
	for range 100 {
		seen[r.Between(3, 5)] = true
	}
	simtest.Sequence(t, "values", slices.Sorted(maps.Keys(seen)), 3, 4, 5)
}

func TestMapOrderIsStableUntilReordered(t *testing.T) {
	w := simtest.New(t, 1)
	a, m := w.Go(subject("ranger"), idle), map[string]int{"c": 0, "a": 0, "b": 0}
	simtest.Sequence(t, "stable order", sim.MapOrder(a, m), "a", "b", "c")
	reorders, orders := 0, map[string]bool{}
	w.ReorderMaps(func() { reorders++ })
	for range 100 {
		orders[strings.Join(sim.MapOrder(a, m), "")] = true
	}
	simtest.Sequence(t, "orders", slices.Sorted(maps.Keys(orders)), "abc", "acb", "bac", "bca", "cab", "cba")
	simtest.Equal(t, "reorders reported", reorders, 100)
}
