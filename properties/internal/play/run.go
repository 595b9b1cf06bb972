package play

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
)

// Run is a run in progress, as its steps see it.
type Run struct {
	World    *sim.World
	Cluster  *cluster.Cluster
	Instance Instance
	Judge    *judge.Judge

	subject Subject
	options Options
	result  *Result
	// lastProgress is the latest event that kept the world from settling.
	lastProgress sim.Event
	lastSeq      int
	restless     bool
	// moments has one for each step, and one for the last settling. usersLast is the Seq of the user's last event.
	moments   []moment
	usersLast int
	applied   applied
	states    *states
	wishes    []Wish
	// twin is set if the run itself has been through all that its twin would.
	twin *Result
	// opening and draws are as [Drawer] gives them.
	opening []Step
	draws   bool
	cuts    shortCuts
	waits   Facts
	// goesOn says that the world is still open while its end is compared.
	goesOn bool
}

// play is the part of a run in which its world exists.
func (r *Run) play(ctx context.Context, c Case, backend Backend) (err error) {
	r.World, err = backend.Open(sim.Options{Seed: c.Seed, NoDigest: r.options.asTwin || r.options.NoDigest})
	if err != nil {
		return err
	}
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
		r.World.Close()
	}()
	if err := r.start(ctx); err != nil {
		return err
	}
	r.takeSteps(c.Steps)
	if r.options.Steer != nil {
		r.options.Steer(r)
		return r.finish()
	}
	last := r.World.Now()
	r.Settle()
	r.moments = append(r.moments, moment{at: last, faultsEnd: r.World.FaultsEnd()})
	r.takeEnd()
	return r.finish()
}

// takeEnd keeps what the comparisons need of a world that has just settled.
func (r *Run) takeEnd() {
	switch {
	case r.World.Err() != nil:
		r.result.noEnd = "spent its budget of events"
	case r.restless:
		r.result.noEnd = "did not settle"
	default:
		r.wishes = r.findWishes()
		if drawer, ok := r.Instance.(Drawer); ok && !r.options.asTwin {
			r.opening, r.draws = drawer.Chance()
		}
		if r.options.asTwin || r.needsTwin() || len(r.wishes) > 0 {
			r.result.end = r.end()
		}
	}
}

func (r *Run) needsTwin() bool { return len(r.result.Struck) > 0 && !r.options.NoTwin }

func (r *Run) start(ctx context.Context) (err error) {
	w := r.World
	r.Judge = judge.New(judge.NewHistory(w.Objects()))
	r.Judge.History.FaultsEnd = w.FaultsEnd
	r.Judge.HistoryOnly = r.options.asTwin
	r.applied.last = map[sim.Key]*application{}
	if r.options.States {
		r.states = newStates()
		r.result.States = r.states.seen
	}
	r.Judge.OnViolation = func(v judge.Violation) {
		if r.options.OnViolation != nil {
			r.options.OnViolation(v)
		}
		if r.options.StopAtFirst {
			w.Halt(errStopped)
		}
	}
	w.Observe(func(e sim.Event) {
		r.observe(e)
		if ctx.Err() != nil {
			w.Halt(ctx.Err())
		}
	})
	r.Cluster, err = r.options.Backend.startCluster(w)
	if err != nil {
		return err
	}
	if err := r.Instance.Start(r.Cluster, r.Judge); err != nil {
		return err
	}
	if annotator, ok := r.Instance.(Annotator); ok && r.options.Record {
		annotator.Watch()
	}
	return nil
}

func (r *Run) observe(e sim.Event) {
	r.lastSeq = e.Seq
	if e.By.Role == sim.User {
		r.usersLast = e.Seq
		r.adoptNewNode(e)
	}
	if r.options.MaxEvents > 0 && e.Seq > r.options.MaxEvents {
		r.result.Events = nil
	} else if r.options.Record {
		r.result.Events = append(r.result.Events, e)
	}
	if strike, ok := e.Fact.(sim.Strike); ok && !strike.Again {
		r.result.Struck[strike.Fault]++
		r.noteStrike(strike)
	}
	if progress, ok := e.Fact.(sim.Progress); ok && progress.IsProgress() {
		r.lastProgress = e
	}
	r.Judge.Observe(e)
	if c, ok := e.Fact.(sim.Change); ok && r.states != nil {
		r.states.observe(c, r.Judge.History)
	}
}

