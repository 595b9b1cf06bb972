package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Where a pod goes is the scheduler's free choice, and all that follows depends on it. So such a sequence is played on
// the real cluster first. Then the simulated one is searched for a run that makes the same choices, and the objects of
// that run are compared.
const (
	seedsTried   = 12
	choicesTried = 40
	// nearMisses bounds the runs that have the right seats and differ in something else.
	nearMisses = 3
)

// luck names the streams of chance that decide where pods go.
var luck = []string{
	"placement", "scheduler", "replicaset-controller", "deployment-controller", "statefulset-controller", "daemonset-controller",
	"batch/w", "spare pods",
}

const ownPods = "labelSelector: {matchLabels: {app: a}}"

// placementRules are parts of a pod spec. node-1 and node-3 are in rack a. node-2 is in rack b, and has a pod app=db.
var placementRules = []string{
	`affinity: {podAntiAffinity: {REQUIRED: [{topologyKey: HOST, ` + ownPods + `}]}}`,
	`affinity: {podAntiAffinity: {REQUIRED: [{topologyKey: rack, ` + ownPods + `}]}}`,
	`affinity: {podAntiAffinity: {REQUIRED: [{topologyKey: HOST, matchLabelKeys: [pod-template-hash], ` + ownPods + `}]}}`,
	`affinity: {podAntiAffinity: {REQUIRED: [{topologyKey: ZONE, labelSelector: {matchLabels: {app: db}}}]}}`,
	`affinity: {podAffinity: {REQUIRED: [{topologyKey: rack, ` + ownPods + `}]}}`,
	`affinity: {podAffinity: {REQUIRED: [{topologyKey: rack, labelSelector: {matchLabels: {app: db}}}]}}`,
	`affinity: {nodeAffinity: {REQUIRED: {nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: In, values: [a]}]}]}}}`,
	`affinity: {nodeAffinity: {PREFERRED: [{weight: 1, preference: {matchExpressions: [{key: rack, operator: In, values: [b]}]}}]}}`,
	`topologySpreadConstraints: [{topologyKey: ZONE, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, ` + ownPods + `}]`,
	`topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, minDomains: 3, whenUnsatisfiable: DoNotSchedule, ` + ownPods + `}]`,
	`topologySpreadConstraints: [{topologyKey: HOST, maxSkew: 1, nodeTaintsPolicy: Honor, whenUnsatisfiable: DoNotSchedule, ` + ownPods + `}]`,
	`tolerations: [{key: dedicated, operator: Exists}]`,
	`tolerations: [{key: dedicated, operator: Exists, effect: NoSchedule}]`,
	`containers: [{MAIN, ports: [{containerPort: 80, hostPort: 80}]}]`,
	`containers: [{MAIN, resources: {requests: {cpu: 40}}}]`,
	`containers: [{MAIN, resources: {requests: {cpu: 1, memory: 100Gi}}}]`,
}

// placedForms holds the forms of each of workloads.
var placedForms = [][]string{
	{
		`replicas: 2`, `replicas: 3`, `replicas: 4, podManagementPolicy: Parallel`,
		`replicas: 2, volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: late, RWO, SIZE}}]`,
	},
	{`replicas: 1`, `replicas: 2`, `replicas: 3`, `replicas: 4`, `replicas: 3, strategy: {type: Recreate}`},
	{``, `updateStrategy: {rollingUpdate: {maxUnavailable: 3}}`, `updateStrategy: {rollingUpdate: {maxSurge: 3, maxUnavailable: 0}}`},
}

var quotas = kind.Named("resourcequota")

func patchOf(k *kind.Kind, name string, format types.PatchType, patch string) sim.Request {
	r := sim.Request{Verb: sim.VerbPatch, Kind: k, Name: name, PatchType: format, Patch: []byte(fromYAML(patch))}
	if k.Namespaced {
		r.Namespace = metav1.NamespaceDefault
	}
	return r
}

