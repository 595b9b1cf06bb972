package conformance

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// A random sequence stays with one kind, and so never has a claim meet its class.
func TestExpansionAgreesWithEnvtest(t *testing.T) {
	simulated, actual := bothSides(t, 1)
	defer actual.Close()
	defer simulated.Close()
	outcomes := map[string]int{}
	compare := func(build func() sim.Request) {
		ours, _ := simulated.send(build)
		theirs, message := actual.send(build)
		outcomes[theirs["error"]]++
		if differences := ours.differences(theirs); len(differences) > 0 {
			t.Errorf("%s %s: %s\n  %s", build(), build().Patch, message, strings.Join(differences, "\n  "))
		}
	}
	create := func(k *kind.Kind, document string, patches ...string) {
		compare(func() sim.Request { return sim.Write(sim.VerbCreate, decode(k, []byte(document), patches...)) })
	}
	patch := func(name, subresource, patch string) {
		compare(func() sim.Request {
			return sim.Request{Verb: sim.VerbPatch, Kind: kind.Claim, Namespace: "default", Name: name, Subresource: subresource, PatchType: types.MergePatchType, Patch: []byte(patch)}
		})
	}
	create(kind.StorageClass, `{"metadata":{"name":"grows"},"provisioner":"example.com/disk","allowVolumeExpansion":true}`)
	create(kind.StorageClass, `{"metadata":{"name":"fixed"},"provisioner":"example.com/disk"}`)
	for _, class := range []string{"", "absent", "fixed", "grows"} {
		for i, status := range []string{`{}`, `{"phase":"Bound","capacity":{"storage":"1Gi"}}`, `{"phase":"Bound","capacity":{"storage":"2Gi"}}`} {
			name := fmt.Sprint("data-", class, i)
			create(kind.Claim, `{"spec":`+claim+`}`, fmt.Sprintf(`{"metadata":{"name":%q,"namespace":"default"},"spec":{"storageClassName":%q}}`, name, class))
			patch(name, "status", `{"status":`+status+`}`)
			for _, size := range []string{"500Mi", "1024Mi", "4Gi", "3Gi", "2Gi", "1Gi"} {
				patch(name, "", `{"spec":{"resources":{"requests":{"storage":"`+size+`"}}}}`)
			}
			patch(name, "", `{"spec":{"accessModes":["ReadWriteMany"],"resources":{"requests":{"storage":"8Gi"}}}}`)
		}
	}
	if t.Logf("outcomes: %v", outcomes); outcomes["403 Forbidden"] == 0 || outcomes["422 Invalid"] == 0 {
		t.Error("one sort of refusal never came")
	}
}
