package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/diagnose/internal/seen"
	"github.com/squall/squall/model/internal/printed"
	"github.com/squall/squall/model/status"
)

// This file says what is stuck where no defect is named.

var (
	unschedulable = regexp.MustCompile(`\d+/\d+ nodes are available|unbound (?:immediate )?PersistentVolumeClaims|^Unschedulable|no nodes available`)
	cannotPull    = regexp.MustCompile(`ImagePull|ErrImage|image pull error|[Pp]ulling image|pull image|InvalidImageName`)
	crashLoop     = regexp.MustCompile(`CrashLoopBackOff|crash loop backoff|restarting failed container`)
	hookFailed    = regexp.MustCompile(`hook failed|^hook "[^"]+".* failed`)
)

// stuck returns what keeps the application from working, or nil if nothing does.
func (a *application) stuck() *Finding {
	for _, look := range []sign{shownError, inTheWay, failingPod, failingClaim, unitsAmiss, clusterAmiss, failingInLog} {
		if f := look(a); f != nil {
			return f
		}
	}
	return nil
}

// explain words a failure by its message.
func (a *application) explain(who, message string, evidence []seen.Source) *Finding {
	var what string
	var candidates []defects.Name
	more := []string{a.model.dump()}
	switch {
	case hookFailed.MatchString(message):
		what, more = "is held by a hook of its charm that failed", []string{a.model.juju("debug-log", "--replay", "--no-tail", "--include", operand(who))}
	case unschedulable.MatchString(message):
		what = "has a pod that cannot be scheduled"
	case cannotPull.MatchString(message):
		what, candidates = "has an image that cannot be pulled", []defects.Name{defects.RefreshKeepsContainers}
	case crashLoop.MatchString(message):
		what, candidates = "has a container that keeps failing", []defects.Name{defects.RefreshKeepsContainers}
		if strings.Contains(message, "charm-init") || strings.Contains(message, "Init:") {
			candidates = []defects.Name{defects.UpgradeRerenders}
			more = append(more, a.model.kubectl("logs", operand(a.name)+"-0", "-c", "charm-init"))
		}
	case imageLookup.MatchString(message):
		what, more = "lacks an image resource", nil
	default:
		what, more = "has failed", append(more, a.model.logs()...)
	}
	// Its spec would have shown these defects, and they are those of Juju's sidecar pods.
	if len(a.templates()) > 0 {
		candidates, more = nil, slices.DeleteFunc(more, func(command string) bool { return command == a.model.dump() })
	} else if a.isPodspec() || (a.shown == nil && !slices.ContainsFunc(a.pods, func(pod *seen.Object) bool { return ordinal(pod.Name) >= 0 })) {
		candidates = nil
	}
	return a.open(strings.TrimSuffix(fmt.Sprintf("%s %s: %s", who, what, message), ": "), evidence, candidates...).decide(more...)
}

func shownError(a *application) *Finding {
	if !a.showsError() {
		return nil
	}
	failed := a.unitsThat(hasFailed)
	who, message := a.name, a.shown.Status.Message
	if len(failed) > 0 {
		u := failed[0]
		who, message = u.Name, cmp.Or(u.Workload.Message, u.Agent.Message)
		if u.Workload.Current != string(status.Error) && u.Agent.Message != "" {
			message = u.Agent.Message
		}
	}
	evidence := a.saidOf(failed)
	if errors := errorsIn(a.log, func(*seen.LogLine) bool { return true }, never); len(errors) > 0 {
		evidence = append(evidence, errors.last().Source)
	}
	return a.explain(who, message, evidence)
}

// inTheWay is for an application that meets the objects of an earlier one of its name.
func inTheWay(a *application) *Finding {
	if !a.hasForeignService() || a.isDying() || a.isUp() || (len(a.unitsThat(isUp)) > 0 && !a.isPodspec()) {
		return nil
	}
	f := a.open("It does not start. A Service has its name, but Juju knows of none, so it may be left from an earlier application.",
		append(a.saidOf(a.units()), a.service.Says(0, "it is there")), defects.PodsOutliveRemoval)
	return f.caveat(underWay).decide(a.model.logs()...)
}

const underWay = "A change that is still under way looks the same. Look again in a few minutes."

