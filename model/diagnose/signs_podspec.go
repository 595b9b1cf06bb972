package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/diagnose/internal/seen"
)

var (
	stillDeleting = regexp.MustCompile(`resource is still being deleted`)
	changesSpec   = regexp.MustCompile(`"(?:config-changed|upgrade-charm)"`)
	bindingName   = regexp.MustCompile(`(?i)role ?binding(?:s\S*)?[ /]"?([a-z0-9][a-z0-9.-]*)`)
)

func rbacRecreate(a *application) *Finding {
	var evidence []seen.Source
	binding := "BINDING"
	take := func(text string, places ...seen.Source) {
		if m := bindingName.FindStringSubmatch(text); m != nil {
			binding = m[1]
		}
		evidence = append(evidence, places...)
	}
	if crashes := errorsIn(a.log, saying(stillDeleting), never); a.lasts(crashes) && crashes.goesOn() {
		take(crashes.last().Message, crashes.evidence()...)
	}
	if a.shown != nil && stillDeleting.MatchString(a.shown.Status.Message) {
		take(a.shown.Status.Message, a.said())
	}
	if len(evidence) == 0 {
		return nil
	}
	if i := slices.IndexFunc(a.objects, func(o *seen.Object) bool { return o.Kind == "RoleBinding" && o.Terminating }); i >= 0 {
		binding, evidence = operand(a.objects[i].Name), append(evidence, a.objects[i].Says(0, "it is being deleted"))
	}
	f := a.has(defects.RBACRecreate, stops,
		"Juju deletes a RoleBinding to replace it, and gives up when that takes over 20 s. "+
			"Each time, the provisioner restarts for every podspec application.", evidence...)
	return f.wayOut(a.model.kubectl("patch", "rolebinding", binding, "--type", "merge", "-p", `{"metadata":{"finalizers":null}}`))
}

func unsortedFiles(a *application) *Finding {
	templates := a.templates()
	if len(templates) == 0 || !a.isPodspec() || a.isDying() {
		return nil
	}
	evidence := a.twoOrders()
	if len(evidence) == 0 {
		evidence = a.shuffledAtRestart()
	}
	if len(evidence) == 0 {
		return nil
	}
	f := a.has(defects.UnsortedFiles, harms,
		"Its files reach the pod template in a new order at each restart of the provisioner, and each new order replaces its pods.",
		evidence...)
	f.caveat("A podspec of version 3 lists its files in the charm's own order, and is not affected.")
	return f.wayOut("# Change the charm to set a podspec of version 3.", a.juju("refresh", "--switch", "CHARM"))
}

func filesSays(o *seen.Object, v seen.Volume) seen.Source {
	return o.Says(v.Line, "the volume "+v.Name+" lists "+strings.Join(v.Items, ", "))
}

// twoOrders shows two of its objects with the same files in different orders, as during a rollout.
func (a *application) twoOrders() []seen.Source {
	first, orders := map[string]seen.Source{}, map[string][]string{}
	for _, o := range a.objects {
		for _, v := range o.Volumes {
			key := v.Name + "\x00" + strings.Join(slices.Sorted(slices.Values(v.Items)), "\x00")
			if order, met := orders[key]; met && !slices.Equal(order, v.Items) {
				return []seen.Source{first[key], filesSays(o, v)}
			} else if !met {
				first[key], orders[key] = filesSays(o, v), v.Items
			}
		}
	}
	return nil
}

// shuffledAtRestart shows that a workload with several files was rolled by a restart of the provisioner. Juju with
// the fix sorts the files, but a shuffle may happen to do so too.
func (a *application) shuffledAtRestart() []seen.Source {
	o := a.workload
	if o == nil {
		return nil
	}
	sets := slices.DeleteFunc(slices.Clone(o.Volumes), func(v seen.Volume) bool {
		return len(v.Items) < 2 || !strings.HasPrefix(v.Name, a.name+"-")
	})
	revision, _ := strconv.Atoi(o.Annotations["deployment.kubernetes.io/revision"]) // Only a Deployment has it.
	revision = cmp.Or(revision, o.Generation)
	if len(sets) == 0 || revision < 2 {
		return nil
	}
	unsorted := slices.IndexFunc(sets, func(v seen.Volume) bool { return !slices.IsSorted(v.Items) })
	evidence := []seen.Source{filesSays(o, sets[max(unsorted, 0)]), o.Says(0, "it is at revision "+strconv.Itoa(revision))}
	restarts, operator := a.restarts(), a.model.objects["pod/"+a.name+"-operator-0"]
	if roll := a.rolledAtOneOf(restarts); roll != nil {
		return append(evidence, roll...)
	}
	switch {
	case unsorted < 0:
		return nil
	case len(restarts) > 0:
		return append(evidence, restarts[len(restarts)-1].Source)
	case operator != nil && operator.Restarts > 0:
		return append(evidence, operator.Says(0, count(operator.Restarts, "restart", "restarts")))
	}
	a.model.note("%s:%d: the files of %s are out of order, and its pods have been replaced. If that happens whenever the "+
		"controller restarts, it is %s.", evidence[0].File, evidence[0].Line, a.name, defects.UnsortedFiles)
	return nil
}

// restarts returns the lines that show its provisioner starting again.
func (a *application) restarts() (lines []*seen.LogLine) {
	started := map[string]bool{}
	for _, l := range a.log {
		if l.Worker != "" && strings.Contains(strings.ReplaceAll(l.Module+l.Worker, "-", ""), "caasunitprovisioner") {
			if started[l.File] {
				lines = append(lines, l)
			}
			started[l.File] = true
		}
	}
	if crash := a.model.provisionerCrash; crash != nil {
		lines = append(lines, crash)
	}
	return lines
}

// rolledAtOneOf shows that its newest ReplicaSet was made at a restart and brought a new unit, and that no
// command of the user's accounts for that.
func (a *application) rolledAtOneOf(restarts []*seen.LogLine) []seen.Source {
	var newest *seen.Object
	for _, o := range a.objects {
		if o.Kind == "ReplicaSet" && (newest == nil || o.Created.After(newest.Created)) {
			newest = o
		}
	}
	if newest == nil || newest.Created.IsZero() {
		return nil
	}
	// A refresh or an upgrade of the model replaces the operator too.
	withOperator := func(o *seen.Object) bool {
		return strings.HasPrefix(o.Name, a.name+"-operator-") && o.Created.Sub(newest.Created).Abs() < 2*time.Minute
	}
	if slices.ContainsFunc(a.objects, withOperator) {
		return nil
	}
	// Each unit runs config-changed once as it is installed.
	installing, replaced := map[string]bool{}, false
	for _, l := range a.log {
		near := l.Before(newest.Created).Abs() < 2*time.Minute
		switch {
		case strings.HasPrefix(l.Message, `ran "install"`):
			installing[l.Agent], replaced = true, replaced || near
		case strings.HasPrefix(l.Message, `ran "config-changed"`) && installing[l.Agent]:
			installing[l.Agent] = false
		case near && ranHook(l) && changesSpec.MatchString(l.Message):
			return nil
		}
	}
	// A cause comes first, but both times are cut to the second.
	i := slices.IndexFunc(restarts, func(l *seen.LogLine) bool {
		lead := l.Before(newest.Created)
		return lead >= -time.Second && lead <= 30*time.Second
	})
	if i < 0 || !replaced {
		return nil
	}
	return []seen.Source{restarts[i].Source, newest.Says(0, "it was made at "+newest.Created.Format(time.TimeOnly))}
}
