package juju_test

import (
	"testing"

	"github.com/squall/squall/properties/juju"
)

func BenchmarkGeneratedRuns(b *testing.B) {
	search, err := juju.Load(juju.Inputs{})
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	if _, err := search.Check(b.Context(), juju.Options{Seed: 1, Runs: b.N, Jobs: 1}); err != nil {
		b.Fatal(err)
	}
}
