package ignored_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/properties/internal/ignored"
	"github.com/squall/squall/properties/internal/manifests"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
)

// world has a slot for each part, such as <Container>. Its three replicas do not fit on two nodes, one to each.
const world = `
{apiVersion: v1, kind: Namespace, metadata: {<Namespace> name: squall}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, <StorageClass> provisioner: example.com}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: own}, handler: none}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {<PersistentVolume> storageClassName: fast,
  accessModes: [ReadWriteMany], capacity: {storage: 1Gi}, hostPath: {path: /d}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: shared}, spec: {<Claim spec> storageClassName: fast,
  accessModes: [ReadWriteMany],
  resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {<Service> type: LoadBalancer, selector: {app: web}, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {<Bare> nodeName: node-1, containers: [{name: c, image: i}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-1}, spec: {<Node>}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: all}, <ClusterRole>}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web}, spec: {<StatefulSet> replicas: 3, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {<Pod spec> volumes: [<Volume> {name: v, persistentVolumeClaim: {claimName: shared}}],
    containers: [{<Container> name: c, image: i, readinessProbe: {<Probe> tcpSocket: {port: 80}}}]}}}}
`

// others holds the workloads that are there only for the fields of their own kind.
var others = map[ignored.Part]string{
	"Deployment": "apps/v1, spec: {<Deployment> replicas: 2, selector: {matchLabels: {app: other}}, <Template>",
	"ReplicaSet": "apps/v1, spec: {<ReplicaSet> selector: {matchLabels: {app: other}}, <Template>",
	"DaemonSet":  "apps/v1, spec: {<DaemonSet> selector: {matchLabels: {app: other}}, <Template>",
	"Job":        "batch/v1, spec: {<Job> completionMode: Indexed, completions: 3, backoffLimit: 9, <Template>",
}

// samples holds, for each field, a value that would change the run on a real cluster. It may name its own slot.
var samples = map[string]string{
	"runtimeClassName":                 "runtimeClassName: own",
	"os.name":                          "os: {name: windows}",
	"serviceAccountName":               "serviceAccountName: none",
	"serviceAccount":                   "serviceAccount: none",
	"imagePullSecrets":                 "imagePullSecrets: [{name: none}]",
	"securityContext.sysctls":          "securityContext: {sysctls: [{name: kernel.msgmax, value: '1'}]}",
	"resourceClaims":                   "resourceClaims: [{name: gpu, resourceClaimName: none}]",
	"volumes.csi":                      "<Volume>{name: x, csi: {driver: none}}",
	"volumes.nfs":                      "<Volume>{name: x, nfs: {server: none.invalid, path: /}}",
	"volumes.iscsi":                    "<Volume>{name: x, iscsi: {targetPortal: none.invalid, iqn: 'iqn.2001-04.com.example:a', lun: 0}}",
	"volumes.image":                    "<Volume>{name: x, image: {reference: none.invalid/i}}",
	"volumes.hostPath.type":            "<Volume>{name: x, hostPath: {path: /none, type: Socket}}",
	"volumes.emptyDir.sizeLimit":       "<Volume>{name: x, emptyDir: {sizeLimit: '1'}}",
	"lifecycle.postStart.exec.command": "lifecycle: {postStart: {exec: {command: [fail]}}}",
	"lifecycle.postStart.httpGet":      "lifecycle: {postStart: {httpGet: {port: 1}}}",
	"lifecycle.preStop.exec.command":   "lifecycle: {preStop: {exec: {command: [fail]}}}",
	"lifecycle.preStop.httpGet":        "lifecycle: {preStop: {httpGet: {port: 1}}}",
	"imagePullPolicy":                  "imagePullPolicy: Never",
	"restartPolicyRules":               "restartPolicy: Never, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]",
	"dataSource":                       "dataSource: {kind: PersistentVolumeClaim, name: none}",
	"dataSourceRef":                    "dataSourceRef: {kind: PersistentVolumeClaim, name: none}",
	"volumeAttributesClassName":        "volumeAttributesClassName: none",
	"persistentVolumeReclaimPolicy":    "persistentVolumeReclaimPolicy: Recycle",
	"trafficDistribution":              "trafficDistribution: PreferClose",
	"loadBalancerIP":                   "loadBalancerIP: 192.0.2.1",
	"loadBalancerClass":                "loadBalancerClass: example.com/none",
	"aggregationRule":                  "aggregationRule: {clusterRoleSelectors: [{}]}",

	"updateStrategy.rollingUpdate.maxUnavailable":         "updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 3}}",
	"metadata.labels[pod-security.kubernetes.io/enforce]": "labels: {pod-security.kubernetes.io/enforce: restricted}",
}