// podFails is false for a pod that runs and is not ready, since a charm that is blocked may keep it so.
func podFails(pod *seen.Object) bool {
	return !pod.Terminating && !slices.Contains([]string{"", "Running", "Succeeded", "Completed"}, pod.State)
}

func failingPod(a *application) *Finding {
	up := a.isUp()
	i := slices.IndexFunc(a.pods, func(pod *seen.Object) bool {
		ended := pod.State == "Evicted" || pod.State == "Failed" || pod.State == "Error" || pod.State == "ContainerStatusUnknown"
		return podFails(pod) && (!ended || !up) // A pod that has been replaced stays listed.
	})
	if i < 0 {
		return nil
	}
	pod := a.pods[i]
	message := strings.TrimSuffix(pod.State+": "+pod.Message, ": ")
	evidence := []seen.Source{pod.Says(0, message)}
	for _, event := range slices.Backward(a.events) {
		if event.About == pod.ID() {
			evidence, message = append(evidence, eventSays(event)), pod.State+": "+event.Message
			break
		}
	}
	evidence = append(evidence, a.saidOf(a.unitsThat(func(u printed.Unit) bool { return !isUp(u) }))...)
	if !cannotPull.MatchString(message) && !crashLoop.MatchString(message) && !unschedulable.MatchString(message) {
		f := a.open("The pod "+pod.Name+" does not run: "+message, evidence)
		return f.decide(a.model.kubectl("describe", "pod", operand(pod.Name)), a.model.kubectl("logs", operand(pod.Name), "--all-containers"))
	}
	return a.explain(a.name, message, evidence)
}

func failingClaim(a *application) *Finding {
	// A claim may rightly wait for a pod that nobody wants yet.
	wanted := !a.isUp() && (a.shown != nil || a.model.listed["Pod"] == nil)
	for _, claim := range a.claims {
		switch {
		case claim.Terminating:
			return a.open("The claim "+claim.Name+" is being deleted. It goes, with its data, once no pod mounts it.",
				[]seen.Source{claim.Says(0, "it is being deleted")})
		case claim.State == "Lost", claim.State == "Pending" && wanted:
			f := a.open("The claim "+claim.Name+" has no volume.", []seen.Source{claim.Says(0, claim.State)})
			return f.decide(a.model.kubectl("describe", "pvc", operand(claim.Name)))
		}
	}
	return nil
}

