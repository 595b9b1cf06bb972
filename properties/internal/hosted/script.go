package hosted

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/properties/report"
)

var errEnded = errors.New("the script's cluster has stopped")

// Script is a run that a test steers itself.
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

// Start runs a controller in a new cluster. It is stopped when t ends, if not before.
func Start(t *testing.T, c Config) (*Script, error) {
	subject, err := open(t, c)
	if err != nil {
		return nil, err
	}
	subject.scripted = true
	s := &Script{dialect: subject.Dialect(), calls: make(chan func()), ended: make(chan struct{})}
	stopping := make(chan struct{})
	s.stop = sync.OnceFunc(func() { close(stopping) })
	go func() {
		defer close(s.ended)
		s.outcome = errors.Join(s.play(subject, stopping), subject.close())
	}()
	if err := s.inWorld(func() {}); err != nil {
		return nil, err
	}
	h := s.run.Instance.(*instance)
	s.Cluster, err = h.connect(h.world, h.ledger, s.inWorld)
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
		for _, warning := range subject.remarks.all() {
			t.Log("warning: " + report.Printable(warning))
		}
	})
	return s, nil
}

// play returns the violations that are new when the run has ended.
func (s *Script) play(subject *Subject, stopping <-chan struct{}) error {
	c := play.Case{Subject: subject, Seed: subject.settings.Seed}
	options := play.Options{Backend: subject.backend(), Record: true, Steer: func(r *play.Run) { s.serve(r, stopping) }}
	result, err := play.Play(context.Background(), c, options)
	if err != nil {
		return err
	}
	if result.Abandoned {
		s.reported = 0
	}
	subject.remarks.warn(result.Gaps...)
	subject.remarks.warn(campaign.IdleFaults(result)...)
	recording := report.Record(c, result, options.Backend.Ground())
	return errors.Join(s.news(result.Violations, recording), subject.saveScript(recording, result))
}

func (s *Script) serve(r *play.Run, stopping <-chan struct{}) {
	s.run = r
	h := r.Instance.(*instance)
	for {
		var call func()
		h.host.Pause(func() {
			// The test may start a search, or another script, between two calls.
			h.turn.yield()
			defer h.turn.take()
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

// Do takes steps as a scenario file has them.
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
		news := s.news(s.run.Judge.Violations, &report.Recording{Events: s.run.Events()})
		if err := errors.Join(refusal, s.run.World.Err(), news, s.run.Instance.(*instance).doubts()); err != nil {
			return err
		}
	}
	return nil
}

// Stop ends the run.
func (s *Script) Stop() error {
	s.stop()
	<-s.ended
	if s.told {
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
	s.reported = len(violations)
	if text.Len() == 0 {
		return nil
	}
	return errors.New("\n" + text.String())
}
