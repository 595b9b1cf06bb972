package conformance

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// isKnownRefusal recognises the known differences in which only one of the servers refuses a request.
func isKnownRefusal(r sim.Request, ours, theirs string) bool {
	return slices.ContainsFunc(knownDifferences, func(d knownDifference) bool {
		refused, other := theirs, ours
		if d.actual == "" {
			refused, other = ours, theirs
		}
		return d.refusal != "" && strings.Contains(refused, d.refusal) && other == "" && r.Kind == d.kind && (r.DryRun || !d.dryRun)
	})
}

// listsAManagerTwice recognises another. From then on the real server forgets one of the two entries.
func (s *side) listsAManagerTwice() bool {
	return slices.ContainsFunc(s.changes, func(c sim.Change) bool {
		entries, distinct := c.Object().GetManagedFields(), map[string]bool{}
		for _, e := range entries {
			distinct[fmt.Sprint(e.Manager, e.Operation, e.APIVersion, e.Subresource)] = true
		}
		return len(distinct) < len(entries)
	})
}

func TestOnlyTheRealServerListsAManagerTwice(t *testing.T) {
	mustBeDocumented(t, "Scaling an object whose `replicas` field another manager owns, and still owns afterwards")
	simulated, actual := bothSides(t, 1)
	defer actual.Close()
	defer simulated.Close()
	for _, s := range []*side{simulated, actual} {
		r := sim.Write(sim.VerbCreate, decode(kind.Deployment, []byte(`{"metadata":{"name":"a","namespace":"default"},"spec":{`+workload+`}}`)))
		must(s.Do(tester, r))
		r.Verb, r.Object, r.Subresource, r.Manager, r.PatchType = sim.VerbPatch, nil, "scale", "other", types.ApplyPatchType
		r.Patch = []byte(`{"apiVersion":"autoscaling/v1","kind":"Scale","metadata":{"name":"a"},"spec":{"replicas":1}}`)
		if must(s.Do(tester, r)); s.listsAManagerTwice() != (s == actual) {
			t.Errorf("real: %v, but listed twice: %v", s == actual, s.listsAManagerTwice())
		}
	}
}

// knownDifference has an object whose creation shows it, in one field of the outcome.
type knownDifference struct {
	documented        string
	kind              *kind.Kind
	object            string
	field             string
	simulated, actual string
	// refusal is part of the message, if the random requests or a manifest may meet it.
	refusal string
	dryRun  bool
}

// knownDifferences is the list in docs/fidelity.md.
var knownDifferences = []knownDifference{
	{
		documented: "A mistake in the spec of a kind that is only stored, such as an Ingress with no backend",
		kind:       kind.Named("ingress"), object: `{}`,
		field: "error", actual: "422 Invalid",
	},
	{
		documented: "The defaults of Endpoints, and of the kinds for flow control and devices",
		kind:       kind.Named("endpoints"), object: `{"subsets":[{"addresses":[{"ip":"192.0.2.1"}],"ports":[{"port":80}]}]}`,
		field: "answer.subsets[0].ports[0].protocol", actual: "TCP",
	},
	{
		documented: "A pod with a projected token and no `serviceAccountName`",
		kind:       kind.Pod,
		object:     `{"spec":{"containers":[{"name":"a","image":"a"}],"volumes":[{"name":"a","projected":{"sources":[{"serviceAccountToken":{"path":"a"}}]}}]}}`,
		field:      "error", actual: "422 Invalid", refusal: "when serviceAccountName is not set",
	},
	{
		documented: "A Service that names a `clusterIP` outside 10.152.0.0/16",
		kind:       kind.Service, object: `{"spec":{"clusterIP":"10.96.0.10","ports":[{"port":53}]}}`,
		field: "error", actual: "422 Invalid", refusal: "the provided network does not match the current range",
	},
	{
		documented: "A dry run of a Service whose `nodePort` is out of range",
		kind:       kind.Service, object: `{"spec":{"type":"NodePort","ports":[{"port":53,"nodePort":53}]}}`, dryRun: true,
		field: "error", simulated: "422 Invalid", refusal: "provided port is not in the valid range",
	},
}

