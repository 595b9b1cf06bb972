package campaign

import (
	"context"

	"github.com/squall/squall/properties/internal/play"
)

// Adopt adds a run to a record, though the campaign has not played it. Its first violation is played again from
// the case, and shrunk.
func (c Campaign) Adopt(ctx context.Context, into Recorded, run int, played play.Case, result *play.Result) error {
	record := RecordOf(into)
	c.WrapUp = ctx
	b := newBatch(c, record, nil)
	b.outcome.count(run, played, result)
	switch {
	case len(result.Violations) == 0:
	case record.IsKnown(result.Violations[0]):
		b.outcome.Known = []KnownRun{{Run: run, Violation: result.Violations[0]}}
	default:
		// The result may hold what no report can show.
		own := *result
		own.Steps = played.Steps
		b.found(run, played, &own)
		b.cores <- struct{}{}
		if err := b.examine(ctx, c, b.unexamined[0]); err != nil {
			return err
		}
	}
	record.Add(&b.outcome)
	return nil
}