var (
	slot = regexp.MustCompile(`<[\w ]+>`)
	// incidental matches what follows from a template's hash, and what the API server works out from a pod's resources.
	incidental = regexp.MustCompile(`"(currentRevision|updateRevision|qosClass)":"[^"]*"`)
)

// manifestWith returns the world with a value in a part's slot.
func manifestWith(of ignored.Part, value string) string {
	text, into := world, "<"+string(of)+">"
	if other := others[of]; other != "" {
		policy := map[bool]string{true: "Never", false: "Always"}[of == "Job"]
		template := "template: {metadata: {labels: {app: other}}, spec: {restartPolicy: " + policy + ", containers: [{name: c, image: i}]}}}}"
		text += "---\n{metadata: {name: other}, kind: " + string(of) + ", apiVersion: " + strings.Replace(other, "<Template>", template, 1)
	}
	if own := slot.FindString(value); own != "" {
		into, value = own, strings.TrimPrefix(value, own)
	}
	if value != "" {
		text = strings.Replace(text, into, value+","+into, 1)
	}
	return slot.ReplaceAllString(text, "")
}

// story applies a manifest, strikes it, rolls it and deletes it. It returns the notes on the manifest, and
// what the cluster did: when each object changed, with its status and its node.
func story(t *testing.T, text string) (notes, events []string) {
	t.Helper()
	var found ignored.Notes
	file, err := document.Parse("m.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	m, err := (&play.Manifests{Warn: func(...string) {}, Ignored: &found}).Add(file)
	if err != nil {
		t.Fatal(err)
	}
	fault := func(words ...string) play.Step {
		step, err := play.ParseFault(words...)
		if err != nil {
			t.Fatal(err)
		}
		return step
	}
	roll := play.Kubectl{Verb: "patch", Kind: kind.StatefulSet, Name: "web", Patch: `{"spec":{"template":{"metadata":{"annotations":{"a":"b"}}}}}`}
	steps := []play.Step{
		fault("crash-loop", "other", "20s"), play.Kubectl{Verb: "apply", Manifest: m}.Step(), play.Settle(), roll.Step(), play.Settle(),
		fault("crash-loop", "web", "20s"), play.Settle(), fault("node-loss", "node-2"), play.Settle(), play.Kubectl{Verb: "delete", Manifest: m}.Step(),
	}
	result, err := play.Play(t.Context(), play.Case{Subject: manifests.Subject{Namespace: "squall"}, Seed: 1, Steps: steps}, play.Options{Record: true})
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Refusals) > 0 {
		t.Fatal(result.Refusals)
	}
	for _, e := range result.Events {
		if c, ok := e.Fact.(sim.Change); ok && e.By.Role != sim.User {
			var seen struct {
				Spec              struct{ NodeName string }
				Status, Endpoints json.RawMessage
			}
			data, _ := json.Marshal(c.Object())
			if err := json.Unmarshal(data, &seen); err != nil {
				t.Fatal(err)
			}
			events = append(events, fmt.Sprintln(e.At, c.Kind, c.Op, seen.Spec, string(incidental.ReplaceAll(seen.Status, nil)), string(seen.Endpoints)))
		}
	}
	return found.Lines(), events
}

func TestEachFieldOfTheTableIsIgnoredAndNoted(t *testing.T) {
	plain := map[ignored.Part][]string{}
	for _, field := range ignored.Fields {
		t.Run(string(field.Of)+" "+field.Name(), func(t *testing.T) {
			noted := func(note string) bool { return strings.Contains(note, " "+field.Name()+" is not modelled") }
			if plain[field.Of] == nil {
				var notes []string
				notes, plain[field.Of] = story(t, manifestWith(field.Of, ""))
				if len(notes) != 1 {
					t.Errorf("a plain manifest has more notes than that on its role: %q", notes)
				}
			}
			notes, events := story(t, manifestWith(field.Of, samples[field.Name()]))
			if !slices.ContainsFunc(notes, noted) {
				t.Errorf("the field has no sample, or no note: %q", notes)
			}
			for i := range max(len(events), len(plain[field.Of])) {
				at := func(all []string) string { return append(slices.Clip(all[min(i, len(all)):]), "the end")[0] }
				if with, without := at(events), at(plain[field.Of]); with != without {
					t.Fatalf("the field has an effect, so its row must go:\nwith it: %swithout: %s", with, without)
				}
			}
		})
	}
}

