package hosted

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/properties/internal/tracetest"
)

func TestAControllersCauses(t *testing.T) {
	atRest := func(write func(w written)) func(w written) {
		return func(w written) {
			w.create(tracetest.Namespace)
			w.AddSet(2, "data")
			w.AddPod("web-0", "data-web-0")
			w.Settle()
			w.Step()
			write(w)
		}
	}
	change := func(w written) { tracetest.Edit(w.Trace, user, "web", func(*corev1.ConfigMap) {}) }
	damage := func(w written) { tracetest.Remove[*corev1.Pod](w.Trace, tracetest.Fault, "web-0") }
	deleteJob := func(status batchv1.JobStatus) func(w written) {
		return atRest(func(w written) {
			w.Delete(controller, tracetest.Add(w.Trace, controller, &batchv1.Job{ObjectMeta: tracetest.Named("web-job"), Status: status}))
		})
	}
	expires := func(key, value string, after time.Duration) func(w written) {
		return func(w written) {
			tracetest.Add(w.Trace, user, &corev1.ConfigMap{ObjectMeta: tracetest.Named("web"), Data: map[string]string{key: value}})
			w.AddSet(2, "data")
			w.Settle()
			w.Now += after
			w.ScaleSet(controller, 0)
		}
	}
	cases{
		"when a time to live is over":       {tracetest.Excused, expires("ttlSecondsAfterFinished", "3600", time.Hour)},
		"at the next poll after a duration": {tracetest.Excused, expires("lifetime", "1h", time.Hour+5*time.Minute)},
		"before it is over":                 {"scaled-down", expires("lifetime", "1h", 50*time.Minute)},
		"long after it was over":            {"scaled-down", expires("lifetime", "1h", 2*time.Hour)},
		"for a number that is no time":      {"scaled-down", expires("port", "3600", time.Hour)},
		"for a time that was awaited":       {"scaled-down", expires("timeout", "5m", 20*time.Minute)},
		"a roll for no cause":               {"template", atRest(func(w written) { w.Roll(controller) })},
		"any rolls for a change":            {tracetest.Held, atRest(func(w written) { change(w); w.Roll(controller); w.Roll(controller) })},
		"one for an old change":             {"template", atRest(func(w written) { change(w); w.Settle(); w.Step(); w.Roll(controller) })},
		"a roll for damage":                 {"template", atRest(func(w written) { damage(w); w.Roll(controller) })},
		"a scale-down for damage":           {tracetest.Held, atRest(func(w written) { damage(w); w.ScaleSet(controller, 0) })},
		"one for no cause":                  {"scaled-down", atRest(func(w written) { w.ScaleSet(controller, 1) })},
		"a running Job deleted":             {"deleted", deleteJob(batchv1.JobStatus{})},
		"a finished one":                    {tracetest.Held, deleteJob(batchv1.JobStatus{CompletionTime: &metav1.Time{}})},
		"a roll for a new input": {tracetest.Held, atRest(func(w written) {
			tracetest.Add(w.Trace, user, &corev1.Secret{ObjectMeta: tracetest.Named("input")})
			w.Roll(controller)
		})},
	}.test(t, "no-churn")
}
