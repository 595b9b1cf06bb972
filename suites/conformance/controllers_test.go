package conformance

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/suites/internal/realtest"
)

const operationsPerSequence = 5

// workloads holds the forms that each kind starts in, and the patches that are then made to it.
var workloads = []struct {
	kind           *kind.Kind
	forms, patches []string
}{
	{
		kind.StatefulSet,
		[]string{`{}`, `{"serviceName":"w"}`, `{"podManagementPolicy":"Parallel"}`, `{"volumeClaimTemplates":[{"metadata":{"name":"data"},"spec":` + claim + `}]}`, `{"replicas":3}`, `{"updateStrategy":{"type":"OnDelete"}}`},
		[]string{`{"replicas":0}`, `{"replicas":1}`, `{"replicas":3}`, `{"updateStrategy":{"type":"RollingUpdate","rollingUpdate":{"partition":1}}}`},
	},
	{
		kind.Deployment,
		[]string{`{}`, `{"strategy":{"type":"Recreate"}}`, `{"replicas":3}`, `{"revisionHistoryLimit":0}`},
		[]string{`{"replicas":0}`, `{"replicas":1}`, `{"replicas":3}`},
	},
	{
		kind.DaemonSet,
		[]string{`{}`, `{"updateStrategy":{"type":"OnDelete"}}`},
		[]string{`{"template":{"spec":{"nodeSelector":{"kubernetes.io/hostname":"node-1"}}}}`, `{"template":{"spec":{"nodeSelector":null}}}`},
	},
}

// The forms of what stands beside each workload.
var (
	serviceForms = inSpec(`{}`, `{"clusterIP":"None"}`, `{"clusterIP":"None","ports":null}`, `{"publishNotReadyAddresses":true}`,
		`{"ports":[{"name":"a","port":80,"targetPort":8080},{"name":"b","port":81,"targetPort":"unknown"}]}`)
	budgetForms = inSpec(`{"minAvailable":1}`, `{"minAvailable":"50%"}`, `{"maxUnavailable":1}`, `{"maxUnavailable":"50%"}`)
)

// testCluster is a whole cluster, and what has happened to its pods since the last operation.
type testCluster struct {
	*sim.World
	podEvents []string
	// placed says that it is compared which node each pod is on.
	placed bool
}

func startCluster(w *sim.World, nodes int) *testCluster {
	c := &testCluster{World: w}
	must(cluster.StartWithNodes(w, nodes)).EndJobs(endByImage)
	w.Observe(func(e sim.Event) {
		if change, ok := e.Fact.(sim.Change); ok && change.Kind == kind.Pod && change.Op == sim.Added {
			c.podEvents = append(c.podEvents, "+"+change.Object().GetName())
		} else if ok && change.Kind == kind.Pod && change.BeginsDeletion() {
			c.podEvents = append(c.podEvents, "-"+change.Object().GetName())
		}
	})
	return c
}

// surround creates a Service and a disruption budget for the pods to come.
func (c *testCluster) surround(d *dice) (description string) {
	const named = `{"metadata":{"name":"w","namespace":"default","labels":{"tier":"front"}}}`
	service, budget := pick(d, serviceForms...), pick(d, budgetForms...)
	c.apply(sim.Write(sim.VerbCreate, decode(kind.Service, []byte(`{"spec":{"selector":{"app":"a"},"ports":[{"port":80}]}}`), named, service)),
		sim.Write(sim.VerbCreate, decode(kind.DisruptionBudget, []byte(`{"spec":{"selector":{"matchLabels":{"app":"a"}}}}`), named, budget)))
	return "beside " + service + " " + budget
}

// apply sends requests, and lets the cluster settle after them.
func (c *testCluster) apply(requests ...sim.Request) {
	c.podEvents = nil
	for _, r := range requests {
		must(c.Do(tester, r))
	}
	if !c.Settle(time.Minute, time.Hour) {
		panic(fmt.Sprint("the cluster did not settle: ", c.Err()))
	}
}

