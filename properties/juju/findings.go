package juju

import (
	"context"
	"slices"

	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/report"
)

func record(c play.Case, result *play.Result, o Options) *report.Recording {
	// A run that spent its budget has steps left over, which belong to its scenario all the same.
	c.Steps = slices.Concat(result.Steps, c.Steps[len(result.Steps):])
	return &report.Recording{
		Case: c, Ground: o.ground(), Digest: report.Digest(result.Digest), Events: result.Events, Objects: result.Objects.List(nil),
		Status: result.Status, StatusJSON: result.StatusJSON,
	}
}

func newFinding(v judge.Violation, r *report.Recording) *report.Finding {
	f := &report.Finding{
		Invariant: v.Invariant, Promise: v.Promise, Kind: v.Kind, Application: v.Owner, Message: v.Message,
		Count: 1, Steps: []string{}, Seq: v.Seq, Involves: v.Involves, Recording: r,
	}
	for _, step := range r.Case.Steps {
		f.Steps = append(f.Steps, step.String())
	}
	return f
}

// Replay plays a recorded run's steps against a release, on the same backend, and returns the invariants that break.
func Replay(ctx context.Context, r *report.Recording, release model.Release) ([]string, error) {
	c := r.Case
	c.Subject = subject(release)
	result, err := play.Play(ctx, c, play.Options{Ground: r.Ground})
	if err != nil {
		return nil, err
	}
	var broken []string
	for _, v := range result.Violations {
		broken = append(broken, v.Invariant)
	}
	return broken, nil
}
