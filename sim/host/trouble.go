package host

import (
	"slices"
	"strings"
)

// Ailment is what can be wrong with a program's goroutines.
type Ailment string

// The ailments.
const (
	Deadlock Ailment = "deadlock"
	HotLoop  Ailment = "hot loop"
	Socket   Ailment = "socket"
	Leak     Ailment = "leak"
)

// Trouble is an ailment that a program has shown.
type Trouble struct {
	Ailment        Ailment
	Message, Stack string
	// Abandoned says that the run could not be ended. Its goroutines stay until the process ends.
	Abandoned bool
}

// shownStacks is how many goroutines a report shows.
const shownStacks = 3

func troubleWith(all []goroutine, ailment Ailment, message string, shows func(goroutine) bool) *Trouble {
	found := slices.DeleteFunc(slices.Clone(all), func(g goroutine) bool { return !shows(g) })
	if len(found) == 0 {
		return nil
	}
	slices.SortStableFunc(found, func(a, b goroutine) int { return strings.Compare(b.ownFunction(), a.ownFunction()) })
	t := &Trouble{Ailment: ailment, Message: message}
	if function := found[0].ownFunction(); function != "" {
		t.Message += ", in " + function
	}
	for _, g := range found[:min(len(found), shownStacks)] {
		t.Stack += g.text + "\n"
	}
	return t
}

// stalled says why time does not move.
func stalled(all []goroutine) *Trouble {
	mutex := "a goroutine waits for a mutex that is never released"
	if !Seeded() {
		mutex = "a goroutine waits for a mutex that is never released, or whose holder waits for the cluster (which only squall test can run)"
	}
	for _, t := range []*Trouble{
		troubleWith(all, Socket, "a goroutine waits on a real socket or file, so simulated time cannot move "+
			"(to call a pod, use Subject.StandIns with http.DefaultTransport or properties.Dial)", goroutine.waitsForSystem),
		troubleWith(all, HotLoop, "a goroutine runs without ever waiting", func(g goroutine) bool { return g.runs() && g.ownFunction() != "" }),
		troubleWith(all, HotLoop, "goroutines keep each other busy, and let next to no time pass", goroutine.runs),
		troubleWith(all, Deadlock, mutex, goroutine.waitsForMutex),
		troubleWith(all, Deadlock, "a goroutine waits for something that was made outside the simulation, such as a package-level channel", goroutine.waitsOutside),
		{Ailment: HotLoop, Message: "timers fire so often that next to no time passes"},
	} {
		if t != nil {
			t.Abandoned = true
			return t
		}
	}
	return nil
}

// leftBehind looks at the goroutines that outlive their program. Those of libraries alone are no finding:
// some never end if a manager is stopped while it starts, and a real process would simply exit.
func leftBehind(all []goroutine) *Trouble {
	if t := stuck(all); t != nil {
		return t
	}
	return troubleWith(all, Leak, "a goroutine runs on after the program's context has ended", func(g goroutine) bool { return g.ownFunction() != "" })
}

func stuck(all []goroutine) *Trouble {
	return troubleWith(all, Deadlock, "a goroutine is blocked for good", func(g goroutine) bool {
		return g.ownFunction() != "" && (g.waitsForMutex() || (g.handlesAnEvent() && !g.waitsForCluster() && g.state != "sleep"))
	})
}

// Stuck returns the programs' goroutines that are blocked in the middle of their work, or nil. It is
// for a world that has settled, in which none should be.
func (h *Host) Stuck() *Trouble {
	if h.bubble == "" {
		return nil
	}
	return stuck(h.goroutines())
}
