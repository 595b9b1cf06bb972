// Package explore is the search: it plays generated cases, and shrinks those that fail.
//
// What it finds depends only on the seed and the runs asked for, never on how many jobs share them.
package explore

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"sync"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
)

// ShrunkPerBreach is how many runs of each kind of breach are shrunk. The rest are only counted.
const ShrunkPerBreach = 3

// Campaign is a search.
type Campaign struct {
	Seed uint64
	// The runs are First, First+Stride and so on, short of End. Stride defaults to 1.
	First, Stride, End int
	Jobs               int
	Ground             play.Ground
	// Generate returns the case of a run, given the seed that belongs to it. It is called from several goroutines.
	Generate func(run int, seed uint64) (play.Case, error)
	// StopAtFirst ends the search with its first finding.
	StopAtFirst bool
	// Retries, if set, says that a run may not do the same twice. A finding is then played up to that many more times.
	Retries int
	// Attempts bounds the runs that one shrink may take. Zero means the default, and less means none.
	Attempts int
	// Progress, if set, is called after each run, never from two goroutines at once.
	Progress func(runs, violations int)

	// Known reports whether a violation has been accepted, and OnKnown is given each run that ends in one.
	Known   func(judge.Violation) bool
	OnKnown func(run int, v judge.Violation)
	// Shrunk counts, by breach, the runs that an earlier part of the search has shrunk.
	Shrunk map[string]int
	// Pause, if set, is asked before each run but the first whether to end this part of the search.
	Pause func(findings int) bool
}

// Outcome is what a search found.
type Outcome struct {
	Tally
	// Findings holds one for each run that was shrunk, in order. Some may be the same.
	Findings []*Finding
	// Ended says that there is no more to do.
	Ended bool
	// AlwaysRefused holds why each step was last refused, and nothing for one that has ever been accepted.
	AlwaysRefused map[string]string
}

// RunSeed returns the seed of one run of a campaign. It is kept short, for people to read.
func RunSeed(seed uint64, run int) uint64 {
	return sim.DeriveSeed(seed, "run "+strconv.Itoa(run)) >> 24
}

type search struct {
	Campaign
	mutex   sync.Mutex
	outcome Outcome
	err     error

	next int
	// finished holds the runs that ended ahead of an earlier one. Runs are counted strictly in order.
	finished   map[int]finishedRun
	unexamined []*Finding
	shrunk     map[string]int
	violations int
}

type finishedRun struct {
	played play.Case
	result *play.Result
}

// Explore runs the campaign. If ctx ends, it returns what the runs so far have found.
func (c Campaign) Explore(ctx context.Context) (*Outcome, error) {
	c.Stride = max(c.Stride, 1)
	s := &search{
		Campaign: c, next: c.First, finished: map[int]finishedRun{}, shrunk: map[string]int{},
		outcome: Outcome{Tally: NewTally(), AlwaysRefused: map[string]string{}},
	}
	maps.Copy(s.shrunk, c.Shrunk)
	var jobs sync.WaitGroup
	for range max(1, min(c.Jobs, c.End-c.First)) {
		jobs.Go(func() {
			for task := s.take(ctx); task != nil; task = s.take(ctx) {
				if err := task(); err != nil {
					s.fail(err)
				}
			}
		})
	}
	if jobs.Wait(); s.err != nil {
		return nil, s.err
	}
	s.outcome.Ended = s.firstUncounted() >= s.End
	return &s.outcome, nil
}

func (s *search) firstUncounted() int { return s.First + s.outcome.Runs*s.Stride }

// take returns a job's next task, or nil if there is none.
func (s *search) take(ctx context.Context) func() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case s.err != nil:
		return nil
	case len(s.unexamined) > 0:
		f, campaign := s.unexamined[0], s.Campaign
		s.unexamined = s.unexamined[1:]
		return func() error { return inRun(f.Run, f.examine(ctx, campaign)) }
	case s.next >= s.End || ctx.Err() != nil || (s.Pause != nil && s.next > s.First && s.Pause(len(s.outcome.Findings))):
		return nil
	}
	run := s.next
	s.next += s.Stride
	return func() error { return inRun(run, s.play(ctx, run)) }
}

func inRun(run int, err error) error {
	if err != nil {
		return fmt.Errorf("run %d: %w", run, err)
	}
	return nil
}

func (s *search) fail(err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.err == nil {
		s.err = err
	}
}

func (s *search) play(ctx context.Context, run int) error {
	c, err := s.Generate(run, RunSeed(s.Seed, run))
	if err != nil {
		return err
	}
	result, err := play.Play(ctx, c, play.Options{Ground: s.Ground, StopAtFirst: true, Record: s.Retries > 0, States: true})
	if err != nil && ctx.Err() != nil {
		return nil // A run that was cut short is not counted.
	}
	if err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.finished[run] = finishedRun{played: c, result: result}
	for run = s.firstUncounted(); run < s.End && s.finished[run].result != nil; run += s.Stride {
		s.count(run, s.finished[run])
		delete(s.finished, run)
	}
	return nil
}

func (s *search) count(run int, finished finishedRun) {
	o, result := &s.outcome, finished.result
	o.count(run, result)
	switch o.noteRefusals(result); {
	case len(result.Violations) == 0:
	case !result.Abandoned && s.Known(result.Violations[0]):
		s.OnKnown(run, result.Violations[0])
	default:
		s.violations++
		v := result.Violations[0]
		if breach := Breach(v.Invariant, v.Kind); s.shrunk[breach] >= ShrunkPerBreach {
			o.Unshrunk[breach]++
		} else {
			f := &Finding{Run: run, Case: finished.played, Replay: result, violation: v}
			f.Case.Steps = result.Steps
			s.shrunk[breach]++
			s.unexamined, o.Findings = append(s.unexamined, f), append(o.Findings, f)
		}
		if s.StopAtFirst || result.Abandoned {
			s.End = run + 1
		}
	}
	if s.Progress != nil {
		s.Progress(o.Runs, s.violations)
	}
}

func (o *Outcome) noteRefusals(result *play.Result) {
	reasons := map[int]string{}
	for _, refusal := range result.Refusals {
		reasons[refusal.Step] = refusal.Reason
	}
	for i, step := range result.Steps {
		// The arguments of faults and of kubectl have no end of values.
		if step.Passive || len(step.Words) > 3 {
			continue
		}
		// A refusal amid faults says nothing of the step.
		if before, seen := o.AlwaysRefused[step.String()]; (!seen || before != "") && (reasons[i] == "" || len(result.Struck) == 0) {
			o.AlwaysRefused[step.String()] = reasons[i]
		}
	}
}
