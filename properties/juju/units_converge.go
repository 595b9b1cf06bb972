package juju

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

func unitsConverge(l *ledger) judge.Invariant {
	return judge.Invariant{
		Name: "units-converge",
		Promise: "Once settled, units equal the scale, each with its own ready pod behind its Service, " +
			"and what was removed is gone",
		Watch: func(_ *judge.History, check *judge.Check) func(sim.Event) {
			return func(e sim.Event) {
				settled, ok := e.Fact.(judge.Settled)
				if !ok {
					return
				}
				breach := l.firstPending()
				if settled.Restless != "" {
					breach.Kind = "unsettled"
					breach.Message = fmt.Sprintf("still changing after %.0f minutes, last with: %s; pending: %s",
						l.patience().Minutes(), settled.Restless, cmp.Or(breach.Message, "nothing else"))
					breach.Message = cmp.Or(l.restless, breach.Message)
				}
				if breach.Kind != "" {
					check.Report(breach)
				} else {
					l.countConverged(check)
				}
			}
		},
	}
}

func (l *ledger) countConverged(check *judge.Check) {
	for _, app := range l.applications {
		if app.cause != "" && !app.Removed {
			check.Excuse("the scenario supplies a lasting cause")
		} else if why := l.hindrance(app); why != "" && !app.Removed {
			check.Excuse(why)
		} else {
			check.Held()
		}
	}
}

// firstPending returns the first thing that is not as the user asked. Its Kind is empty if all is.
func (l *ledger) firstPending() judge.Breach {
	if version := l.status.Versions.Upgrading; version != "" {
		return judge.Breach{Kind: "upgrading", Involves: []string{"upgrade-database"}, Message: "the controller is still upgrading to " + version}
	}
	for _, app := range l.all() {
		if breach := l.pending(app); breach.Kind != "" {
			return breach
		}
	}
	if l.destroyed && l.status.Life != status.Removed {
		return judge.Breach{Kind: "not-gone", Message: "the model is still being destroyed"}
	}
	return judge.Breach{}
}

func (l *ledger) pending(app *application) judge.Breach {
	breach := l.unmet(app)
	if breach.Kind != "" && breach.Kind != "not-gone" && breach.Kind != "vanished" && l.hindrance(app) != "" {
		return judge.Breach{}
	}
	return breach
}

// unmet is pending, whatever may be in the application's way.
func (l *ledger) unmet(app *application) judge.Breach {
	fail := func(kind string, involves []string, format string, args ...any) judge.Breach {
		return judge.Breach{Kind: kind, Owner: app.Name, Involves: involves, Message: fmt.Sprintf(format, args...)}
	}
	shown, exists := l.status.Application(app.Name)
	units := l.status.Units(app.Name)
	involves := []string{"application " + app.Name}
	for _, u := range units {
		involves = append(involves, "unit "+u.Name())
	}
	var pods []*corev1.Pod
	for _, pod := range l.pods(app.Name) {
		switch owner := l.OwnerOf(pod); {
		case owner != nil && owner.Removed:
			return fail("not-gone", judge.Names(pod), "pod %s of the removed %s is still there", pod.Name, app.Name)
		case owner == app.Owner && !model.IsOperators(pod):
			pods = append(pods, pod)
		}
	}
	wanted := l.wantedUnits(app)
	switch {
	case app.Removed && exists:
		return fail("not-gone", involves, "%s was removed, but is still %s with %s", app.Name, shown.Life, describeUnits(units))
	case app.Removed || app.cause != "":
		return judge.Breach{}
	case !exists:
		return fail("vanished", involves, "%s is gone, though nobody removed it", app.Name)
	case len(units) != wanted:
		return fail("unit-count", involves, "%s has scale %d, but %s", app.Name, wanted, describeUnits(units))
	}
	for _, u := range units {
		pod := l.podOf(u)
		i := slices.Index(pods, pod)
		switch {
		case i < 0:
			return fail("no-pod", append(involves, app.workloadNames()...), "%s has no pod of its own, and says %s%s", u.Name(), u.Workload, l.whyNoPod(app, pods))
		case !kind.PodReady(pod):
			return fail("not-ready", append(judge.Names(pod), "unit "+u.Name()), "pod %s of %s is not ready: %s", pod.Name, u.Name(), whyNotReady(pod))
		case u.Life != status.Alive || u.Agent.Current != status.Idle:
			return fail("agent", []string{"unit " + u.Name()}, "%s has a ready pod, but is %s and its agent is %s", u.Name(), u.Life, u.Agent)
		}
		pods = slices.Delete(pods, i, i+1)
	}
	if len(pods) > 0 {
		return fail("extra-pod", judge.Names(pods[0]), "%s has scale %d, but pod %s runs as well, with no unit", app.Name, wanted, pods[0].Name)
	}
	return l.unreachable(app)
}

