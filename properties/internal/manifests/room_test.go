package manifests

import (
	"strings"
	"testing"

	"github.com/squall/squall/properties/internal/ignored"
	"github.com/squall/squall/properties/internal/play"
)

// prepare returns the warnings about a manifest, and the file under which a run of it is saved.
func prepare(t *testing.T, text string) (s Subject, warnings, saved string) {
	t.Helper()
	s = Subject{Namespace: "squall", Manifest: read(t, text)}
	var notes ignored.Notes
	all, err := s.Prepare(t.Context(), play.Backend{}, "m.yaml", &notes)
	if err != nil {
		t.Fatal(err)
	}
	return s, strings.Join(append(all, notes.Lines()...), "\n"), string(s.Manifest.Saved())
}

func TestEnoughNodesAreAssumedForTheReplicas(t *testing.T) {
	required := func(term string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [" + term + "]}]}}},"
	}
	const spread = "topologySpreadConstraints: [{maxSkew: 1, minDomains: 3, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}],"
	localVolume := strings.Replace(volume("2Gi"), "hostPath:", "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: "+
		"[{key: kubernetes.io/hostname, operator: In, values: [big]}]}]}}, local:", 1)
	for name, c := range map[string]struct{ manifest, want string }{
		"one to a node": {replicated("StatefulSet", "5", apart), "the pods of statefulset/web: added assumed-1, assumed-2, assumed-3"},
		"one to a zone": {
			replicated("Deployment", "4", strings.Replace(apart, "kubernetes.io/hostname", "topology.kubernetes.io/zone", 1)), "assumed-2 (with topology",
		},
		"a host port":      {workloadOf("Deployment", "replicas: 3,", "", port80), "added assumed-1"},
		"labels and ports": {workloadOf("Deployment", "replicas: 2,", "nodeSelector: {edge: 'yes'},", port80), "added assumed-2 (with edge=yes)"},
		"spread":           {replicated("Deployment", "3", spread), "assumed-3 (with rack=assumed-3)"},
		"a device":         {workloadOf("Deployment", "replicas: 2,", "", "resources: {limits: {a.io/gpu: 1}},"), "(with 4 of a.io/gpu)"},
		"many CPUs":        {deployment("", "resources: {requests: {cpu: 100}},"), "(with 200 of cpu)"},
		"node affinity": {
			deployment(required("{key: a, operator: In, values: [b]}, {key: c, operator: Exists}, {key: d, operator: Gt, values: ['4']}"), ""),
			"assumed-1 (with a=b, c=assumed, d=5)",
		},
		"a local volume":            {localVolume + manualClaim + usesClaim, "assumed-1 (with kubernetes.io/hostname=big)"},
		"a webhook of another file": {podWebhook + renamed(deployment("", ""), "app"), "webhook Services it uses exist: web"},
	} {
		t.Run(name, func(t *testing.T) {
			_, warnings, saved := prepare(t, c.manifest)
			if !strings.Contains(warnings, c.want) || strings.Contains(warnings, "could not start") {
				t.Errorf("got\n%s", warnings)
			}
			result := playSteps(t, apply, saved)
			if count := result.Checked["units-converge"]; len(result.Violations) > 0 || count.Reasons != nil {
				t.Error(result.Violations, count)
			}
		})
	}
}

func TestNoNodeIsAssumedThatIsNotNeededOrWouldNotHelp(t *testing.T) {
	for _, text := range []string{
		replicated("Deployment", "2", apart),
		strings.Replace(object("Node", "big", ""), "big", "big, labels: {a: b}", 1) + deployment("nodeSelector: {a: b},", ""),
		workloadOf("DaemonSet", "", "", port80) + renamed(deployment("", port80), "app"),
		deployment("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: "+
			"[{key: kubernetes.io/arch, operator: In, values: [arm64, amd64]}, {key: spot, operator: DoesNotExist}]}]}}},", ""),
	} {
		if _, warnings, _ := prepare(t, text); strings.Contains(warnings, "assumed") {
			t.Error(warnings)
		}
	}
}

func TestAManifestIsAppliedTwiceIfItsOwnWebhookRefusesAPart(t *testing.T) {
	s, warnings, _ := prepare(t, deployment("", "readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 10},")+webService+
		strings.Replace(podWebhook, "[pods]", "[configmaps]", 1)+settings)
	if !s.Twice || !strings.Contains(warnings, "applies it twice") {
		t.Error(s.Twice, warnings)
	}
}
