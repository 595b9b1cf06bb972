package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Stage is how far a hook has come.
type Stage string

// The stages of a hook. One whose agent dies stays begun.
const (
	Begun     Stage = "begins"
	Succeeded Stage = "succeeds"
	Failed    Stage = "fails"
	// Skipped is a failed hook that the user has had counted as done.
	Skipped Stage = "is skipped"
)

// Hook says that a unit begins or ends a hook.
type Hook struct {
	Application string
	Number      int
	// Name is as the charm sees it, such as "db-relation-joined". Remote is the unit that such a hook is about.
	Name, Remote string
	Stage        Stage
	// Failure is the last line of a failed hook's error, and Traceback all of it.
	Failure, Traceback string
	// Struck says what went wrong around a failed hook while it ran, if anything did.
	Struck string
	// Refused says that the last thing that a failed hook asked of Juju or Pebble was refused.
	Refused bool
	// Capped says that the hook was ended at one of the sandbox's limits.
	Capped bool
}

// Unit returns the name of the unit.
func (h Hook) Unit() string { return Unit{Application: h.Application, Number: h.Number}.Name() }

// Type implements sim.Fact.
func (Hook) Type() string { return "hook" }

// IsTimed reports whether a timer that the charm itself has set is the cause of the hook.
func (h Hook) IsTimed() bool { return h.Name == "secret-rotate" || h.Name == "secret-expired" }

// IsNotable reports whether it belongs in the short story of a finding.
func (h Hook) IsNotable() bool {
	return h.Stage != Succeeded && (h.Stage != Begun || h.Name != "update-status")
}

func (h Hook) String() string {
	text := "hook of " + h.Unit() + " " + string(h.Stage) + ": " + h.Name
	if h.Remote != "" {
		text += " for " + h.Remote
	}
	return text
}

// Holding is something that a charm keeps outside itself: a key of relation data, a secret, a Pebble plan, a file.
type Holding struct {
	// Name says which, as in "the file /etc/web.conf in web of web/0". Key is its last part, such as the file's name.
	Name, Key string
	Value     string
	// Keeper is the unit or the application whose it is.
	Keeper string
	// Kept says that it may rightly outlast the wish that led to it, as a file on a volume does.
	Kept bool
}

// Effect says that a hook, taken as a whole, changed a [Holding].
type Effect struct {
	Application, Unit, Hook string
	Name, Key               string
	// Old and New are nil where there was no such thing.
	Old, New *string
}

// Type implements sim.Fact.
func (Effect) Type() string { return "effect" }

// IsProgress implements sim.Progress.
func (Effect) IsProgress() bool { return true }

// String leaves out the values, which may hold a key that no seed decides.
func (e Effect) String() string {
	verb := "changes"
	if e.Old == nil {
		verb = "adds"
	} else if e.New == nil {
		verb = "removes"
	}
	return fmt.Sprintf("effect of %s in %s: %s %s", e.Unit, e.Hook, verb, e.Name)
}

// Texts returns the name under which the values are kept, and the values, for a diff.
func (e Effect) Texts() (key, before, after string) {
	if e.Old != nil {
		before = *e.Old
	}
	if e.New != nil {
		after = *e.New
	}
	return e.Key, before, after
}

// Gap says that a charm asked for something that is not modelled, and got a made-up answer or none.
type Gap struct {
	Application, Unit string
	// What names it, and says what would answer it.
	What string
}

// Type implements sim.Fact.
func (Gap) Type() string { return "gap" }

// IsLoose keeps the wording out of the digest: it can quote the charm.
func (Gap) IsLoose() bool { return true }

func (g Gap) String() string { return "gap of " + g.Unit + ": " + g.What }

// Secret says that a Juju secret has new content.
type Secret struct {
	ID       string
	Revision int
	Content  map[string]string
}

// Type implements sim.Fact.
func (Secret) Type() string { return "secret" }

// Secrets returns the values that no output may show.
func (s Secret) Secrets() []string { return slices.Sorted(maps.Values(s.Content)) }

func (s Secret) String() string { return fmt.Sprintf("secret %s has revision %d", s.ID, s.Revision) }

// Task says that an action, or a command of juju exec, has ended.
type Task struct {
	Unit string
	// Action is empty for a command.
	Action  string
	Failed  bool
	Message string
	// Results holds an action's, with a command's return-code, stdout and stderr.
	Results map[string]string
}

// Type implements sim.Fact.
func (Task) Type() string { return "task" }

// IsLoose keeps the results out of the digest: they may hold a key that no seed decides.
func (Task) IsLoose() bool { return true }

func (t Task) String() string {
	parts := []string{"task of " + t.Unit + " completed"}
	if t.Failed {
		parts[0] = "task of " + t.Unit + " failed"
	}
	for _, part := range []string{t.Action, t.Message} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	var results []string
	for _, key := range slices.Sorted(maps.Keys(t.Results)) {
		results = append(results, fmt.Sprintf("%s=%q", key, t.Results[key]))
	}
	return strings.TrimSpace(strings.Join(parts, ": ") + " " + strings.Join(results, " "))
}
