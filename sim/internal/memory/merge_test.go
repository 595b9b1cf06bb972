package memory

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

func TestADirectMergeGivesWhatThePatchLibrariesDo(t *testing.T) {
	meta := metav1.ObjectMeta{Name: "a", Labels: map[string]string{"a": "1", "b": "2"}, Finalizers: []string{"a/a"}}
	selector := &metav1.LabelSelector{MatchLabels: meta.Labels}
	template := corev1.PodTemplateSpec{ObjectMeta: meta}
	template.Spec.Containers = []corev1.Container{{Name: "a", Image: "a"}}
	objects := []kind.Object{
		&appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Selector: selector, Template: template}},
		&policyv1.PodDisruptionBudget{ObjectMeta: meta, Spec: policyv1.PodDisruptionBudgetSpec{Selector: selector}},
		&appsv1.ControllerRevision{ObjectMeta: meta},
		&corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"a": {1}, "b": {2}}},
	}
	patches := []string{
		`{}`, `null`, `[]`, `{`, `{"kind":"Pod"}`, `{"Spec":{}}`, `{"spec":null}`, `{"spec":1}`, `{"spec":{"other":1}}`,
		` { "metadata" : { "labels" : { "a" : null , "c" : "3" } , "uid" : "u" } } `,
		`{"metadata":{"labels":null,"annotations":{"a":null}}}`,
		`{"metadata":{"labels":{"$patch":"replace","c":"3"}}}`,
		`{"metadata":{"labels":{"a":1}}}`,
		`{"metadata":{"name":{}}}`,
		`{"metadata":{"finalizers":["b/b"]}}`,
		`{"metadata":{"deletionTimestamp":"2000-01-01T00:00:00Z"}}`,
		`{"metadata":{"deletionTimestamp":{}}}`,
		`{"spec":{"replicas":3,"paused":true}}`, `{"spec":{"replicas":1.5}}`, `{"spec":{"replicas":"3"}}`,
		`{"spec":{"selector":{"matchLabels":{"c":"3"}}}}`,
		`{"spec":{"strategy":{"rollingUpdate":{"maxSurge":"5%","maxUnavailable":null}}}}`,
		`{"spec":{"strategy":{"$retainKeys":["type"],"type":"Recreate"}}}`,
		`{"spec":{"template":{"metadata":{"labels":{"b":null}}}}}`,
		`{"spec":{"template":{"spec":{"containers":[{"name":"b"}]}}}}`,
		`{"spec":{"template":{"spec":{"containers":[{"name":"b","other":1}]}}}}`,
		`{"spec":{"template":{"spec":{"volumes":[{"name":"b","csi":{"volumeAttributes":{"a":null}}}]}}}}`,
		`{"data":{"a":1}}`, `{"data":{"a":null,"c":"Aw=="}}`, `{"data":{"a":"!"}}`, `{"data":{"a":[3]}}`,
	}
	direct := 0
	for _, how := range []types.PatchType{types.MergePatchType, types.StrategicMergePatchType} {
		for _, o := range objects {
			for _, patch := range patches {
				before := o.DeepCopyObject()
				merged := mergeDirectly(o, how, []byte(patch))
				if !kind.Same(o.(kind.Message), before.(kind.Message)) {
					t.Fatalf("%s %s changed the stored %T", how, patch, o)
				}
				if merged == nil {
					continue
				}
				direct++
				r := &request{Request: sim.Request{Kind: kind.Of(o), PatchType: how, Patch: []byte(patch), Strict: true}}
				err := r.patchWhole(o)
				if err != nil || !kind.Same(merged.(kind.Message), r.Object.(kind.Message)) {
					t.Errorf("%s %s gave %v, not %v (%v)", how, patch, merged, r.Object, err)
				}
			}
		}
	}
	if direct < len(patches) {
		t.Errorf("only %d patches were merged directly", direct)
	}
}
