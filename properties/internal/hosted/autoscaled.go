package hosted

import (
	"regexp"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/kind"
)

const autoscaled = "the object leaves its count to an autoscaler, and none runs here"

var (
	autoscalerSwitch = regexp.MustCompile(`(?i)^\.spec\..*autoscal\w*(\.enabled?)?$`)
	aboutCount       = regexp.MustCompile(`[rR]eplicas ends as |^the number of pod/`)
)

// isLeftToAutoscaler reports whether two ends differ in a count of pods that the controller no longer decides.
func isLeftToAutoscaler(o kind.Object, b judge.Breach) bool {
	if o == nil || !aboutCount.MatchString(b.Message) {
		return false
	}
	for path, value := range fieldpath.Flatten(o) {
		if value == "true" && autoscalerSwitch.MatchString(path) {
			return true
		}
	}
	return false
}
