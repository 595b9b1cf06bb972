package campaign

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/scenario"
)

// Test is the Go test that a controller's campaign belongs to. It is saved with the campaign, since whoever merges
// the shards has no subject to ask.
type Test struct {
	Name string `json:"name"`
	// Build stands for the test binary, and with that for the controller's code.
	Build string `json:"build"`
	// Command runs the test. Backend is empty for the cluster in memory.
	Command []string `json:"command"`
	Backend string   `json:"backend,omitempty"`
	// Invariants names those that the subject is held to.
	Invariants []string `json:"invariants"`
	// Objects holds the Subject's, as KIND/NAME.
	Objects []string `json:"objects"`
}

// Replay returns the command that plays a run folder. It holds from any other folder.
func (t *Test) Replay(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return t.With("SQUALL_REPLAY=" + scenario.Join([]string{dir}))
}

// With returns the command that runs the test with a variable, which is given as a shell reads it.
func (t *Test) With(variable string) string {
	command := variable + " " + scenario.Join(t.Command)
	if t.Backend != "" {
		return "SQUALL_BACKEND=" + scenario.Join([]string{t.Backend}) + " " + command
	}
	return command
}

// Unchecked names one of the objects that the runs never got to create, or is empty.
func (t *Test) Unchecked(runs *Tally) string {
	for _, object := range t.Objects {
		if reason := runs.Refused[scenario.Join([]string{"create", object})]; reason != "" {
			return fmt.Sprintf("%s of the Subject's Objects was never created: %s", object, reason)
		}
	}
	return ""
}

// RefusedSteps returns a warning for each step that was refused each time, once there are runs enough to tell.
func (t *Tally) RefusedSteps() (warnings []string) {
	for _, step := range slices.Sorted(maps.Keys(t.Refused)) {
		if t.Refused[step] != "" && !strings.HasPrefix(step, "fault ") && t.Runs >= DefaultRuns {
			warnings = append(warnings, step+" was refused each time: "+t.Refused[step])
		}
	}
	return warnings
}
