package conformance

import (
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	failing       = `"template":{"spec":{"containers":[{"name":"main","image":"fails:1"}]}}`
	neverRestarts = `"template":{"spec":{"restartPolicy":"Never","containers":[{"name":"main","image":"fails:1"}]}}`
	// A lost pod fails such a Job, since the real controller would wait ten real seconds to replace it.
	endless = `"backoffLimit":0,"template":{"spec":{"containers":[{"name":"main","image":"stays:1"}]}}`
)

// jobForms end the same way in whatever order their pods do.
var jobForms = inSpec(
	`{}`, `{"completions":3,"parallelism":2}`, `{"completions":4,"parallelism":2,"completionMode":"Indexed"}`, `{"completions":2,"completionMode":"Indexed"}`,
	`{"completions":0}`, `{"suspend":true}`, `{"ttlSecondsAfterFinished":0}`, `{"backoffLimit":0,`+failing+`}`, `{"backoffLimit":2,`+failing+`}`,
	`{`+endless+`}`, `{"parallelism":2,`+endless+`}`, `{"completions":3,"parallelism":3,"completionMode":"Indexed",`+endless+`}`,
	`{"podReplacementPolicy":"Failed",`+endless+`}`, `{"activeDeadlineSeconds":2,`+endless+`}`,
	`{"podFailurePolicy":{"rules":[{"action":"FailJob","onExitCodes":{"operator":"In","values":[1]}}]},`+neverRestarts+`}`,
	`{"completions":2,"parallelism":2,"completionMode":"Indexed","backoffLimitPerIndex":0,`+neverRestarts+`}`,
	`{"completions":1,"completionMode":"Indexed","backoffLimitPerIndex":0,"maxFailedIndexes":0,`+neverRestarts+`}`,
	`{"completions":2,"parallelism":2,"completionMode":"Indexed","successPolicy":{"rules":[{"succeededCount":2}]}}`,
)

func endByImage(pod *corev1.Pod) (after time.Duration, succeeds bool) {
	image := pod.Spec.Containers[0].Image
	if image == "stays:1" {
		return 1000 * time.Hour, true
	}
	return 3 * time.Second, image != "fails:1"
}

// operateOnJob is operate for a Job, whose template cannot change and whose pods end.
func (c *testCluster) operateOnJob(d *dice) (description string) {
	r := sim.Request{Kind: kind.Job, Namespace: metav1.NamespaceDefault, Name: "w"}
	job, _ := c.Objects().Get(r.Key()).(*batchv1.Job)
	running := slices.DeleteFunc(sim.Only[*corev1.Pod](c.Objects().List(kind.Pod)), func(pod *corev1.Pod) bool {
		return kind.PodFinished(pod) || len(pod.OwnerReferences) == 0
	})
	switch operation := pick(d, "suspend", "suspend", "suspend", "kill", "delete"); {
	case job == nil:
		description = pick(d, jobForms...)
		r.Verb, r.Object = sim.VerbCreate, decode(kind.Job, []byte(`{"metadata":{"name":"w"},"spec":{`+jobTemplate+`}}`), description)
	case operation == "kill" && len(running) > 0:
		r = sim.Deletion(slices.MinFunc(running, func(a, b *corev1.Pod) int { return strings.Compare(placeOf(a), placeOf(b)) }))
	case operation == "delete" || (len(running) == 0 && !*job.Spec.Suspend):
		r.Verb = sim.VerbDelete
		r.Delete.PropagationPolicy = new(pick(d, metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan))
		description = string(*r.Delete.PropagationPolicy)
	default:
		description = fmt.Sprintf(`{"spec":{"suspend":%v}}`, !*job.Spec.Suspend)
		r.Verb, r.PatchType, r.Patch = sim.VerbPatch, types.MergePatchType, []byte(description)
	}
	c.apply(r)
	return fmt.Sprint(r.Verb, " ", r.Kind, " ", description)
}
