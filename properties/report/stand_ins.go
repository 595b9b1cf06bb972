package report

import (
	"maps"
	"slices"

	"github.com/squall/squall/properties/internal/play"
)

// warnOfIdleStandIns names those that were given and had no effect.
func (s *Summary) warnOfIdleStandIns() {
	for _, name := range slices.Sorted(maps.Keys(s.facts[play.StandIns])) {
		if s.facts[play.StandIns][name] == 0 {
			s.Warnings = append(s.Warnings, name+" matched no container or call in any run")
		}
	}
}
