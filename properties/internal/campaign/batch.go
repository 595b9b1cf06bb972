package campaign

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/shrink"
	"github.com/squall/squall/properties/internal/strategy"
)

// ShrunkPerBreach is how many runs of each kind of breach are shrunk. The rest are only counted.
const ShrunkPerBreach = 3

// batch is the runs up to the next finding or, with no checkpoint, all of them. They may end in any order, and are
// counted strictly in order.
type batch struct {
	Campaign
	record Record
	from   Position
	// checkpoint may be nil. It is called, as the record is written, under the mutex.
	checkpoint func() error
	// cores holds a token for each job that is at work, or that helps to shrink.
	cores chan struct{}

	mutex sync.Mutex
	// outcome holds what the record has not been given yet, which has been since then.
	outcome Outcome
	since   time.Time
	err     error
	next    int
	// finished holds the runs that ended ahead of an earlier one.
	finished   map[int]finishedRun
	unexamined []*Finding
	shrunk     map[string]int
	failing    int
}

type finishedRun struct {
	played play.Case
	result *play.Result
}

// newBatch goes on from where the record ends.
func newBatch(c Campaign, record Record, checkpoint func() error) *batch {
	from := record.Position()
	c.First += from.Shard + from.Runs*from.Shards
	b := &batch{
		Campaign: c, record: record, from: from, next: c.First, failing: from.Failing,
		finished: map[int]finishedRun{}, shrunk: map[string]int{}, cores: make(chan struct{}, max(1, c.Jobs)),
		checkpoint: checkpoint, outcome: Outcome{Tally: NewTally()}, since: time.Now(),
	}
	maps.Copy(b.shrunk, from.Shrunk)
	return b
}

// run returns an outcome even with an error. It then has the findings and counts no run, so that a campaign
// that goes on meets the error again.
func (b *batch) run(ctx context.Context) (*Outcome, error) {
	var jobs sync.WaitGroup
	for range max(1, min(b.Jobs, b.End-b.next)) {
		b.cores <- struct{}{}
		jobs.Go(func() {
			defer func() { <-b.cores }()
			for task := b.take(ctx); task != nil; task = b.take(ctx) {
				if err := task(); err != nil {
					b.fail(err)
				}
			}
		})
	}
	jobs.Wait()
	b.cores <- struct{}{}
	b.rescue(ctx)
	b.outcome.Elapsed = time.Since(b.since)
	if b.err != nil {
		return &Outcome{Tally: NewTally(), Findings: b.outcome.Findings, Elapsed: b.outcome.Elapsed}, b.err
	}
	b.outcome.Ended = b.firstUncounted() >= b.End
	return &b.outcome, nil
}

// rescue keeps the findings of runs that ended ahead of one that was cut short. Those runs are not counted,
// so a campaign that goes on makes them again.
func (b *batch) rescue(ctx context.Context) {
	for _, run := range slices.Sorted(maps.Keys(b.finished)) {
		c, result := b.finished[run].played, b.finished[run].result
		if run >= b.End || len(result.Violations) == 0 {
			continue
		}
		v := result.Violations[0]
		if b.record.IsKnown(v) || b.shrunk[breachIn(c, v)] > 0 {
			continue
		}
		b.found(run, c, result)
	}
	for _, f := range b.unexamined {
		if err := b.examine(ctx, b.Campaign, f); err != nil {
			b.fail(err)
		}
	}
}

// examine withdraws a finding on which Squall itself fails, such as one that does not replay.
func (b *batch) examine(ctx context.Context, c Campaign, f *Finding) error {
	// An attempt on a real server takes seconds, so steps are shrunk in memory, if they fail there too, and then confirmed.
	shrinking := shrink.Options{Backend: c.Backend.InMemory(), Attempts: c.Attempts, Known: b.record.IsKnown}
	if c.Slow {
		shrinking.Cores = b.cores
	}
	err := f.examine(ctx, c, shrinking)
	if err != nil {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.outcome.Findings = slices.DeleteFunc(b.outcome.Findings, func(other *Finding) bool { return other == f })
	}
	return inRun(f.Run, err)
}

func (b *batch) firstUncounted() int { return b.First + b.outcome.Runs*b.from.Shards }

