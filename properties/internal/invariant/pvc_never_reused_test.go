package invariant_test

import (
	"testing"

	"github.com/squall/squall/properties/internal/invariant"
	. "github.com/squall/squall/properties/internal/tracetest"
)

func TestPVCNeverReused(t *testing.T) {
	redeploy := func(template string) func(w *web) {
		return deployed(func(w *web) {
			w.undeploy()
			w.begin()
			w.AddSet(1, template)
			w.AddPod("web-0", template+"-web-0")
		})
	}
	cases{
		"a pod with no claim":          {Unseen, func(w *web) { w.AddSet(1, "data"); w.AddPod("web-0", "") }},
		"a pod back on its claim":      {Held, deployed(func(w *web) { Remove[pod](w.Trace, Fault, "web-0"); w.AddPod("web-0", "data-web-0") })},
		"a pod on another's":           {"other-ordinal", deployed(func(w *web) { w.AddPod("web-1", "data-web-0") })},
		"a successor on the old claim": {"later-application", redeploy("data")},
		"a successor on a new one":     {Held, redeploy("fresh")},
	}.test(t, invariant.PVCNeverReused())
}
