package report

import (
	"encoding/json"
	"io"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

// traceLine is one line of trace.jsonl.
type traceLine struct {
	Seq int `json:"seq"`
	// At is in seconds of virtual time.
	At     float64     `json:"at"`
	Actor  string      `json:"actor"`
	Role   sim.Role    `json:"role"`
	Type   string      `json:"type"`
	Text   string      `json:"text"`
	Change *changeLine `json:"change,omitempty"`
	// Diff is given for a change of a text that a charm keeps.
	Diff string `json:"diff,omitempty"`
}

type changeLine struct {
	Op        sim.Op `json:"op"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	UID       string `json:"uid"`
	Late      bool   `json:"late,omitempty"`
	// Object is given for an addition, and Diff for a modification.
	Object json.RawMessage    `json:"object,omitempty"`
	Diff   []fieldpath.Change `json:"diff,omitempty"`
}

func (r *Recording) writeTrace(w io.Writer) error {
	for _, e := range r.Events {
		line := traceLine{Seq: e.Seq, At: e.At.Seconds(), Actor: e.By.Name, Role: e.By.Role, Type: e.Fact.Type(), Text: r.text(e), Diff: r.textDiff(e)}
		if c, ok := e.Fact.(sim.Change); ok {
			o := c.Object()
			line.Change = &changeLine{Op: c.Op, Kind: c.Kind.Kind, Namespace: o.GetNamespace(), Name: o.GetName(), UID: string(o.GetUID()), Late: c.Late}
			line.Change.Object, line.Change.Diff = r.describeChange(c)
		}
		if err := writeJSON(w, line, ""); err != nil {
			return err
		}
	}
	return nil
}

func (r *Recording) writeLog(w io.Writer, logger play.Logger) error {
	p := &printer{w: w}
	for _, e := range r.Events {
		if entry := logger.DebugLog(e); entry != "" {
			p.printf("%s\n", r.mask(entry))
		}
	}
	return p.err
}

// describeChange returns the object of an addition, or the diff of a modification.
func (r *Recording) describeChange(c sim.Change) (json.RawMessage, []fieldpath.Change) {
	switch c.Op {
	case sim.Added:
		return r.encode(c.New), nil
	case sim.Modified:
		return nil, fieldpath.DiffBy(r.masker(), c.Old, c.New)
	}
	return nil, nil
}

func (r *Recording) writeCluster(w io.Writer) error {
	list := struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Items      []json.RawMessage `json:"items"`
	}{APIVersion: "v1", Kind: "List"}
	for _, o := range r.Objects {
		list.Items = append(list.Items, r.encode(o))
	}
	return writeJSON(w, list, "  ")
}

// encode returns a whole object as any output may show it.
func (r *Recording) encode(o kind.Object) json.RawMessage {
	data, _ := json.Marshal(manifest.RedactedBy(r.masker(), o)) // What the API server has stored always encodes.
	return data
}
