package campaign

import (
	"context"
	"fmt"

	"github.com/squall/squall/properties/internal/strategy"
	"github.com/squall/squall/properties/internal/subject"
)

// Use gives the campaign the strategy of this name. If that is a sweep, the campaign ends where it does.
func (c *Campaign) Use(ctx context.Context, name string, seed uint64, subjects ...subject.Subject) error {
	if name != strategy.SweepName {
		c.Strategy = strategy.Mixed{Random: subjects, Backend: c.Backend}
		return strategy.Check(name)
	}
	sweep, err := strategy.NewSweep(ctx, subjects, seed, c.Backend)
	if err != nil {
		return fmt.Errorf("counting the points of the sweep: %w", err)
	}
	c.Strategy, c.End = sweep, max(c.First, min(c.End, sweep.Runs()))
	return nil
}
