package invariant_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	. "github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
)

func TestNoLeaks(t *testing.T) {
	removed := func(before func(w *web)) func(w *web) {
		return deployed(func(w *web) { before(w); w.undeploy(); w.Settle() })
	}
	publish := func(facts ...sim.Fact) func(w *web) {
		return func(w *web) {
			for _, fact := range facts {
				w.Publish(Subject, fact)
			}
		}
	}
	worker, job := sim.Worker{Name: "w", Owner: "web", Running: true}, sim.Job{Name: "j", Owner: "web", Queued: true}
	cases{
		"no removal":             {Unseen, deployed((*web).Settle)},
		"kept storage":           {Held, removed(publish())},
		"storage that was to go": {"object", removed(func(w *web) { w.destroysStorage = true })},
		"an object left":         {"object", removed(func(w *web) { Add(w.Trace, Subject, &corev1.Secret{ObjectMeta: Named("s")}) })},
		"a worker left":          {"worker", removed(publish(worker))},
		"a worker stopped":       {Held, removed(publish(worker, sim.Worker{Name: "w", Owner: "web"}))},
		"a job left":             {"job", removed(publish(job))},
		"a job run":              {Held, removed(publish(job, sim.Job{Name: "j", Owner: "web"}))},
		"a world that never rests": {Skipped, deployed(func(w *web) {
			w.owner.Removed = true
			w.Publish(User, judge.Settled{Restless: "something"})
		})},
	}.test(t, invariant.NoLeaks())
}
