package faults_test

import (
	"fmt"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
)

func ExampleParse() {
	w := sim.New(sim.Options{Seed: 1})
	defer w.Close()
	c, err := cluster.Start(w)
	if err != nil {
		panic(err)
	}
	injection, err := faults.Parse("node-loss")
	if err != nil {
		panic(err)
	}
	w.Observe(func(e sim.Event) {
		if strike, ok := e.Fact.(sim.Strike); ok && !strike.Again {
			fmt.Println(strike.Fault, "struck")
		}
	})
	target := faults.Target{Cluster: c, Namespace: "default"}
	fmt.Println(injection.Resolve(target).Inject(target))
	// Output:
	// node-loss struck
	// <nil>
}
