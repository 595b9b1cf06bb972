package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/diagnose/internal/seen"
	"github.com/squall/squall/model/internal/printed"
	"github.com/squall/squall/model/status"
)

// This file tells apart the defects that end in "installing agent".

var (
	imageLookup  = regexp.MustCompile(`getting OCI image resources|base image resource \S+ not found|cannot fetch the image`)
	resourceName = regexp.MustCompile(`resource "?(?:resource#)?(?:[\w-]+/)?([\w-]+)"? not found`)
	missingMount = regexp.MustCompile(`volumeMounts\[\d+\]\.name: Not found: \\?"([^"\\]+)`)
)

func silentResourceError(a *application) *Finding {
	if a.showsError() || a.isDying() {
		return nil
	}
	endsWorker := func(l *seen.LogLine) bool { return l.Crash != "" && imageLookup.MatchString(l.Crash) }
	crashes := errorsIn(a.log, endsWorker, never)
	// A worker that got past the lookup has made the StatefulSet, or stopped failing.
	overtaken := !crashes.goesOn() && (a.workload != nil || len(a.unitsThat(isUp)) > 0)
	if !a.lasts(crashes) || overtaken || (a.shown == nil && len(errorsIn(a.log, endsWorker, ranHook)) == 0) {
		return nil
	}
	resource := "RESOURCE"
	if m := resourceName.FindStringSubmatch(crashes.last().Crash); m != nil {
		resource = operand(m[1])
	}
	f := a.has(defects.SilentResourceError, stops,
		"The controller cannot get the charm's image resource. Its worker ends and starts again for ever, and status hides the error.",
		append(crashes.evidence(), a.saidOf(a.unitsThat(neverStarted))...)...)
	return f.wayOut(a.juju("attach-resource", resource+"=IMAGE"))
}

func orphanStatefulSet(a *application) *Finding {
	evidence := a.strayMounts()
	set := a.statefulSet()
	// An event outlives its cause by an hour, so the StatefulSet's own spec comes first.
	if len(evidence) == 0 && (a.isUp() || (set != nil && set.Ready > 0 && set.Ready == set.Wanted && !a.showsError())) {
		return nil
	}
	namesStore := func(text string) bool {
		m := missingMount.FindStringSubmatch(text)
		return m != nil && strings.HasPrefix(m[1], a.name+"-")
	}
	texts, places := a.messages()
	if i := slices.IndexFunc(texts, namesStore); i >= 0 {
		evidence = append(evidence, places[i])
	}
	refusals := errorsIn(a.log, func(l *seen.LogLine) bool { return namesStore(l.Message) }, ranHook)
	if a.lasts(refusals) {
		evidence = append(evidence, refusals.last().Source)
	}
	if len(evidence) == 0 || a.isDying() {
		return nil
	}
	f := a.has(defects.OrphanStatefulSet, stops,
		"It was given the StatefulSet of an earlier application of its name. The claim templates of that cannot change, "+
			"so Kubernetes refuses pods that mount its own volumes.",
		append(evidence, a.saidOf(a.unitsThat(neverStarted))...)...)
	return f.wayOut(a.model.kubectl("delete", "statefulset", operand(a.name)), restartStep)
}

// strayMounts shows that the StatefulSet's claim templates are not the volumes that its containers mount.
func (a *application) strayMounts() (evidence []seen.Source) {
	set := a.statefulSet()
	if set == nil || set.Container("charm") == nil {
		return nil
	}
	defined, mounted := map[string]bool{}, map[string]bool{}
	for _, v := range set.Volumes {
		defined[v.Name] = true
	}
	for _, template := range set.ClaimTemplates {
		defined[template.Name] = true
	}
	id := storageID(set)
	for _, mount := range set.Container("charm").Mounts {
		mounted[mount.Name] = true
		// A dump that was cut short has no volumes at all.
		if !defined[mount.Name] && len(set.Volumes) > 0 && claimID.MatchString(mount.Name) {
			evidence = append(evidence, set.Says(mount.Line, "the container charm mounts "+mount.Name+", which is not defined"))
		}
	}
	evidence = evidence[:min(len(evidence), 2)]
	for _, template := range set.ClaimTemplates {
		if !mounted[template.Name] && len(mounted) > 0 && (len(evidence) > 0 || isOfAnother(template.Name, id)) {
			return append(evidence, set.Says(template.Line, "nothing mounts the claim template "+template.Name))
		}
	}
	return evidence
}

