package hosted

import (
	"slices"

	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/play"
)

// Wishes implements play.FreshStarter. Only the user's own steps can tell what they come to, so the fresh start
// takes them all, while the controller stands still.
func (h *instance) Wishes(commands []play.Step) []play.Wish {
	l := h.ledger
	isCreation := func(s play.Step) bool { return s.Words[0] == "create" || h.subject.isUpgrade(s) }
	if !h.subject.checks(invariant.AsAsked().Name) || !slices.ContainsFunc(commands, func(s play.Step) bool { return !isCreation(s) }) {
		return nil
	}
	var wish play.Wish
	wish.Steps, wish.Others = h.subject.freshSteps(commands)
	for _, r := range l.roots {
		if l.current(r) != nil && !r.Removed && r.managed {
			wish.Ends = append(wish.Ends, r.endName())
		}
	}
	if l.meddled || slices.ContainsFunc(commands, l.actsUnseen) {
		wish.Skipped = "a step or a fault of the test's own did more than change the user's objects"
	}
	return []play.Wish{wish}
}

// Memo implements play.Rememberer.
func (h *instance) Memo() *play.Memo { return &h.subject.memo }

// actsUnseen is true of an Action that wrote nothing, and so may have changed something outside the cluster.
func (l *ledger) actsUnseen(command play.Step) bool {
	isAction := func(s Step) bool { return s.name == command.Words[0] && s.changes == nil }
	return slices.ContainsFunc(l.subject.Steps, isAction) &&
		!slices.ContainsFunc(l.accepted, func(w write) bool { return w.step == command.String() })
}
