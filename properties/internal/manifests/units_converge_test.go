package manifests

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/properties/internal/tracetest"
)

func TestAWorldThatKeepsChangingDoesNotConverge(t *testing.T) {
	trace := tracetest.New(t)
	trace.Judge.Add(unitsConverge(nil))
	trace.Step()
	trace.Want("units-converge", tracetest.Unseen)
	trace.Settle()
	trace.Want("units-converge", tracetest.Held)
	trace.Publish(tracetest.User, judge.Settled{Restless: "something"})
	trace.Want("units-converge", "unsettled")
}

// object, workloadOf and the like write the documents of a manifest.
func object(kind, name, rest string) string {
	version := map[string]string{
		"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "Job": "batch/v1", "StorageClass": "storage.k8s.io/v1",
	}[kind]
	if version == "" {
		version = "v1"
	}
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n", version, kind, name, rest)
}

func workloadOf(kind, spec, pod, container string) string {
	if kind != "Job" {
		spec += "selector: {matchLabels: {app: web}},"
	}
	return object(kind, "web", fmt.Sprintf(
		"spec: {%s template: {metadata: {labels: {app: web}}, spec: {%s containers: [{%s name: c, image: i}]}}}", spec, pod, container))
}

func deployment(pod, container string) string { return workloadOf("Deployment", "", pod, container) }
func job(spec string) string                  { return workloadOf("Job", spec, "restartPolicy: Never,", "") }

func claim(more string) string {
	return object("PersistentVolumeClaim", "data", "spec: {"+more+" accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}")
}

func volume(size string) string {
	return object("PersistentVolume", "disk",
		"spec: {storageClassName: manual, accessModes: [ReadWriteOnce], capacity: {storage: "+size+"}, hostPath: {path: /d}}")
}

var (
	settings    = object("ConfigMap", "settings", "data: {colour: red}")
	usesClaim   = deployment("volumes: [{name: v, persistentVolumeClaim: {claimName: data}}],", "")
	usesColour  = deployment("", "env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: colour}}}],")
	manualClaim = claim("storageClassName: manual,")
)

