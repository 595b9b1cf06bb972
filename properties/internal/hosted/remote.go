package hosted

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/monitor"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/worker"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/secret"
)

// hastyStall is how long an attempt to shrink a stall may stand still. What comes of it is played with the whole Stall.
const hastyStall = 2 * time.Second

// remote is a subject whose runs are played by worker processes. It implements play.Remote.
type remote struct {
	*Subject
	pool *worker.Pool[request, answer]
	// stalled says that some run has.
	stalled atomic.Bool
}

func (e *exploration) startWorkers() (*remote, error) {
	// A run keeps one core busy, and idle threads would spin on those of other workers. But races such as concurrent
	// map writes need two, except on the seeded runtime, where goroutines take turns anyway.
	cores := min(2, campaign.Cores)
	if host.Seeded() {
		cores = 1
	}
	pool, err := worker.NewPool[request, answer](e.plan.Workers, cores, e.t.Name(), e.call.assignment())
	return &remote{Subject: e.Subject, pool: pool}, err
}

// Play turns the death of a worker into a violation. No run counts as abandoned, since its worker is replaced.
func (r *remote) Play(ctx context.Context, c play.Case, options play.Options) (*play.Result, error) {
	q := request{Seed: c.Seed, Steps: wordsOf(c.Steps), Options: options, Real: options.Backend.IsReal(), Stall: r.Stall}
	if r.stalled.Load() && !options.Record {
		q.Stall = min(r.Stall, hastyStall)
	}
	a, err := r.pool.Do(ctx, q)
	if death, crashed := crashIn(err); crashed {
		return crashResult(c, death), nil
	}
	if err != nil {
		return nil, err
	}
	r.remarks.warn(a.Warnings...)
	if a.Result.Abandoned {
		r.stalled.Store(true)
	}
	a.Result.Objects, a.Result.Abandoned = sim.NewCache(), false
	a.Result.Steps, err = r.stepsTaken(c.Steps, a.Steps)
	return a.Result, err
}

// CountWrites has no counts for steps that crash. The search's own runs report that.
func (r *remote) CountWrites(ctx context.Context, c play.Case, groups [][]play.Step, b play.Backend) ([]int, error) {
	q := request{Seed: c.Seed, Groups: [][][]string{}, Real: b.IsReal(), Stall: r.Stall}
	for _, group := range groups {
		q.Groups = append(q.Groups, wordsOf(group))
	}
	a, err := r.pool.Do(ctx, q)
	if _, crashed := crashIn(err); crashed {
		return make([]int, len(groups)), nil
	}
	return a.Writes, err
}

// stepsTaken reads again only those that the run has filled in.
func (r *remote) stepsTaken(given []play.Step, taken [][]string) (steps []play.Step, err error) {
	for i, words := range taken {
		if i < len(given) && slices.Equal(given[i].Words, words) {
			steps = append(steps, given[i])
			continue
		}
		resolved, err := r.compile(words)
		if err != nil {
			return nil, err
		}
		steps = append(steps, resolved...)
	}
	return steps, nil
}

// crashIn does not blame the controller for a worker that was killed from outside.
func crashIn(err error) (*worker.Death, bool) {
	death, died := errors.AsType[*worker.Death](err)
	return death, died && !death.Killed
}

func crashResult(c play.Case, death *worker.Death) *play.Result {
	cause, stack := monitor.Explain(death.Output)
	breach := judge.Breach{Kind: "crash", Message: "the process crashed: " + cause, Stack: stack}
	rendering := &play.Rendering{Acted: true}
	if stack == "" {
		breach = judge.Breach{Kind: "exit", Message: "the process ended itself, with " + death.Status}
		rendering.Log = secret.Mask("", death.LastLines())
	}
	rendering.Message, rendering.Stack = secret.Mask("", breach.Message), breach.Stack
	broken := noPanic()
	return &play.Result{
		Steps: c.Steps, Violations: []judge.Violation{{Invariant: broken.Name, Promise: broken.Promise, Breach: breach}},
		Checked: judge.Counts{broken.Name: {Judged: 1}}, Objects: sim.NewCache(), Rendering: rendering,
	}
}