func TestEachKnownDifferenceIsRealAndDocumented(t *testing.T) {
	for _, d := range knownDifferences {
		t.Run(d.documented, func(t *testing.T) {
			mustBeDocumented(t, d.documented)
			simulated, actual := bothSides(t, 1)
			defer actual.Close()
			defer simulated.Close()
			for s, want := range map[*side]string{simulated: d.simulated, actual: d.actual} {
				request := sim.Write(sim.VerbCreate, decode(d.kind, []byte(d.object), `{"metadata":{"name":"a","namespace":"default"}}`))
				request.DryRun = d.dryRun
				outcome, message := s.send(func() sim.Request { return request })
				if outcome[d.field] != want || (message != "" && !strings.Contains(message, d.refusal)) {
					t.Errorf("%s is %q, want %q: %s", d.field, outcome[d.field], want, message)
				}
			}
		})
	}
}

func TestOnlyTheRealServerRefusesAContradictoryStatus(t *testing.T) {
	mustBeDocumented(t, "A status that contradicts itself, such as more ready replicas than replicas")
	simulated, actual := bothSides(t, 1)
	defer actual.Close()
	defer simulated.Close()
	for s, want := range map[*side]string{simulated: "", actual: "422 Invalid"} {
		r := sim.Write(sim.VerbCreate, decode(kind.Deployment, []byte(`{"metadata":{"name":"a","namespace":"default"},"spec":{`+workload+`}}`)))
		must(s.Do(tester, r))
		r.Verb, r.Object, r.Subresource = sim.VerbPatch, nil, "status"
		r.PatchType, r.Patch = types.MergePatchType, []byte(`{"status":{"readyReplicas":1}}`)
		if outcome, message := s.send(func() sim.Request { return r }); outcome["error"] != want {
			t.Errorf("real %v: got %q, want %q: %s", s == actual, outcome["error"], want, message)
		}
	}
}

func TestAStatefulSetMountsOnlyItsVolumesAndClaimTemplates(t *testing.T) {
	const (
		mounts = `{"spec":{"template":{"spec":{"containers":[
			{"name":"main","image":"app:1","volumeMounts":[{"name":"v","mountPath":"/v"}]}]}}}}`
		claims = `"volumeClaimTemplates":[{"metadata":{"name":"v"},
			"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}}],`
	)
	simulated, actual := bothSides(t, 1)
	defer actual.Close()
	defer simulated.Close()
	for name, c := range map[string]struct{ more, want string }{"lacking": {"", "422 Invalid"}, "claimed": {claims, ""}} {
		for _, s := range []*side{simulated, actual} {
			set := decode(kind.StatefulSet, []byte(`{"spec":{`+c.more+workload+`}}`),
				`{"metadata":{"name":"`+name+`","namespace":"default"}}`)
			request := sim.Write(sim.VerbCreate, set)
			must(s.Do(tester, request))
			request.Verb, request.Object = sim.VerbPatch, nil
			request.PatchType, request.Patch = types.MergePatchType, []byte(mounts)
			if outcome, message := s.send(func() sim.Request { return request }); outcome["error"] != c.want {
				t.Errorf("%s, real %v: got %q, want %q: %s", name, s == actual, outcome["error"], c.want, message)
			}
		}
	}
}

func mustBeDocumented(t *testing.T, difference string) {
	if !strings.Contains(string(must(os.ReadFile("../../docs/fidelity.md"))), "| "+difference+" |") {
		t.Errorf("docs/fidelity.md does not list %q", difference)
	}
}

// Each of these has a request whose answer holds some text on one side only.
func TestEachKnownDifferenceOverHTTPIsRealAndDocumented(t *testing.T) {
	simulated, actual, done := bothClients(t, 1)
	defer done()
	get := func(path, accept string) httpRequest {
		return httpRequest{method: http.MethodGet, path: path, accept: accept}
	}
	for _, d := range []struct {
		documented string
		request    httpRequest
		text       string
		only       *client
	}{
		{"An object that nobody has applied to", get("/api/v1/namespaces/default", asJSON), "managedFields", actual},
		{
			"A new or deleted CustomResourceDefinition",
			httpRequest{http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All", asJSON, asJSON, gadgetDefinition}, "Established", simulated,
		},
		{"OpenAPI documents, and the APIs that [the limits](limits.md#kubernetes) name", get("/openapi/v3", asJSON), "does not implement", simulated},
		{"A request for a Table, or for aggregated discovery", get("/api/v1/namespaces", asJSON+";as=Table;g=meta.k8s.io;v=v1,"+asJSON), "columnDefinitions", actual},
	} {
		mustBeDocumented(t, d.documented)
		for _, c := range []*client{simulated, actual} {
			if _, body := c.send(d.request); strings.Contains(string(body), d.text) != (c == d.only) {
				t.Errorf("%s: %q should be in one side's answer only: %.300s", d.documented, d.text, body)
			}
		}
	}
}
