package manifests

import (
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim/document"
)

func read(t *testing.T, text string) *play.Manifest {
	t.Helper()
	file, err := document.Parse("m.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	m, err := (&play.Manifests{Warn: func(...string) {}}).Add(file)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// assume returns the warnings about a manifest, and the file under which a run of it is saved.
func assume(t *testing.T, text string) (warnings []string, saved string) {
	t.Helper()
	m := read(t, text)
	warnings = Subject{Namespace: "squall", Manifest: m}.Assume("m.yaml")
	return warnings, string(play.Kubectl{Verb: "apply", Manifest: m}.Step().Files()[m.Source])
}

func TestWhatIsAssumedLetsPodsStartAndIsSaved(t *testing.T) {
	warnings, saved := assume(t, workloadOf("StatefulSet",
		`volumeClaimTemplates: [{metadata: {name: own}, spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],`,
		`serviceAccountName: robot, priorityClassName: high, runtimeClassName: gvisor, nodeSelector: {disk: ssd, kubernetes.io/os: linux},
  volumes: [{name: a, secret: {secretName: tls}}, {name: b, persistentVolumeClaim: {claimName: shared}},
    {name: own, persistentVolumeClaim: {claimName: replaced}}, {name: c, secret: {secretName: maybe, optional: true}},
    {name: d, projected: {sources: [{configMap: {name: kube-root-ca.crt}}, {configMap: {name: conf, items: [{key: b, path: b}]}}]}}],`,
		`env: [{name: A, valueFrom: {configMapKeyRef: {name: conf, key: a}}}, {name: B, valueFrom: {secretKeyRef: {name: db, key: password}}}],`))
	var want []string
	for _, line := range []string{
		"service accounts: robot", "Secrets: tls, db (with password)", "ConfigMaps: conf (with a, b)", "claims: shared", "storage classes: fast",
		"priority classes: high", "runtime classes: gvisor", "nodes: assumed-1 (with disk=ssd, kubernetes.io/os=linux)",
	} {
		want = append(want, "m.yaml: assumed that the "+strings.Replace(line, ":", " it uses exist:", 1))
	}
	if !slices.Equal(warnings, want) {
		t.Errorf("got\n%s", strings.Join(warnings, "\n"))
	}
	const ready = " && settle && expect statefulset/web .status.readyReplicas=1"
	result := playSteps(t, apply+ready+" && fault node-loss assumed-1"+ready+
		" && kubectl delete -f a.yaml && settle && expect secret/tls .metadata.name=tls && "+apply+ready, saved)
	if len(result.Violations) > 0 {
		t.Error(result.Violations)
	}
}

func TestAPodOfOneNodeReturnsWithThatNode(t *testing.T) {
	for node, pin := range map[string]string{
		"big": "nodeName: big,", "node-1": "nodeSelector: {kubernetes.io/hostname: node-1},", "node-3": "nodeName: node-3,",
		"assumed-1": "nodeSelector: {kubernetes.io/hostname: big},",
	} {
		_, saved := assume(t, deployment(pin, ""))
		const ready = " && settle && expect deployment/web .status.readyReplicas=1"
		lose := " && fault node-loss " + node + ready
		if result := playSteps(t, apply+" && fault node-loss node-2"+ready+lose+lose+lose, saved); len(result.Violations) > 0 {
			t.Error(pin, result.Violations)
		}
	}
}

func TestANodeThatIsLostBeforeItIsAssumedIsNoHarm(t *testing.T) {
	_, saved := assume(t, deployment("nodeName: node-1,", "")+strings.ReplaceAll(workloadOf("DaemonSet", "", "", ""), "web", "agent"))
	if result := playSteps(t, "fault node-loss node-1 && "+apply, saved); len(result.Violations) > 0 {
		t.Error(result.Violations)
	}
}

func TestNothingIsAssumedThatTheManifestSupplies(t *testing.T) {
	set := strings.Replace(workloadOf("StatefulSet", "volumeClaimTemplates: [{metadata: {name: data}}],", "", ""), "{name: web}", "{name: db}", 1)
	for _, text := range []string{
		usesColour + settings,
		volume("2Gi") + manualClaim + usesClaim,
		set + strings.Replace(usesClaim, "claimName: data", "claimName: data-db-0", 1),
		deployment("serviceAccountName: default, priorityClassName: system-node-critical, nodeSelector: {kubernetes.io/os: linux},", ""),
	} {
		if warnings, _ := assume(t, text); len(warnings) > 0 {
			t.Error(warnings)
		}
	}
}
