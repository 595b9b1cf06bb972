package report

import (
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
)

// runningHook is one that has begun. last is the latest event of its agent.
type runningHook struct {
	agent sim.Identity
	last  int
}

// observeHooks follows [lanes.observe] of the same event.
func (l *lanes) observeHooks(e sim.Event, note play.Note) {
	unit := l.byName[[3]string{"unit", "", note.Unit}]
	if unit == nil {
		return
	}
	l.touched = unit.ID
	switch running := l.running[unit]; {
	case note.Hook != "" && note.HookEnd == "":
		l.cutShort(unit)
		unit.Hooks = append(unit.Hooks, span{From: l.at, Health: play.Busy, Label: note.Hook})
		l.running[unit] = &runningHook{agent: e.By, last: l.at}
	case running == nil:
	case note.Hook != "":
		hook := &unit.Hooks[len(unit.Hooks)-1]
		hook.Health, hook.Label = note.HookEnd, note.Hook
		unit.Hooks = append(unit.Hooks, span{From: l.at})
		delete(l.running, unit)
	case running.agent == e.By:
		running.last = l.at
	}
}

// cutShort ends a unit's hook, if one is running, after its last sign of life. An agent that dies says nothing.
func (l *lanes) cutShort(unit *lane) {
	if running := l.running[unit]; running != nil {
		unit.Hooks[len(unit.Hooks)-1].Label += ", never ended"
		unit.Hooks = append(unit.Hooks, span{From: running.last + 1})
		delete(l.running, unit)
	}
}

// endHooks is called after the last event.
func (l *lanes) endHooks() {
	for _, unit := range l.all {
		l.cutShort(unit)
	}
}
