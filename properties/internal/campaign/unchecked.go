package campaign

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/squall/squall/properties/internal/play"
)

// Why runs that broke nothing are no pass.
const (
	NoRun     = "no run ended"
	noCommand = "no command was accepted"
	noWrite   = "the subject never wrote to the cluster"
	doubted   = "something went wrong after a charm had asked for what is not modelled: answer that in its squall.yaml"
)

// Unanswered is why runs prove nothing in which a controller went wrong after it had met a gap.
const Unanswered = "something went wrong after a call that the simulation has no answer to, which is no bug of the controller"

// Autonomous is a subject that is someone's own code. It may have work with no command, and may do none at all.
type Autonomous interface {
	// Acted reports whether it did anything in a recorded run.
	Acted(result *play.Result) bool
}

// Effort is what shows whether some runs checked anything. Its zero value accuses none, since older campaigns lack it.
type Effort struct {
	// Idle counts the runs in which an [Autonomous] subject did nothing, and Unprompted those in which it was
	// given no command and did something all the same.
	Idle       int `json:"idle,omitempty"`
	Unprompted int `json:"unprompted,omitempty"`
	// Doubted counts the runs in which a breach was held back, since it may have followed from one of the Gaps.
	Doubted int             `json:"doubted,omitempty"`
	Gaps    map[string]bool `json:"gaps,omitempty"`
	// Unanswered says that the subject of such a run was [Autonomous]. Its test can answer for every gap.
	Unanswered bool `json:"unanswered,omitempty"`
	// Manifests holds why each was first refused, and nothing for one that has ever been accepted.
	Manifests map[string]string `json:"manifests,omitempty"`
}

func (e *Effort) add(other Effort) {
	e.Idle += other.Idle
	e.Unprompted += other.Unprompted
	e.Doubted += other.Doubted
	e.Unanswered = e.Unanswered || other.Unanswered
	e.noteGaps(slices.Collect(maps.Keys(other.Gaps)))
	for manifest, refusal := range other.Manifests {
		e.noteManifest(manifest, refusal)
	}
}

// mostGaps bounds those that are kept: a charm may ask for things without end. The first by the alphabet stay.
const mostGaps = 50

func (e *Effort) noteGaps(gaps []string) {
	for _, gap := range gaps {
		if e.Gaps == nil {
			e.Gaps = map[string]bool{}
		}
		if e.Gaps[gap] = true; len(e.Gaps) > mostGaps {
			delete(e.Gaps, slices.Max(slices.Collect(maps.Keys(e.Gaps))))
		}
	}
}

func (e *Effort) noteManifest(manifest, refusal string) {
	if e.Manifests == nil {
		e.Manifests = map[string]string{}
	}
	if _, seen := e.Manifests[manifest]; !seen || refusal == "" {
		e.Manifests[manifest] = refusal
	}
}

func (e *Effort) countSubject(s play.Subject, result *play.Result) {
	e.noteGaps(result.Gaps)
	own, isAutonomous := s.(Autonomous)
	if result.Doubted {
		e.Doubted++
		e.Unanswered = e.Unanswered || isAutonomous
	}
	switch {
	case !isAutonomous:
	case !own.Acted(result):
		e.Idle++
	case !slices.ContainsFunc(result.Steps, isCommand):
		e.Unprompted++
	}
}

func isCommand(s play.Step) bool { return !s.Passive && s.Words[0] != "fault" }

// countManifests takes a refusal that the scenario expects for an acceptance.
func (e *Effort) countManifests(result *play.Result) {
	refusals := map[int]string{}
	for _, refusal := range result.Refusals {
		if !refusal.Expected {
			refusals[refusal.Step] = refusal.Reason
		}
	}
	// A step has only the name under which its manifest is saved, which the user has never seen. A line says more.
	names := map[string]string{}
	for i, step := range result.Steps {
		if len(step.Words) < 4 || !slices.Equal(step.Words[:3], []string{"kubectl", "apply", "-f"}) {
			continue
		}
		saved := step.Words[3]
		if names[saved] == "" && step.Place.File != "" {
			names[saved] = fmt.Sprintf("the manifest of step %d (line %d)", i+1, step.Place.Line)
		}
		e.noteManifest(cmp.Or(names[saved], "the manifest saved as "+saved), refusals[i])
	}
}

func (e *Effort) neverAccepted() string {
	for _, manifest := range slices.Sorted(maps.Keys(e.Manifests)) {
		if refusal := e.Manifests[manifest]; refusal != "" {
			return fmt.Sprintf("%s was never accepted: %s", manifest, refusal)
		}
	}
	return ""
}

// Unchecked says why the runs prove nothing, or is empty if they do.
func (t *Tally) Unchecked() string {
	switch refused := t.neverAccepted(); {
	case t.Runs == 0:
		return NoRun
	case refused != "":
		return refused
	case t.Sources.unchecked() != "":
		return t.Sources.unchecked()
	case len(t.Commands) == 0 && t.Unprompted == 0:
		return noCommand
	case t.Unanswered:
		return Unanswered + ": the warnings name the call"
	case t.Idle == t.Runs:
		return noWrite
	case 2*t.Doubted > t.Runs:
		return doubted
	}
	return ""
}

// Unchecked says why a scenario's run proves nothing, or is empty if it does.
func Unchecked(s play.Subject, result *play.Result) string {
	// What a scenario expects is a check by itself, even if that is a refusal.
	if len(result.Violations) > 0 || (result.Checked[play.Expectation.Name].Judged > 0 && !result.Doubted) {
		return ""
	}
	t := Tally{Runs: 1, Commands: Commands(result)}
	t.countSubject(s, result)
	t.countManifests(result)
	if play.VersionOf(s) != "" {
		t.Sources.count(&play.Source{Name: "the scenario"}, result) // Its Juju may take none of its charms.
	}
	return t.Unchecked()
}
