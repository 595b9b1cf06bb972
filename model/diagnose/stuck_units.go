package diagnose

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/diagnose/internal/seen"
	"github.com/squall/squall/model/internal/printed"
	"github.com/squall/squall/model/status"
)

// unitsAmiss is for units that are not there or not at work, with no error to say why.
func unitsAmiss(a *application) *Finding {
	if a.shown == nil || a.isUp() {
		return nil
	}
	down, waiting := a.unitsThat(func(u printed.Unit) bool { return !isUp(u) }), a.unitsThat(neverStarted)
	// The Scale column of a table may count units that the paste leaves out.
	rowsMissing := a.shown.AllReady && len(down) == 0 && len(a.units()) < a.shown.Scale && !a.isDying()
	if said := a.shown.Status.Message; rowsMissing && said != status.InstallingAgent && said != status.WaitingForContainer {
		return nil
	}
	evidence, up := a.saidOf(down), len(a.units())-len(down)
	if crashes := errorsIn(a.log, func(l *seen.LogLine) bool { return l.Crash != "" }, ranHook); crashes.goesOn() {
		return a.open("Its units do not start, and its worker keeps failing: "+crashes.last().Crash,
			append(evidence, crashes.evidence()...))
	}
	if len(a.events) > 0 {
		event := a.events[len(a.events)-1]
		return a.explain(a.name, event.Message, append(evidence, eventSays(event)))
	}
	if rowsMissing {
		return a.withRowsMissing()
	}
	var summary string
	var candidates []defects.Name
	switch {
	case a.isDying() || (a.hasScale() && a.shown.Scale == 0):
		summary = "Its removal, or that of its units, has not ended."
	case len(down) > 0 && !neverStarted(down[0]) && awaitsJuju(down[0]):
		summary = down[0].Name + " does not get past " + strconv.Quote(down[0].Workload.Message) + ", and status gives no cause."
	case len(down) > len(waiting):
		summary = fmt.Sprintf("Units that are lost or have stopped: %d of %d.", len(down)-len(waiting), len(a.units()))
		candidates = a.whyLost(up)
	case len(down) == 0 && up > a.shown.Scale:
		summary = fmt.Sprintf("It has %d units at the scale %d.", up, a.shown.Scale)
	case len(waiting) == 0:
		summary, candidates = fmt.Sprintf("Status lists %s at the scale %d.", count(up, "unit", "units"), a.shown.Scale), a.whyNotStarted(up)
	default:
		summary, candidates = "The agent of "+waiting[0].Name+" has not started, and status gives no cause.", a.whyNotStarted(up)
	}
	if a.model.status.Model.MachinesAt > 0 {
		return a.open(summary, evidence).decide(a.model.logs()[0])
	}
	f := a.open(summary, evidence, candidates...)
	if a.workload == nil || a.workload.IsRow {
		f.Decide = append(f.Decide, a.model.dump())
	}
	if len(a.pods) > 0 && !a.isPodspec() && len(waiting) > 0 {
		f.Decide = append(f.Decide, a.model.kubectl("logs", operand(a.pods[0].Name), "--all-containers"))
	}
	f.Decide = append(f.Decide, a.model.logs()...)
	return f.caveat(underWay)
}

// withRowsMissing is for an application that waits in Juju's words, when nothing else was seen of it.
func (a *application) withRowsMissing() *Finding {
	var candidates []defects.Name
	if a.shown.Status.Message == status.InstallingAgent {
		candidates = []defects.Name{defects.StaleInstallingMessage}
	}
	f := a.open("It says "+strconv.Quote(a.shown.Status.Message)+", and the rows of its units, which may say why, are missing.",
		a.saidOf(nil), candidates...)
	f.rank = unclear
	return f.caveat(underWay).decide(a.model.statusCommand())
}

// whyNotStarted returns the defects that nothing seen rules out, for an application with so many units at work.
func (a *application) whyNotStarted(up int) (candidates []defects.Name) {
	if a.isPodspec() {
		return nil
	}
	set := a.statefulSet()
	hasAddress := slices.ContainsFunc(a.units(), func(u printed.Unit) bool { return neverStarted(u) && u.Address != "" })
	hasService := a.service != nil || a.shown.Address != ""
	// A pod that is there got past all of these but the counter.
	if up == 0 && len(a.pods) == 0 && !hasAddress {
		if set == nil && !hasService {
			candidates = append(candidates, defects.SilentResourceError)
		}
		if (set == nil || set.IsRow) && !a.lacks("StatefulSet") && (hasService || !a.hasScale()) {
			candidates = append(candidates, defects.OrphanStatefulSet)
		}
		if set == nil && hasService {
			candidates = append(candidates, defects.StatefulSetNotRecreated)
		}
	}
	if set == nil && !hasAddress && !a.lacks("StatefulSet") && (up > 0 || (hasService && len(a.pods) == 0)) {
		candidates = append(candidates, defects.EarlyScaleLost)
	}
	if !a.hasScale() && len(a.units()) > 0 && ordinal(a.units()[len(a.units())-1].Name) > 0 {
		candidates = append(candidates, defects.UnitCounterSurvives)
	}
	if !a.hasScale() && up == 0 && !hasAddress {
		candidates = append(candidates, defects.EarlyRemovalHangs)
	}
	return candidates
}

// whyLost is whyNotStarted for units that have had an agent.
func (a *application) whyLost(up int) []defects.Name {
	replaced := up > 0 &&
		slices.ContainsFunc(a.units(), func(u printed.Unit) bool { return u.Workload.Message == status.StoppedByCloud })
	switch {
	case a.isPodspec() && a.shown.Stateless(), replaced && a.workload != nil && a.workload.Kind == "Deployment":
		return []defects.Name{defects.UnsortedFiles}
	case a.isPodspec(), replaced && len(a.units()) > a.shown.Scale:
		return []defects.Name{defects.UnsortedFiles, defects.StatelessPodReport}
	case up == 0 && a.workload == nil && len(a.pods) == 0:
		return []defects.Name{defects.StatefulSetNotRecreated, defects.ForceCleanupByName}
	}
	return []defects.Name{defects.ForceCleanupByName}
}
