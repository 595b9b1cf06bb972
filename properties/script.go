package properties

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/document"
)

var errEnded = errors.New("the script's cluster has stopped")

// Script is a run that a test steers itself. Time stands still between its calls, so after [Script.Settle]
// a plain assertion will do. The invariants are watching throughout, apart from same-end-state.
type Script struct {
	*Cluster
	run     *play.Run
	dialect play.Dialect
	// calls go to the world's goroutine. ended is closed when the run is over, with outcome set.
	calls   chan func()
	ended   chan struct{}
	stop    func()
	outcome error
	// reported counts the violations that have been returned.
	reported int
	told     bool
}

// Start runs a controller in a new cluster, for a test to steer. It is stopped when t ends, if not before.
// From Ginkgo, pass the suite's t, and call DeferCleanup(script.Stop).
func Start(t *testing.T, subject Subject) (*Script, error) {
	prepared, err := prepare(subject)
	if err != nil {
		return nil, err
	}
	v, err := openVenue(t, prepared)
	if err != nil {
		return nil, err
	}
	s := &Script{dialect: prepared.dialect(), calls: make(chan func()), ended: make(chan struct{})}
	stopping := make(chan struct{})
	s.stop = sync.OnceFunc(func() { close(stopping) })
	go func() {
		defer close(s.ended)
		c := play.Case{Seed: v.Seed, Stage: v.stage, Then: func(r *play.Run) { s.serve(r, stopping) }}
		result, err := play.Play(context.Background(), c, play.Options{Ground: v.ground(), Record: true})
		if err == nil && result.Abandoned {
			s.reported = 0
		}
		if err == nil {
			err = s.news(result.Violations, report.Record(c, result, v.ground()))
		}
		s.outcome = errors.Join(err, v.close())
	}()
	if err := s.inWorld(func() {}); err != nil {
		return nil, err
	}
	h := s.run.Instance.(*hosted)
	if s.Cluster, err = h.connect(h.world, h.ledger, s.inWorld); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})
	return s, nil
}

func (s *Script) serve(r *play.Run, stopping <-chan struct{}) {
	for s.run = r; ; {
		var call func()
		r.Instance.(*hosted).host.Pause(func() {
			select {
			case call = <-s.calls:
			case <-stopping:
			}
		})
		if call == nil {
			return
		}
		call()
	}
}

func (s *Script) inWorld(f func()) error {
	done := make(chan struct{})
	select {
	case s.calls <- func() { f(); close(done) }:
		select {
		case <-done:
			return nil
		case <-s.ended:
		}
	case <-s.ended:
	}
	if err := s.Stop(); err != nil {
		return err
	}
	return errEnded
}

// Do takes steps as a scenario file has them, such as "fault reboot", "wait 5s" or one of the subject's own.
// It returns the first that is wrong or refused, or any new violation.
func (s *Script) Do(lines ...string) error {
	var written []scenario.Step
	for i, line := range lines {
		place := scenario.Place{File: "steps", Line: i + 1}
		commands, err := scenario.Split(line)
		if err != nil {
			return place.Wrap(err)
		}
		for _, words := range commands {
			written = append(written, scenario.Step{Words: words, Place: place})
		}
	}
	steps, err := s.dialect.Compile(written)
	if err != nil {
		return err
	}
	var outcome error
	if err := s.inWorld(func() { outcome = s.take(steps) }); err != nil {
		return err
	}
	return outcome
}

func (s *Script) take(steps []play.Step) error {
	for _, step := range steps {
		refusal := s.run.Take(step)
		if refusal != nil {
			refusal = fmt.Errorf("%s was refused: %w", step, refusal)
		}
		if err := errors.Join(refusal, s.run.World.Err(), s.news(s.run.Panel.Violations, &report.Recording{Events: s.run.Events()})); err != nil {
			return err
		}
	}
	return nil
}

// Fault injects a fault, given with its arguments: "etcd-timeout --on create/secrets --outcome applied".
func (s *Script) Fault(fault string) error { return s.Do("fault " + fault) }

// Wait lets virtual time pass.
func (s *Script) Wait(d time.Duration) error { return s.Do("wait " + document.FormatDuration(d)) }

// Settle runs the world until the faults have run out and nothing changes any longer.
func (s *Script) Settle() error { return s.Do("settle") }

// Stop ends the run. It returns the violations that have not been returned yet, such as a leaked goroutine.
func (s *Script) Stop() error {
	s.stop()
	if <-s.ended; s.told {
		return nil
	}
	s.told = true
	return s.outcome
}

// news returns the report of the violations that are new, or nil.
func (s *Script) news(violations []judge.Violation, recording *report.Recording) error {
	var text strings.Builder
	for _, v := range violations[s.reported:] {
		_ = recording.Finding(v).WriteStory(&text) // A strings.Builder does not fail.
	}
	if s.reported = len(violations); text.Len() == 0 {
		return nil
	}
	return errors.New("\n" + text.String())
}
