package campaign

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim/secret"
)

// Tally is what some runs add up to. It is the same however they are split into parts and joined again.
type Tally struct {
	Runs int `json:"runs"`
	// Digest is the sum of the runs' own.
	Digest uint64 `json:"digest,string"`
	// Simulated is in milliseconds, since a night's runs overflow a time.Duration.
	Simulated int64          `json:"simulated"`
	Struck    map[string]int `json:"faults"`
	Commands  map[string]int `json:"commands"`
	Reached   map[string]int `json:"reached"`
	Owners    map[string]int `json:"owners"`
	Checked   judge.Counts   `json:"checked"`
	// Unshrunk counts, by breach, the failing runs that were not shrunk.
	Unshrunk map[string]int `json:"unshrunk"`
	// States holds the smallest hashes of the states that were seen, each with the first run that had it. That
	// is a fair sample of a fixed size.
	States map[uint64]int `json:"states"`
	// Last is the number of the latest run.
	Last int `json:"last"`
	// Missed counts the runs of a sweep that did not meet their point.
	Missed int `json:"missed,omitempty"`
	// Facts holds what only the subject can tell of its runs.
	Facts play.Facts `json:"facts,omitempty"`
	// Refused holds why each step was refused, and nothing for one that has ever been accepted.
	Refused Setbacks `json:"refused,omitempty"`
	Effort
	Sources Sources `json:"sources,omitzero"`

	// bound is the greatest hash that can still enter the sample, or 0 while any can.
	bound uint64
}

// sampleSize gives the number of states to within about 2%.
const sampleSize = 2048

// NewTally returns the tally of no runs.
func NewTally() Tally {
	return Tally{
		Struck: map[string]int{}, Commands: map[string]int{}, Reached: map[string]int{}, Owners: map[string]int{},
		Unshrunk: map[string]int{}, States: map[uint64]int{}, Checked: judge.Counts{}, Refused: map[string]string{},
	}
}

var subcommand = regexp.MustCompile(`^[a-z-]+$`)

func (t *Tally) count(run int, c play.Case, result *play.Result) {
	t.Runs++
	t.Digest += result.Digest
	t.Simulated += result.Duration.Milliseconds()
	t.Last = run
	addCounts(t.Struck, result.Struck)
	t.Checked.Add(result.Checked)
	for _, path := range result.Reached {
		t.Reached[path]++
	}
	for _, name := range result.Owners {
		t.Owners[name]++
	}
	addCounts(t.Commands, Commands(result))
	t.Facts.Add(result.Facts)
	t.countRefusals(result)
	t.countSubject(c.Subject, result)
	t.Sources.count(c.Source, result)
	// To the other subjects a manifest is only one of many things that a search may try.
	if play.NameOf(c.Subject) != "" {
		t.countManifests(result)
	}
	for state := range result.States {
		t.see(state, run)
	}
}

// Commands counts the commands that a run had accepted.
func Commands(result *play.Result) map[string]int {
	counts, refusals := map[string]int{}, result.Refusals
	for i, step := range result.Steps {
		switch words := step.Words; {
		case len(refusals) > 0 && refusals[0].Step == i:
			refusals = refusals[1:]
		case !isCommand(step):
		case len(words) > 1 && subcommand.MatchString(words[1]):
			counts[words[0]+" "+words[1]]++
		default:
			counts[words[0]]++
		}
	}
	return counts
}

func (t *Tally) countRefusals(result *play.Result) {
	reasons := map[int]string{}
	for _, refusal := range result.Refusals {
		reasons[refusal.Step] = secret.Mask("", refusal.Reason)
	}
	for i, step := range result.Steps {
		if step.Passive || step.IsEdit || isOneOfEndless(step.Words) {
			continue
		}
		// A refusal amid faults says nothing of the step.
		if reasons[i] == "" || len(result.Struck) == 0 {
			t.Refused.note(step.String(), reasons[i])
		}
	}
}

// isOneOfEndless is true of steps that would fill a night's tally: those with flags, and those with the name of an
// object, which its controller may have drawn.
func isOneOfEndless(words []string) bool {
	namesObject := len(words) == 3 && (words[0] == "fault" || words[0] == "kubectl") && strings.Contains(words[2], "/")
	return len(words) > 3 || namesObject
}

// Add takes in other runs.
func (t *Tally) Add(other Tally) {
	t.Runs += other.Runs
	t.Digest += other.Digest
	t.Simulated += other.Simulated
	t.Last = max(t.Last, other.Last)
	t.Missed += other.Missed
	t.add(other.Effort)
	t.Sources.add(other.Sources)
	t.Facts.Add(other.Facts)
	t.Refused.add(other.Refused)
	addCounts(t.Struck, other.Struck)
	t.Checked.Add(other.Checked)
	addCounts(t.Commands, other.Commands)
	addCounts(t.Reached, other.Reached)
	addCounts(t.Owners, other.Owners)
	addCounts(t.Unshrunk, other.Unshrunk)
	for state, run := range other.States {
		t.see(state, run)
	}
	t.trim()
}

func addCounts(to, from map[string]int) {
	for name, n := range from {
		to[name] += n
	}
}

func (t *Tally) see(state uint64, run int) {
	if t.bound != 0 && state > t.bound {
		return
	}
	if first, seen := t.States[state]; !seen || run < first {
		t.States[state] = run
		if len(t.States) > 2*sampleSize {
			t.trim()
		}
	}
}

func (t *Tally) trim() {
	if len(t.States) >= sampleSize {
		t.bound = slices.Sorted(maps.Keys(t.States))[sampleSize-1]
		maps.DeleteFunc(t.States, func(state uint64, _ int) bool { return state > t.bound })
	}
}

// CountStates returns how many distinct states there were, and how many were first seen in the last tenth of the runs.
func (t *Tally) CountStates() (distinct, recent int, estimated bool) {
	t.trim()
	for _, run := range t.States {
		if run > t.Last-(t.Last+10)/10 {
			recent++
		}
	}
	if len(t.States) < sampleSize {
		return len(t.States), recent, false
	}
	all := (sampleSize - 1) / (float64(t.bound) / (1 << 64))
	return int(all), int(all * float64(recent) / sampleSize), true
}
