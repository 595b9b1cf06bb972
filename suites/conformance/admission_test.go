package conformance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/suites/internal/realtest"
)

// admissionStep creates an object in the namespace "default", or patches it if it is there. An empty body deletes it.
// refusal is a part of the error that the step must get.
type admissionStep struct{ object, body, refusal string }

func podWith(resources, more string) string {
	return `{"spec":{"containers":[{"name":"b","image":"x","resources":{` + resources + `}}]` + more + `}}`
}

func claimOf(class, size string) string {
	return fmt.Sprintf(`{"spec":{"storageClassName":%q,"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":%q}}}}`, class, size)
}

func hookWith(more string) string {
	return `{"webhooks":[{"name":"a.example.com","sideEffects":"None","admissionReviewVersions":["v1"],` +
		`"clientConfig":{"service":{"namespace":"default","name":"gate","path":"/a"}},` +
		`"rules":[{"apiGroups":[""],"apiVersions":["v1"],"resources":["secrets"],"operations":["*"]}]` + more + `}]}`
}

const (
	initContainer = `,"initContainers":[{"name":"a","image":"x"}]`
	oneOfEach     = `"limits":{"cpu":"1","memory":"1Gi"}`
)

var admissionStories = map[string][]admissionStep{
	"quota of pods": {
		{"quota/q", `{"spec":{"hard":{"pods":"3","cpu":"2","limits.memory":"3Gi","count/pods":"9","requests.example.com/gpu":"1"}}}`, ""},
		{"pod/silent", podWith(``, initContainer), "must specify cpu for: a,b; limits.memory for: a,b"},
		{"pod/a", podWith(oneOfEach, ``), ""},
		{"pod/large", podWith(`"limits":{"cpu":"1500m","memory":"4Gi"}`, ``), "exceeded quota"},
		{"pod/gpus", podWith(`"limits":{"cpu":"1m","memory":"1Mi","example.com/gpu":"2"}`, ``), "requests.example.com/gpu=2"},
		{"pod/b", podWith(oneOfEach, `,"initContainers":[{"name":"a","image":"x","resources":{"limits":{"cpu":"1","memory":"2Gi"}}}]`), ""},
		{"pod/c", podWith(oneOfEach, ``), "exceeded quota"},
		{"pod/a", ``, ""},
		{"pod/c", podWith(oneOfEach, ``), ""},
	},
	"scopes": {
		{"quota/idle", `{"spec":{"hard":{"pods":"1"},"scopes":["BestEffort","NotTerminating"]}}`, ""},
		{"quota/timed", `{"spec":{"hard":{"pods":"0"},"scopes":["Terminating"]}}`, ""},
		{"quota/high", `{"spec":{"hard":{"pods":"0"},"scopeSelector":{"matchExpressions":[` +
			`{"scopeName":"PriorityClass","operator":"In","values":["system-node-critical"]}]}}}`, ""},
		{"pod/a", podWith(``, ``), ""},
		{"pod/b", podWith(``, ``), "exceeded quota: idle"},
		{"pod/b", podWith(oneOfEach, ``), ""},
		{"pod/b", `{"spec":{"activeDeadlineSeconds":9000}}`, "exceeded quota: timed"},
		{"pod/c", podWith(oneOfEach, `,"priorityClassName":"system-node-critical"`), "exceeded quota: high"},
	},
	"quota of objects": {
		{"quota/q", `{"spec":{"hard":{"secrets":"1","count/leases.coordination.k8s.io":"0","services.nodeports":"1","resourcequotas":"1",` +
			`"services.loadbalancers":"0","requests.storage":"5Gi","standard.storageclass.storage.k8s.io/requests.storage":"2Gi"}}}`, ""},
		{"quota/other", `{}`, "resourcequotas=1"},
		{"secret/a", `{}`, ""},
		{"secret/b", `{}`, "secrets=1"},
		{"lease/a", `{}`, "count/leases"},
		{"service/a", `{"spec":{"type":"NodePort","ports":[{"port":1}]}}`, ""},
		{"service/b", `{"spec":{"ports":[{"port":1}]}}`, ""},
		{"service/b", `{"spec":{"type":"LoadBalancer"}}`, "services.loadbalancers=1,services.nodeports=1"},
		{"pvc/a", claimOf("standard", "1Gi"), ""},
		{"pvc/a", claimOf("standard", "3Gi"), "standard.storageclass"},
		{"pvc/b", claimOf("other", "4Gi"), ""},
		{"pvc/c", claimOf("", "1"), "requests.storage=1"},
	},
	"limits": {
		{"limitrange/l", `{"spec":{"limits":[{"type":"Container","min":{"cpu":"100m"},"max":{"memory":"1Gi"},` +
			`"default":{"cpu":"200m"},"maxLimitRequestRatio":{"cpu":"2"}},{"type":"Pod","max":{"cpu":"1"}},` +
			`{"type":"PersistentVolumeClaim","min":{"storage":"1Gi"},"max":{"storage":"2Gi"}}]}}`, ""},
		{"pod/a", podWith(`"requests":{"memory":"1Mi"}`, initContainer), ""},
		{"pod/b", podWith(`"limits":{"cpu":"50m"}`, ``), "minimum cpu"},
		{"pod/b", podWith(`"limits":{"memory":"2Gi"}`, ``), "maximum memory"},
		{"pod/b", podWith(`"limits":{"cpu":"700m"},"requests":{"cpu":"300m"}`, ``), "ratio"},
		{"pod/b", podWith(`"limits":{"cpu":"1500m"}`, ``), "per Pod"},
		{"pvc/a", claimOf("standard", "1Mi"), "minimum storage"},
		{"pvc/a", claimOf("standard", "2Gi"), ""},
		{"pvc/a", claimOf("standard", "3Gi"), "maximum storage"},
		{"limitrange/l", `{"spec":{"limits":[{"type":"Pod","max":{"memory":"1Gi"}}]}}`, ""},
		{"pod/b", podWith(``, ``), "No limit is specified"},
	},
	"pod security": {
		{"pod/a", podWith(``, ``), ""},
		{"namespace/default", `{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":"strict"}}}`, "must be one of"},
		{"namespace/default", `{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":"baseline"}}}`, ""},
		{"pod/b", podWith(``, `,"hostPID":true`), `violates PodSecurity "baseline:latest"`},
		{"namespace/default", `{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":"restricted"}}}`, ""},
		{"pod/b", podWith(``, ``), "runAsNonRoot"},
		{"pod/a", `{"metadata":{"labels":{"a":"b"}}}`, ""},
		{"namespace/default", `{"metadata":{"labels":{"pod-security.kubernetes.io/enforce":null}}}`, ""},
	},
	"webhooks": {
		{"validatingwebhookconfiguration/a", hookWith(``), ""},
		{"secret/a", `{}`, `service "gate" not found`},
		{"service/gate", `{"spec":{"selector":{"app":"gate"},"ports":[{"port":443}]}}`, ""},
		{"validatingwebhookconfiguration/a", hookWith(`,"matchConditions":[{"name":"a","expression":"request.name != 'b'"}]`), ""},
		{"secret/a", `{}`, "no endpoints available"},
		{"secret/b", `{}`, ""},
		{"pod/gate", `{"metadata":{"labels":{"app":"gate"}},"spec":{"containers":[{"name":"a","image":"x"}]}}`, ""},
		{"secret/a", `{}`, ""},
		{"pod/gate", ``, ""},
		{"secret/a", ``, "no endpoints available"},
	},
}