// unitsAmiss is for units that are not there or not at work, with no error to say why.
func unitsAmiss(a *application) *Finding {
	if a.shown == nil || a.isUp() {
		return nil
	}
	down, waiting := a.unitsThat(func(u printed.Unit) bool { return !isUp(u) }), a.unitsThat(neverStarted)
	evidence, up := a.saidOf(down), len(a.units())-len(down)
	if crashes := errorsIn(a.log, func(l *seen.LogLine) bool { return l.Crash != "" }, ranHook); crashes.goesOn() {
		return a.open("Its units do not start, and its worker keeps failing: "+crashes.last().Crash, append(evidence, crashes.evidence()...))
	}
	if len(a.events) > 0 {
		event := a.events[len(a.events)-1]
		return a.explain(a.name, event.Message, append(evidence, eventSays(event)))
	}
	var summary string
	var candidates []defects.Name
	switch {
	case a.isDying() || (a.hasScale() && a.shown.Scale == 0):
		summary = "Its removal, or that of its units, has not ended."
	case len(down) > 0 && !neverStarted(down[0]) && awaitsJuju(down[0]):
		summary = down[0].Name + " does not get past " + strconv.Quote(down[0].Workload.Message) + ", and status gives no cause."
	case len(down) > len(waiting):
		summary, candidates = fmt.Sprintf("Units that are lost or have stopped: %d of %d.", len(down)-len(waiting), len(a.units())), a.whyLost(up)
	case len(down) == 0 && up > a.shown.Scale:
		summary = fmt.Sprintf("It has %d units at the scale %d.", up, a.shown.Scale)
	case len(waiting) == 0:
		summary, candidates = fmt.Sprintf("It has %s at the scale %d.", count(up, "unit", "units"), a.shown.Scale), a.whyNotStarted(up)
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
	replaced := up > 0 && slices.ContainsFunc(a.units(), func(u printed.Unit) bool { return u.Workload.Message == status.StoppedByCloud })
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

// clusterAmiss is for what only kubectl shows.
func clusterAmiss(a *application) *Finding {
	for _, o := range a.objects {
		switch {
		case o.Kind == "Service" && o.State == "Pending":
			return a.open("The Service "+o.Name+" has no external address: no load balancer has given it one.", []seen.Source{o.Source})
		case a.shown != nil:
		case o.Terminating && o.Kind != "ReplicaSet":
			return a.open(o.ID()+" is being deleted, and has not gone yet.", []seen.Source{o.Says(0, "it is being deleted")})
		}
	}
	w := a.workload
	short := w != nil && w.Ready < w.Wanted
	switch {
	case a.shown != nil:
	case len(a.events) > 0 && (short || (len(a.objects) == 0 && a.model.listed["Pod"] == nil && a.model.status == nil)):
		event := a.events[len(a.events)-1]
		return a.explain(a.name, event.Message, []seen.Source{eventSays(event)}).caveat("An event stays listed for an hour after its cause has ended.")
	case short:
		summary := fmt.Sprintf("%d of its %d pods are ready.", w.Ready, w.Wanted)
		return a.open(summary, []seen.Source{w.Says(0, summary)}).decide(a.model.statusCommand(), a.model.dump())
	case w == nil:
		if i := slices.IndexFunc(a.pods, func(pod *seen.Object) bool { return pod.State == "Running" && pod.Ready < pod.Wanted }); i >= 0 {
			f := a.open("The pod "+a.pods[i].Name+" runs, but is not ready.", []seen.Source{a.pods[i].Says(0, "it is not ready")})
			return f.decide(a.model.statusCommand())
		}
	}
	return nil
}

// failingInLog is for an application of which there is no status.
func failingInLog(a *application) *Finding {
	stops := func(l *seen.LogLine) bool {
		return l.Crash != "" || hookFailed.MatchString(l.Message) || imageLookup.MatchString(l.Message)
	}
	f := errorsIn(a.log, stops, ranHook)
	if !a.lasts(f) {
		return nil
	}
	end := a.log[len(a.log)-1]
	restarted := end.Worker != "" && end.Crash == ""
	if f.last().Crash != "" && !f.loops() && (restarted || !f.isMoreThanAHiccup()) {
		return nil
	}
	message := cmp.Or(f.last().Crash, f.last().Message)
	return a.explain(a.name, message, f.evidence()).decide(a.model.statusCommand())
}

// stuck returns what is wrong with the model or its controller, or nil. amiss says that some application is.
func (m *model) stuck(amiss bool) *Finding {
	upgrade := errorsIn(m.log, saying(upgradeFailed), saying(upgradeDone))
	if len(upgrade) > 0 && (upgrade.goesOn() || amiss) {
		return newFinding("", unexplained, "The controller's upgrade fails: "+upgrade.last().Message, upgrade.evidence())
	}
	if s := m.status; s != nil && slices.Contains([]string{"destroying", "error", "suspended"}, s.Model.Status.Current) {
		fact := "The model is " + words(s.Model.Status) + "."
		return newFinding("", unexplained, fact, []seen.Source{s.Says(s.Model.Status.Line, fact)}).decide(m.logs()...)
	}
	// The lines of these defects need not name an application.
	unknown := &application{model: m, log: m.log}
	if f := cmp.Or(rbacRecreate(unknown), upgradeRerenders(unknown)); f != nil {
		return f
	}
	crashes := errorsIn(m.log, func(l *seen.LogLine) bool { return l.Crash != "" }, never)
	if !crashes.goesOn() {
		return nil
	}
	last := crashes.last()
	crashes = slices.DeleteFunc(crashes, func(l *seen.LogLine) bool { return l.Worker != last.Worker })
	couldLast := (amiss || m.status == nil) && crashes.isMoreThanAHiccup() && !m.startedAfter(last)
	if !couldLast && !crashes.loops() {
		return nil
	}
	f := newFinding("", unexplained, "The worker "+last.Worker+" was failing when the log ended: "+last.Crash, crashes.evidence())
	return f.decide(m.statusCommand())
}

// startedAfter reports whether the log shows a worker starting after a crash.
func (m *model) startedAfter(crash *seen.LogLine) bool {
	return slices.ContainsFunc(m.input.Log, func(l seen.LogLine) bool {
		return l.File == crash.File && l.Line > crash.Line && l.Worker != "" && l.Crash == ""
	})
}
