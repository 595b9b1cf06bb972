package conformance

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/suites/internal/realtest"
)

// shorthand is spelled out in the objects below, and in what is expected of them.
var shorthand = strings.NewReplacer(
	"REQUIRED", "requiredDuringSchedulingIgnoredDuringExecution",
	"PREFERRED", "preferredDuringSchedulingIgnoredDuringExecution",
	"HOST", corev1.LabelHostname, "ZONE", corev1.LabelTopologyZone, "MAIN", "name: main, image: app",
	"SIZE", "resources: {requests: {storage: 1Gi}}", "RWO", "accessModes: [ReadWriteOnce]",
	"OTHERS", "1 node(s) had untolerated taint(s), 1 node(s) were unschedulable",
	"SELECTOR", "node(s) didn't match Pod's node affinity/selector",
	"PREEMPTION", "no new claims to deallocate, preemption:",
	"NOVICTIMS", "No preemption victims found for incoming pod", "NOHELP", "Preemption is not helpful for scheduling",
)

// scenery is on four nodes. node-3 is tainted, and node-4, which is in zone-a like node-1, is cordoned.
var scenery = []string{
	`namespace {metadata: {name: other, labels: {team: b}}}`,
	`priorityclass {metadata: {name: urgent}, value: 100}`,
	`priorityclass {metadata: {name: polite}, value: 100, preemptionPolicy: Never}`,
	`storageclass {metadata: {name: late}, provisioner: example.com, volumeBindingMode: WaitForFirstConsumer}`,
	`storageclass {metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}`,
	`storageclass {metadata: {name: in-b}, provisioner: example.com, volumeBindingMode: WaitForFirstConsumer,
		allowedTopologies: [{matchLabelExpressions: [{key: ZONE, values: [zone-b]}]}]}`,
	`storageclass {metadata: {name: in-c}, provisioner: example.com,
		allowedTopologies: [{matchLabelExpressions: [{key: ZONE, values: [zone-c]}]}]}`,
	`storageclass {metadata: {name: by-hand}, provisioner: kubernetes.io/no-provisioner}`,
	`pv {metadata: {name: local}, spec: {storageClassName: local, RWO, capacity: {storage: 1Gi}, local: {path: /d},
		nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: HOST, operator: In, values: [node-2]}]}]}}}}`,
	`pv {metadata: {name: labelled, labels: {ZONE: zone-c}}, spec: {RWO, capacity: {storage: 1Gi}, hostPath: {path: /d}}}`,
	`pv {metadata: {name: small}, spec: {RWO, capacity: {storage: 1Mi}, hostPath: {path: /d}}}`,
	`pvc {metadata: {name: late}, spec: {storageClassName: late, RWO, SIZE}}`,
	`pvc {metadata: {name: unused}, spec: {storageClassName: late, RWO, SIZE}}`,
	`pvc {metadata: {name: local}, spec: {storageClassName: local, RWO, SIZE}}`,
	`pvc {metadata: {name: shared}, spec: {storageClassName: local, accessModes: [ReadWriteMany], SIZE}}`,
	`pvc {metadata: {name: in-b}, spec: {storageClassName: in-b, RWO, SIZE}}`,
	`pvc {metadata: {name: in-c}, spec: {storageClassName: in-c, RWO, SIZE}}`,
	`pvc {metadata: {name: labelled}, spec: {storageClassName: "", volumeName: labelled, RWO, SIZE}}`,
	`pvc {metadata: {name: small}, spec: {storageClassName: "", volumeName: small, RWO, SIZE}}`,
	`pvc {metadata: {name: picky}, spec: {storageClassName: "", selector: {matchLabels: {a: b}}, RWO,
		resources: {requests: {storage: 1Mi}}}}`,
	`pvc {metadata: {name: classless}, spec: {storageClassName: none, RWO, SIZE}}`,
	`pvc {metadata: {name: by-hand}, spec: {storageClassName: by-hand, RWO, SIZE}}`,
	`pvc {metadata: {name: only}, spec: {accessModes: [ReadWriteOncePod], SIZE}}`,
	`pvc {metadata: {name: foreign-v}, spec: {RWO, SIZE}}`,
	`pod {metadata: {name: web, labels: {app: web, track: old}}, spec: {nodeSelector: {HOST: node-1},
		containers: [{MAIN, ports: [{containerPort: 80, hostPort: 80, hostIP: 127.0.0.1}], resources: {requests: {cpu: 40}}}],
		volumes: [{name: a, persistentVolumeClaim: {claimName: only}}, {name: b, persistentVolumeClaim: {claimName: late}}]}}`,
	`pod {metadata: {name: db, namespace: other, labels: {app: db}}, spec: {nodeName: node-2, hostNetwork: true,
		containers: [{MAIN, ports: [{containerPort: 80}], resources: {requests: {cpu: 40, memory: 200Gi}}}],
		affinity: {podAntiAffinity: {REQUIRED: [{topologyKey: ZONE, namespaceSelector: {}, labelSelector: {matchLabels: {app: noisy}}}]}}}}`,
	`pod {metadata: {name: victim}, spec: {nodeName: node-3, tolerations: [{operator: Exists}],
		containers: [{MAIN, resources: {requests: {cpu: 40}}}]}}`,
	`pod {metadata: {name: bystander}, spec: {nodeName: node-3, containers: [{MAIN, resources: {requests: {cpu: 1}}}]}}`,
}

