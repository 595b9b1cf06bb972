package conformance

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// dropExternalNamePolicy is the one known difference that the random requests meet.
func (f fields) dropExternalNamePolicy() {
	for path, value := range f {
		if spec, ok := strings.CutSuffix(path, ".type"); ok && value == "ExternalName" && strings.HasPrefix(path, "event") {
			delete(f, spec+".internalTrafficPolicy")
		}
	}
}

// knownDifferences is the list in docs/fidelity.md. Each has a request at which one field of the outcome shows it.
var knownDifferences = []struct {
	documented        string
	kind              *kind.Kind
	object, patch     string
	patchType         types.PatchType
	field             string
	simulated, actual string
}{
	{
		documented: "A StatefulSet whose template mounts a volume that it lacks",
		kind:       kind.StatefulSet, object: `{"spec":{` + workload + `}}`,
		patch: `{"spec":{"template":{"spec":{"containers":[{"name":"main","image":"app:1","volumeMounts":[{"name":"v","mountPath":"/v"}]}]}}}}`,
		field: "error", actual: "422 Invalid",
	},
	{
		documented: "A mistake that no rule here covers, such as an unknown toleration operator",
		kind:       kind.Deployment, object: `{"spec":{` + workload + `}}`,
		patch: `{"spec":{"template":{"spec":{"tolerations":[{"key":"a","operator":"Odd"}]}}}}`,
		field: "error", actual: "422 Invalid",
	},
	{
		documented: "Server-side apply",
		kind:       kind.ConfigMap, object: `{}`, patch: `{"apiVersion":"v1","kind":"ConfigMap"}`, patchType: types.ApplyPatchType,
		field: "error", simulated: "501 ", actual: "422 Invalid", // The real server gets as far as wanting a field manager.
	},
	{
		documented: "The watch event of a Service that becomes an ExternalName",
		kind:       kind.Service, object: `{"spec":{"ports":[{"port":80}]}}`, patch: `{"spec":{"type":"ExternalName","externalName":"a.example"}}`,
		field: "event[0].modified.spec.internalTrafficPolicy", actual: "Cluster",
	},
}

func TestEachKnownDifferenceIsRealAndDocumented(t *testing.T) {
	page := string(must(os.ReadFile("../../docs/fidelity.md")))
	for _, d := range knownDifferences {
		t.Run(d.documented, func(t *testing.T) {
			if !strings.Contains(page, "| "+d.documented+" |") {
				t.Error("docs/fidelity.md does not list it")
			}
			simulated, actual := bothSides(t, 1)
			defer actual.Close()
			defer simulated.Close()
			for s, want := range map[*side]string{simulated: d.simulated, actual: d.actual} {
				request := sim.Write(sim.VerbCreate, decode(d.kind, []byte(d.object), `{"metadata":{"name":"a","namespace":"default"}}`))
				must(s.Do(tester, request))
				request.Verb, request.Object, request.PatchType = sim.VerbPatch, nil, cmp.Or(d.patchType, types.MergePatchType)
				request.Patch = []byte(d.patch)
				if outcome, message := s.send(func() sim.Request { return request }); outcome[d.field] != want {
					t.Errorf("%s is %q, want %q: %s", d.field, outcome[d.field], want, message)
				}
			}
		})
	}
}
