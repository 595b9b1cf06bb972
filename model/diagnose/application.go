package diagnose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/diagnose/internal/seen"
	"github.com/squall/squall/model/internal/printed"
	"github.com/squall/squall/model/status"
)

// application is all that was seen of one application.
type application struct {
	model *model
	name  string
	// shown is nil if no status lists it.
	shown *printed.Application
	// workload and service have its name, and may be nil. objects holds them too.
	workload, service     *seen.Object
	objects, pods, claims []*seen.Object
	// events holds the warnings.
	events []*seen.Object
	log    []*seen.LogLine
	// firstClaims holds each claim as it was first seen, and lost the storage that a trace shows destroyed.
	firstClaims []*seen.Object
	lost        []seen.Source
}

func (a *application) add(o *seen.Object) {
	a.objects = append(a.objects, o)
	switch {
	case o.Kind == "Pod":
		a.pods = append(a.pods, o)
	case o.Kind == "PersistentVolumeClaim":
		a.claims = append(a.claims, o)
	case o.Name != a.name:
	case o.Kind == "Service":
		a.service = o
	case o.Kind == "StatefulSet" || o.Kind == "Deployment" || o.Kind == "DaemonSet":
		a.workload = o
	}
}

// statefulSet is nil if none was seen.
func (a *application) statefulSet() *seen.Object {
	if a.workload != nil && a.workload.Kind == "StatefulSet" {
		return a.workload
	}
	return nil
}

// lacks reports whether a whole listing shows that it has no object of a kind.
func (a *application) lacks(kind string) bool {
	return a.model.listed[kind] != nil && !slices.ContainsFunc(a.objects, func(o *seen.Object) bool { return o.Kind == kind })
}

// absent is the evidence for what lacks reports.
func (a *application) absent(kind string) seen.Source {
	listing := a.model.listed[kind]
	return seen.Source{File: listing.File, Line: listing.Line, Text: "the list that starts here has no " + kind + " of " + a.name}
}

// templates returns its workload and its pods, where their specs were seen.
func (a *application) templates() []*seen.Object {
	all := slices.Concat([]*seen.Object{a.workload}, a.pods)
	return slices.DeleteFunc(all, func(o *seen.Object) bool { return o == nil || len(o.Containers) == 0 })
}

// isPodspec reports whether anything shows that its charm is a podspec charm.
func (a *application) isPodspec() bool {
	return (a.shown != nil && a.shown.Podspec() != "") ||
		slices.ContainsFunc(a.log, func(l *seen.LogLine) bool { return l.Agent == "application-"+a.name && a.shown == nil }) ||
		slices.ContainsFunc(a.units(), func(u printed.Unit) bool { return u.Workload.Message == status.WaitingForContainer }) ||
		slices.ContainsFunc(a.objects, func(o *seen.Object) bool {
			return o.Name == a.name+"-operator" || o.Name == a.name+"-operator-0" || o.Container("juju-pod-init") != nil
		})
}

func (a *application) units() []printed.Unit {
	if a.shown == nil {
		return nil
	}
	return a.shown.Units
}

func (a *application) unitsThat(are func(printed.Unit) bool) []printed.Unit {
	return slices.DeleteFunc(slices.Clone(a.units()), func(u printed.Unit) bool { return !are(u) })
}

// hasScale is false if only its units' rows were pasted, or if it is on machines.
func (a *application) hasScale() bool {
	return a.shown != nil && a.shown.Status.Current != "" && a.model.status.Model.MachinesAt == 0
}

func (a *application) isDying() bool { return a.shown != nil && a.shown.Life != "" }

// showsError reports whether status gives a cause of its own.
func (a *application) showsError() bool {
	return a.shown != nil &&
		(a.shown.Status.Current == string(status.Error) || unschedulable.MatchString(a.shown.Status.Message) || len(a.unitsThat(hasFailed)) > 0)
}

// isUp reports whether status shows every unit's agent at work, with no error.
func (a *application) isUp() bool {
	return a.shown != nil && !a.isDying() && !a.showsError() && len(a.unitsThat(isUp)) == len(a.units()) &&
		(!a.hasScale() || len(a.units()) == a.shown.Scale)
}

func neverStarted(u printed.Unit) bool { return u.Agent.Current == string(status.Allocating) }

func isUp(u printed.Unit) bool {
	atWork := slices.Contains([]string{string(status.Idle), string(status.Executing), "running"}, u.Agent.Current)
	return atWork && u.Life == "" && u.Workload.Current != string(status.Terminated) && !awaitsJuju(u)
}

// awaitsJuju reports whether a unit waits in Juju's words, and not in its charm's.
func awaitsJuju(u printed.Unit) bool {
	stock := []string{status.WaitingForContainer, status.AgentInitialising, "agent initializing"}
	return u.Workload.Current == string(status.Waiting) && slices.Contains(stock, u.Workload.Message)
}

// hasForeignService reports whether a Service has its name, though Juju knows of none.
func (a *application) hasForeignService() bool {
	return a.service != nil && a.hasScale() && a.shown.Address == "" && a.shown.ProviderID == ""
}

// hasFailed also takes the scheduler's refusal, which Juju shows as blocked.
func hasFailed(u printed.Unit) bool {
	return u.Workload.Current == string(status.Error) || u.Agent.Current == string(status.Error) || u.Agent.Current == "failed" ||
		unschedulable.MatchString(u.Workload.Message) || unschedulable.MatchString(u.Agent.Message)
}

// ordinal returns the number that ends the name of a unit, a pod or a claim, or -1.
func ordinal(name string) int {
	n, err := strconv.Atoi(name[strings.LastIndexAny(name, "/-")+1:])
	if err != nil {
		return -1
	}
	return n
}

// said is the application's line of status.
func (a *application) said() seen.Source {
	fact := fmt.Sprintf("%s: %s, scale %d", a.name, words(a.shown.Status), a.shown.Scale)
	if a.shown.Life != "" {
		fact += ", " + a.shown.Life
	}
	return a.model.status.Says(a.shown.Line, fact)
}

// saidOf returns the application's line of status, if it has one, and those of the first of some units.
func (a *application) saidOf(units []printed.Unit) (lines []seen.Source) {
	if a.shown != nil && a.shown.Status.Current != "" {
		lines = append(lines, a.said())
	}
	for _, u := range units[:min(len(units), 3)] {
		fact := fmt.Sprintf("%s: %s, agent %s", u.Name, words(u.Workload), words(u.Agent))
		if u.Life != "" {
			fact += ", " + u.Life
		}
		if u.ProviderID != "" {
			fact += ", pod " + u.ProviderID
		}
		lines = append(lines, a.model.status.Says(u.Line, fact))
	}
	return lines
}

func words(i printed.Info) string {
	return status.Info{Current: status.Value(i.Current), Message: i.Message}.String()
}

// messages returns all that its status and its events say, each with its place.
func (a *application) messages() (texts []string, places []seen.Source) {
	if a.shown != nil {
		texts, places = append(texts, a.shown.Status.Message), append(places, a.said())
	}
	for _, event := range a.events {
		texts, places = append(texts, event.Message), append(places, eventSays(event))
	}
	return texts, places
}

func eventSays(event *seen.Object) seen.Source {
	return event.Says(0, event.State+": "+event.Message)
}
