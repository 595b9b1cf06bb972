// Package report is the schema of the results of checks and runs, and writes them as text, JSON, pages and run folders.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/squall/squall/properties/internal/campaign"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Version is the version of the JSON output.
const Version = 1

// Summary is the result of a check, or of playing scenarios.
type Summary struct {
	Version int     `json:"version"`
	Verdict Verdict `json:"verdict"`
	// Reason says why the verdict is inconclusive.
	Reason string `json:"reason,omitempty"`
	// Seed is that of a search. Scenarios may each have their own.
	Seed   uint64 `json:"seed"`
	Runs   int    `json:"runs"`
	Digest Digest `json:"digest"`
	// Applications names those that some run deployed.
	Applications []string `json:"applications"`
	// Faults counts the injections that really struck.
	Faults map[string]int `json:"faults"`
	// Commands counts those that were accepted.
	Commands map[string]int `json:"commands"`
	// Checked says what each invariant looked at, by name.
	Checked map[string]Checked `json:"checked"`
	// Fields says what a search's changes from the CRD did with each field, by "KIND PATH".
	Fields map[string]Field `json:"fields,omitempty"`
	// States is nil for scenarios.
	States *States `json:"states,omitempty"`
	// Sweep is set by the strategy of that name.
	Sweep *Sweep `json:"sweep,omitempty"`
	// SimulatedSeconds is the virtual time of all runs together.
	SimulatedSeconds int64    `json:"simulated_seconds"`
	Warnings         []string `json:"warnings"`
	// NotModelled holds those of the warnings that name a part of the input which had no effect.
	NotModelled []string    `json:"not_modelled"`
	Violations  []*Finding  `json:"violations"`
	Known       []KnownHits `json:"known,omitempty"`
	// Impacts is set by a search with no commands.
	Impacts *Impacts `json:"impacts,omitempty"`
	// Shard is "I/N" for a part of a campaign. MissingShards are those that a merge did not find.
	Shard         string `json:"shard,omitempty"`
	MissingShards []int  `json:"missing_shards,omitempty"`
	// Subject names the programs under test, or is "manifests". It is empty if any run was of the model of Juju.
	Subject string `json:"subject,omitempty"`
	// Releases is set if a version of Juju was given, or an input has defects of its own.
	Releases []Release `json:"releases,omitempty"`
	// Defects holds those that were on. With none, the subject was the reference model.
	Defects []Defect `json:"defects"`
	// Scenarios holds the files that were played. A check has none.
	Scenarios []*Played `json:"scenarios,omitempty"`
	// Interrupted says that the user, or the test's deadline, stopped the search early.
	Interrupted bool `json:"interrupted,omitempty"`

	// Earlier holds the run folders of other commands' findings, which were in the folder that this was saved to.
	Earlier []string `json:"-"`
	// Reached counts the runs in which each defect's mechanism ran.
	Reached map[string]int `json:"-"`
	// Test is set for a controller.
	//
	// Deprecated: it is exported only for Squall's own use.
	Test *campaign.Test `json:"-"`

	alwaysRefused map[string]string
	// facts holds what only the subject can tell of the runs.
	facts play.Facts
	// doubt is why a pass would be inconclusive.
	doubt string
}

// States counts the distinct states of one application's objects that a search has seen.
type States struct {
	Distinct int `json:"distinct"`
	// Recent is how many were first seen in the last tenth of the runs.
	Recent int `json:"recent"`
	// Estimated says that both come from a sample.
	Estimated bool `json:"estimated"`
}

// New returns the summary of no runs.
func New(seed uint64, known ...Known) *Summary {
	return &Summary{
		Version: Version, Verdict: Pass, Seed: seed, Faults: map[string]int{}, Commands: map[string]int{}, Reached: map[string]int{}, Known: expect(known),
		Applications: []string{}, Warnings: []string{}, NotModelled: []string{}, Violations: []*Finding{}, Defects: []Defect{}, Checked: map[string]Checked{},
	}
}

// Add takes in the runs of another summary.
func (s *Summary) Add(other *Summary) {
	s.Runs, s.Digest, s.SimulatedSeconds = s.Runs+other.Runs, s.Digest+other.Digest, s.SimulatedSeconds+other.SimulatedSeconds
	s.Warnings, s.Violations = union(s.Warnings, other.Warnings), append(s.Violations, other.Violations...)
	s.NotModelled = union(s.NotModelled, other.NotModelled)
	s.Scenarios, s.Applications = append(s.Scenarios, other.Scenarios...), append(s.Applications, other.Applications...)
	slices.Sort(s.Applications)
	s.Applications = slices.Compact(s.Applications)
	s.addChecked(other.Checked)
	s.addReleases(other.Releases)
	s.facts.Add(other.facts)
	if s.Fields != nil || other.Fields != nil {
		s.Fields = fieldsOf(s.facts)
	}
	for fault, n := range other.Faults {
		s.Faults[fault] += n
	}
	for command, n := range other.Commands {
		s.Commands[command] += n
	}
	for defect, n := range other.Reached {
		s.Reached[defect] += n
	}
	s.Doubt(other.Reason)
	if len(s.Violations) > 0 {
		s.Verdict, s.Reason = Violation, ""
	}
}

// Digest is a hash of whole traces. The digest of several runs is the sum of theirs.
type Digest uint64

func (d Digest) String() string { return fmt.Sprintf("%016x", uint64(d)) }

// MarshalText writes the digest in hexadecimal.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (d *Digest) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	*d = Digest(n)
	return err
}