// startRacks returns a cluster on which a sequence can begin.
func startRacks(w *sim.World, roll []uint64) (c *testCluster, description string) {
	c = startCluster(w, 3)
	c.placed = true
	for i, rack := range []string{"a", "b", "a"} {
		must(c.Do(tester, patchOf(kind.Node, fmt.Sprint("node-", i+1), types.MergePatchType, "{metadata: {labels: {rack: "+rack+"}}}")))
	}
	must(c.Do(tester, creation(kind.StorageClass, `{metadata: {name: late}, provisioner: example.com, volumeBindingMode: WaitForFirstConsumer}`)))
	must(c.Do(tester, creation(kind.Pod, `{metadata: {name: db, labels: {app: db}},
		spec: {nodeName: node-2, tolerations: [{operator: Exists}], containers: [{MAIN}]}}`)))
	return c, c.surround(diceOf(roll))
}

// seatOf names a pod by all that tells it from its siblings.
func seatOf(pod *corev1.Pod) string {
	node := pod.Spec.NodeName
	if node == "" && pod.Labels["pod-template-generation"] != "" {
		node = "for " + pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0]
	}
	return fmt.Sprintf("%s%s(%s)@%s", pod.Labels["app"], pod.Spec.Hostname, pod.Spec.Containers[0].Image, node)
}

func (c *testCluster) podsBySeat() []*corev1.Pod {
	pods := sim.Only[*corev1.Pod](c.Objects().List(kind.Pod))
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(seatOf(a), seatOf(b)) })
	return pods
}

func (c *testCluster) seats() string {
	var seats []string
	for _, pod := range c.podsBySeat() {
		seats = append(seats, seatOf(pod))
	}
	return strings.Join(seats, " ")
}

// operateOnPlaces draws an operation and applies it. answers holds what the server said to it, if it may refuse.
func (c *testCluster) operateOnPlaces(d *dice, which int) (description, answers string) {
	k, node := workloads[which].kind, pick(d, "node-1", "node-2", "node-3")
	operation := pick(d, "image", "image", "scale", "scale", "taint", "taint", "drain", "drain", "drain", "relabel", "quota", "quota", "restore")
	switch {
	case c.Objects().Count(k) == 0:
		forms := []string{"{spec: {" + pick(d, placedForms[which]...) + "}}"}
		for _, rule := range []string{pick(d, placementRules...), pick(d, placementRules...), "terminationGracePeriodSeconds: 5"} {
			forms = append(forms, "{spec: {template: {spec: {"+rule+"}}}}")
		}
		description = "create " + k.String() + " " + strings.Join(forms[:3], " ")
		for i := range forms {
			forms[i] = fromYAML(forms[i])
		}
		c.apply(creation(k, `{"metadata":{"name":"w"},"spec":{`+workload+`}}`, forms...))
	case operation == "drain":
		description, answers = "drain "+node, c.drain(node)
	default:
		r := c.changeOfPlaces(d, operation, k, node)
		description = fmt.Sprint(r, " ", string(r.Patch))
		if quota, ok := r.Object.(*corev1.ResourceQuota); ok {
			description += string(must(json.Marshal(quota.Spec)))
		}
		c.apply(r)
		if (k == kind.DaemonSet && r.Kind == kind.Node) || (k == kind.StatefulSet && operation == "scale") {
			c.refresh(k, kind.Pod, kind.DisruptionBudget)
		}
	}
	return description, answers
}

// refresh has the objects of some kinds synced. The real controllers leave a DaemonSet's or a budget's counts stale
// after a change that neither adds nor removes a pod.
func (c *testCluster) refresh(kinds ...*kind.Kind) {
	var touches []sim.Request
	for _, k := range kinds {
		for _, o := range c.Objects().List(k) {
			for _, value := range []string{"now", "null"} {
				patch := "{metadata: {annotations: {sync: " + value + "}}}"
				touches = append(touches, patchOf(k, o.GetName(), types.MergePatchType, patch))
			}
		}
	}
	c.apply(touches...)
}

