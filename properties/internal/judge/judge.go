// Package judge is what invariants are written against. It reads a trace, and nothing else of a run.
package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/squall/squall/sim"
)

// Invariant is a promise that every run must keep.
type Invariant struct {
	Name, Promise string
	// Watch returns a function that is given each event of one run. It must not scan the cluster but on [Settled].
	Watch func(h *History, report Report) func(sim.Event)
}

// Breach is one way in which a promise was broken.
type Breach struct {
	// Kind tells apart the ways in which one invariant can break.
	Kind string
	// Owner is the application that it happened to, if any.
	Owner   string
	Message string
	// Involves names what the events that led to it are about, such as "pod/web-0" or "unit web/0".
	Involves []string
	// Stack shows where in the subject's code it happened, if that is known.
	Stack string
}

// Report records a breach.
type Report func(Breach)

// Breach reports a breach that involves some things.
func (report Report) Breach(kind, owner string, involves []string, format string, args ...any) {
	report(Breach{Kind: kind, Owner: owner, Involves: involves, Message: fmt.Sprintf(format, args...)})
}

// Violation is the first breach of an invariant in a run.
type Violation struct {
	Invariant, Promise string
	Breach
	// Seq and At are those of the event that showed it.
	Seq int
	At  time.Duration
}

// Panel gives each event to the history and then to the invariants.
type Panel struct {
	History    *History
	Violations []Violation
	// Broken holds, for each owner, every invariant that broke for it.
	Broken map[string][]string
	// OnViolation, if set, is called with each new violation.
	OnViolation func(Violation)
	// Adjourned panels keep the history, and seat no invariants.
	Adjourned bool

	watchers []func(sim.Event)
	current  sim.Event
}

// NewPanel returns a panel with no invariants.
func NewPanel(h *History) *Panel { return &Panel{History: h, Broken: map[string][]string{}} }

// Follow has f given each event, after those added before it. A subject adds its own records first.
func (p *Panel) Follow(f func(sim.Event)) { p.watchers = append(p.watchers, f) }

// Add puts an invariant on the panel.
func (p *Panel) Add(i Invariant) {
	if !p.Adjourned {
		p.Follow(i.Watch(p.History, p.Reporter(i.Name, i.Promise)))
	}
}

// Reporter returns the means to report breaches of a promise. Only its first is kept: the rest tend to follow from it.
func (p *Panel) Reporter(invariant, promise string) Report {
	return func(b Breach) {
		if b.Owner != "" && !slices.Contains(p.Broken[b.Owner], invariant) {
			p.Broken[b.Owner] = append(p.Broken[b.Owner], invariant)
		}
		for _, v := range p.Violations {
			if v.Invariant == invariant {
				return
			}
		}
		v := Violation{Invariant: invariant, Promise: promise, Breach: b, Seq: p.current.Seq, At: p.current.At}
		if p.Violations = append(p.Violations, v); p.OnViolation != nil {
			p.OnViolation(v)
		}
	}
}

// Observe judges one event.
func (p *Panel) Observe(e sim.Event) {
	p.current = e
	p.History.before(e)
	for _, watch := range p.watchers {
		watch(e)
	}
	p.History.after(e)
}
