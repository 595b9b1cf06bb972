package campaign

import (
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/strategy"
)

// fullWaitEvery is prime, so that each shard gets its share.
const fullWaitEvery = 19

// waiting keeps the full wait in some runs, for what a subject does only after a long time without a change.
// A sweep always keeps it, since each of its runs must go as its tour did.
func (c Campaign) waiting(run int) play.Waiting {
	_, sweeps := c.Strategy.(*strategy.Sweep)
	if sweeps || run%fullWaitEvery == 0 {
		return play.InFull
	}
	return play.Briefly
}
