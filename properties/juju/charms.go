package juju

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	unanswered = "a charm asked for something that is not modelled"
	// A unit may run leastHooks for one cause, and hooksPerUnit more for each unit in the model.
	leastHooks, hooksPerUnit = 200, 10
)

// charmRecord is the ledger's record of what charms' own code has done.
type charmRecord struct {
	// runsCode is set by the first deployment of such a charm, and eventful by all that comes on top of deployments.
	runsCode, eventful bool
	// slowness is how many times over the usual waits are needed again, where update-status comes more seldom.
	slowness time.Duration
	// onCode is called at each such deployment.
	onCode func()
	// commands holds all that were accepted.
	commands []model.Command
	// made holds the objects that a charm has created.
	made map[types.UID]*application
	// gaps holds what was asked for and is not modelled, each once.
	gaps []string
	// hooks counts each unit's since the last step or fault. restless names a unit that has run too many.
	hooks    map[string]int
	failed   map[string]string
	restless string
}

// codeOf returns the application whose own code has made a request, or nil.
func (l *ledger) codeOf(by sim.Identity) *application {
	pod, isAgent := strings.CutSuffix(by.Name, "/"+agentContainer)
	if !l.runsCode || !isAgent || by.Role != sim.Workload {
		return nil
	}
	name, _, _ := kind.CutOrdinal(pod)
	if app := l.applications[name]; app != nil && app.charm.RunsCode() {
		return app
	}
	return nil
}

// isCause reports whether an event gives charms a reason to act.
func isCause(e sim.Event) bool {
	switch fact := e.Fact.(type) {
	case judge.Step:
		return !fact.Passive
	case sim.Strike:
		return true
	case status.Hook:
		return fact.IsTimed()
	}
	return false
}

func (l *ledger) observeCharms(e sim.Event) {
	if isCause(e) {
		clear(l.hooks)
		l.restless = ""
	}
	switch fact := e.Fact.(type) {
	case sim.Strike:
		l.eventful = true
	case status.Hook:
		l.countHook(fact)
	case status.Task:
		name, _, _ := strings.Cut(fact.Unit, "/")
		l.applications[name].tasked = true
	case status.Gap:
		l.applications[fact.Application].unanswered = true
		if !slices.Contains(l.gaps, fact.What) {
			l.gaps = append(l.gaps, fact.What)
		}
	case sim.Change:
		if app := l.codeOf(e.By); app != nil {
			l.charmWrote(app, fact)
		}
	}
}

// noteWish counts a command for every application, since relations pass it on. A change of scale is no wish of
// that sort, unless it leaves no unit.
func (l *ledger) noteWish(c model.Command) {
	scales := c.Verb == model.Scale || c.Verb == model.AddUnit || c.Verb == model.RemoveUnit
	for _, app := range l.applications {
		if !scales || app.Name != c.Target || app.Scale == 0 {
			app.wishes++
		}
	}
}

// countHook leaves out those that may rightly come for ever: update-status, and the retries of a failed one.
func (l *ledger) countHook(h status.Hook) {
	switch unit := h.Unit(); {
	case h.Stage == status.Failed:
		l.failed[unit] = h.Name
	case h.Stage != status.Begun || h.Name == updateHook || h.Name == l.failed[unit]:
	default:
		l.hooks[unit]++
		if l.hooks[unit] > leastHooks && l.hooks[unit] > leastHooks+hooksPerUnit*l.unitCount() {
			l.restless = unit + " runs hooks without end, last " + h.Name
		}
	}
}

func (l *ledger) unitCount() (n int) {
	for _, app := range l.applications {
		n += app.Ceiling
	}
	return n
}

// charmWrote takes a charm's change of its own pod template for a cause. Whether it changes too often is judged apart.
func (l *ledger) charmWrote(app *application, c sim.Change) {
	app.written[sim.KeyOf(c.Object())] = true
	switch owner := l.OwnerOf(c.Object()); {
	case c.Op == sim.Added:
		l.made[c.New.GetUID()] = app
	case owner != nil && l.made[c.Object().GetUID()] == nil:
		l.applications[owner.Name].patched = true
		if judge.TemplateChanged(c) {
			owner.AskRoll(c.New.GetName())
		}
	}
}

// reaches reports whether something is true of an application, or of one that it has been related to, however indirectly.
func (l *ledger) reaches(from *application, is func(*application) bool) bool {
	all := []*application{from}
	for i := 0; i < len(all); i++ {
		for _, partner := range all[i].partners {
			if !slices.Contains(all, partner) {
				all = append(all, partner)
			}
		}
	}
	return slices.ContainsFunc(all, is)
}

// followsGap reports whether what happens to an application may follow from a made-up answer.
func (l *ledger) followsGap(name string) bool {
	app := l.applications[name]
	return len(l.gaps) > 0 && (app == nil || l.reaches(app, func(app *application) bool { return app.unanswered }))
}

// beyondCharms names the invariants that are about what Juju does, whatever a charm has been told. hooks-succeed
// weighs each failure by itself.
var beyondCharms = []string{"pvc-never-reused", "storage-kept", "foreign-fields-kept", "quiet-workers", "mounts-bounded", hooksSucceedName}

// doubt is the judge's: a breach that may follow from a gap is never reported.
func (l *ledger) doubt(invariant string, b judge.Breach) string {
	if !l.followsGap(b.Owner) || slices.Contains(beyondCharms, invariant) {
		return ""
	}
	return unanswered
}