func TestAFieldThatIsModelledChangesTheStory(t *testing.T) {
	_, plain := story(t, manifestWith(ignored.Pod, ""))
	for _, value := range []string{
		"nodeSelector: {disk: none}", "terminationGracePeriodSeconds: 1", "<Probe>initialDelaySeconds: 50",
		"<StatefulSet>podManagementPolicy: Parallel", "<Service>publishNotReadyAddresses: true", "<Node>unschedulable: true",
	} {
		if _, events := story(t, manifestWith(ignored.Pod, value)); slices.Equal(events, plain) {
			t.Errorf("%s makes no difference", value)
		}
	}
}

func TestNothingActsOnAKindThatIsOnlyStored(t *testing.T) {
	const pods = "template: {metadata: {labels: {a: b}}, spec: {restartPolicy: %s, containers: [{name: c, image: i}]}}"
	bodies := map[string]string{
		"ReplicationController":   "spec: {replicas: 1, " + fmt.Sprintf(pods, "Always") + "}",
		"HorizontalPodAutoscaler": "spec: {minReplicas: 5, maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: web}}",
		"ResourceQuota":           "spec: {hard: {pods: '0'}}",
		"LimitRange":              "spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 1Mi}}]}",
		"RoleBinding":             "roleRef: {kind: ClusterRole, name: all}",
		"ClusterRoleBinding":      "roleRef: {kind: ClusterRole, name: all}",
	}
	var stored strings.Builder
	for _, k := range ignored.OnlyStored() {
		fmt.Fprintf(&stored, "{apiVersion: %s, kind: %s, metadata: {name: 192.0.2.1}, %s}\n---\n", k.GroupVersion(), k.Kind, bodies[k.Kind])
	}
	_, plain := story(t, manifestWith(ignored.Pod, ""))
	notes, events := story(t, stored.String()+manifestWith(ignored.Pod, ""))
	// More objects shift the UIDs, and with them the timing, so only the kinds that change are compared.
	changes := func(events []string) (kinds []string) {
		for _, e := range events {
			if words := strings.Fields(e); words[2] == string(sim.Added) || words[1] == "statefulset" && strings.Contains(e, `"readyReplicas":3`) {
				kinds = append(kinds, words[1]+" "+words[2])
			}
		}
		slices.Sort(kinds)
		return kinds
	}
	if got, want := changes(events), changes(plain); !slices.Equal(got, want) {
		t.Errorf("with the stored kinds:\n%q\nwithout:\n%q", got, want)
	}
	for _, want := range []string{"ReplicationController is only stored", "every request is allowed (5 places)"} {
		if !strings.Contains(strings.Join(notes, "\n"), want) {
			t.Errorf("no %q in %q", want, notes)
		}
	}
}

func TestTheDocsHoldTheTable(t *testing.T) {
	page, err := os.ReadFile("../../../docs/manifests.md")
	if err != nil {
		t.Fatal(err)
	}
	table := "| In | Field | What happens instead |\n|---|---|---|\n"
	for i, field := range ignored.Fields {
		sameRow := func(j int) bool {
			return j >= 0 && j < len(ignored.Fields) && ignored.Fields[j].Of == field.Of && ignored.Fields[j].Instead == field.Instead
		}
		if !sameRow(i - 1) {
			table += "| " + string(field.Of) + " | "
		}
		table += "`" + field.Name() + "`"
		if sameRow(i + 1) {
			table += ", "
		} else {
			table += " | " + strings.ToUpper(field.Instead[:1]) + field.Instead[1:] + " |\n"
		}
	}
	if !strings.Contains(string(page), "\n\n"+table+"\n") {
		t.Errorf("the page must have this table:\n%s", table)
	}
	var names []string
	for _, k := range ignored.OnlyStored() {
		names = append(names, k.Kind)
	}
	slices.Sort(names)
	if want := "stored: " + strings.Join(names, ", ") + "."; !strings.Contains(strings.Join(strings.Fields(string(page)), " "), want) {
		t.Errorf("the page must say which kinds are only %s", want)
	}
}