// unreachable looks for one of Juju's own Services that is missing, or does not lead to exactly the pods that it
// stands for.
func (l *ledger) unreachable(app *application) judge.Breach {
	for _, name := range l.serviceNames(app) {
		if app.isRewritten(sim.Key{Kind: kind.Service, Namespace: status.ModelName, Name: name}) || l.isCharms(name) {
			continue
		}
		service, exists := l.own(app, kind.Service, name).(*corev1.Service)
		if !exists {
			return judge.Breach{
				Kind: "no-service", Owner: app.Name, Involves: []string{"service/" + name},
				Message: fmt.Sprintf("%s has no Service %s", app.Name, name),
			}
		}
		for _, pod := range l.pods(app.Name) {
			selected := len(service.Spec.Selector) > 0 && labels.ValidatedSetSelector(service.Spec.Selector).Matches(labels.Set(pod.Labels))
			if belongs := model.IsOperators(pod) == model.IsOperators(service); l.OwnerOf(pod) == app.Owner && selected != belongs {
				return judge.Breach{
					Kind: "misrouted", Owner: app.Name, Involves: judge.Names(service, pod),
					Message: fmt.Sprintf("service %s has the selector %s, which is wrong about pod %s", name, labels.Set(service.Spec.Selector), pod.Name),
				}
			}
		}
	}
	return judge.Breach{}
}

// isCharms reports whether a charm has put a Service of its own in the place of Juju's.
func (l *ledger) isCharms(service string) bool {
	o := l.Objects.Get(sim.Key{Kind: kind.Service, Namespace: status.ModelName, Name: service})
	return o != nil && l.made[o.GetUID()] != nil
}

func (l *ledger) serviceNames(app *application) (names []string) {
	if l.declared(app).service != nil {
		names = append(names, app.Name)
	}
	if app.charm.WorkloadKind() == kind.StatefulSet {
		names = append(names, app.endpointsName())
	}
	if !app.charm.Sidecar {
		names = append(names, app.operatorName())
	}
	return names
}

func (app *application) workloadNames() []string {
	return []string{"statefulset/" + app.Name, "deployment/" + app.Name, "daemonset/" + app.Name}
}

func describeUnits(units []status.Unit) string {
	if len(units) == 0 {
		return "no units"
	}
	var described []string
	for _, u := range units[:min(len(units), 6)] {
		described = append(described, u.Name()+" "+u.Workload.String())
	}
	return fmt.Sprintf("%d units: %s", len(units), strings.Join(described, ", "))
}

func (l *ledger) whyNoPod(app *application, spare []*corev1.Pod) string {
	for _, pod := range spare {
		if !kind.PodReady(pod) {
			return fmt.Sprintf("; pod %s is not ready: %s", pod.Name, whyNotReady(pod))
		}
	}
	for _, claim := range l.Objects.List(kind.Claim) {
		if claim.GetDeletionTimestamp() != nil && applicationOf(claim) == app.Name {
			return fmt.Sprintf("; claim %s is Terminating", claim.GetName())
		}
	}
	for _, k := range []*kind.Kind{kind.StatefulSet, kind.Deployment, kind.DaemonSet} {
		key := sim.Key{Kind: k, Namespace: status.ModelName, Name: app.Name}
		if workload := l.Objects.Get(key); workload != nil && k != kind.DaemonSet {
			return fmt.Sprintf("; %s asks for %d", key, **kind.Replicas(workload))
		} else if workload != nil {
			return ""
		}
	}
	return "; there is no workload"
}

func whyNotReady(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return "it is Terminating"
	}
	if scheduled := kind.PodCondition(pod, corev1.PodScheduled); scheduled != nil && scheduled.Message != "" {
		return scheduled.Message
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := c.State.Waiting; waiting != nil {
			return strings.TrimSuffix(fmt.Sprintf("container %s is in %s: %s", c.Name, waiting.Reason, waiting.Message), ": ")
		} else if !c.Ready {
			return fmt.Sprintf("container %s is still starting", c.Name)
		}
	}
	return "it is " + string(pod.Status.Phase)
}