func (c *testCluster) changeOfPlaces(d *dice, operation string, k *kind.Kind, node string) sim.Request {
	switch {
	case operation == "scale" && k != kind.DaemonSet:
		return patchOf(k, "w", types.MergePatchType, "{spec: {replicas: "+pick(d, "1", "2", "3", "4", "5")+"}}")
	case operation == "taint":
		taints := sim.Lookup[*corev1.Node](c.Objects(), "", node).Spec.Taints
		taints = slices.DeleteFunc(slices.Clone(taints), func(t corev1.Taint) bool { return t.Key == "dedicated" })
		taints = slices.Insert(taints, 0, corev1.Taint{Key: "dedicated", Effect: pick(d, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute)})
		return nodePatch(node, "taints: "+string(must(json.Marshal(taints))))
	case operation == "restore":
		for _, n := range sim.Only[*corev1.Node](c.Objects().List(kind.Node)) {
			if len(n.Spec.Taints) > 0 || n.Spec.Unschedulable {
				node = n.Name
			}
		}
		return nodePatch(node, "unschedulable: null, taints: null")
	case operation == "relabel":
		return patchOf(kind.Node, node, types.MergePatchType, "{metadata: {labels: {rack: "+pick(d, "a", "b", "c", "null")+"}}}")
	case operation == "quota" && c.Objects().Count(quotas) == 0:
		return creation(quotas, "{metadata: {name: w}, spec: {hard: {pods: "+pick(d, "2", "3", "4", "5")+"}}}")
	case operation == "quota":
		return patchOf(quotas, "w", types.MergePatchType, "{spec: {hard: {pods: "+pick(d, "3", "5", "20")+"}}}")
	}
	image := "app:" + pick(d, "2", "3")
	return patchOf(k, "w", types.StrategicMergePatchType, `{spec: {template: {spec: {containers: [{name: main, image: "`+image+`"}]}}}}`)
}

// drain cordons a node, and tries once to evict each of the workload's pods from it.
func (c *testCluster) drain(node string) (answers string) {
	c.apply(nodePatch(node, "unschedulable: true"))
	for _, pod := range c.podsBySeat() {
		if pod.Spec.NodeName != node || pod.Labels["app"] != "a" {
			continue
		}
		_, err := c.Do(tester, sim.Request{
			Verb: sim.VerbCreate, Kind: kind.Pod, Namespace: pod.Namespace, Name: pod.Name, Subresource: "eviction",
			Object: &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}},
		})
		answers += fmt.Sprintf("%s:%s ", seatOf(pod), apierrors.ReasonForError(err))
	}
	c.apply()
	return answers
}

// freshObstacle returns why a copy of the first waiting pod finds no node. The pod's own reason may be stale.
func (c *testCluster) freshObstacle() string {
	pods := c.podsBySeat()
	i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" })
	if i < 0 {
		return ""
	}
	// With a controller, it is not adopted.
	owner := metav1.NewControllerRef(c.Objects().List(kind.Service)[0], kind.Service.GroupVersionKind)
	probe := &corev1.Pod{Spec: *pods[i].Spec.DeepCopy(), ObjectMeta: metav1.ObjectMeta{
		Namespace: metav1.NamespaceDefault, Name: "probe", Labels: maps.Clone(pods[i].Labels),
		OwnerReferences: []metav1.OwnerReference{*owner},
	}}
	// The server has merged these into the selectors.
	if a := probe.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].MatchLabelKeys = nil
	}
	if _, err := c.Do(tester, sim.Write(sim.VerbCreate, probe)); err != nil {
		return err.Error()
	}
	for range 100 {
		probe = sim.Lookup[*corev1.Pod](c.Objects(), probe.Namespace, probe.Name)
		if kind.PodCondition(probe, corev1.PodScheduled) != nil {
			break
		}
		c.RunFor(time.Minute)
	}
	c.apply(sim.Deletion(probe))
	return probe.Spec.NodeName + obstacleOf(probe)
}

