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

// This file says what is stuck where no defect is named.

var (
	unschedulable = regexp.MustCompile(
		`\d+/\d+ nodes are available|unbound (?:immediate )?PersistentVolumeClaims|^Unschedulable|no nodes available`)
	cannotPull = regexp.MustCompile(`ImagePull|ErrImage|image pull error|[Pp]ulling image|pull image|InvalidImageName`)
	crashLoop  = regexp.MustCompile(`CrashLoopBackOff|crash loop backoff|restarting failed container`)
	hookFailed = regexp.MustCompile(`hook failed|^hook "[^"]+".* failed`)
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
		what = "is held by a hook of its charm that failed"
		more = []string{a.model.juju("debug-log", "--replay", "--no-tail", "--include", operand(who))}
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
	hasOrdinals := slices.ContainsFunc(a.pods, func(pod *seen.Object) bool { return ordinal(pod.Name) >= 0 })
	// Its spec would have shown these defects, and they are those of Juju's sidecar pods.
	if len(a.templates()) > 0 {
		candidates, more = nil, slices.DeleteFunc(more, func(command string) bool { return command == a.model.dump() })
	} else if a.isPodspec() || (a.shown == nil && !hasOrdinals) {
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
		return f.decide(a.model.kubectl("describe", "pod", operand(pod.Name)),
			a.model.kubectl("logs", operand(pod.Name), "--all-containers"))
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
		f := a.explain(a.name, event.Message, []seen.Source{eventSays(event)})
		return f.caveat("An event stays listed for an hour after its cause has ended.")
	case short:
		summary := fmt.Sprintf("%d of its %d pods are ready.", w.Ready, w.Wanted)
		return a.open(summary, []seen.Source{w.Says(0, summary)}).decide(a.model.statusCommand(), a.model.dump())
	case w == nil:
		i := slices.IndexFunc(a.pods, func(pod *seen.Object) bool { return pod.State == "Running" && pod.Ready < pod.Wanted })
		if i >= 0 {
			f := a.open("The pod "+a.pods[i].Name+" runs, but is not ready.", []seen.Source{a.pods[i].Says(0, "it is not ready")})
			return f.decide(a.model.statusCommand())
		}
	}
	return nil
}
