package hosted

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"time"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/strategy"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/properties/report"
)

const (
	// retries is how often a finding is played again before it counts as not repeating.
	retries = 10
	// shrinkAttempts is less than for the model, since each run here costs more.
	shrinkAttempts = 300
	// quitPatience is how long a worker's test gets to clean up.
	quitPatience = 10 * time.Second
)

var errNothingToSearch = errors.New("a search needs Objects or Steps in the Subject")

// search is the campaign of one exploration.
type search struct {
	*exploration
	limits limits
	record *report.Campaign
	// kept is what the test's own scenarios came to. They are played each time, and so are no part of the record.
	kept     *report.Summary
	progress *progress
}

func (e *exploration) search(l limits, kept *report.Summary) (*report.Summary, error) {
	if len(e.objects) == 0 && len(e.Steps) == 0 {
		return nil, errNothingToSearch
	}
	// Parallel tests may share the Subject's Out, and then take turns to save.
	if e.settings.OutShared {
		unlock, err := report.LockFolder(e.out)
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	kept.Scenarios = nil
	s := &search{exploration: e, limits: l, kept: kept}
	if err := s.openRecord(); err != nil {
		return nil, err
	}
	s.progress = startProgress(s.t, s.record, s.plan)
	isCutShort, err := s.run()
	s.progress.stop()
	summary := s.summary()
	if err != nil && summary.Verdict != report.Violation {
		return nil, err
	}
	summary.Interrupted = err != nil
	made := s.progress.describeRuns(summary.Runs - kept.Runs)
	if isCutShort {
		cutShort(summary, "after "+made)
	} else if !s.record.Ended && s.record.Planned > 0 && err == nil {
		summary.Warnings = append(summary.Warnings, "SQUALL_FOR ended the search after "+made)
	}
	s.record.Ended = !summary.Interrupted
	if s.saves(summary) {
		saveErr := s.record.Save(s.out, summary)
		s.logSaved(summary.Verdict, saveErr)
		err = errors.Join(err, saveErr)
	}
	return summary, errors.Join(verdictOf(summary), err)
}

func (e *exploration) keepsGoing() bool { return e.KeepGoing || e.plan.KeepGoing }

func (e *exploration) newRecord() *report.Campaign {
	record := report.NewCampaign(e.settings.Seed, e.Known)
	record.Subject, record.Test = e.name(), e.test
	return record
}

// openRecord takes the one in the folder if that is of this very search, and was cut short. Any other starts afresh:
// what an earlier build found may have been mended. Its run folders stay.
func (s *search) openRecord() error {
	s.record = s.newRecord()
	s.record.Settings = fmt.Sprintf("%s-%t", s.fingerprint(), s.keepsGoing())
	s.record.Shard, s.record.Shards = s.plan.Shard, s.plan.Shards
	if s.settings.Out == "" && s.plan.Shards == 1 {
		return nil
	}
	s.test.Build = build()
	earlier, err := report.ReadCampaign(s.out)
	switch {
	case errors.Is(err, fs.ErrNotExist) || (err == nil && earlier.Ended):
	case err != nil:
		return err
	case isSameSearch(earlier, s.record):
		earlier.Test, s.record = s.test, earlier
		say(s.t, "going on with the campaign in %s, after its %d runs", s.out, earlier.Summary().Runs)
	default:
		say(s.t, "starting afresh: the unfinished campaign in %s is of another build, Subject, seed or shard", s.out)
	}
	return nil
}

func isSameSearch(a, b *report.Campaign) bool {
	sameBuild := a.Test != nil && a.Test.Build != "" && a.Test.Build == b.Test.Build
	return sameBuild && a.Settings == b.Settings && a.Seed == b.Seed && a.Shard == b.Shard && a.Shards == b.Shards
}

func (e *exploration) campaign() campaign.Campaign {
	c := campaign.Campaign{Backend: e.backend(), StopAtFirst: !e.keepsGoing(), Retries: retries, Attempts: shrinkAttempts}
	if e.settings.Backend == campaign.ControlPlane {
		c.Retries = 1
	}
	return c
}

// run reports whether it was the test's deadline that ended the search.
func (s *search) run() (isCutShort bool, err error) {
	c, played := s.campaign(), subject.Subject(s.Subject)
	c.End, c.SaveEarly, c.WrapUp = s.settings.Runs, true, s.limits.wrapUp
	if s.plan.Endless {
		c.End = math.MaxInt
	}
	if s.plan.Workers > 0 {
		workers, err := s.startWorkers()
		if err != nil {
			return false, err
		}
		defer func() {
			wait := workers.pool.Close()
			s.t.Cleanup(func() { wait(s.limits.patience(quitPatience)) })
		}()
		c.Jobs, c.Slow, played = s.plan.Workers, true, workers
	}
	ctx, cancel := s.until()
	defer cancel()
	c.Progress, c.Shrinking = s.progress.count, s.progress.shrinking
	err = c.Use(ctx, s.settings.Strategy, s.settings.Seed, played)
	if err != nil && ctx.Err() == nil {
		return false, err
	}
	if err == nil {
		s.notePlan(c)
	}
	// What an earlier search left must not pass for this one's result.
	if err := s.checkpoint(); err != nil {
		return false, err
	}
	err = c.Run(ctx, s.record, s.checkpoint)
	return !s.record.Ended && ctx.Err() != nil && !errors.Is(context.Cause(ctx), errTimeIsUp), err
}

var errTimeIsUp = errors.New("SQUALL_FOR has passed")

// until returns a context that ends ahead of the test's deadline, or with SQUALL_FOR, which includes the time that an
// earlier process has spent.
func (s *search) until() (context.Context, context.CancelFunc) {
	if s.plan.For == 0 {
		return context.WithCancel(s.limits.stop)
	}
	end := s.limits.start.Add(s.plan.For - s.record.Elapsed)
	if stop, has := s.limits.stop.Deadline(); has && stop.Before(end) && s.plan.Endless {
		say(s.t, "warning: the test's deadline comes before SQUALL_FOR has passed: give go test -timeout 0")
	}
	return context.WithDeadlineCause(s.limits.stop, end, errTimeIsUp)
}

func (s *search) notePlan(c campaign.Campaign) {
	s.record.Planned = c.End
	if c.End == math.MaxInt {
		s.record.Planned = -1
	}
	if sweep, ok := c.Strategy.(*strategy.Sweep); ok {
		s.record.Sweep = &report.Sweep{Scenarios: sweep.Tours, Points: sweep.Points, Runs: sweep.Runs()}
	}
	s.progress.begin(campaign.Share(s.record.Planned, s.plan.Shard, s.plan.Shards))
}

func (s *search) summary() *report.Summary {
	s.remarks.addTo(&s.record.Warnings, &s.record.NotModelled)
	summary := s.record.Summary()
	summary.Add(s.kept)
	for i, hits := range s.kept.Known {
		if summary.Known[i].Count == 0 {
			summary.Known[i] = hits
		} else {
			summary.Known[i].Count += hits.Count
		}
	}
	return summary
}

// saves is true of a pass only if there is a folder for it, or if it is to be merged.
func (s *search) saves(summary *report.Summary) bool {
	return summary.Verdict == report.Violation || s.settings.Out != "" || s.plan.Shards > 1
}

// checkpoint saves the search as what it will have been, if it is killed now.
func (s *search) checkpoint() error {
	summary := s.summary()
	if !s.saves(summary) {
		return nil
	}
	summary.Interrupted = true
	summary.Doubt("the search has not ended")
	if err := s.record.Save(s.out, summary); err != nil {
		return err
	}
	s.progress.saved(summary.Violations)
	return nil
}
