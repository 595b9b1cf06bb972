package juju

import (
	"context"

	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/report"
)

// Replay plays a recorded run's steps against a release, on the same backend, and returns the invariants that break.
func Replay(ctx context.Context, r *report.Recording, release model.Release) ([]string, error) {
	c := r.Case
	c.Subject = withRelease(c.Subject, release)
	result, err := play.Play(ctx, c, play.Options{Backend: play.BackendOf(r.Ground)})
	if err != nil {
		return nil, err
	}
	var broken []string
	for _, v := range result.Violations {
		broken = append(broken, v.Invariant)
	}
	return broken, nil
}
