package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/diagnose/internal/seen"
	"github.com/squall/squall/model/internal/printed"
)

var (
	noArtefact    = regexp.MustCompile(`cannot find k8s artefact for app "[^"]+"(?: in model "([^"]+)")?`)
	upgradeFailed = regexp.MustCompile(`upgrade step ".*" failed|upgrade from \S+ to \S+ .*failed`)
	upgradeDone   = regexp.MustCompile(`upgrade .*completed successfully|[Aa]ll upgrade steps completed`)
	unknownOption = regexp.MustCompile(`(?:option|flag) provided but not defined: -+[\w-]+`)
	claimStoreID  = regexp.MustCompile(`-([0-9a-f]{6,8})-.+-\d+$`)
)

// upgradeEndedAfter reports whether the log shows that an upgrade ended after a line.
func (m *model) upgradeEndedAfter(l *seen.LogLine) bool {
	return m.upgraded != nil && m.upgraded.File == l.File && m.upgraded.Line > l.Line
}

func upgradeNeedsStatefulSet(a *application) *Finding {
	failures := errorsIn(a.log, saying(noArtefact), never)
	if len(failures) == 0 || a.model.upgradeEndedAfter(failures.last()) {
		return nil
	}
	if a.statefulSet() != nil || (a.isUp() && !failures.goesOn()) {
		return nil
	}
	f := a.has(defects.UpgradeNeedsStatefulSet, stopsAll,
		"The controller's upgrade reads each application's StatefulSet, and fails for ever because this one's is missing.",
		failures.evidence()...)
	id := "STORAGE-ID"
	if i := slices.IndexFunc(a.claims, func(o *seen.Object) bool { return claimStoreID.MatchString(o.Name) }); i >= 0 {
		id = claimStoreID.FindStringSubmatch(a.claims[i].Name)[1]
	} else {
		f.caveat("STORAGE-ID is the 8 hex digits in the names of its claims. If it has none, any 8 will do.")
	}
	// The controller's log speaks of all its models.
	home := *a.model
	if name := noArtefact.FindStringSubmatch(failures.last().Message)[1]; name != "" && name != home.name {
		home.name, home.namespace = name, name
	}
	// It selects no pod, so that it cannot adopt and delete any that the missing one left.
	manifest := fmt.Sprintf(`{"apiVersion":"apps/v1","kind":"StatefulSet","metadata":{"name":%[1]q,"labels":`+
		`{"app.kubernetes.io/managed-by":"juju","app.kubernetes.io/name":%[1]q},"annotations":{"app.juju.is/uuid":%[2]q}},`+
		`"spec":{"replicas":0,"selector":{"matchLabels":{"empty":"yes"}},"template":{"metadata":{"labels":{"empty":"yes"}},`+
		`"spec":{"containers":[{"name":"none","image":"none"}]}}}}`, a.name, id)
	const file = "empty-statefulset.json"
	return f.wayOut(line("echo", manifest)+" > "+file, home.kubectl("apply", "-f", file), "# Wait until the upgrade has ended.",
		home.kubectl("delete", "statefulset", operand(a.name)), restartStep)
}

// upgradeRerenders looks for an agent that refuses an option in its own pod's template.
func upgradeRerenders(a *application) *Finding {
	failed := a.unitsThat(hasFailed)
	initFails := slices.ContainsFunc(failed, func(u printed.Unit) bool { return strings.Contains(u.Workload.Message, "charm-init") })
	var evidence []seen.Source
	for _, pod := range a.pods {
		initFails = initFails || pod.State == "Init:CrashLoopBackOff" || pod.State == "Init:Error"
		if strings.Contains(pod.Message, "charm-init") && unknownOption.MatchString(pod.Message) && len(evidence) == 0 {
			evidence = append(evidence, pod.Says(0, pod.State+": "+pod.Message))
		}
	}
	// The pod's own log does not name its application, and a mistyped juju command says the same.
	refused := a.model.optionRefused
	if refused != nil && (initFails || (a.name == "" && strings.Contains(refused.Message, "-containeragent"))) {
		evidence = append(evidence, refused.Source)
	}
	if len(evidence) == 0 {
		return nil
	}
	f := a.has(defects.UpgradeRerenders, stops,
		"The upgraded controller wrote a pod template that the model's older agent cannot start from.",
		append(evidence, a.saidOf(failed)...)...)
	return f.wayOut(a.model.juju("upgrade-model"))
}
