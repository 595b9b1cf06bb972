package diagnose

import (
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/diagnose/internal/seen"
	"github.com/squall/squall/model/internal/printed"
)

func earlyRemovalHangs(a *application) *Finding {
	// A table does not show life. There, a removal shows as the scale 0.
	going := a.isDying() || (a.hasScale() && a.shown.Scale == 0)
	waiting := a.unitsThat(func(u printed.Unit) bool { return neverStarted(u) && u.Address == "" && (going || u.Life != "") })
	if len(waiting) == 0 || a.isPodspec() || (going && len(a.unitsThat(hasFailed)) > len(waiting)) {
		return nil
	}
	evidence := a.saidOf(waiting)
	if c := a.command("remove-application"); c != nil {
		evidence = append(evidence, c.Source)
	}
	f := a.has(defects.EarlyRemovalHangs, stops,
		waiting[0].Name+" is being removed, and waits for its agent to tear it down. It has no pod, so no agent will come.",
		evidence...)
	if !a.isDying() && a.command("remove-application") == nil {
		f.caveat("The way out removes the whole application. If you only scaled it down, deploy it again afterwards.")
	}
	return f.wayOut(a.juju("remove-application", "--force"))
}

// command returns the last pasted command with this verb that names the application, or nil.
func (a *application) command(verb string) *seen.Command { return a.model.input.Command(verb, a.name) }

// leftKinds are those that Juju makes for every sidecar application in its namespace. Claims are kept on purpose.
var leftKinds = []string{"statefulset", "service", "secret", "serviceaccount", "role", "rolebinding"}

// isItsOwn tells the objects that Juju makes for a sidecar application from those that its charm does, which get the
// same labels.
func (a *application) isItsOwn(o *seen.Object) bool {
	suffix, named := strings.CutPrefix(o.Name, a.name)
	switch {
	case o.Kind == "Pod":
		return named && suffix == "-"+strconv.Itoa(ordinal(o.Name))
	case o.Kind == "ClusterRole" || o.Kind == "ClusterRoleBinding":
		return o.Name == a.model.name+"-"+a.name
	case o.IsRow:
		return named && (suffix == "-endpoints" || (suffix == "" && o.Kind == "StatefulSet"))
	}
	isJujus := slices.Contains([]string{"", "-endpoints", "-application-config"}, suffix)
	return named && isJujus && slices.Contains(leftKinds, strings.ToLower(o.Kind))
}

func podsOutliveRemoval(a *application) *Finding {
	s := a.model.status
	if s == nil || s.Filtered || a.shown != nil || a.name == "modeloperator" || a.name == "controller" {
		return nil
	}
	removal, deploy := a.command("remove-application"), a.command("deploy")
	if (s.Tabular && s.Model.Line == 0) || (deploy != nil && deploy.File == s.File && deploy.Line > s.Line) {
		return nil
	}
	var evidence []seen.Source
	unlabelled := false
	for _, o := range a.objects {
		sinceRemoval := removal == nil || removal.File != o.File || removal.Line < o.Line
		if !a.isItsOwn(o) || o.Terminating || !sinceRemoval {
			continue
		}
		// A row has no labels. It may be a charm's own workload, or of an application that was trimmed from a paste.
		hasJujusService := a.model.objects["service/"+a.name+"-endpoints"] != nil && o.File != s.File
		switch {
		case labelled(o) != "", o.IsRow && (len(s.Applications) == 0 || removal != nil || hasJujusService):
			evidence, unlabelled = append(evidence, o.Says(0, "it is still there")), o.IsRow
		case o.IsRow && o.Name == a.name+"-0":
			a.model.note("%s:%d: status has no application for %s. If it had one, that is %s, and this would tell: %s",
				o.File, o.Line, o.ID(), defects.PodsOutliveRemoval, a.model.dump())
		}
	}
	if len(evidence) == 0 {
		return nil
	}
	gone := seen.Source{File: s.File, Line: s.Line, Text: "the status that starts here has no application " + a.name}
	f := a.has(defects.PodsOutliveRemoval, stops, "Juju no longer knows the application, but its objects are still in the cluster.",
		append([]seen.Source{gone}, evidence[:min(len(evidence), 4)]...)...)
	if unlabelled {
		f.caveat("A table has no labels, so these may not be Juju's. The way out deletes only what has Juju's labels.")
	}
	selector := "app.kubernetes.io/managed-by=juju,app.kubernetes.io/name=" + a.name
	var commands []string
	for _, kind := range leftKinds {
		commands = append(commands, a.model.kubectl("delete", kind, "-l", selector))
	}
	// These have no namespace, and another model may have an application of the same name.
	global := a.model.name + "-" + a.name
	if a.model.name != "" {
		commands = append(commands,
			line("kubectl", "delete", "clusterrolebinding/"+global, "clusterrole/"+global, "--ignore-not-found"))
	}
	return f.wayOut(commands...)
}

func statefulSetNotRecreated(a *application) *Finding {
	if !a.hasScale() || a.shown.Scale == 0 || a.isDying() || a.showsError() || a.isPodspec() || !a.lacks("StatefulSet") {
		return nil
	}
	// Juju writes the Service first, and reports a failure to write the rest.
	if a.shown.Address == "" {
		return nil
	}
	// Its pods go with it, unless they were orphaned. If they run, a table is more likely to have been trimmed.
	if a.model.listed["StatefulSet"].IsRow && (len(a.pods) > 0 || len(a.unitsThat(isUp)) > 0) {
		return nil
	}
	f := a.has(defects.StatefulSetNotRecreated, stops,
		"Its StatefulSet is gone, and Juju does not make it again until its worker restarts.",
		append(a.saidOf(a.units()), a.absent("StatefulSet"))...)
	return f.caveat("Do not upgrade the controller until the StatefulSet is back.").wayOut(restartStep)
}