func earlyScaleLost(a *application) *Finding {
	if !a.hasScale() || a.isDying() || a.showsError() || a.isPodspec() || a.hasForeignService() {
		return nil
	}
	// Too few pods are no proof: Kubernetes may have refused the others.
	scale, set := a.shown.Scale, a.statefulSet()
	if len(a.unitsThat(isUp)) >= scale || set == nil || set.Wanted < 0 || set.Wanted >= scale {
		return nil
	}
	// A scale-up waits for a scale-down, and a unit that had a pod has not been forgotten.
	if slices.ContainsFunc(a.units(), func(u printed.Unit) bool { return !isUp(u) && (u.Life != "" || !neverStarted(u)) }) {
		return nil
	}
	f := a.has(defects.EarlyScaleLost, stops,
		fmt.Sprintf("Juju has the scale %d, but never passed it on to the StatefulSet. "+
			"It came before the application was provisioned.", scale),
		append(a.saidOf(a.unitsThat(neverStarted)), set.Says(0, fmt.Sprint("replicas: ", set.Wanted)))...)
	return f.wayOut(a.scaleTo(scale+1), waitStep, a.scaleTo(scale))
}

func unitCounterSurvives(a *application) *Finding {
	if !a.hasScale() || a.shown.Scale == 0 || a.isDying() || a.isPodspec() {
		return nil
	}
	beyond := a.unitsThat(func(u printed.Unit) bool {
		return neverStarted(u) && u.Life == "" && u.ProviderID == "" && u.Address == "" && ordinal(u.Name) >= a.shown.Scale
	})
	// With no pod at all the cause is another, and an error may hide that the charm is a podspec charm.
	if len(beyond) == 0 || (a.showsError() && len(a.unitsThat(isUp)) == 0) {
		return nil
	}
	// Units 0 to n of which none has started are a scale-down that waits.
	if len(a.unitsThat(neverStarted)) == len(a.units()) && ordinal(a.units()[0].Name) == 0 {
		return nil
	}
	summary := fmt.Sprintf("%s can never get a pod: pods are numbered from 0, and the scale is %d. "+
		"Its number went on from an earlier application of the same name.", beyond[0].Name, a.shown.Scale)
	return a.underNewName(a.has(defects.UnitCounterSurvives, stops, summary, a.saidOf(beyond)...))
}

func staleInstallingMessage(a *application) *Finding {
	idle := a.unitsThat(func(u printed.Unit) bool { return isUp(u) && u.Agent.Current == string(status.Idle) })
	hidden := slices.DeleteFunc(slices.Clone(idle), func(u printed.Unit) bool { return u.Workload.Message != status.InstallingAgent })
	var f *Finding
	switch {
	case len(idle) == 0 || slices.ContainsFunc(a.pods, podFails):
		return nil
	case len(hidden) > 0:
		f = a.has(defects.StaleInstallingMessage, harms,
			`The agent is installed and idle. Juju shows "installing agent" in place of what the charm waits for.`, a.saidOf(hidden)...)
	case a.isUp() && len(idle) == len(a.units()) && a.shown.Status.Message == status.InstallingAgent:
		hidden = slices.SortedStableFunc(slices.Values(idle), func(x, y printed.Unit) int {
			return cmp.Compare(slices.Index(status.BySeverity(), status.Value(x.Workload.Current)),
				slices.Index(status.BySeverity(), status.Value(y.Workload.Current)))
		})
		// Juju itself says that it is installing the charm.
		if said := hidden[0].Workload; said.Message == "" || said.Message == status.InstallingCharm || said.Current == string(status.Active) {
			f = a.open(`Every unit runs, but the application says "installing agent".`, a.saidOf(hidden), defects.StaleInstallingMessage)
			f.rank = misleads
			f.caveat("To see what the charm has set, run: " + a.juju("show-status-log", "--type", "application"))
			return f.caveat(underWay).decide(a.model.statusCommand(), a.model.dump())
		}
		f = a.has(defects.StaleInstallingMessage, misleads,
			fmt.Sprintf(`Every agent is installed and idle, so "installing agent" is only a wrong message. The charm says of %s: %s.`,
				hidden[0].Name, words(hidden[0].Workload)), a.saidOf(hidden)...)
	default:
		return nil
	}
	return f.wayOut(a.model.juju("show-status-log", operand(hidden[0].Name)),
		"# Give the charm what it waits for, if anything. Juju itself needs nothing.")
}
