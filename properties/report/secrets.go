package report

import (
	"encoding/json"
	"slices"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/story"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/manifest"
	"github.com/squall/squall/sim/secret"
)

// secrets masks what a recording shows. Users' files were masked as they were read, but an outside controller
// has real values, and may put them into any object, log line or error.
type secrets struct {
	learned bool
	// known is nil unless the run had an outside controller, or a charm's own code.
	known *secret.Masker
}

// masker returns one that knows the secrets of all the run's objects, or nil if none of them is real.
func (r *Recording) masker() *secret.Masker {
	if !r.secrets.learned {
		r.secrets = secrets{learned: true, known: secretsOf(r.Events)}
	}
	return r.secrets.known
}

// confidential is a fact that holds the content of a secret.
type confidential interface{ Secrets() []string }

func secretsOf(events []sim.Event) *secret.Masker {
	isOutsiders := func(e sim.Event) bool {
		switch fact := e.Fact.(type) {
		case call, story.TextChange, confidential:
			return true
		case interface{ IsLoose() bool }:
			return e.By.Role != sim.Cluster // The cluster's own errors quote only its objects.
		case sim.Log:
			return fact.Loose
		}
		return false
	}
	if !slices.ContainsFunc(events, isOutsiders) {
		return nil
	}
	known := &secret.Masker{}
	for _, e := range events {
		switch fact := e.Fact.(type) {
		case confidential:
			for _, value := range fact.Secrets() {
				known.Learn(secret.Data(), value)
				known.Seek(value)
			}
		case story.TextChange:
			key, _, value := fact.Texts()
			known.Learn(secret.Named(key), value)
		}
		if c, ok := e.Fact.(sim.Change); ok && c.Op != sim.Deleted {
			manifest.Learn(known, c.New)
			// A log's "secret" is mostly the name of one.
			known.Spare(c.New.GetName())
			known.Spare(c.New.GetNamespace() + "/" + c.New.GetName())
		}
	}
	return known
}

// mask returns a text that may have come from an outside controller as it may be shown.
func (r *Recording) mask(text string) string {
	if m := r.masker(); m != nil {
		return m.Mask(secret.Named(""), text)
	}
	return text
}

// textDiff shows how an event has changed a text that a charm keeps. It is empty for any other event.
func (r *Recording) textDiff(e sim.Event) string {
	fact, ok := e.Fact.(story.TextChange)
	if !ok {
		return ""
	}
	key, before, after := fact.Texts()
	return fieldpath.DiffTexts(r.masker().Mask(secret.Named(key), before), r.masker().Mask(secret.Named(key), after))
}

// maskStatus is for the errors that an outside controller's status quotes.
func (r *Recording) maskStatus() {
	masked := r.mask(r.Status)
	var tree any
	if masked == r.Status || json.Unmarshal(r.StatusJSON, &tree) != nil {
		return
	}
	tree, _ = secret.Rewrite(tree, secret.Root("", true), func(_ secret.Place, text string) string { return r.mask(text) })
	r.Status = masked
	r.StatusJSON, _ = json.Marshal(tree) // It was decoded from JSON.
}

// text returns what an event says, as it may be shown.
func (r *Recording) text(e sim.Event) string {
	switch e.Fact.(type) {
	case sim.Change, call:
		return e.Fact.String() // They hold only names.
	}
	return r.mask(e.Fact.String())
}
