package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sfields "k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/suites/internal/realtest"
)

const requestsPerSequence = 40

// dice are drawn by rapid ahead of time, and read when a request is built, which needs the state by then.
type dice []uint64

var diceRolls = rapid.SliceOfN(rapid.Uint64(), 16, 16)

func pick[T any](d *dice, choices ...T) T {
	// rapid favours small numbers and bounds. Mixing each with the one before spreads them out.
	(*d)[0] = sim.DeriveSeed((*d)[0]+(*d)[1], "")
	*d = append((*d)[:1], append((*d)[2:], (*d)[1])...)
	return choices[(*d)[0]%uint64(len(choices))]
}

// side is one of the two servers.
type side struct {
	*sim.World
	changes []sim.Change
}

func newSide(w *sim.World) *side {
	s := &side{World: w}
	w.Observe(func(e sim.Event) { s.changes = append(s.changes, e.Fact.(sim.Change)) })
	return s
}

// bothSides returns the simulated server and the real one, with the same seed and the same namespaces.
func bothSides(t *testing.T, seed uint64) (simulated, actual *side) {
	w, err := realtest.Server(t, envtest.Options{}).NewWorld(sim.Options{Seed: seed})
	realtest.Require(t, err)
	simulated, actual = newSide(sim.New(sim.Options{Seed: seed})), newSide(w)
	realtest.Require(t, cluster.AttachMemory(simulated.World))
	for _, namespace := range w.Objects().List(kind.Namespace) {
		must(simulated.Do(tester, sim.Write(sim.VerbCreate, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace.GetName()}})))
	}
	return simulated, actual
}

var (
	madeUpPaths  = regexp.MustCompile(`clusterIP|odePort$|Time$`)
	madeUpValues = regexp.MustCompile(`^[\d.TZ:-]+$`)
	// The envtest backend does not translate the UID in a Job's generated labels.
	jobUIDPaths, anyUID = regexp.MustCompile(`controller-uid$`), regexp.MustCompile(`^[\da-f-]{36}$`)
	dryRunPaths         = regexp.MustCompile(`metadata\.uid$`)
)

// send returns all that a request leads to. UIDs, names, resource versions and the times in metadata need
// no normalising: both sides take them from the seed.
func (s *side) send(build func() sim.Request) (outcome fields, message string) {
	s.changes = nil
	r := build()
	response, err := s.Do(tester, r)
	outcome = fields{}
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		outcome["error"], message = fmt.Sprint(status.Status().Code, " ", status.Status().Reason), err.Error()
	} else if err != nil {
		panic(fmt.Sprintf("%s %s%s: %v", r, must(json.Marshal(r.Object)), r.Patch, err))
	}
	// Whether a deletion is answered with the object or with a status, clients look only at the error.
	if r.Verb != sim.VerbDelete {
		outcome.add("answer", response.Object)
		outcome.add("items", response.Items)
	}
	for i, c := range s.changes {
		outcome.add(fmt.Sprintf("event[%d].%s", i, c.Op), c.Object())
	}
	outcome.hide(jobUIDPaths, anyUID)
	if outcome.hide(madeUpPaths, madeUpValues); r.DryRun {
		outcome.hide(dryRunPaths, regexp.MustCompile(`.+`))
	}
	return outcome, message
}

func TestAPIAgreesWithEnvtest_Long(t *testing.T) {
	seen, outcomes := reporter{}, map[string]int{}
	sequences := rapid.SliceOfN(diceRolls, requestsPerSequence+1, requestsPerSequence+1)
	for seed := *firstSeed; seed < *firstSeed+*requestCount/requestsPerSequence; seed++ {
		simulated, actual := bothSides(t, uint64(seed))
		rolls := sequences.Example(seed)
		// A sequence stays with one kind, so that its requests meet. Now and then it touches a namespace.
		all := slices.Concat(shapes, customShapes)
		focus, story := all[seed%len(all)], []string{fmt.Sprint("seed ", seed)}
		for _, s := range []*side{simulated, actual} {
			if definition := definitions[focus.kind]; definition != "" {
				must(s.Do(tester, sim.Write(sim.VerbCreate, decode(kind.Definition, []byte(definition)))))
			}
		}
		// Half of the sequences apply. In the rest no object ever shows its managed fields.
		applies := seed/len(all)%2 == seed%len(all)%2
		for _, roll := range rolls[1:] {
			var text string
			build := func(s *side) func() sim.Request {
				return func() (r sim.Request) {
					r, text = draw(new(dice(slices.Clone(roll))), focus, s.Objects(), applies)
					return r
				}
			}
			ours, ourMessage := simulated.send(build(simulated))
			theirs, theirMessage := actual.send(build(actual))
			outcomes[theirs["error"]]++
			if actual.listsAManagerTwice() {
				break
			}
			if differences := ours.differences(theirs); len(differences) > 0 {
				seen.report(t, strings.Join(append(story, text), "\n"), append(differences, "simulated: "+ourMessage, "real: "+theirMessage))
				break
			}
			if len(simulated.changes) > 0 {
				story = append(story, text)
			}
		}
		simulated.Close()
		actual.Close()
	}
	t.Logf("outcomes: %v", outcomes)
	for _, outcome := range []string{"", "400 BadRequest", "404 NotFound", "409 AlreadyExists", "409 Conflict", "422 Invalid"} {
		if outcomes[outcome] == 0 {
			t.Errorf("no request ended in %q", outcome)
		}
	}
}

