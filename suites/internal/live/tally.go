package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/suites/internal/wire"
)

// tally says in the end how much all the models have checked.
type tally struct {
	total *report.Summary
	// shrunk holds the breaches that have been. Shrinking takes long, and the runs of a module tend to meet the same one.
	shrunk map[string]bool
	// late holds what was found when no test was left to fail.
	late findings
	// excused holds the violations that failed nothing, and doubts why a model that had applications checked little.
	excused, doubts []string
}

func newTally(seed uint64) tally { return tally{total: report.New(seed), shrunk: map[string]bool{}} }

func (t *tally) isRepeat(breach string) bool {
	repeats := t.shrunk[breach]
	t.shrunk[breach] = true
	return repeats
}

func (t *tally) add(m *hosted, summary *report.Summary) {
	where := cmp.Or(m.module, m.name)
	if m.Broken() != "" && summary.Verdict != report.Violation {
		t.excused = appendNew(t.excused, fmt.Sprintf("%s: %s broke and failed nothing, so its model was judged no further", where, m.Broken()))
	}
	if summary.Verdict == report.Inconclusive && m.HasDeployed() && m.run == 0 {
		t.doubts = appendNew(t.doubts, where+": "+summary.Reason)
	}
	summary.Violations = nil
	t.total.Add(summary)
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (t *tally) response(warnings []string) wire.Response {
	var text strings.Builder
	if t.total.Runs > 0 {
		fmt.Fprintf(&text, "Models:       %d, with %d s of virtual time\n", t.total.Runs, t.total.SimulatedSeconds)
		_ = t.total.WriteCoverage(&text) // It is in memory.
	}
	for _, excused := range t.excused {
		fmt.Fprintf(&text, "Accepted:     %s\n", excused)
	}
	for _, warning := range warnings {
		if !slices.Contains(t.total.NotModelled, warning) {
			fmt.Fprintf(&text, "Warning:      %s\n", warning)
		}
	}
	t.late.notes = append(t.late.notes, report.Printable(strings.TrimSpace(text.String())))
	response := t.late.response()
	response.Doubt = report.Printable(strings.Join(t.doubts, "\n"))
	if len(t.total.Applications) == 0 {
		response.Doubt = "no test deployed an application, so no invariant had anything to check"
	}
	return response
}
