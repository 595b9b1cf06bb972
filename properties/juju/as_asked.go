package juju

import (
	"maps"
	"slices"
	"strconv"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// asAsked adds what a fresh start could get wrong in the same way: Juju's record of the wishes, and what the
// charm declares.
func asAsked(l *ledger) judge.Invariant {
	shared := invariant.AsAsked()
	watchFreshStarts := shared.Watch
	shared.Watch = func(h *judge.History, check *judge.Check) func(sim.Event) {
		freshStarts := watchFreshStarts(h, check)
		return func(e sim.Event) {
			freshStarts(e)
			if c, ok := e.Fact.(sim.Change); ok && c.Kind == kind.Claim && c.Op == sim.Added {
				l.judgeSize(c, check)
			}
			if settled, ok := e.Fact.(judge.Settled); ok && settled.Restless == "" {
				l.judgeWishes(check)
			}
		}
	}
	return shared
}

func (l *ledger) judgeWishes(check *judge.Check) {
	for _, app := range l.all() {
		shown, exists := l.status.Application(app.Name)
		if !exists || app.Removed {
			continue
		}
		l.judgeRecord(app, shown, check)
		if app.cause == "" && l.hindrance(app) == "" && l.pending(app).Kind == "" {
			l.judgeDeclared(app, check)
			l.judgePorts(app, check)
		}
	}
	wanted := maps.Clone(l.relations)
	for _, r := range l.status.Relations() {
		if !wanted[r.Ends] || r.Life != status.Alive {
			check.Breach("relation", r.Ends[0].Application, nil, "the relation %s %s is still there, though its removal was asked for", r.Ends[0], r.Ends[1])
		}
		delete(wanted, r.Ends)
	}
	byName := func(a, b [2]status.End) int {
		return slices.Compare([]string{a[0].String(), a[1].String()}, []string{b[0].String(), b[1].String()})
	}
	for _, ends := range slices.SortedFunc(maps.Keys(wanted), byName) {
		check.Breach("relation", ends[0].Application, nil, "the relation %s %s was asked for, but is not there", ends[0], ends[1])
	}
}

func (l *ledger) judgeRecord(app *application, shown status.Application, check *judge.Check) {
	for _, setting := range []struct{ name, shown, asked string }{
		{"config", shown.Config, app.configText()},
		{"trust", strconv.FormatBool(shown.Trust), strconv.FormatBool(app.trust)},
		{"revision", strconv.Itoa(shown.Revision), strconv.Itoa(app.revision)},
		{"channel", shown.Channel, app.channel},
		{"exposure", strconv.FormatBool(shown.Exposed), strconv.FormatBool(app.exposed)},
		{"constraints", shown.Constraints, app.constraints.String()},
	} {
		if setting.shown != setting.asked {
			check.Breach("ignored", app.Name, []string{"application " + app.Name},
				"the %s of %s is %q, but %q was asked for", setting.name, app.Name, setting.shown, setting.asked)
			return
		}
	}
	if !app.isDaemon() && shown.Scale != app.Scale {
		check.Breach("ignored", app.Name, []string{"application " + app.Name},
			"the scale of %s is %d, but %d was asked for", app.Name, shown.Scale, app.Scale)
		return
	}
	check.Held()
}