func patchedJSON(document string, patches ...string) string {
	for _, patch := range patches {
		document = string(must(jsonpatch.MergePatch([]byte(document), []byte(patch))))
	}
	return document
}

func scalable(k *kind.Kind) bool { return k == widgets || kind.Replicas(k.New()) != nil }

func decode(k *kind.Kind, document []byte, patches ...string) kind.Object {
	o := k.New()
	if err := json.Unmarshal([]byte(patchedJSON(string(document), patches...)), o); err != nil {
		panic(err)
	}
	return o
}

// draw builds a request from one side's own state, since a client would send back the addresses that it was given.
func draw(d *dice, s shape, objects *sim.Cache, applies bool) (sim.Request, string) {
	if pick(d, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1) == 1 && s.kind.Namespaced {
		s = shapes[0]
	}
	r := sim.Request{Kind: s.kind, Name: pick(d, "a", "a", "a", "b"), DryRun: pick(d, false, false, false, false, false, false, false, false, false, true)}
	if s.kind.Namespaced {
		r.Namespace = pick(d, "default", "default", "default", "default", "default", "default", "default", "a")
	}
	r.APIVersion = s.kind.GroupVersion().String()
	if r.Manager = pick(d, "first", "second"); s.kind.IsCustom() {
		r.APIVersion, r.Strict = pick(d, apiVersions[s.kind]...), pick(d, false, false, false, true)
	}
	change := func() string {
		return pick(d, pick(d, metadataChanges, append(s.changes, `{}`), append(s.changes, `{}`))...)
	}
	named := fmt.Sprintf(`{"metadata":{"name":%q}}`, r.Name)
	current, verbs := []byte(s.valid), []string{"create", "create", "create", "create", "create", "update", "patch", "delete", "get"}
	if o := objects.Get(r.Key()); o != nil {
		if current = must(json.Marshal(o)); s.kind.IsCustom() {
			current = []byte(patchedJSON(string(current), `{"apiVersion":"`+r.APIVersion+`"}`))
		}
		verbs = []string{"create", "update", "update", "update", "patch", "patch", "patch", "patch", "delete", "delete", "get", "list", "status", "other"}
	}
	precondition := func() string {
		return pick(d, `{}`, `{}`, `{}`, `{}`, `{"metadata":{"resourceVersion":null}}`, `{"metadata":{"resourceVersion":"1"}}`, `{"metadata":{"uid":"other"}}`)
	}
	if applies {
		verbs = append(verbs, slices.Repeat([]string{"apply"}, len(verbs)/2)...)
	}
	var patches []string
	switch verb := pick(d, verbs...); {
	case verb == "create":
		r.Verb, patches = sim.VerbCreate, []string{pick(d, named, named, named, named, named, named, named, `{"metadata":{"generateName":"g-"}}`, `{"metadata":{"name":"No_Good"}}`, `{}`), pick(d, `{}`, change())}
		r.Object = decode(s.kind, []byte(s.valid), patches...)
		// The real server tries every free address for a Service with no name, and so does not answer in time.
		if r.Kind == kind.Service && r.Object.GetName()+r.Object.GetGenerateName() == "" {
			r.Object.SetName("-")
		}
		r.Name = r.Object.GetName()
	case verb == "update":
		r.Verb, patches = sim.VerbUpdate, []string{pick(d, named, named, named, named, named, named, named, `{"metadata":{"name":"c"}}`), change(), precondition()}
		r.Object = decode(s.kind, current, patches...)
	case verb == "patch":
		r.Verb, r.PatchType = sim.VerbPatch, pick(d, types.MergePatchType, types.MergePatchType, types.StrategicMergePatchType, types.StrategicMergePatchType, types.JSONPatchType)
		if r.Patch = must(jsonpatch.MergeMergePatches([]byte(change()), []byte(precondition()))); r.PatchType == types.JSONPatchType {
			r.Patch = []byte(pick(d, `[{"op":"add","path":"/metadata/labels","value":{"x":"y"}}]`, `[{"op":"remove","path":"/metadata/finalizers"}]`, `[{"op":"test","path":"/metadata/name","value":"b"}]`, `{}`))
		}
	case verb == "apply":
		r.Verb, r.PatchType, r.Force = sim.VerbPatch, types.ApplyPatchType, pick(d, false, false, true)
		body := patchedJSON(s.valid, fmt.Sprintf(`{"apiVersion":%q,"kind":%q}`, r.APIVersion, s.kind.Kind), named, change(), precondition())
		switch pick(d, "", "", "", "", "", "", "", "status", "scale", "anonymous") {
		case "status":
			if len(s.statuses) > 0 {
				r.Subresource, body = "status", patchedJSON(body, `{"status":`+pick(d, s.statuses...)+`}`)
			}
		case "scale":
			if scalable(s.kind) {
				r.Subresource, body = "scale", patchedJSON(`{"apiVersion":"autoscaling/v1","kind":"Scale"}`, named, pick(d, inSpec(replicaChanges[:3]...)...))
			}
		case "anonymous":
			r.Manager = ""
		}
		r.Patch, patches = []byte(body), []string{fmt.Sprint(" force=", r.Force)}
	case verb == "delete":
		r.Verb = sim.VerbDelete
		r.Delete.GracePeriodSeconds = pick(d, nil, nil, new(int64(0)), new(int64(3)))
		r.Delete.PropagationPolicy = pick(d, nil, nil, new(metav1.DeletePropagationBackground), new(metav1.DeletePropagationForeground), new(metav1.DeletePropagationOrphan))
		r.Delete.Preconditions = pick(d, nil, nil, nil, nil, metav1.NewUIDPreconditions("other"), &metav1.Preconditions{ResourceVersion: new("1")})
		patches = []string{string(must(json.Marshal(r.Delete)))}
	case verb == "status" && len(s.statuses) > 0:
		r.Verb, r.Subresource, patches = sim.VerbUpdate, "status", []string{`{"status":` + pick(d, s.statuses...) + `}`, pick(d, `{}`, change()), precondition()}
		r.Object = decode(s.kind, current, patches...)
	case verb == "other":
		drawSubresource(d, &r, decode(s.kind, current, `{"spec":{"finalizers":null}}`))
	case verb == "list":
		r.Verb, r.Name, r.DryRun = sim.VerbList, "", false
		r.Labels = must(labels.Parse(pick(d, "", "tier=front", "!tier", "tier in (front,back)")))
		r.Fields = k8sfields.ParseSelectorOrDie(pick(d, "", "", "metadata.name=a", "metadata.name!=a", "spec.nothing=a"))
		patches = []string{r.Labels.String(), r.Fields.String()}
	default:
		r.Verb, r.DryRun = sim.VerbGet, false
	}
	return r, fmt.Sprintf("%s by %s in %q %s strict=%v dry=%v %s %s%s", r, r.Manager, r.Namespace, r.APIVersion, r.Strict, r.DryRun, r.PatchType, r.Patch, strings.Join(patches, " "))
}

func drawSubresource(d *dice, r *sim.Request, current kind.Object) {
	named := metav1.ObjectMeta{Name: r.Name, ResourceVersion: pick(d, "", "", "1")}
	switch r.Verb = sim.VerbUpdate; {
	case r.Kind == kind.Pod && pick(d, false, false, true):
		named.ResourceVersion = ""
		r.Verb, r.Subresource, r.Object = sim.VerbCreate, "eviction", &policyv1.Eviction{ObjectMeta: named}
	case r.Kind == kind.Pod:
		named.ResourceVersion = ""
		r.Verb, r.Subresource, r.Object = sim.VerbCreate, "binding", &corev1.Binding{ObjectMeta: named, Target: corev1.ObjectReference{Name: "node-1"}}
	case r.Kind == kind.Namespace:
		r.Subresource, r.Object = "finalize", current
	case scalable(r.Kind):
		r.Subresource, r.Object = "scale", &autoscalingv1.Scale{ObjectMeta: named, Spec: autoscalingv1.ScaleSpec{Replicas: pick(d, int32(0), 2, -1)}}
	default:
		r.Verb, r.DryRun = sim.VerbGet, false
	}
}