func (c *testCluster) awaitsCompanions() bool {
	return slices.ContainsFunc(c.podsBySeat(), func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName == "" && strings.Contains(obstacleOf(pod), "didn't match pod affinity rules")
	})
}

// outcome is how a cluster stood after an operation.
type outcome struct {
	seats, answers, obstacle string
	objects                  fields
}

func (o outcome) fields() fields {
	all := fields{"(answers)": o.answers, "(obstacle)": o.obstacle, "(seats)": o.seats}
	maps.Copy(all, o.objects)
	return all
}

// rehearsal is a run of the simulated cluster. choices holds a number for each operation, which varies its luck.
type rehearsal struct {
	seed    uint64
	which   int
	rolls   [][]uint64
	choices []int
}

// play returns the outcome of the last operation that has a choice. It has no objects unless its seats are as wanted.
func (r rehearsal) play(wanted string) (last outcome) {
	c, _ := startRacks(sim.New(sim.Options{Seed: r.seed, NoDigest: true}), r.rolls[0])
	defer c.Close()
	for i, choice := range r.choices {
		// The real controllers' clock is decades ahead of the pods' dates, so to them all pods are about as old.
		c.RunFor(time.Duration(3)<<(bits.Len64(uint64(c.Now()))+1) - c.Now())
		for _, stream := range luck {
			for range 3 * choice {
				c.Rand(stream).IntN(2)
			}
		}
		_, last.answers = c.operateOnPlaces(diceOf(r.rolls[i+1]), r.which)
		last.seats = c.seats()
		if i == len(r.choices)-1 && last.seats == wanted {
			last.objects = c.settled()
		}
		last.obstacle = c.freshObstacle()
	}
	return last
}

// follow looks for choices that give the real outcomes, one by one. It returns how many it has matched, and how the
// nearest attempt at the next one differs.
func (r rehearsal) follow(actual []outcome) (matched int, differences []string) {
	for i, theirs := range actual {
		r.choices = append(r.choices, 0)
		differences = nil
		for choice, misses := 0, 0; choice < choicesTried && misses < nearMisses; choice++ {
			r.choices[i] = choice
			ours := r.play(theirs.seats)
			found := []string{fmt.Sprintf("seats: simulated %q, real %q", ours.seats, theirs.seats)}
			if ours.objects != nil {
				found = ours.fields().differences(theirs.fields())
				misses++
			}
			if differences == nil || ours.objects != nil {
				differences = found
			}
			if len(found) == 0 {
				break
			}
		}
		if len(differences) > 0 {
			return i, differences
		}
	}
	return len(actual), nil
}

func comparePlacement(t *testing.T, w *sim.World, seed uint64, which int, rolls [][]uint64) (story, differences []string) {
	c, description := startRacks(w, rolls[0])
	story = append(story, description)
	var actual []outcome
	for _, roll := range rolls[1:] {
		description, answers := c.operateOnPlaces(diceOf(roll), which)
		waits := c.awaitsCompanions()
		now := outcome{seats: c.seats(), answers: answers, objects: c.settled(), obstacle: c.freshObstacle()}
		// Once the last pod of its own kind has gone, a copy finds a node. The real scheduler tries the pod itself
		// again only after five minutes of real time.
		if waits && strings.HasPrefix(now.obstacle, "node-") {
			t.Logf("seed %d ends early: a pod waits for the real scheduler's periodic retry", seed)
			break
		}
		actual, story = append(actual, now), append(story, description+"\n    => "+answers+now.seats)
	}
	furthest := -1
	for attempt := range uint64(seedsTried) {
		matched, found := rehearsal{seed: seed*seedsTried + attempt, which: which, rolls: rolls}.follow(actual)
		if len(found) == 0 {
			return story, nil
		}
		if matched > furthest || (matched == furthest && strings.HasPrefix(differences[0], "seats")) {
			furthest, differences = matched, found
		}
	}
	return story[:furthest+2], differences
}
