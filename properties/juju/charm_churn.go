package juju

import (
	"fmt"
	"slices"
	"strings"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

// How often one thing may change for one cause. A first update-status may mend what an earlier hook left, and a
// value may be passed on the way to another.
const (
	mostIdleChanges = 2
	mostReturns     = 3
	// It may change leastChanges times in all, and changesPerUnit more for each unit in the model.
	leastChanges, changesPerUnit = 20, 5
)

// charmChurn holds what charms' code keeps to changing only for a cause.
type charmChurn struct {
	*ledger
	check *judge.Check
	// changes holds what has happened to each thing since the last step or fault.
	changes map[string]*changes
	// running holds each agent's hook, by its actor's name.
	running map[string]status.Hook
	// deleted holds the objects of its own that a charm has deleted since the world settled.
	deleted map[sim.Key]deletedBy
}

type changes struct {
	all, idle, returns int
	values             []string
}

type deletedBy struct {
	hook status.Hook
	app  *application
	// wishes is how many its application had been given when the world last settled.
	wishes int
}

func newCharmChurn(l *ledger, check *judge.Check) *charmChurn {
	return &charmChurn{ledger: l, check: check, changes: map[string]*changes{}, running: map[string]status.Hook{}, deleted: map[sim.Key]deletedBy{}}
}

func (w *charmChurn) observe(e sim.Event) {
	if isCause(e) {
		clear(w.changes)
	}
	switch fact := e.Fact.(type) {
	case judge.Settled:
		clear(w.deleted)
	case status.Hook:
		w.running[e.By.Name] = fact
	case status.Effect:
		_, _, value := fact.Texts()
		w.changed(fact.Application, fact.Unit, fact.Hook, fact.Name, value)
	case sim.Change:
		if app := w.codeOf(e.By); app != nil && !app.Removed && fact.IsProgress() {
			w.objectChanged(app, w.running[e.By.Name], fact)
		}
	}
}

func (w *charmChurn) objectChanged(app *application, hook status.Hook, c sim.Change) {
	key := sim.KeyOf(c.Object())
	switch earlier, wasDeleted := w.deleted[key]; {
	case c.BeginsDeletion() && w.made[c.Old.GetUID()] == app:
		w.deleted[key] = deletedBy{hook, app, app.wishesWhenSettled}
	case c.Op == sim.Added && wasDeleted && earlier.app == app && earlier.wishes == app.wishes:
		w.check.Breach("charm-recreated", app.Name, append(judge.Names(c.New), "hook of "+earlier.hook.Unit()),
			"the %s hook of %s deleted %s, which was still wanted: %s has made it again", earlier.hook.Name, earlier.hook.Unit(), key, hook.Unit())
	case c.New != nil:
		w.changed(app.Name, hook.Unit(), hook.Name, key.String(), fmt.Sprint(fieldpath.Flatten(c.New)))
	}
}

func (w *charmChurn) changed(application, unit, hook, name, value string) {
	if w.changes[name] == nil {
		w.changes[name] = &changes{}
	}
	c := w.changes[name]
	c.all++
	if hook == updateHook {
		c.idle++
	}
	// What a new container or pod is given again has not changed.
	if i := slices.Index(c.values, value); i >= 0 && i < len(c.values)-1 {
		c.returns++
		c.values = slices.Delete(c.values, i, i+1)
	}
	c.values = slices.Compact(append(c.values, value))
	var how string
	switch {
	case c.idle > mostIdleChanges:
		how = fmt.Sprintf("has changed in %d update-status hooks", c.idle)
	case c.returns > mostReturns:
		how = fmt.Sprintf("has gone back to an earlier value %d times", c.returns)
	case c.all > leastChanges+changesPerUnit*w.unitCount():
		how = fmt.Sprintf("has changed %d times", c.all)
	default:
		w.check.Held()
		return
	}
	// The second word of a holding's name says what sort of thing it is.
	sort := "object"
	if words := strings.Fields(name); len(words) > 1 {
		sort = words[1]
	}
	w.check.Breach("charm-"+sort, application, []string{name, "hook of " + unit}, "%s %s, with no step or fault to cause that", name, how)
}
