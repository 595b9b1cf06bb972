package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	// richPod has what other fields refer to: volumes, a sidecar, a claim on a device.
	richPod = `"containers":[{"name":"a","image":"app:1"}],"initContainers":[{"name":"side","image":"app:1","restartPolicy":"Always"}],` +
		`"volumes":[{"name":"a"},{"name":"b","persistentVolumeClaim":{"claimName":"b"}}],"serviceAccountName":"a",` +
		`"resourceClaims":[{"name":"a","resourceClaimName":"a"}]`
	richTemplate = `"template":{"metadata":{"labels":{"app":"a"}},"spec":{` + richPod + `}}`
	richWorkload = `{"spec":{"selector":{"matchLabels":{"app":"a"}},` + richTemplate + `}}`
	richJob      = `{"spec":{"completionMode":"Indexed","completions":5,"template":{"spec":{"restartPolicy":"Never",` + richPod + `}}}}`
	richVolume   = `"accessModes":["ReadWriteOnce"],"capacity":{"storage":"1Gi"},"csi":{"driver":"a","volumeHandle":"a"}`
	anyNode      = `"nodeAffinity":{"required":{"nodeSelectorTerms":[{}]}}`
)

// origin is a valid object, from which a walk sets out.
type origin struct{ resource, object string }

var origins = []origin{
	{"pods", `{"metadata":{"labels":{"app":"a"}},"spec":{` + richPod + `}}`},
	{"services", `{"spec":{"selector":{"app":"a"},"ports":[{"name":"a","port":80}]}}`},
	{"deployments", richWorkload},
	{"persistentvolumeclaims", `{"spec":` + claim + `}`},
	{"statefulsets", richWorkload},
	{"persistentvolumes", `{"spec":{` + richVolume + `}}`},
	{"jobs", richJob},
	{"pods", `{"spec":{"schedulingGates":[{"name":"a"}],"hostNetwork":true,` + richPod + `}}`},
	{"services", `{"spec":{"type":"LoadBalancer","externalName":"a.example","ports":[{"name":"a","port":80}]}}`},
	{"daemonsets", richWorkload},
	{"resourcequotas", `{}`},
	{"cronjobs", `{"spec":{"schedule":"0 * * * *","jobTemplate":` + richJob + `}}`},
	{"validatingwebhookconfigurations", `{}`},
	{"pods", `{"spec":{"hostUsers":false,` + richPod + `}}`},
	{"services", `{"spec":{"clusterIP":"None"}}`},
	{"replicasets", richWorkload},
	{"limitranges", `{}`},
	{"persistentvolumes", `{"spec":{` + richVolume + `,` + anyNode + `}}`},
	{"podtemplates", `{` + richTemplate + `}`},
	{"nodes", `{}`},
	{"jobs", `{"spec":{"suspend":true,"template":{"spec":{"restartPolicy":"Never",` + richPod + `}}}}`},
	{"mutatingwebhookconfigurations", `{}`},
	{"priorityclasses", `{}`},
}

// classes are what a rich pod may name.
var classes = []origin{
	{"priorityclasses", `{"metadata":{"name":"a"},"value":7,"preemptionPolicy":"Never"}`},
	{"runtimeclasses", `{"metadata":{"name":"a"},"handler":"a"}`},
	{"runtimeclasses", `{"metadata":{"name":"b"},"handler":"b","overhead":{"podFixed":{"cpu":"1"}},` +
		`"scheduling":{"nodeSelector":{"app":"b"},"tolerations":[{"key":"own","operator":"Exists"}]}}`},
}

// walk builds a rich object edit by edit, and keeps the edits that the server accepts. So a refused request
// differs little from an accepted one, and no mistake hides behind another.
type walk struct {
	*sim.Rand
	kind *kind.Kind
	// fields holds the routes to each field of each struct, and own those that are special to the kind. A pod spec has
	// so many that the others would be edited too rarely.
	fields, own [][]route
	// draft is the last object that was accepted, as it was sent, and edited the one that is being tried.
	draft, edited kind.Object
	stored        bool
	sent          int
}

// fieldsOf groups the routes into a kind by the field that they end at.
func fieldsOf(k *kind.Kind) (all, own [][]route) {
	byField := map[string][]route{}
	for _, r := range routesOf(reflect.TypeOf(k.New()).Elem(), nil) {
		// Ephemeral containers are refused whatever they hold, so the types that they share are reached elsewhere.
		if !strings.Contains(r.String(), "EphemeralContainers.") || strings.HasPrefix(r.last().String(), "EphemeralContainer") {
			byField[r.last().String()] = append(byField[r.last().String()], r)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byField)) {
		way := byField[name][0].String()
		all = append(all, byField[name])
		ofPodSpec := slices.ContainsFunc(byField[name][0], func(s step) bool { return s.owner.Name() == "PodSpec" })
		if !ofPodSpec || (k == kind.Pod && !strings.Contains(way, "Volumes.") && !strings.Contains(way, "Ephemeral")) {
			own = append(own, byField[name])
		}
	}
	return all, own
}

