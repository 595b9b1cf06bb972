package juju

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
)

const hooksSucceedName = "hooks-succeed"

func hooksSucceed(l *ledger) judge.Invariant {
	return judge.Invariant{
		Name:    hooksSucceedName,
		Promise: "No hook fails, unless a fault struck that unit during it",
		Watch: func(_ *judge.History, check *judge.Check) func(sim.Event) {
			// asked holds the units whose running hook has met a gap.
			asked := map[string]bool{}
			return func(e sim.Event) {
				switch fact := e.Fact.(type) {
				case status.Gap:
					asked[fact.Unit] = true
				case status.Hook:
					if l.applications[fact.Application].charm.RunsCode() {
						l.judgeHook(fact, asked[fact.Unit()], check)
						delete(asked, fact.Unit())
					}
				}
			}
		},
	}
}

var exceptionName = regexp.MustCompile(`^(?:\w+\.)*([A-Z]\w*)(?::|$)`)

func (l *ledger) judgeHook(h status.Hook, metGap bool, check *judge.Check) {
	switch app := l.applications[h.Application]; {
	case h.Stage == status.Succeeded:
		check.Held()
	case h.Stage != status.Failed:
	case h.Struck != "":
		check.Excuse(h.Struck)
	// An earlier made-up answer may have been kept, but it does not make Juju or Pebble refuse anything.
	case metGap || (l.followsGap(app.Name) && !h.Refused):
		check.Doubt(unanswered)
	case app.meddled:
		check.Excuse(meddled)
	default:
		// Hooks that fail with different errors have different bugs.
		kind := "failed"
		if found := exceptionName.FindStringSubmatch(h.Failure); found != nil {
			kind = found[1]
		}
		if h.Capped {
			kind = "limit"
		}
		check.Report(judge.Breach{
			Kind: kind, Owner: app.Name, Involves: []string{"hook of " + h.Unit()}, Stack: strings.TrimSpace(h.Traceback), Costly: h.Capped,
			Message: fmt.Sprintf("the %s hook of %s failed: %s", h.Name, h.Unit(), h.Failure),
		})
	}
}
