// Package generate is what every subject's generator is built from: seeded choices, and the mix of
// commands, faults and pauses.
package generate

import (
	"math/bits"
	"time"

	"pgregory.net/rapid"

	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
)

var coin = rapid.Bool()

// Draw makes choices for a generator. rapid's own numbers lean towards their bounds, which would skew
// every weight, so these are built from its coin flips. Under rapid.Check they shrink towards the first choice.
type Draw struct {
	T *rapid.T
	// Tape, if set, takes the place of T.
	Tape *Tape
	// Calm asks for a narrow scenario with no faults, which waits between any two commands.
	Calm bool
}

// Tape makes each choice from one byte, so that a fuzzer's small change is a small change of the scenario.
// When the bytes run out, it goes on from a seed.
type Tape struct {
	Bytes []byte
	Seed  uint64
}

func (t *Tape) intN(n int) int {
	t.Seed = sim.DeriveSeed(t.Seed, "")
	if len(t.Bytes) == 0 {
		return int(t.Seed % uint64(n))
	}
	choice := int(t.Bytes[0])<<8 | int(t.Seed&0xff)
	t.Bytes = t.Bytes[1:]
	return choice * n >> 16
}

// IntN returns a number from 0 to n-1.
func (d Draw) IntN(n int) int {
	if n <= 1 {
		return 0
	}
	if d.Tape != nil {
		return d.Tape.intN(n)
	}
	// Three more bits than needed keep the choices within an eighth of each other in weight.
	width, number := bits.Len(uint(n-1))+3, 0
	for range width {
		number *= 2
		if coin.Draw(d.T, "bit") {
			number++
		}
	}
	return number * n >> width
}

// Percent returns true in p cases of a hundred.
func (d Draw) Percent(p int) bool { return d.IntN(100) >= 100-p }

// OneOf returns one of the choices. Repeating one gives it more weight.
func OneOf[T any](d Draw, choices ...T) T { return choices[d.IntN(len(choices))] }

// Subset returns some of the choices, each with the same chance, and at least one if there are any.
func Subset[T any](d Draw, percent int, choices []T) []T {
	var chosen []T
	for _, choice := range choices {
		if d.Percent(percent) {
			chosen = append(chosen, choice)
		}
	}
	if len(chosen) == 0 && len(choices) > 0 {
		return []T{OneOf(d, choices...)}
	}
	return chosen
}

// Moment returns a pause that is too short for most work to end in.
func (d Draw) Moment() []play.Step {
	length := OneOf[time.Duration](d, 0, 0, 50, 200, 500, 1000, 2000, 4000) * time.Millisecond
	if length == 0 {
		return nil
	}
	return []play.Step{play.Wait(length)}
}

// Pause returns what comes between two steps: often nothing, or too little for the first to have taken effect.
func (d Draw) Pause() []play.Step {
	switch roll := d.IntN(100); {
	case roll < 22 && !d.Calm:
		return nil
	case roll < 50:
		return []play.Step{play.Settle()}
	case roll < 65:
		return []play.Step{play.Wait(time.Duration(1+d.IntN(50)) * 20 * time.Millisecond)}
	case roll < 92:
		return []play.Step{play.Wait(time.Duration(1+d.IntN(20)) * time.Second)}
	}
	return []play.Step{play.Wait(time.Duration(2+d.IntN(12)) * 10 * time.Second)}
}