// Finding is one distinct violation.
type Finding struct {
	// ID is shared by the findings of a search that are the same: in the invariant, the kind, and the verbs of the shrunk steps.
	ID        string `json:"id,omitempty"`
	Invariant string `json:"invariant"`
	Promise   string `json:"promise"`
	// Kind tells apart the ways in which one invariant can break.
	Kind string `json:"kind"`
	// Topic says roughly where a controller's end differs, such as "statefulset .spec.template".
	Topic       string `json:"topic,omitempty"`
	Application string `json:"application,omitempty"`
	Message     string `json:"message"`
	// Also holds the other ways in which an end differs.
	Also []string `json:"also,omitempty"`
	// Cause is "juju" if a blank charm with the same metadata meets it too, and else "charm". Other subjects have none.
	Cause string `json:"cause,omitempty"`
	// Tolerated says that it fails nothing, for its cause.
	Tolerated bool `json:"tolerated,omitempty"`
	// Needs says what a real cluster must have for it to happen, such as several API servers.
	Needs []string `json:"needs,omitempty"`
	// Run is the first run that hit it, from 0. Count is how many did.
	Run   int      `json:"run"`
	Count int      `json:"count"`
	Steps []string `json:"steps"`
	// Input is the path that a search took the run from, if that is a scenario or gave its own version of Juju.
	Input string `json:"input,omitempty"`
	// Added holds the places among Steps, from 0, of those that a search has added to a scenario's. Refused holds
	// those that were refused.
	Added   []int `json:"added,omitempty"`
	Refused []int `json:"refused,omitempty"`
	// Juju is the version that the model acted as, if it was given one.
	Juju string `json:"juju,omitempty"`
	// Unshrunk says that a search did not shrink the steps, or was stopped while it did.
	Unshrunk bool `json:"unshrunk,omitempty"`
	// Dir is its run folder, if one was written. Replay is the command that shows it again.
	Dir    string `json:"dir,omitempty"`
	Replay string `json:"replay,omitempty"`

	// Stack shows where in an outside controller or a charm it happened, if that is known.
	Stack string `json:"stack,omitempty"`
	// Diff shows how a charm's relation data, plan or file ends otherwise than it should.
	Diff string `json:"diff,omitempty"`
	// Inexact says how two runs of these steps differed. It is empty for a finding that replays exactly.
	Inexact string `json:"inexact,omitempty"`

	// Event is the number of the one that showed it. Story holds the few that led to it, and Log an outside controller's last lines.
	Event int    `json:"event"`
	Story string `json:"story,omitempty"`
	Log   string `json:"log,omitempty"`
	// Defects names those that it was traced to.
	Defects []string `json:"defects,omitempty"`
	// FixedIn holds the release of Juju to install for each of those. It is empty for one with no known fix.
	FixedIn map[string]string `json:"fixed_in,omitempty"`
	// Mechanism says what each of those does wrong, and Reported where it is known from.
	Mechanism map[string]string `json:"mechanism,omitempty"`
	Reported  map[string]string `json:"reported,omitempty"`

	// Recording is nil for a finding that was read from a folder.
	Recording *Recording `json:"-"`
	// involves names what it is about.
	involves []string
	// stepsBefore counts those that had been taken, less the ones that only wait or look.
	stepsBefore int
}

// Played is the result of one scenario file.
type Played struct {
	Path    string  `json:"path"`
	Verdict Verdict `json:"verdict"`
	// Reason says why the verdict is inconclusive.
	Reason string `json:"reason,omitempty"`
	Seed   uint64 `json:"seed"`
	// Expected is the violation that the scenario asked for, if it happened.
	Expected *Finding `json:"expected,omitempty"`
	Dir      string   `json:"dir,omitempty"`

	// Findings holds the violations that fail it, and Known those that have been accepted.
	Findings  []*Finding `json:"-"`
	Known     []*Finding `json:"-"`
	Recording *Recording `json:"-"`
}

// Defect says what became of a defect that was on. A pass means little if it was not exercised.
type Defect struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason"`
	// Reported says where, against which versions, and with what fix.
	Reported string `json:"reported"`
	// FixedIn is the release of Juju to install, if it was hit and one is known to fix it.
	FixedIn string `json:"fixed_in,omitempty"`
}

// Outcome is what became of a defect.
type Outcome string

// The outcomes.
const (
	Hit          Outcome = "hit"
	Held         Outcome = "held"
	NotExercised Outcome = "not exercised"
)

// Recording is one whole run.
type Recording struct {
	// Defects and ExpectViolation are written into its scenario file.
	Defects         []string
	ExpectViolation string
	Digest          Digest
	Events          []sim.Event
	Objects         []kind.Object
	// Status is the subject's final status for people, and StatusJSON for programs.
	Status     string
	StatusJSON []byte
	// Case holds the seed, and the steps as they were taken. Users have [Recording.Steps] and [Recording.Scenario].
	//
	// Deprecated: it is exported only for Squall's own use.
	Case play.Case
	// Ground is the backend that it was played on.
	//
	// Deprecated: it is exported only for Squall's own use.
	Ground play.Ground

	// checked is set for a scenario.
	checked map[string]Checked
	// refused holds the places of the steps that were.
	refused []int
	// idle holds those of the faults that struck nothing.
	idle    []int
	history *judge.History
	viewer  play.Viewer
	secrets secrets
	// rendering is set for a run of a worker process. Events and Objects are then empty.
	rendering *play.Rendering
}

// WriteJSON writes the summary as one object.
func (s *Summary) WriteJSON(w io.Writer) error { return writeJSON(w, s, "  ") }

func writeJSON[T any](w io.Writer, value T, indent string) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}