func (step admissionStep) request(objects *sim.Cache) sim.Request {
	kindName, name, _ := strings.Cut(step.object, "/")
	r := sim.Request{Verb: sim.VerbDelete, Kind: kind.Named(kindName), Namespace: "default", Name: name}
	switch {
	case step.body == "":
	case objects.Get(r.Key()) != nil:
		r.Verb, r.PatchType, r.Patch = sim.VerbPatch, types.MergePatchType, []byte(step.body)
	default:
		r.Verb, r.Object = sim.VerbCreate, decode(r.Kind, []byte(step.body))
		r.Object.SetName(name)
	}
	return r
}

// Squall's controllers run on both sides. Here the errors must match to the letter, since findings quote them.
func TestAdmissionAgreesWithEnvtest(t *testing.T) {
	for name, story := range admissionStories {
		t.Run(name, func(t *testing.T) {
			simulated, actual := bothSides(t, 1)
			defer actual.Close()
			defer simulated.Close()
			must(cluster.Start(simulated.World))
			must(cluster.Start(actual.World))
			for _, step := range story {
				play := func(s *side) (fields, string) {
					s.Settle(time.Minute, time.Hour)
					return s.send(func() sim.Request { return step.request(s.Objects()) })
				}
				ours, ourMessage := play(simulated)
				theirs, theirMessage := play(actual)
				if ourMessage != theirMessage || (ourMessage == "") != (step.refusal == "") || !strings.Contains(ourMessage, step.refusal) {
					t.Errorf("%v\n  simulated: %s\n  real:      %s", step, ourMessage, theirMessage)
				}
				if differences := ours.differences(theirs); len(differences) > 0 {
					t.Fatalf("%v\n  %s", step, strings.Join(differences, "\n  "))
				}
			}
		})
	}
}

func TestARealServerStoresOnlySquallsOwnWebhookAddress(t *testing.T) {
	server := realtest.Server(t, envtest.Options{})
	w := must(server.NewWorld(sim.Options{}))
	defer w.Close()
	stored := must(kubernetes.NewForConfig(server.Config())).AdmissionregistrationV1().ValidatingWebhookConfigurations()
	const typed = `{"apiVersion":"admissionregistration.k8s.io/v1","kind":"ValidatingWebhookConfiguration","metadata":{"name":"a"},`
	for i, write := range []struct {
		how   types.PatchType
		patch string
	}{
		{types.ApplyPatchType, typed + strings.Replace(hookWith(``), "gate", "gate0", 1)[1:]},
		{types.ApplyPatchType, typed + `"webhooks":[{"name":"a.example.com","clientConfig":{"service":{"namespace":"a","name":"gate1"}}}]}`},
		{types.StrategicMergePatchType, `{"webhooks":[{"name":"a.example.com","clientConfig":{"service":{"name":"gate2"}}}]}`},
		{types.JSONPatchType, `[{"op":"replace","path":"/webhooks/0/clientConfig/service/name","value":"gate3"}]`},
	} {
		seen := must(w.Do(tester, sim.Request{
			Verb: sim.VerbPatch, Kind: kind.ValidatingWebhooks, Name: "a", PatchType: write.how, Patch: []byte(write.patch),
			Manager: fmt.Sprint("manager", i), Force: write.how == types.ApplyPatchType,
		})).Object.(*registrationv1.ValidatingWebhookConfiguration).Webhooks[0].ClientConfig
		actual := must(stored.Get(t.Context(), "a", metav1.GetOptions{})).Webhooks[0].ClientConfig
		if seen.Service.Name != fmt.Sprint("gate", i) || actual.Service != nil || !strings.HasPrefix(*actual.URL, "https://127.0.0.1:") {
			t.Errorf("after %s the world sees %v, and the server has %v", write.patch, seen, actual)
		}
	}
}
