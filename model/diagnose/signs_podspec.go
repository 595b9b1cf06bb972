package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/diagnose/internal/seen"
)

var (
	stillDeleting = regexp.MustCompile(`resource is still being deleted`)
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
	return f.wayOut("# Change the charm to set a podspec of version 3.", a.juju("refresh", "--path", "CHARM"))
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

// shuffledAtRestart shows files out of order in a workload that was rolled, in a model whose provisioner restarted.
// Juju with the fix sorts them.
func (a *application) shuffledAtRestart() []seen.Source {
	o := a.workload
	if o == nil {
		return nil
	}
	i := slices.IndexFunc(o.Volumes, func(v seen.Volume) bool { return strings.HasPrefix(v.Name, a.name+"-") && !slices.IsSorted(v.Items) })
	revision, _ := strconv.Atoi(o.Annotations["deployment.kubernetes.io/revision"]) // Only a Deployment has it.
	revision = cmp.Or(revision, o.Generation)
	if i < 0 || revision < 2 {
		return nil
	}
	evidence := []seen.Source{filesSays(o, o.Volumes[i]), o.Says(0, "it is at revision "+strconv.Itoa(revision))}
	if restart := a.restart(); restart != nil {
		return append(evidence, *restart)
	}
	a.model.note("%s:%d: the files of %s are out of order, and its pods have been replaced. If that happens whenever the "+
		"controller restarts, it is %s.", evidence[0].File, evidence[0].Line, a.name, defects.UnsortedFiles)
	return nil
}

// restart returns what shows that its provisioner or its operator has restarted, or nil.
func (a *application) restart() *seen.Source {
	isProvisioners := func(l *seen.LogLine) bool {
		return l.Worker != "" && strings.Contains(strings.ReplaceAll(l.Module+l.Worker, "-", ""), "caasunitprovisioner")
	}
	var first *seen.LogLine
	for _, l := range a.log {
		if isProvisioners(l) && first != nil && first.File == l.File || strings.Contains(l.Message, "remote init") {
			return &l.Source
		} else if isProvisioners(l) {
			first = l
		}
	}
	if crash := a.model.provisionerCrash; crash != nil {
		return &crash.Source
	}
	if pod := a.model.objects["pod/"+a.name+"-operator-0"]; pod != nil && pod.Restarts > 0 {
		return new(pod.Says(0, count(pod.Restarts, "restart", "restarts")))
	}
	return nil
}