func mounts(claim string) string {
	return "volumes: [{name: v, persistentVolumeClaim: {claimName: " + claim + "}}]"
}

const (
	ephemeralVolume = `volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {RWO, SIZE}}}}]`
	spreadWeb       = `maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}`
	crowdedOnTwo    = ` PREEMPTION 0/4 nodes are available: 2 NOVICTIMS, 2 NOHELP.`
	crowdedOnOne    = ` PREEMPTION 0/4 nodes are available: 1 NOVICTIMS, 3 NOHELP.`
	hopeless        = ` PREEMPTION 0/4 nodes are available: 4 NOHELP.`
	unboundClaims   = `pod has unbound immediate PersistentVolumeClaims. not found`
)

// placements holds pods whose fates do not depend on each other. want is a node, or why there is none.
var placements = []struct{ name, labels, spec, want string }{
	{"selector", "", `nodeSelector: {disk: ssd}`, `OTHERS, 2 SELECTOR.` + hopeless},
	{"tolerant", "", `nodeSelector: {ZONE: zone-c}, tolerations: [{key: dedicated, operator: Exists}]`, "node-3"},
	{"cordon", "", `nodeSelector: {HOST: node-4}, tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists}]`, "node-4"},
	{"not-in", "", `affinity: {nodeAffinity: {REQUIRED: {nodeSelectorTerms: [{matchExpressions: [{key: ZONE, operator: NotIn, values: [zone-a]}]}]}}}`, "node-2"},
	{
		"named", "", `affinity: {nodeAffinity: {REQUIRED: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [node-3]}]}]}}}`,
		`1 node(s) had untolerated taint(s), 3 node(s) didn't satisfy plugin(s) [NodeAffinity].` + hopeless,
	},
	{"prefers", "", `affinity: {nodeAffinity: {PREFERRED: [{weight: 1, preference: {matchExpressions: [{key: ZONE, operator: In, values: [zone-b]}]}}]}}`, "node-2"},
	{"gated", "", `schedulingGates: [{name: example.com/gate}]`, "Scheduling is blocked due to non-empty scheduling gates"},
	{"elsewhere", "", `schedulerName: other`, ""},

	{
		"port", "", `containers: [{MAIN, ports: [{containerPort: 1, hostPort: 80}]}]`,
		`OTHERS, 2 node(s) didn't have free ports for the requested pod ports.` + crowdedOnTwo,
	},
	{"address", "", `containers: [{MAIN, ports: [{containerPort: 1, hostPort: 80, hostIP: 127.0.0.2}]}]`, "node-1"},
	{"udp", "", `nodeSelector: {HOST: node-2}, containers: [{MAIN, ports: [{containerPort: 1, hostPort: 80, protocol: UDP}]}]`, "node-2"},
	{
		"init", "", `initContainers: [{name: i, image: i, resources: {requests: {cpu: 30, memory: 100Gi}}}]`,
		`1 Insufficient memory, OTHERS, 2 Insufficient cpu.` + crowdedOnTwo,
	},
	{
		"sidecar", "", `initContainers: [{name: i, image: i, restartPolicy: Always, resources: {requests: {cpu: 15}}}],
			containers: [{MAIN, resources: {requests: {cpu: 15}}}]`,
		`OTHERS, 2 Insufficient cpu.` + crowdedOnTwo,
	},
	{"gpu", "", `containers: [{MAIN, resources: {limits: {nvidia.com/gpu: 1}}}]`, `OTHERS, 2 Insufficient nvidia.com/gpu.` + hopeless},
	{
		"polite", "", `priorityClassName: polite, containers: [{MAIN, resources: {requests: {cpu: 30}}}]`,
		`OTHERS, 2 Insufficient cpu. PREEMPTION not eligible due to preemptionPolicy=Never.`,
	},
	{
		"urgent", "", `priorityClassName: urgent, nodeSelector: {ZONE: zone-c}, tolerations: [{key: dedicated, operator: Exists}],
			containers: [{MAIN, resources: {requests: {cpu: 60}}}]`, "node-3",
	},

	{"near", "", `affinity: {podAffinity: {REQUIRED: [{topologyKey: ZONE, labelSelector: {matchLabels: {app: web}}}]}}`, "node-1"},
	{"first", "app: first", `nodeSelector: {HOST: node-2}, affinity: {podAffinity: {REQUIRED: [{topologyKey: ZONE, labelSelector: {matchLabels: {app: first}}}]}}`, "node-2"},
	{
		"own-namespace", "", `affinity: {podAffinity: {REQUIRED: [{topologyKey: ZONE, labelSelector: {matchLabels: {app: db}}}]}}`,
		`OTHERS, 2 node(s) didn't match pod affinity rules.` + hopeless,
	},
	{"team", "", `affinity: {podAffinity: {REQUIRED: [{topologyKey: ZONE, namespaceSelector: {matchLabels: {team: b}}, labelSelector: {}}]}}`, "node-2"},
	{
		"apart", "app: noisy", `affinity: {podAntiAffinity: {REQUIRED: [{topologyKey: HOST, labelSelector: {matchLabels: {app: web}}}]}}`,
		`1 node(s) didn't match pod anti-affinity rules, 1 node(s) didn't satisfy existing pods anti-affinity rules, OTHERS.` + crowdedOnTwo,
	},
	{
		"other-track", "track: new", `affinity: {podAntiAffinity: {REQUIRED: [
			{topologyKey: HOST, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [track]},
			{topologyKey: HOST, namespaces: [other], labelSelector: {}}]}}`, "node-1",
	},
	{"shy", "", `affinity: {podAntiAffinity: {PREFERRED: [{weight: 1, podAffinityTerm: {topologyKey: HOST, labelSelector: {matchLabels: {app: web}}}}]}}`, "node-2"},

	{
		"skew", "app: web", `nodeSelector: {HOST: node-1}, topologySpreadConstraints: [{topologyKey: ZONE, nodeAffinityPolicy: Ignore, ` + spreadWeb + `}]`,
		`1 SELECTOR, 1 node(s) didn't match pod topology spread constraints, OTHERS.` + crowdedOnOne,
	},
	{
		"min-domains", "app: web", `nodeSelector: {HOST: node-1}, topologySpreadConstraints: [{topologyKey: ZONE, minDomains: 2, ` + spreadWeb + `}]`,
		`1 SELECTOR, 1 node(s) didn't match pod topology spread constraints, OTHERS.` + crowdedOnOne,
	},
	{
		"one-domain", "app: web, track: a", `nodeSelector: {HOST: node-1}, topologySpreadConstraints: [{topologyKey: ZONE, ` + spreadWeb + `}]`,
		"node-1",
	},
	{
		"own-track", "app: web, track: b", `nodeSelector: {HOST: node-1},
			topologySpreadConstraints: [{topologyKey: ZONE, minDomains: 2, matchLabelKeys: [track], ` + spreadWeb + `}]`, "node-1",
	},
	{
		"no-rack", "", `topologySpreadConstraints: [{topologyKey: rack, ` + spreadWeb + `}]`,
		`OTHERS, 2 node(s) didn't match pod topology spread constraints (missing required label).` + hopeless,
	},
	{"anyway", "", `topologySpreadConstraints: [{topologyKey: HOST, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}]`, "node-2"},

	{"no-claim", "", mounts("none"), `persistentvolumeclaim "none" not found. not found`},
	{"classless", "", mounts("classless"), unboundClaims},
	{"picky", "", mounts("picky"), unboundClaims},
	{"local", "", mounts("local"), "node-2"},
	{"no-local", "", mounts("shared"), `OTHERS, 2 node(s) didn't find available persistent volumes to bind.` + hopeless},
	{"in-b", "", mounts("in-b"), "node-2"},
	{"in-c", "", mounts("in-c"), `OTHERS, 2 node(s) didn't match PersistentVolume's node affinity.` + hopeless},
	{"follows", "", mounts("late"), "node-1"},
	{"labelled", "", mounts("labelled"), `OTHERS, 2 node(s) had no available volume zone.` + hopeless},
	{
		"only", "", mounts("only"),
		`OTHERS, 2 node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod.` + crowdedOnTwo,
	},
	{"ephemeral", "", `nodeSelector: {HOST: node-2}, ` + ephemeralVolume, "node-2"},
	{"foreign", "", ephemeralVolume, `PVC default/foreign-v was not created for pod default/foreign (pod is not owner). not found`},
}