func (r *Run) takeSteps(steps []Step) {
	strict := slices.ContainsFunc(steps, func(s Step) bool { return s.Words[0] == "expect" })
	for i, step := range steps {
		if r.World.Err() != nil {
			return
		}
		if r.isTwinSoFar(steps, i) {
			r.twin = &Result{end: r.end()}
		}
		err := r.Take(step)
		if err == nil {
			continue
		}
		expected := i+1 < len(steps) && steps[i+1].ExpectsRefusal()
		r.result.Refusals[len(r.result.Refusals)-1].Expected = expected
		if strict && !expected {
			r.FailExpectation("refused", "%s was refused: %v", r.result.Steps[i], err)
		}
	}
}

// Take takes one step, and returns why it was refused.
func (r *Run) Take(step Step) error {
	if place := step.Place; step.Resolve != nil {
		step = step.Resolve(r)
		step.Place = place
	}
	r.result.Steps = append(r.result.Steps, step)
	r.World.Publish(User, judge.Step{Text: step.String(), Passive: step.Passive})
	at, begun, cuts := r.World.Now(), r.usersLast, r.cuts.taken
	err := r.do(step)
	r.noteShortCut(cuts, at)
	r.moments = append(r.moments, moment{at: at, faultsEnd: r.World.FaultsEnd(), idle: err != nil && r.usersLast == begun})
	if err != nil {
		r.result.Refusals = append(r.result.Refusals, Refusal{Step: len(r.result.Steps) - 1, Reason: err.Error()})
		r.World.Publish(User, judge.Refused{Reason: err.Error()})
	}
	return err
}

// Events returns the trace so far, if it is being recorded.
func (r *Run) Events() []sim.Event { return r.result.Events }

// Settle runs the world until it is quiet or its time is up, and has the invariants look at it.
func (r *Run) Settle() {
	var fact judge.Settled
	var givesUp func() bool
	if outsider, ok := r.Instance.(Outsider); ok {
		givesUp = outsider.Restless
	}
	r.restless = !r.settleWorld(givesUp) || (givesUp != nil && givesUp())
	if r.restless {
		fact.Restless = fmt.Sprintf("%s, by %s", r.lastProgress.Fact, r.lastProgress.By.Name)
	}
	if scheduler, ok := r.Instance.(Scheduler); ok && !r.restless {
		scheduler.AwaitLull()
	}
	if !r.restless {
		fact.Busiest, fact.PerSecond = r.World.Busiest()
	}
	if r.World.Err() == nil {
		r.World.Publish(User, fact)
	}
}

// FailExpectation reports that one of the scenario's own expectations has failed.
func (r *Run) FailExpectation(kind, format string, args ...any) {
	r.Judge.Check(Expectation).Breach(kind, "", nil, format, args...)
}

func (r *Run) finish() error {
	switch err := r.World.Err(); {
	case errors.Is(err, sim.ErrBudget):
		r.Judge.Check(EventBudget).Breach("spent", "", nil, "%v", err)
	case err != nil && !errors.Is(err, errStopped):
		return err
	}
	result := r.result
	result.Digest, result.Duration = r.World.Digest(), r.World.Now()
	result.Reached, result.Owners = r.Instance.Reached(), r.Judge.History.OwnerNames()
	if outsider, ok := r.Instance.(interface{ Gaps() []string }); ok {
		result.Gaps = outsider.Gaps()
	}
	if teller, ok := r.Instance.(Teller); ok && !r.options.asTwin {
		result.Facts = teller.Facts()
	}
	if r.options.Record {
		result.Objects, result.History = r.World.Objects(), r.Judge.History
		result.Viewer, _ = r.Instance.(Viewer)
		result.Status, result.StatusJSON = r.Instance.Status()
	}
	return nil
}
