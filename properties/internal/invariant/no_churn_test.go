package invariant_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/properties/internal/invariant"
	. "github.com/squall/squall/properties/internal/tracetest"
)

func TestNoChurn(t *testing.T) {
	recreate := func(asks int) func(w *web) {
		return func(w *web) {
			Add(w.Trace, Subject, &corev1.Service{ObjectMeta: Named("web")})
			w.owner.Asks += asks
			Remove[service](w.Trace, Subject, "web")
			Add(w.Trace, Subject, &corev1.Service{ObjectMeta: Named("web")})
		}
	}
	asked := func(write func(w *web)) func(w *web) {
		return deployed(func(w *web) { w.owner.AskRoll("web"); write(w) })
	}
	latePod := func(deleted ...string) func(w *web) {
		return deployed(func(w *web) {
			w.Late = true
			w.AddPod("web-1", "")
			for _, name := range deleted {
				Remove[pod](w.Trace, Cluster, name)
			}
		})
	}
	cases{
		"a deployment":                    {Unseen, deployed(func(*web) {})},
		"a roll for no cause":             {"template", deployed(func(w *web) { w.Roll(Subject) })},
		"a roll for a cause":              {Held, asked(func(w *web) { w.Roll(Subject); Remove[pod](w.Trace, Cluster, "web-0") })},
		"two rolls for one cause":         {"template", asked(func(w *web) { w.Roll(Subject); w.Roll(Subject) })},
		"a cause that has lapsed":         {"template", asked(func(w *web) { w.Settle(); w.Step(); w.Roll(Subject) })},
		"the user's own roll":             {Unseen, deployed(func(w *web) { w.Roll(User) })},
		"a late write":                    {Excused, deployed(func(w *web) { w.Late = true; w.Roll(Subject) })},
		"a roll after a late one":         {"template", deployed(func(w *web) { w.Late = true; w.Roll(Subject); w.Roll(Subject) })},
		"a late write spends its cause":   {"template", asked(func(w *web) { w.Late = true; w.Roll(Subject); w.Roll(Subject) })},
		"a surplus pod that came late":    {Held, latePod("web-1")},
		"two pods for one that came late": {"deleted", latePod("web-1", "web-0")},
		"a pod lost near a late write": {"deleted", deployed(func(w *web) {
			w.Late = true
			Add(w.Trace, Subject, &corev1.Service{ObjectMeta: Named("web")})
			Remove[pod](w.Trace, Cluster, "web-0")
		})},
		"a pod deleted":               {"deleted", deployed(func(w *web) { Remove[pod](w.Trace, Subject, "web-0") })},
		"a removal":                   {Unseen, deployed((*web).undeploy)},
		"an object recreated":         {"recreated", recreate(1)},
		"dropped and asked for again": {Held, recreate(2)},
		"a scale-down that is asked":  {Held, deployed(func(w *web) { w.owner.SetScale(1); w.ScaleSet(Subject, 1) })},
		"one that goes too far":       {"scaled-down", deployed(func(w *web) { w.owner.SetScale(1); w.ScaleSet(Subject, 0) })},
		"a change once settled":       {"restless", deployed(func(w *web) { w.Settle(); w.ScaleSet(Subject, 3) })},
		"one after a user's write":    {Unseen, deployed(func(w *web) { w.Settle(); w.Roll(User); w.ScaleSet(Subject, 3) })},
	}.test(t, invariant.NoChurn(invariant.CountedCauses))
}
