package juju_test

import (
	"context"
	"fmt"
	"log"

	"github.com/squall/squall/properties/juju"
)

func ExampleSearch_Check() {
	search, err := juju.Load(juju.Inputs{Paths: []string{"../../fixtures/examples/shop.yaml"}})
	if err != nil {
		log.Fatal(err)
	}
	summary, err := search.Check(context.Background(), juju.Options{Seed: 1, Runs: 5})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Verdict, summary.Runs)
	// Output: pass 5
}
