package invariant_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/squall/squall/properties/internal/invariant"
	. "github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
)

func TestStorageKept(t *testing.T) {
	replace := func(w *web, claim string) { Remove[pod](w.Trace, Fault, "web-0"); w.AddPod("web-0", claim) }
	drop := func(w *web, by sim.Identity) { Remove[claim](w.Trace, by, "data-web-0") }
	cases{
		"a first pod":                        {Unseen, deployed(func(*web) {})},
		"a pod back on its claim":            {Held, deployed(func(w *web) { replace(w, "data-web-0") })},
		"a pod on an empty claim":            {"swapped", deployed(func(w *web) { replace(w, "other-web-0") })},
		"deleted unasked":                    {"deleted", deployed(func(w *web) { drop(w, Subject) })},
		"deleted as asked":                   {Held, deployed(func(w *web) { w.destroysStorage = true; drop(w, Subject) })},
		"deleted by the user, and made anew": {Excused, deployed(func(w *web) { drop(w, User); replace(w, "data-web-0") })},
	}.test(t, invariant.StorageKept())
}

func TestEachWorkloadKeepsItsOwnClaims(t *testing.T) {
	// rollOut adds a ReplicaSet to a Deployment, with one pod.
	rollOut := func(w *web, name, revision, claim string) {
		deployment := Get[*appsv1.Deployment](w.Trace, name)
		if deployment == nil {
			deployment = Add(w.Trace, Subject, &appsv1.Deployment{ObjectMeta: Named(name)})
		}
		set := Add(w.Trace, Cluster, &appsv1.ReplicaSet{ObjectMeta: Under(deployment, name+"-"+revision)})
		w.AddPodOf(set, set.Name+"-x", claim)
	}
	runJob := func(w *web, claim string) {
		job := Add(w.Trace, Subject, &batchv1.Job{ObjectMeta: Named("backup")})
		w.AddPodOf(job, "backup-x", claim)
		Remove[pod](w.Trace, Cluster, "backup-x")
		w.Delete(Subject, job)
	}
	served := func(write func(w *web)) func(w *web) {
		return func(w *web) { rollOut(w, "web", "a", "data"); write(w) }
	}
	cases{
		"a Job's pod after a Deployment's": {Unseen, served(func(w *web) { runJob(w, "") })},
		"another Deployment's":             {Unseen, served(func(w *web) { rollOut(w, "proxy", "a", "cache") })},
		"a new Job with a new claim":       {Unseen, func(w *web) { runJob(w, "monday"); runJob(w, "tuesday") }},
		"a rollout on the same claim":      {Held, served(func(w *web) { rollOut(w, "web", "b", "data") })},
		"a rollout on another":             {"swapped", served(func(w *web) { rollOut(w, "web", "b", "empty") })},
		"one that a Job comes before":      {"swapped", served(func(w *web) { runJob(w, "data"); rollOut(w, "web", "b", "") })},
		"a DaemonSet's pod on another": {"swapped", func(w *web) {
			daemons := Add(w.Trace, Subject, &appsv1.DaemonSet{ObjectMeta: Named("web")})
			w.AddPodOf(daemons, "web-x", "data")
			w.AddPodOf(daemons, "web-y", "empty")
		}},
	}.test(t, invariant.StorageKept())
}
