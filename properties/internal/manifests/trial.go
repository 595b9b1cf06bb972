package manifests

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/ignored"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/workload"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

// trial is a run that only applies the manifest.
type trial struct {
	objects *sim.Cache
	survey  workload.Survey
	// refused holds why the server would not take an object, at any attempt. early is set if that was for now only.
	refused []*document.Error
	early   bool
}

func (t *trial) unplaced(key sim.Key) int {
	if o := t.objects.Get(key); o != nil {
		return t.survey.Unplaced(o)
	}
	return 0
}

// Prepare makes the manifest ready for a search, and returns a warning for what it assumes. It applies the manifest
// to try it out: if the server refused an object, every run would pass for want of it. It notes each workload that
// does not start, though that is no violation. file is for messages.
func (s *Subject) Prepare(ctx context.Context, backend play.Backend, file string, notes *ignored.Notes) (warnings []string, err error) {
	warnings = s.Assume(file)
	again := func() (*trial, error) { return s.try(ctx, backend) }
	last, err := again()
	if err == nil && last.early && len(last.refused) == 0 {
		s.Twice = true
		warnings = append(warnings, file+": the server refuses a part of it until the rest is up, so each run applies it twice")
		last, err = again()
	}
	if err != nil {
		return warnings, err
	}
	var errs []error
	for _, refusal := range last.refused {
		errs = append(errs, refusal)
	}
	if len(errs) > 0 {
		return warnings, errors.Join(errs...)
	}
	last, roomWarnings, err := s.makeRoom(last, again, file)
	if err != nil {
		return warnings, err
	}
	for _, o := range s.Manifest.Objects {
		stored := last.objects.Get(play.KeyIn(s.Namespace, o))
		if stored == nil || workload.PodSpec(stored) == nil {
			continue
		}
		if t := last.survey.NotReady(stored); t != nil && t.Origin != workload.Manifest {
			notes.Add(s.Manifest.Place(o), couldNotStart(stored, t), "")
		}
	}
	return slices.Concat(warnings, roomWarnings), nil
}

func (s *Subject) try(ctx context.Context, backend play.Backend) (*trial, error) {
	m, c := s.Manifest, play.Case{Subject: *s}
	for _, o := range m.Objects {
		one := &play.Manifest{Content: manifest.Content{Objects: []kind.Object{o}}}
		c.Steps = append(c.Steps, play.Kubectl{Verb: "apply", Manifest: one}.Step())
	}
	if s.Twice {
		c.Steps = slices.Concat(c.Steps, []play.Step{play.Settle()}, c.Steps)
	}
	result, err := play.Play(ctx, c, play.Options{Backend: backend, Record: true, MaxEvents: 1, NoFreshStart: true, NoDigest: true})
	if err != nil {
		return nil, err
	}
	t := &trial{objects: result.Objects, survey: workload.NewRecord(result.Objects).Survey()}
	for _, refusal := range result.Refusals {
		o := m.Objects[refusal.Step%(len(m.Objects)+1)]
		if strings.Contains(refusal.Reason, workload.WebhookFailure) || strings.Contains(refusal.Reason, "status unknown for quota") {
			t.early = true
		} else if refusal.Step < len(m.Objects) || result.Objects.Get(play.KeyIn(s.Namespace, o)) == nil {
			t.refused = append(t.refused, &document.Error{File: m.Files[o], Line: m.Lines[o], Cause: refusal.Reason})
		}
	}
	return t, nil
}
