package juju

import (
	"cmp"
	"context"

	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/report"
)

// Replay plays a recorded run's steps against a release, at the same version and on the same backend. It returns
// the invariants that break.
func Replay(ctx context.Context, r *report.Recording, release model.Release) ([]string, error) {
	c := r.Case
	c.Subject = withRelease(c.Subject, release.At(cmp.Or(release.Version(), play.VersionOf(c.Subject))))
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
