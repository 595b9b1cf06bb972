package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/secret"
)

// Render returns what another process needs of a recorded run's trace. Unless it is to be whole, that is only the
// texts of the first violation.
//
// Deprecated: it is exported only for Squall's own use.
func Render(c play.Case, result *play.Result, ground play.Ground, whole bool) (*play.Rendering, error) {
	rendering := &play.Rendering{Files: map[string][]byte{}}
	if !whole && len(result.Violations) == 0 {
		return rendering, nil
	}
	r := Record(c, result, ground)
	if whole {
		rendering.Requests = r.requests()
	}
	if len(result.Violations) == 0 {
		return rendering, nil
	}
	f := r.Finding(result.Violations[0])
	rendering.Message, rendering.Stack, rendering.Diff = f.Message, f.Stack, f.Diff
	rendering.Story, rendering.Log, rendering.Needs, rendering.Also = f.Story, f.Log, f.Needs, f.Also
	if !whole {
		return rendering, nil
	}
	var err error
	rendering.Timeline, err = r.timeline([]shownFinding{{Finding: f}})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pageName, err)
	}
	for _, file := range r.traceFiles() {
		var content bytes.Buffer
		if err := file.write(&content); err != nil {
			return nil, fmt.Errorf("%s: %w", file.name, err)
		}
		rendering.Files[file.name] = content.Bytes()
	}
	return rendering, nil
}

// traceFile is a file of a run folder that is made from the trace.
type traceFile struct {
	name  string
	write func(io.Writer) error
}

func (r *Recording) traceFiles() []traceFile {
	files := []traceFile{
		{"trace.jsonl", r.writeTrace},
		{"cluster.json", r.writeCluster},
		{"status.json", func(w io.Writer) error { return writeJSON(w, json.RawMessage(r.StatusJSON), "  ") }},
	}
	if logger, ok := r.viewer.(play.Logger); ok {
		files = append(files, traceFile{"debug.log", func(w io.Writer) error { return r.writeLog(w, logger) }})
	}
	for i, file := range files {
		if r.rendering != nil && r.rendering.Files[file.name] != nil {
			files[i].write = literally(r.rendering.Files[file.name])
		}
	}
	return files
}

func (r *Recording) requests() (requests []play.Request) {
	if r.rendering != nil {
		return r.rendering.Requests
	}
	for _, e := range r.Events {
		change, isChange := e.Fact.(sim.Change)
		if _, isCall := e.Fact.(call); !isCall && !isChange {
			continue
		}
		request := play.Request{Text: clock(e.At) + "  " + e.By.Name + "  " + secret.Mask("", e.Fact.String())}
		if isChange {
			request.Object = r.encode(change.Object())
		}
		requests = append(requests, request)
	}
	return requests
}

// firstDifference shows the first request at which two runs part. If they made the same ones, it shows the first change.
func firstDifference(one, other *Recording) string {
	if one.Digest == 0 {
		return "another run of the same steps went on to its end"
	}
	end := play.Request{Text: "(no more requests)"}
	a, b := append(one.requests(), end), append(other.requests(), end)
	for i := range min(len(a), len(b)) {
		if a[i].Text != b[i].Text {
			return "the first request or change that differed was\n  " + a[i].Text + "\nand in another run\n  " + b[i].Text
		}
		if bytes.Equal(a[i].Object, b[i].Object) {
			continue
		}
		if fields := fieldpath.Diff(objectOf(a[i]), objectOf(b[i])); len(fields) > 0 {
			return fmt.Sprintf("the first request that differed was the one behind\n  %s\nin which %s was %s, and in another run %s",
				a[i].Text, fields[0].Path, abridge(fields[0].Old), abridge(fields[0].New))
		}
	}
	return "two runs made the same requests, and differed elsewhere"
}

func objectOf(request play.Request) *unstructured.Unstructured {
	var o unstructured.Unstructured
	_ = json.Unmarshal(request.Object, &o.Object) // It was encoded from an object.
	return &o
}
