// Package benchtest prints how a benchmark stands beside its peer and its targets.
package benchtest

import (
	"fmt"
	"slices"
	"testing"
)

// Seconds runs a part of a benchmark, and returns how long each turn of its loop took. It is 0 if the part was not chosen.
func Seconds(b *testing.B, name string, part func(*testing.B)) (seconds float64) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		part(b)
		seconds = b.Elapsed().Seconds() / float64(b.N)
	})
	return seconds
}

// AtLeast prints a figure that should be high.
func AtLeast(what string, figure, must, aim float64) {
	row(what, figure, "at least", must, aim, figure >= must, figure >= aim)
}

// AtMost prints a figure that should be low.
func AtMost(what string, figure, must, aim float64) {
	row(what, figure, "at most", must, aim, figure <= must, figure <= aim)
}

func row(what string, figure float64, bound string, must, aim float64, meetsMust, meetsAim bool) {
	verdict := map[bool]string{true: "met", false: "MISSED"}
	fmt.Printf("RESULT %-64s %9.2f  must be %s %g: %s; aim %g: %s\n", what, figure, bound, must, verdict[meetsMust], aim, verdict[meetsAim])
}

// Note prints a figure that has no target.
func Note(what string, figure float64) { fmt.Printf("RESULT %-64s %9.2f\n", what, figure) }

// Median measures several times. Each turn should take both sides of a ratio, since a machine's speed drifts.
func Median(turns int, measure func() float64) float64 {
	figures := make([]float64, turns)
	for i := range figures {
		figures[i] = measure()
	}
	return slices.Sorted(slices.Values(figures))[turns/2]
}
