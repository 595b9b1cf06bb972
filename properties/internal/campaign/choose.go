package campaign

import (
	"context"
	"fmt"

	"github.com/squall/squall/properties/internal/strategy"
	"github.com/squall/squall/properties/internal/subject"
)

// Use gives the campaign the strategy of this name. If that is a sweep, it returns it, and the campaign ends with it.
func (c *Campaign) Use(ctx context.Context, name string, seed uint64, subjects ...subject.Subject) (*strategy.Sweep, error) {
	if name != strategy.SweepName {
		c.Strategy = strategy.Mixed{Random: subjects, Backend: c.Backend}
		return nil, strategy.Check(name)
	}
	sweep, err := strategy.NewSweep(ctx, subjects, seed, c.Backend)
	if err != nil {
		return nil, fmt.Errorf("counting the points of the sweep: %w", err)
	}
	c.Strategy, c.End = sweep, max(c.First, min(c.End, sweep.Runs()))
	return sweep, nil
}