// operate draws an operation from the cluster's own state, and applies it.
func (c *testCluster) operate(d *dice, which int) (description string, ordered bool) {
	if which == len(workloads) {
		return c.operateOnJob(d), false
	}
	w := workloads[which]
	r := sim.Request{Kind: w.kind, Namespace: metav1.NamespaceDefault, Name: "w"}
	current := c.Objects().Get(r.Key())
	pods := c.Objects().List(kind.Pod)
	claims := sim.Only[*corev1.PersistentVolumeClaim](c.Objects().List(kind.Claim))
	switch operation := pick(d, "patch", "patch", "patch", "image", "image", "image", "kill", "delete"); {
	case current == nil:
		forms := inSpec(pick(d, w.forms...), pick(d, w.forms...), `{"template":{"spec":{"terminationGracePeriodSeconds":5}}}`)
		r.Verb, r.Object = sim.VerbCreate, decode(w.kind, []byte(`{"metadata":{"name":"w"},"spec":{`+workload+`}}`), forms...)
		description = strings.Join(forms[:2], " ")
	case len(claims) > 0 && pick(d, true, false, false):
		larger := pick(d, claims...).DeepCopy()
		larger.Spec.Resources.Requests[corev1.ResourceStorage] = *resource.NewQuantity(2*larger.Spec.Resources.Requests.Storage().Value(), resource.BinarySI)
		r, description = sim.Write(sim.VerbUpdate, larger), larger.Name+" to twice its size"
	case operation == "delete":
		r.Verb = sim.VerbDelete
		r.Delete.PropagationPolicy = new(pick(d, metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan))
		description = string(*r.Delete.PropagationPolicy)
	case operation == "kill" && len(pods) > 0:
		// Random suffixes must not decide which pod it is.
		slices.SortStableFunc(pods, func(a, b kind.Object) int { return strings.Compare(placeOf(a.(*corev1.Pod)), placeOf(b.(*corev1.Pod))) })
		r = sim.Deletion(pods[0])
	default:
		patch := pick(d, w.patches...)
		if operation != "patch" {
			patch = `{"template":{"spec":{"containers":[{"name":"main","image":"app:` + pick(d, "1", "2", "3") + `"}]}}}`
		}
		r.Verb, r.PatchType, r.Patch = sim.VerbPatch, types.MergePatchType, []byte(inSpec(patch)[0])
		description = patch
	}
	c.apply(r)
	// Kubernetes promises an order for an ordered StatefulSet, until the garbage collector takes over.
	set, isSet := c.Objects().Get(sim.Key{Kind: kind.StatefulSet, Namespace: r.Namespace, Name: "w"}).(*appsv1.StatefulSet)
	return fmt.Sprint(r.Verb, " ", r.Kind, " ", description), isSet && set.Spec.PodManagementPolicy == appsv1.OrderedReadyPodManagement
}

// placeOf returns what tells a pod from its siblings, if anything does.
func placeOf(pod *corev1.Pod) string {
	switch {
	case pod.Spec.Hostname != "":
		return pod.Spec.Hostname
	case pod.Labels["pod-template-generation"] != "":
		return pod.Spec.NodeName
	}
	return ""
}

