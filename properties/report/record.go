package report

import (
	"slices"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
)

// Record returns the recording of a run.
//
// Deprecated: it is exported only for Squall's own use.
func Record(c play.Case, result *play.Result, ground play.Ground) *Recording {
	// A run that spent its budget has steps left over, which belong to its scenario all the same.
	c.Steps = slices.Concat(result.Steps, c.Steps[min(len(result.Steps), len(c.Steps)):])
	r := &Recording{
		Case: c, Ground: ground, Digest: Digest(result.Digest), Events: result.Events, Objects: result.Objects.List(nil),
		Status: result.Status, StatusJSON: result.StatusJSON, history: result.History, viewer: result.Viewer,
		rendering: result.Rendering, idle: result.Idle,
	}
	for _, refusal := range result.Refusals {
		r.refused = append(r.refused, refusal.Step)
	}
	r.maskStatus()
	return r
}

// Finding returns a violation of this run as it is reported.
//
// Deprecated: it is exported only for Squall's own use.
func (r *Recording) Finding(v judge.Violation) *Finding {
	f := &Finding{
		Invariant: v.Invariant, Promise: v.Promise, Kind: v.Kind, Application: v.Owner, Message: r.mask(v.Message), Cause: v.Cause,
		Topic: v.Topic, Count: 1, Steps: r.Steps(), Refused: r.refused, Event: v.Seq, Recording: r, involves: v.Involves,
		Input: r.Case.Input(), Juju: play.VersionOf(r.Case.Subject),
	}
	for _, e := range r.upTo(v.Seq) {
		if step, ok := e.Fact.(judge.Step); ok && !step.Passive {
			f.stepsBefore++
		}
	}
	if r.Case.IsScripted() {
		f.Added = r.added()
	}
	if from := r.rendering; from != nil {
		f.Message, f.Stack, f.Diff = from.Message, from.Stack, from.Diff
		f.Story, f.Log, f.Needs, f.Also = from.Story, from.Log, from.Needs, from.Also
		return f
	}
	f.Stack, f.Diff = r.mask(v.Stack), r.mask(v.Diff)
	for _, more := range v.Also {
		f.Also = append(f.Also, r.mask(more))
	}
	f.Story, f.Log, f.Needs = r.tell(v), r.log(v.Seq), needs(r.upTo(v.Seq))
	return f
}

// added returns the places of the steps that no file holds.
func (r *Recording) added() (places []int) {
	for i, step := range r.Case.Steps {
		if !step.IsWritten() {
			places = append(places, i)
		}
	}
	return places
}

// needs returns what the faults that struck need of a real cluster.
func needs(events []sim.Event) (all []string) {
	for _, e := range events {
		if strike, ok := e.Fact.(sim.Strike); ok && strike.Needs != "" && !slices.Contains(all, strike.Needs) {
			all = append(all, strike.Needs)
		}
	}
	return all
}

// upTo returns the events as far as the one with this number. On a real server the first is not number 1.
func (r *Recording) upTo(seq int) []sim.Event {
	end, _ := slices.BinarySearchFunc(r.Events, seq+1, func(e sim.Event, next int) int { return e.Seq - next })
	return r.Events[:end]
}

// Steps returns the run's steps as a scenario has them.
func (r *Recording) Steps() []string {
	steps := make([]string, len(r.Case.Steps))
	for i, step := range r.Case.Steps {
		steps[i] = step.String()
	}
	return steps
}
