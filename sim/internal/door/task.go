package door

import (
	"context"
	"net/http"

	"github.com/squall/squall/sim"
)

type taskKey struct{}

// WithTask makes a request stand for other work in the world. The task's actor is nil if it is served at once.
func WithTask(ctx context.Context, task func(*sim.Actor)) context.Context {
	return context.WithValue(ctx, taskKey{}, task)
}

// runTask reports whether the request was one.
func (c *call) runTask() bool {
	task, ok := c.ctx.Value(taskKey{}).(func(*sim.Actor))
	if ok {
		task(c.actor)
		c.Send(http.StatusNoContent, "", nil)
	}
	return ok
}

// IsTask reports whether a request's context comes from [WithTask].
func IsTask(ctx context.Context) bool { return ctx.Value(taskKey{}) != nil }