var (
	// Where a pod lands, and so its address, is the scheduler's free choice.
	madeUpSettled = regexp.MustCompile(`(?i)uid$|resourceVersion$|Time(stamp)?$|At$|timeAdded$|IP$|\.ip$|nodeName$|hash$|(current|update)Revision$|volumeName$|volumeHandle$|containerID$|ca\.crt$|io/description$|\.zone$|addresses\[0\]$|clusterIPs\[0\]$`)
	hashedNames   = regexp.MustCompile(`[nN]ame$|message$`)
	// A reason is that of the last attempt, whenever that was. Fresh ones are compared by freshObstacle.
	staleMessages = regexp.MustCompile(`\.conditions\[\d+\]\.message$`)
	staleReasons  = regexp.MustCompile(`nodes are available: .*`)
	hashInName    = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5,10}\b|pvc-.*`)
)

// settled returns the cluster's objects, each under a name that both clusters give it.
func (c *testCluster) settled() fields {
	all, counts := fields{}, map[string]int{}
	for _, o := range c.Objects().List(nil) {
		name := o.GetName()
		switch o := o.(type) {
		case *corev1.Pod:
			name = fmt.Sprint(placeOf(o), o.Spec.Containers[0].Image, o.Status.Phase, len(o.OwnerReferences))
			if c.placed {
				name = seatOf(o)
			}
		case *corev1.Event:
			continue // The real components record many more.
		case *discoveryv1.EndpointSlice:
			name = fmt.Sprint(o.GenerateName, counts[o.GenerateName])
			counts[o.GenerateName]++
			all.add("endpointslice/"+name, comparableSlice(o))
			continue
		case *appsv1.Deployment:
			// Conditions are a set.
			o = o.DeepCopy()
			slices.SortFunc(o.Status.Conditions, func(a, b appsv1.DeploymentCondition) int { return strings.Compare(string(a.Type), string(b.Type)) })
			all.add("deployment/"+name, o)
			continue
		case *appsv1.ReplicaSet:
			name = o.Spec.Template.Spec.Containers[0].Image
		case *appsv1.ControllerRevision:
			name = fmt.Sprint(o.Revision)
		case *corev1.PersistentVolume:
			name = o.Spec.ClaimRef.Name
		}
		name = kind.Of(o).String() + "/" + name
		counts[name]++
		all.add(fmt.Sprintf("%s[%d]", name, counts[name]), o)
	}
	all.hide(madeUpSettled, regexp.MustCompile(`(?s).+`))
	all.hide(hashedNames, hashInName)
	// matchLabelKeys copies a pod's hash into its selectors.
	for path, key := range all {
		if expression, isKey := strings.CutSuffix(path, ".key"); isKey && key == appsv1.DefaultDeploymentUniqueLabelKey {
			all[expression+".values[0]"] = "*"
		}
	}
	all.hide(staleMessages, staleReasons)
	return all
}

// comparableSlice drops the two records of how the real controller happened to batch its writes. Endpoints are a set.
func comparableSlice(slice *discoveryv1.EndpointSlice) *discoveryv1.EndpointSlice {
	slice = slice.DeepCopy()
	slice.Generation = 0
	delete(slice.Annotations, corev1.EndpointsLastChangeTriggerTime)
	slices.SortFunc(slice.Endpoints, func(a, b discoveryv1.Endpoint) int { return strings.Compare(a.TargetRef.Name, b.TargetRef.Name) })
	return slice
}

func TestControllersAgreeWithTheControlPlane_Long(t *testing.T) {
	seen := reporter{}
	sequences := rapid.SliceOfN(diceRolls, operationsPerSequence+1, operationsPerSequence+1)
	for seed := *firstSeed; seed < *firstSeed+*sequenceCount; seed++ {
		w, err := realtest.Server(t, envtest.Options{ControlPlane: true}).NewWorld(sim.Options{Seed: uint64(seed)})
		realtest.Require(t, err)
		rolls := sequences.Example(seed)
		// The seeds take turns: each workload, a Job, and then each workload with rules for its placement.
		var story, differences []string
		if which := seed % (2*len(workloads) + 1); which <= len(workloads) {
			story, differences = compareWorkload(w, uint64(seed), which, rolls)
		} else {
			story, differences = comparePlacement(t, w, uint64(seed), which-len(workloads)-1, rolls)
		}
		w.Close()
		t.Log("compared seed", seed)
		if len(differences) > 0 {
			seen.report(t, fmt.Sprint("seed ", seed, "\n", strings.Join(story, "\n")), differences)
		}
	}
}

func compareWorkload(w *sim.World, seed uint64, which int, rolls [][]uint64) (story, differences []string) {
	simulated, actual := startCluster(sim.New(sim.Options{Seed: seed}), 2), startCluster(w, 2)
	defer simulated.Close()
	story = append(story, simulated.surround(diceOf(rolls[0])))
	actual.surround(diceOf(rolls[0]))
	for _, roll := range rolls[1:] {
		description, ordered := simulated.operate(diceOf(roll), which)
		actual.operate(diceOf(roll), which)
		story = append(story, description)
		ours, theirs := simulated.settled(), actual.settled()
		if ordered {
			ours["order of pods"] = strings.Join(simulated.podEvents, " ")
			theirs["order of pods"] = strings.Join(actual.podEvents, " ")
		}
		if differences = ours.differences(theirs); len(differences) > 0 {
			break
		}
	}
	return story, differences
}

func diceOf(roll []uint64) *dice { return new(dice(slices.Clone(roll))) }
