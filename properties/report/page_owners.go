package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// concern says under which applications a page shows a step or an event.
type concern struct {
	Owners []string `json:"owners,omitempty"`
	// Shared is for what bears on all of them, such as a reboot.
	Shared bool `json:"shared,omitempty"`
}

// owners finds whom steps and events concern.
type owners struct {
	history *judge.History
	// byName holds the owner behind each name that the run has used. A log may call an owner by its shortName.
	byName, byShortName map[string]string
	madeBy              map[types.UID]string
}

// newOwners reads the whole trace first, since a name may be used before it is known whose it is.
func newOwners(history *judge.History, events []sim.Event, notes []play.Note) *owners {
	o := &owners{history: history, byName: map[string]string{}, byShortName: map[string]string{}, madeBy: map[types.UID]string{}}
	for _, name := range history.OwnerNames() {
		o.byName[name] = name
		if _, short, hasKind := strings.Cut(name, "/"); hasKind {
			o.byShortName[short] = name
		}
	}
	for _, e := range events {
		if c, ok := e.Fact.(sim.Change); ok && c.Op == sim.Added {
			o.learn(c, e.By)
		}
	}
	for _, note := range notes {
		if found := lookUp(o.byName, note.About); note.Alias != "" && len(found) > 0 {
			o.byName[note.Alias] = found[0]
		}
	}
	return o
}

// learn gives an object that has no owner to the charm that made it, if one did.
func (o *owners) learn(c sim.Change, by sim.Identity) {
	if makers := o.mentionedIn(by.Name); by.Role == sim.Workload && len(makers) > 0 {
		o.madeBy[c.New.GetUID()] = makers[0]
	}
	owner := o.of(c.New)
	if owner == "" {
		return
	}
	o.byName[sim.KeyOf(c.New).String()] = owner
	if c.Kind == kind.Pod || c.Kind == kind.Claim {
		o.byName[c.New.GetName()] = cmp.Or(o.byName[c.New.GetName()], owner)
	}
}

// of returns "" for an object that is nobody's.
func (o *owners) of(object kind.Object) string {
	if owner := o.history.OwnerOf(object); owner != nil {
		return owner.Name
	}
	return o.madeBy[object.GetUID()]
}

func lookUp(owners map[string]string, names []string) (found []string) {
	for _, name := range names {
		if owner := owners[name]; owner != "" && !slices.Contains(found, owner) {
			found = append(found, owner)
		}
	}
	return found
}

var namePattern = regexp.MustCompile(`[\w./-]*\w`)

// namesIn returns the words of a text, without their punctuation.
func namesIn(text string) []string { return namePattern.FindAllString(text, -1) }

// mentionedIn also finds an owner in the name of its unit, its worker or its container.
func (o *owners) mentionedIn(text string) []string {
	var names []string
	for _, name := range namesIn(text) {
		if o.byName[name] != "" {
			names = append(names, name)
		} else {
			names = append(names, strings.Split(name, "/")...)
		}
	}
	return lookUp(o.byName, names)
}

func (o *owners) ofStep(step play.Step) concern {
	if len(step.About) > 0 {
		return concern{Owners: lookUp(o.byName, step.About)}
	}
	found := o.mentionedIn(strings.Join(step.Words[1:], " "))
	return concern{Owners: found, Shared: len(found) == 0}
}

// ofEvent is given the concern of the step during which it came.
func (o *owners) ofEvent(e sim.Event, note play.Note, step concern) concern {
	named := append([]string{note.Alias}, note.About...)
	shared := false
	switch fact := e.Fact.(type) {
	case judge.Settled:
		return concern{Shared: true}
	case sim.Change:
		if owner := o.of(fact.Object()); owner != "" {
			return concern{Owners: []string{owner}}
		}
	case judge.Ends, judge.FreshStart:
		// They come after the last step, and are no part of it.
		return concern{Owners: o.mentionedIn(fact.String())}
	case sim.Strike:
		shared = true
	case sim.Worker:
		named, shared = append(named, fact.Owner), fact.Crash != ""
	case sim.Job:
		named = append(named, fact.Owner)
	case sim.Log:
		named = append(named, fact.Owner)
		if fact.Owner == "" {
			named = append(named, lookUp(o.byShortName, namesIn(fact.Message))...)
		}
	}
	if e.By.Role == sim.User {
		return step
	}
	found := lookUp(o.byName, named)
	if len(found) == 0 {
		found = o.mentionedIn(e.Fact.String() + " " + e.By.Name)
	}
	return concern{Owners: found, Shared: shared && len(found) == 0}
}
