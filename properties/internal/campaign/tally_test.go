package campaign

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/properties/internal/play"
)

func TestATallyKeepsNoStepWithADrawnName(t *testing.T) {
	var result play.Result
	for _, step := range []string{"kubectl delete pod/web-x2j49", "fault force-remove pod/web-x2j49", "create database/a", "juju trust web"} {
		result.Steps = append(result.Steps, play.Step{Words: strings.Fields(step)})
	}
	tally := NewTally()
	tally.countRefusals(&result)
	if got := slices.Sorted(maps.Keys(tally.Refused)); !slices.Equal(got, []string{"create database/a", "juju trust web"}) {
		t.Errorf("it keeps %q", got)
	}
}
