package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/play"
)

func (p *printer) waits(s *Summary) {
	waits := s.facts[play.Waits]
	if brief := waits[play.WaitedBriefly]; brief > 0 {
		p.printf("Idle cycles:  %d cut short, %d waited for in full\n", brief, waits[play.WaitedInFull])
	}
}

// warnOfLateChanges says when the short cut is known to miss something.
func (s *Summary) warnOfLateChanges() {
	late := slices.Sorted(maps.Keys(s.facts[play.LateChanges]))
	if len(late) > 0 && s.facts[play.Waits][play.WaitedBriefly] > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("a change came long after the controller seemed idle (%s), "+
			"and most runs did not wait for it: set FullWait in the Subject", strings.Join(late, ", ")))
	}
}
