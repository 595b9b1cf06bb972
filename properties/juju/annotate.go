package juju

import (
	"strings"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Annotate implements play.Annotator.
func (i *instance) Annotate(e sim.Event) play.Note {
	note := noteOf(e.Fact)
	if !i.ledger.runsCode {
		// A modelled charm's hooks do nothing that is worth a lane.
		return play.Note{About: note.About, Alias: note.Alias}
	}
	note.Kept = i.kept.changes[e.Seq]
	return note
}

func noteOf(fact sim.Fact) play.Note {
	byUnit := func(unit string) play.Note { return play.Note{About: []string{applicationIn(unit)}, Unit: unit} }
	switch fact := fact.(type) {
	case status.Application:
		return play.Note{About: []string{fact.Name}}
	case status.Unit:
		return play.Note{About: []string{fact.Application}}
	case status.CharmAction:
		return play.Note{About: []string{fact.Application}}
	case status.Relation:
		return play.Note{About: []string{fact.Ends[0].Application, fact.Ends[1].Application}}
	case status.Storage:
		claim, volume := sim.Key{Kind: kind.Claim, Name: fact.Claim}, sim.Key{Kind: kind.Volume, Name: fact.ProviderID}
		return play.Note{About: []string{applicationIn(fact.Unit), claim.String(), volume.String()}, Alias: fact.ID}
	case status.Hook:
		note := byUnit(fact.Unit())
		note.Hook, note.HookEnd = hookBar(fact)
		if fact.Stage == status.Failed {
			note.Detail = strings.TrimSpace(fact.Traceback)
			if !strings.Contains(note.Detail, fact.Failure) {
				note.Detail = strings.TrimSpace(fact.Failure + "\n" + note.Detail)
			}
		}
		return note
	case status.Effect:
		return byUnit(fact.Unit)
	case status.Task:
		return byUnit(fact.Unit)
	case status.Gap:
		return byUnit(fact.Unit)
	case sim.Log:
		if unit, _, _ := strings.Cut(fact.Message, ": "); strings.HasPrefix(unit, fact.Owner+"/") && !strings.Contains(unit, " ") {
			return byUnit(unit)
		}
	}
	return play.Note{}
}

// hookBar returns nothing for a hook that is skipped, since that does not run.
func hookBar(h status.Hook) (label string, end play.Health) {
	label = h.Name
	if h.Remote != "" {
		label += " for " + h.Remote
	}
	switch h.Stage {
	case status.Begun:
		return label, ""
	case status.Succeeded:
		return label, play.Good
	case status.Failed:
		return label + ", failed", play.Bad
	}
	return "", ""
}
