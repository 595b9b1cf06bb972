package sim_test

import (
	"fmt"
	"time"

	"github.com/squall/squall/sim"
)

func Example() {
	w := sim.New(sim.Options{Seed: 1})
	defer w.Close()
	w.Go(sim.Identity{Name: "sleeper", Role: sim.Subject}, func(a *sim.Actor) error {
		for day := 1; ; day++ {
			a.Sleep(24 * time.Hour)
			fmt.Println("day", day)
		}
	})
	w.RunFor(60 * time.Hour) // It takes no real time.
	// Output:
	// day 1
	// day 2
}