// take returns a job's next task, or nil if there is none.
func (b *batch) take(ctx context.Context) func() error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch {
	case b.err != nil:
		return nil
	case len(b.unexamined) > 0:
		f, campaign := b.unexamined[0], b.Campaign
		b.unexamined = b.unexamined[1:]
		return func() error { return b.examine(ctx, campaign, f) }
	case b.next >= b.End || ctx.Err() != nil:
		return nil
	case b.checkpoint != nil && len(b.outcome.Findings) > 0:
		return nil
	}
	run := b.next
	b.next += b.from.Shards
	return func() error { return inRun(run, b.play(ctx, run)) }
}

func inRun(run int, err error) error {
	if err != nil {
		return fmt.Errorf("run %d: %w", run, err)
	}
	return nil
}

func (b *batch) fail(err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.err == nil {
		b.err = err
	}
}

func (b *batch) play(ctx context.Context, run int) error {
	var result *play.Result
	c, err := b.Strategy.Next(ctx, run, RunSeed(b.from.Seed, run))
	if err == nil {
		result, err = play.Play(ctx, c, play.Options{
			Backend: b.Backend, StopAtFirst: true, Record: b.Retries > 0, States: true, Blame: true, Waiting: b.waiting(run),
		})
	}
	if err != nil && ctx.Err() != nil {
		return nil // A run that was cut short is not counted.
	}
	if err != nil {
		return err
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.finished[run] = finishedRun{played: c, result: result}
	for run = b.firstUncounted(); run < b.End && b.finished[run].result != nil; run += b.from.Shards {
		b.count(run, b.finished[run].played, b.finished[run].result)
		delete(b.finished, run)
	}
	b.flush()
	return nil
}

// flush makes a checkpoint if one is due. The other jobs go on meanwhile. A finding's run is left until the batch
// ends, so that a campaign which is killed before that makes the run again, and shrinks it.
func (b *batch) flush() {
	if b.checkpoint == nil || b.err != nil || len(b.outcome.Findings) > 0 || time.Since(b.since) < checkpointEvery {
		return
	}
	done := b.outcome
	done.Elapsed = time.Since(b.since)
	b.First, b.from.Runs = b.firstUncounted(), b.from.Runs+done.Runs
	b.outcome, b.since = Outcome{Tally: NewTally()}, time.Now()
	b.record.Add(&done)
	b.err = b.checkpoint()
}

// saveEarly makes a checkpoint with a finding as it was found.
func (b *batch) saveEarly(f Finding) {
	if f.Replay.Objects == nil {
		f.Replay = unrecorded(f.Case, f.violation)
	}
	b.record.Add(&Outcome{Tally: NewTally(), Findings: []*Finding{&f}})
	b.err = cmp.Or(b.err, b.checkpoint())
}

func (b *batch) count(run int, c play.Case, result *play.Result) {
	b.Strategy.Observe(run, result)
	b.outcome.count(run, c, result)
	if sweep, ok := b.Strategy.(*strategy.Sweep); ok && sweep.Missed(run, result) {
		b.outcome.Missed++
	}
	switch {
	case len(result.Violations) == 0:
	case !result.Abandoned && b.record.IsKnown(result.Violations[0]):
		b.outcome.Known = append(b.outcome.Known, KnownRun{Run: run, Violation: result.Violations[0]})
	default:
		b.found(run, c, result)
	}
	if b.Progress != nil {
		b.Progress(b.from.Runs+b.outcome.Runs, b.failing)
	}
}

func (b *batch) found(run int, c play.Case, result *play.Result) {
	b.failing++
	v := result.Violations[0]
	if (b.StopAtFirst && !v.Mild) || result.Abandoned {
		b.End = run + 1
	}
	breach := breachIn(c, v)
	if b.shrunk[breach] >= ShrunkPerBreach || (v.Mild && b.shrunk[breach] > 0) {
		b.outcome.Unshrunk[breach]++
		b.outcome.Repeats = append(b.outcome.Repeats, run)
		return
	}
	b.shrunk[breach]++
	c.Steps = result.Steps
	f := &Finding{Run: run, Case: c, Backend: c.On(b.Backend), Replay: result, violation: v}
	if b.SaveEarly && b.checkpoint != nil {
		b.saveEarly(*f)
	}
	if b.Shrinking != nil && b.shrinks(f) {
		b.Shrinking(run, v.Invariant)
	}
	b.unexamined = append(b.unexamined, f)
	b.outcome.Findings = append(b.outcome.Findings, f)
}
