package hosted

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/tracetest"
)

func TestHowJobsWentExplainsOnlyWhatFollowsFromIt(t *testing.T) {
	type event func(w written)
	ends := func(name string, how batchv1.JobConditionType) event {
		return func(w written) {
			tracetest.Edit(w.Trace, tracetest.Cluster, name, func(job *batchv1.Job) {
				job.Status.Conditions = []batchv1.JobCondition{{Type: how, Status: corev1.ConditionTrue}}
			})
		}
	}
	wins, fails := ends("web-a", batchv1.JobComplete), ends("web-a", batchv1.JobFailed)
	deletes := func(w written) { tracetest.Remove[*batchv1.Job](w.Trace, controller, "web-b") }
	play := func(w written, events ...event) map[string]judge.End {
		owner := w.create(tracetest.Namespace)
		for _, name := range []string{"web-a", "web-b"} {
			tracetest.Add(w.Trace, controller, &batchv1.Job{ObjectMeta: tracetest.Under(owner, name)})
		}
		for _, happen := range events {
			happen(w)
		}
		return w.instance.End()
	}
	against := func(twin event, own ...event) func(w written) {
		return func(w written) { w.Publish(user, judge.Ends{Own: play(w, own...), Twin: play(newTrace(t), twin)}) }
	}
	suspend := func(on bool) event {
		return func(w written) {
			tracetest.Edit(w.Trace, controller, "web-a", func(job *batchv1.Job) { job.Spec.Suspend = &on })
		}
	}
	later := func(w written) { w.Now += time.Minute }
	done := ends("web-b", batchv1.JobComplete)
	cases{
		"a Job that another overtook":     {tracetest.Excused, against(wins, wins, deletes)},
		"one that was just deleted":       {"differs", against(wins, deletes, wins)},
		"work that was halted":            {tracetest.Excused, against(done, suspend(true), deletes)},
		"work that went on again":         {"differs", against(done, suspend(true), suspend(false), deletes)},
		"one that had finished":           {"differs", against(wins, wins, later, done, deletes)},
		"one that finished a moment late": {tracetest.Excused, against(wins, wins, done, deletes)},
		"the same, deleted long after":    {"differs", against(wins, wins, done, later, deletes)},
		"after a failure of one run":      {tracetest.Excused, against(wins, done, fails, deletes)},
		"after a failure of both runs":    {"differs", against(fails, done, fails, deletes)},
	}.test(t, "same-end-state")
}
