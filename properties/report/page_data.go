package report

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"path"
	"slices"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/secret"
)

// pageData is what the page's script is given. It refers to an event by its place in Events.
type pageData struct {
	Events []pageEvent `json:"events"`
	// Steps also has those that never ran.
	Steps []concern `json:"steps"`
	Lanes []*lane   `json:"lanes"`
	// Tables holds the headings of the status, and Rows each change of it.
	Tables     [][]string      `json:"tables"`
	Rows       []pageRow       `json:"rows"`
	Kept       []pageKept      `json:"kept"`
	Violations []pageViolation `json:"violations"`
}

type pageEvent struct {
	Seq   int     `json:"seq"`
	At    float64 `json:"at"`
	Actor string  `json:"actor"`
	Type  string  `json:"type"`
	Text  string  `json:"text"`
	concern
	Lane int `json:"lane,omitempty"`
	// Unit is set if a unit's own code did it.
	Unit string `json:"unit,omitempty"`
	// Passive marks a step that only waits or looks. Outcome is that of a step that did not do as it says.
	Passive bool               `json:"passive,omitempty"`
	Outcome string             `json:"outcome,omitempty"`
	Object  json.RawMessage    `json:"object,omitempty"`
	Diff    []fieldpath.Change `json:"diff,omitempty"`
	// Detail is a traceback, or the diff of a text.
	Detail string `json:"detail,omitempty"`
}

type pageRow struct {
	Event int      `json:"event"`
	Table int      `json:"table"`
	Key   string   `json:"key"`
	Cells []string `json:"cells"`
}

type pageKept struct {
	Event int `json:"event"`
	play.Kept
}

type pageViolation struct {
	Event     int    `json:"event"`
	Invariant string `json:"invariant"`
	Owner     string `json:"owner"`
	// Names holds the words of its message, among which may be a unit.
	Names []string `json:"names"`
}

// timeline compresses the events, which makes the page of a long run some twenty times smaller.
func (r *Recording) timeline(findings []shownFinding) (play.Timeline, error) {
	if r.rendering != nil {
		return r.rendering.Timeline, nil
	}
	if len(r.Events) == 0 {
		return play.Timeline{}, nil
	}
	outcomes := r.outcomes(findings)
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(compressor).Encode(r.pageData(findings, outcomes)), compressor.Close())
	return play.Timeline{Data: base64.RawURLEncoding.EncodeToString(packed.Bytes()), Outcomes: outcomes}, err
}

func (r *Recording) pageData(findings []shownFinding, outcomes []play.Outcome) pageData {
	var data pageData
	notes := r.notes()
	owners := newOwners(r.history, r.Events, notes)
	lanes := newLanes(r.history, owners)
	view := func(sim.Event) []play.Row { return nil }
	if r.viewer != nil {
		view = r.viewer.View()
	}
	for _, step := range r.Case.Steps {
		data.Steps = append(data.Steps, owners.ofStep(step))
	}
	taken, during := 0, concern{Shared: true}
	for i, e := range r.Events {
		shown := r.pageEvent(e, notes[i])
		if step, ok := e.Fact.(judge.Step); ok {
			shown.Passive, shown.Outcome, during = step.Passive, outcomes[taken].Text, data.Steps[taken]
			taken++
		}
		lanes.observe(i, e)
		lanes.observeHooks(e, notes[i])
		for _, row := range view(e) {
			data.addRow(i, r.maskRow(row), lanes)
		}
		for _, kept := range notes[i].Kept {
			data.Kept = append(data.Kept, pageKept{i, r.maskKept(kept)})
		}
		shown.concern, shown.Lane = owners.ofEvent(e, notes[i], during), lanes.touched
		data.Events = append(data.Events, shown)
	}
	lanes.endHooks()
	for _, f := range findings {
		lanes.markBroken(f.Finding)
		if before := r.upTo(f.Event); len(before) > 0 {
			data.addViolation(len(before)-1, f.Finding)
		}
	}
	data.Lanes = lanes.sorted()
	return data
}

// notes returns one for each event.
func (r *Recording) notes() []play.Note {
	notes := make([]play.Note, len(r.Events))
	if annotator, ok := r.viewer.(play.Annotator); ok {
		for i, e := range r.Events {
			notes[i] = annotator.Annotate(e)
		}
	}
	return notes
}

func (r *Recording) pageEvent(e sim.Event, note play.Note) pageEvent {
	shown := pageEvent{
		Seq: e.Seq, At: e.At.Seconds(), Actor: e.By.Name, Type: e.Fact.Type(), Text: r.text(e),
		Unit: note.Unit, Detail: r.mask(note.Detail) + r.textDiff(e),
	}
	if change, ok := e.Fact.(sim.Change); ok {
		shown.Object, shown.Diff = r.describeChange(change)
	}
	return shown
}

// maskRow is for a charm's own code, which may put anything into its status.
func (r *Recording) maskRow(row play.Row) play.Row {
	row.Label, row.Cells = r.mask(row.Label), slices.Clone(row.Cells)
	for i, cell := range row.Cells {
		row.Cells[i] = r.mask(cell)
	}
	return row
}

func (r *Recording) maskKept(kept play.Kept) play.Kept {
	key := ""
	if kept.Sort == "relation" || kept.Sort == "file" {
		key = path.Base(kept.Name)
	}
	if kept.Value != nil {
		kept.Value = new(r.masker().Mask(secret.Named(key), *kept.Value))
	}
	kept.Name = r.mask(kept.Name)
	return kept
}

func (d *pageData) addRow(event int, row play.Row, lanes *lanes) {
	table := slices.IndexFunc(d.Tables, func(heading []string) bool { return slices.Equal(heading, row.Heading) })
	if table < 0 {
		table, d.Tables = len(d.Tables), append(d.Tables, row.Heading)
	}
	d.Rows = append(d.Rows, pageRow{Event: event, Table: table, Key: row.Key, Cells: row.Cells})
	if row.Owner != "" && row.Cells != nil {
		lanes.show(row.Owner, "unit", "", row.Key, row.Health, row.Label)
	} else if row.Owner != "" {
		lanes.show(row.Owner, "unit", "", row.Key, "", "")
	}
}

// addViolation also has its event shown under its application, whose own that need not be.
func (d *pageData) addViolation(event int, f *Finding) {
	d.Violations = append(d.Violations, pageViolation{Event: event, Invariant: f.Invariant, Owner: f.Application, Names: namesIn(f.Message)})
	if shown := &d.Events[event]; f.Application != "" {
		shown.Owners = union(shown.Owners, []string{f.Application})
	}
}
