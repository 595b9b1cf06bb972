package story

import (
	"strings"

	"github.com/squall/squall/sim"
)

// Reader is a subject that has facts of its own, such as statuses and hooks.
type Reader interface {
	// Remark returns the zero value for a fact that no story needs.
	Remark(sim.Fact) Remark
}

// Ignorer is a subject whose user has asked that some fields be overlooked.
type Ignorer interface{ Ignores(path string) bool }

// Sort is the sort of a [Remark].
type Sort int

// The sorts.
const (
	// Status is where a thing now stands.
	Status Sort = iota + 1
	// HookBegins and HookEnds enclose a charm's work. HookFails is an end too.
	HookBegins
	HookEnds
	HookFails
	// Effect is a change of something that a charm keeps.
	Effect
)

// Remark is what one of a subject's own facts says.
type Remark struct {
	Sort Sort
	// Of names the thing as a breach would involve it, such as "unit web/0" or "hook of web/0".
	Of    string
	Owner string
	// IsOwner marks the status of the owner itself, and Gone that of a thing which has been removed.
	IsOwner, Gone bool
	// Life and State are the parts of a status whose change is news.
	Life, State string
	// Hooks is what a unit's hooks are remarked Of.
	Hooks string
	// Routine marks a hook that comes by the clock.
	Routine bool
}

// TextChange is the fact of an [Effect].
type TextChange interface {
	Texts() (key, before, after string)
}

// clusterError is the error of one of the cluster's own controllers.
type clusterError interface{ IsTransient() bool }

// call is the request of an outside controller.
type call interface{ Succeeded() bool }

// isRetried reports whether an event is of a sort that comes again and again while something is stuck.
func isRetried(e sim.Event) bool {
	switch fact := e.Fact.(type) {
	case sim.Worker:
		return fact.Crash != ""
	case sim.Log, sim.Contact, clusterError, call:
		return true
	}
	return false
}

func sameAgain(a, b sim.Event) bool {
	return a.By == b.By && a.Fact.Type() == b.Fact.Type() && a.Fact.String() == b.Fact.String()
}

// isConflict is true of the refusals that a stale cache brings about all the time.
func isConflict(e sim.Event) bool {
	text := e.Fact.String()
	return strings.HasSuffix(text, ": 409 Conflict") || strings.HasSuffix(text, " get: 404 Not Found")
}