func newWalk(seed int) *walk {
	from := origins[seed%len(origins)]
	w := &walk{Rand: sim.New(sim.Options{Seed: uint64(seed)}).Rand("walk"), kind: kind.Named(from.resource)}
	w.draft = decode(w.kind, []byte(from.object))
	w.fields, w.own = fieldsOf(w.kind)
	return w
}

// prepare creates what the walk's objects may refer to.
func (w *walk) prepare(world *sim.World) {
	for i := 0; i < len(classes) && w.kind == kind.Pod; i++ {
		must(world.Do(tester, sim.Write(sim.VerbCreate, decode(kind.Named(classes[i].resource), []byte(classes[i].object)))))
	}
}

// near returns a route to a field, and often to some of its neighbours too, since many rules are about two.
func (w *walk) near(field []route) (routes []route) {
	first := choose(w.Rand, field...)
	routes = []route{first}
	for range choose(w.Rand, 0, 0, 1, 1, 2) {
		var neighbours []route
		for _, s := range stepsOf(first.last().owner) {
			neighbours = append(neighbours, append(slices.Clip(first[:len(first)-1]), s))
		}
		routes = append(routes, choose(w.Rand, neighbours...))
	}
	return routes
}

// next returns a way to build the next request from a side's own state, and what to do if it is accepted.
func (w *walk) next() (build func(objects *sim.Cache) (sim.Request, string), accepted func()) {
	w.sent++
	routes, odd := w.near(choose(w.Rand, choose(w.Rand, w.fields, w.own)...)), w.IntN(5) < 2
	verb, dice := choose(w.Rand, "update", "update", "patch", "patch", "replace", "apply"), *w.Rand
	w.IntN(2) // The next request's dice differ.
	// Half of a walk is dry runs of a creation, and the rest changes one object. A stored webhook would be called.
	if w.sent < requestsPerSequence/2 || w.kind == kind.MutatingWebhooks || w.kind == kind.ValidatingWebhooks {
		verb = "try"
	} else if !w.stored {
		verb = "create"
	}
	key := sim.Key{Kind: w.kind, Name: "o"}
	if w.kind.Namespaced {
		key.Namespace = metav1.NamespaceDefault
	}
	build = func(objects *sim.Cache) (sim.Request, string) {
		before := w.draft
		if verb == "update" || verb == "patch" {
			before = objects.Get(key)
		}
		edited := before.DeepCopyObject().(kind.Object)
		w.edited = edited
		e := editor{Rand: new(dice)}
		for i, r := range routes {
			e.odd = odd && i == len(routes)-1
			e.edit(reflect.ValueOf(edited).Elem(), r)
		}
		edited.SetName(key.Name)
		edited.SetNamespace(key.Namespace)
		r := requestFor(verb, before, edited)
		shown := kind.ShallowCopy(edited)
		shown.SetManagedFields(nil)
		return r, fmt.Sprintf("%s %s, after edits of %v: %s", verb, key, routes, must(json.Marshal(shown)))
	}
	return build, func() {
		w.stored = verb != "try"
		if verb != "update" && verb != "patch" {
			w.draft = w.edited
		}
	}
}

// isUnanswerable recognises the objects on which the real server panics.
func (w *walk) isUnanswerable(objects *sim.Cache) bool {
	var job batchv1.JobSpec
	switch o := w.edited.(type) {
	case *corev1.Service:
		old, found := objects.Get(sim.KeyOf(o)).(*corev1.Service)
		losesAddress := found && old.Spec.ClusterIP != corev1.ClusterIPNone && o.Spec.ClusterIP == corev1.ClusterIPNone
		return losesAddress && (len(o.Spec.Selector) == 0 || len(o.Spec.IPFamilies) > 1)
	case *batchv1.Job:
		job = o.Spec
	case *batchv1.CronJob:
		job = o.Spec.JobTemplate.Spec
	}
	return job.SuccessPolicy != nil && job.Completions == nil
}

func requestFor(verb string, before, edited kind.Object) sim.Request {
	r := sim.Write(sim.VerbUpdate, edited.DeepCopyObject().(kind.Object))
	r.Manager = "first"
	switch verb {
	case "try", "create":
		r.Verb, r.DryRun = sim.VerbCreate, verb == "try"
	case "patch":
		r.Verb, r.Object, r.PatchType = sim.VerbPatch, nil, types.MergePatchType
		r.Patch = must(jsonpatch.CreateMergePatch(must(json.Marshal(before)), must(json.Marshal(edited))))
	case "apply":
		r.Verb, r.Object, r.PatchType, r.Force = sim.VerbPatch, nil, types.ApplyPatchType, true
		r.Patch = []byte(patchedJSON(string(must(json.Marshal(kind.Typed(edited)))), `{"status":null}`))
	}
	return r
}