// playSteps plays a scenario that has the files a.yaml, b.yaml and so on.
func playSteps(t *testing.T, steps string, files ...string) *play.Result {
	t.Helper()
	t.Chdir(t.TempDir())
	for i, content := range files {
		if err := os.WriteFile(string(rune('a'+i))+".yaml", []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	commands, err := scenario.Split(steps)
	if err != nil {
		t.Fatal(err)
	}
	var written []scenario.Step
	for _, words := range commands {
		written = append(written, scenario.Step{Words: words})
	}
	s := Subject{Namespace: "squall", Files: &play.Manifests{Warn: func(...string) {}}}
	compiled, err := s.Dialect().Compile(written)
	if err != nil {
		t.Fatal(err)
	}
	result, err := play.Play(t.Context(), play.Case{Subject: s, Seed: 1, Steps: compiled}, play.Options{})
	// A drain that does not finish is for drains-finish to judge.
	isMistake := func(r play.Refusal) bool { return !r.Expected && !strings.Contains(r.Reason, "is not drained") }
	if err != nil || slices.ContainsFunc(result.Refusals, isMistake) {
		t.Fatal(err, result.Refusals)
	}
	return result
}

const apply = "kubectl apply -f a.yaml"

func TestAWorkloadThatNeverBecomesReadyIsAViolation(t *testing.T) {
	sizeIn := func(source string) string { return settings + deployment("volumes: [{name: v, "+source+"}],", "") }
	const noSize = "deployment/web has 0 of 1 pods ready: couldn't find key size in ConfigMap squall/settings"
	for name, c := range map[string]struct{ manifest, steps, want string }{
		"a key of a variable": {strings.Replace(settings+usesColour, "key: colour", "key: size", 1), "", noSize},
		"a key of a volume":   {sizeIn("configMap: {name: settings, items: [{key: size, path: p}]}"), "", noSize},
		"a key of a projection": {
			sizeIn("projected: {sources: [{configMap: {name: settings, items: [{key: size, path: p}]}}]}"), "", noSize,
		},
		"an object of no file": {usesColour, "", `deployment/web has 0 of 1 pods ready: configmap "settings" not found`},
		"a volume that is too small": {
			volume("1Gi") + manualClaim + usesClaim, "", "deployment/web has 0 of 1 pods ready: no free volume suits persistentvolumeclaim/data",
		},
		"a Job": {
			workloadOf("Job", "", "restartPolicy: Never,", "envFrom: [{secretRef: {name: s}}],"), "", `job/web has not completed: secret "s" not found`,
		},
		"pods that are refused": {
			strings.ReplaceAll(workloadOf("StatefulSet", "", "", ""), "{name: web}", "{name: "+strings.Repeat("w", 60)+"}"), "", "must be no more than 63",
		},
		"a rollout that cannot end": {
			deployment("", ""), ` && settle && kubectl patch deploy/web -p '{spec: {template: {spec: {nodeSelector: {a: b}}}}}'`,
			"didn't match Pod's node affinity/selector; no node has the labels a=b",
		},
		"a deletion of something else is no excuse": {
			strings.Replace(settings+usesColour, "key: colour", "key: size", 1) + claim(""), " && kubectl delete pvc/data", noSize,
		},
	} {
		t.Run(name, func(t *testing.T) {
			found := playSteps(t, apply+c.steps, c.manifest).Violations
			if len(found) != 1 || found[0].Invariant != "units-converge" || !strings.Contains(found[0].Message, c.want) {
				t.Errorf("got %+v, want %q", found, c.want)
			}
		})
	}
}

func TestWhatAStepCausesOrSquallLacksIsCounted(t *testing.T) {
	const lose = " && fault node-loss node-1 && fault node-loss node-2"
	const cordon = ` && kubectl patch node/node-%d -p '{spec: {unschedulable: true}}'`
	held := strings.Replace(settings, "{name: settings}", "{name: settings, namespace: team, finalizers: [example.com/mine]}", 1)
	for name, c := range map[string]struct {
		files             []string
		steps             string
		invariant, reason string
	}{
		"a deleted claim": {
			[]string{claim("") + usesClaim}, " && settle && kubectl delete pvc/data" + lose,
			"same-end-state", "a step deleted a persistentvolumeclaim that a pod needs",
		},
		"a claim that is in use": {
			[]string{claim("") + usesClaim}, " && settle && kubectl delete pvc/data",
			"units-converge", "a step deleted a persistentvolumeclaim that is still in use",
		},
		"a claim that is applied while it goes": {
			[]string{claim("") + usesClaim}, " && settle && kubectl delete -f a.yaml && " + apply,
			"units-converge", "a step deleted a persistentvolumeclaim that a pod needs",
		},
		"a released volume": {
			[]string{volume("2Gi") + manualClaim + usesClaim},
			" && settle && kubectl delete deploy/web pvc/data && settle && " + apply,
			"units-converge", "a step deleted a claim, whose volume cannot be bound again",
		},
		"a claim's StatefulSet": {
			[]string{strings.Replace(usesClaim, "claimName: data", "claimName: data-web-0", 1) + workloadOf("StatefulSet",
				"volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],", "", "")},
			" && kubectl delete sts/web", "units-converge", "a step deleted the statefulset whose claim a pod needs",
		},
		"a deleted ConfigMap": {
			[]string{settings + usesColour}, " && settle && kubectl delete cm/settings" + lose,
			"same-end-state", "a step deleted a configmap that a pod needs",
		},
		"a removed key": {
			[]string{settings + usesColour}, ` && kubectl patch cm/settings -p '{data: {colour: null}}'`,
			"units-converge", "a step removed a key of a configmap that a pod needs",
		},
		"a file that comes later": {
			[]string{usesColour, settings}, " && settle && kubectl apply -f b.yaml",
			"units-converge", "no step has yet applied a configmap that a pod needs",
		},
		"cordons": {
			[]string{deployment("", "")}, fmt.Sprintf(cordon+cordon, 1, 2),
			"units-converge", "a step cordoned, tainted, relabelled or deleted the nodes that a pod can run on",
		},
		"a pause":     {[]string{workloadOf("Deployment", "paused: true,", "", "")}, "", "units-converge", "the Deployment is paused"},
		"a Job's end": {[]string{job("backoffLimit: 0,")}, " && fault crash-loop web 1m", "units-converge", "faults or steps used up a Job's retries"},
		"a Job's time to live": {
			[]string{job("ttlSecondsAfterFinished: 3600,")}, " && settle && wait 2h", "no-churn", "a Job's own timer ran out",
		},
		"another program's finalizer": {
			[]string{object("Namespace", "team", "") + held}, " && kubectl delete ns/team",
			"units-converge", "the program that removes the finalizer example.com/mine does not run",
		},
		"a volume that is made by hand": {
			[]string{object("StorageClass", "manual", "provisioner: kubernetes.io/no-provisioner") + manualClaim + usesClaim}, "",
			"units-converge", "could not start deployment/web: persistentvolumeclaim/data needs a volume that is made by hand, or by a program that does not run",
		},
		"a Secret that a program fills": {
			[]string{object("Secret", "tls", "") + deployment("", "env: [{name: A, valueFrom: {secretKeyRef: {name: tls, key: ca}}}],")}, "",
			"units-converge", "could not start deployment/web: secret/tls is for a program to fill in, and containers run no code",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := playSteps(t, apply+c.steps, c.files...)
			if count := result.Checked[c.invariant]; len(result.Violations) > 0 || count.Reasons[c.reason] == 0 {
				t.Errorf("violations %+v, and %s counts %+v", result.Violations, c.invariant, count)
			}
		})
	}
}

func TestAManifestMayBringItsOwnStandardClass(t *testing.T) {
	class := object("StorageClass", "standard", "provisioner: k8s.io/minikube-hostpath")
	result := playSteps(t, apply+" && settle && "+apply, class+claim("storageClassName: standard,")+usesClaim)
	if count := result.Checked["units-converge"]; len(result.Violations) > 0 || count.Reasons != nil {
		t.Error(result.Violations, count)
	}
}
