package properties_test

import (
	"strings"
	"testing"

	"github.com/squall/squall/properties"
)

func TestAPassSaysWhatEachInvariantJudged(t *testing.T) {
	s := copier(t, nil)
	s.Runs, s.Disable = 10, []string{"no-leaks"}
	summary, err := properties.Explore(t, s)
	must(t, err)
	for _, name := range []string{"units-converge", "same-end-state", "no-hot-loop", "no-panic", "no-deadlock", "no-sockets"} {
		if summary.Checked[name].Judged == 0 {
			t.Errorf("%s judged nothing: %+v", name, summary.Checked[name])
		}
	}
	if _, listed := summary.Checked["no-leaks"]; listed {
		t.Error("an invariant that is off is listed as checked")
	}
	var text strings.Builder
	must(t, summary.WriteText(&text))
	// The copier has no claims.
	if !strings.Contains(text.String(), "no-sockets 10, pvc-never-reused 0, ") {
		t.Error(text.String())
	}
}