// claimEvents holds what is said of each claim of the scenery that stays unbound.
var claimEvents = map[string]string{
	"unused":    "Normal WaitForFirstConsumer waiting for first consumer to be created before binding",
	"small":     `Warning VolumeMismatch Cannot bind to requested volume "small": requested PV is too small`,
	"picky":     "Normal FailedBinding no persistent volumes available for this claim and no storage class is set",
	"classless": `Warning ProvisioningFailed storageclass.storage.k8s.io "none" not found`,
	"by-hand":   "Warning ProvisioningFailed no volume plugin matched name: kubernetes.io/no-provisioner",
}

func fromYAML(text string) string {
	return string(must(yaml.YAMLToJSON([]byte(shorthand.Replace(strings.ReplaceAll(text, "\t", " "))))))
}

func creation(k *kind.Kind, text string, patches ...string) sim.Request {
	o := decode(k, []byte(fromYAML(text)), patches...)
	if k.Namespaced {
		o.SetNamespace(cmp.Or(o.GetNamespace(), corev1.NamespaceDefault))
	}
	return sim.Write(sim.VerbCreate, o)
}

func nodePatch(name, spec string) sim.Request {
	return patchOf(kind.Node, name, types.MergePatchType, "{spec: {"+spec+"}}")
}

func checkPlacements(t *testing.T, w *sim.World, events func() []corev1.Event) {
	defer w.Close()
	c := startCluster(w, 4)
	requests := []sim.Request{
		nodePatch("node-3", "taints: [{key: dedicated, effect: NoSchedule}]"),
		// The taint is what the node controller would add.
		nodePatch("node-4", "unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]"),
	}
	for _, text := range scenery {
		name, body, _ := strings.Cut(text, " ")
		requests = append(requests, creation(kind.Named(name), body))
	}
	c.apply(requests...)
	requests = nil
	for _, p := range placements {
		pod := fmt.Sprintf("{metadata: {name: %s, labels: {%s}}, spec: {containers: [{MAIN}]}}", p.name, p.labels)
		requests = append(requests, creation(kind.Pod, pod, fromYAML("{spec: {"+p.spec+"}}")))
	}
	c.apply(requests...)

	pod := func(name string) *corev1.Pod {
		return sim.Lookup[*corev1.Pod](w.Objects(), corev1.NamespaceDefault, name)
	}
	for _, p := range placements {
		got := strings.TrimPrefix(pod(p.name).Spec.NodeName+obstacleOf(pod(p.name)), "0/4 nodes are available: ")
		if want := shorthand.Replace(p.want); got != want {
			t.Errorf("pod %s:\n got %s\nwant %s", p.name, got, want)
		}
	}
	if pod("victim") != nil || pod("bystander") == nil {
		t.Error("preemption must take the one pod that is in the way")
	}
	said := map[string]bool{}
	for _, e := range events() {
		said[fmt.Sprint(e.InvolvedObject.Name, " ", e.Type, " ", e.Reason, " ", e.Message)] = true
	}
	wanted := []string{"gpu Warning FailedScheduling " + obstacleOf(pod("gpu"))}
	for claim, event := range claimEvents {
		wanted = append(wanted, claim+" "+event)
	}
	for _, event := range wanted {
		if !said[event] {
			t.Errorf("no Event %q", event)
		}
	}
}

func obstacleOf(pod *corev1.Pod) string {
	if scheduled := kind.PodCondition(pod, corev1.PodScheduled); scheduled != nil {
		return scheduled.Message
	}
	return ""
}

func TestPodsArePlacedOrToldWhyNot(t *testing.T) {
	for seed := range uint64(5) {
		w := sim.New(sim.Options{Seed: seed})
		checkPlacements(t, w, func() (events []corev1.Event) {
			for _, e := range sim.Only[*corev1.Event](w.Objects().List(kind.Event)) {
				events = append(events, *e)
			}
			return events
		})
	}
}

func TestTheRealSchedulerPlacesPodsAlike_Long(t *testing.T) {
	server := realtest.Server(t, envtest.Options{ControlPlane: true})
	w, err := server.NewWorld(sim.Options{})
	realtest.Require(t, err)
	// The world is not shown the Normal Events of the real components.
	checkPlacements(t, w, func() []corev1.Event {
		events := kubernetes.NewForConfigOrDie(server.Config()).CoreV1().Events(corev1.NamespaceDefault)
		return must(events.List(t.Context(), metav1.ListOptions{})).Items
	})
}
