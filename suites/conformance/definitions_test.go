package conformance

import (
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// A definition's own name is fixed by its content, so its requests are written out and not drawn.
func TestDefinitionsAgreeWithEnvtest(t *testing.T) {
	simulated, actual := bothSides(t, 1)
	defer actual.Close()
	defer simulated.Close()
	define := func(old, replacement string) func() sim.Request {
		return func() sim.Request {
			return sim.Write(sim.VerbCreate, decode(kind.Definition, []byte(strings.Replace(widgetDefinition, old, replacement, 1))))
		}
	}
	on := func(verb sim.Verb, k *kind.Kind, name, body string) func() sim.Request {
		return func() sim.Request {
			r := sim.Request{Verb: verb, Kind: k, Namespace: "default", Name: name}
			switch verb {
			case sim.VerbCreate:
				r.Object = decode(k, []byte(body), `{"metadata":{"name":"`+name+`"}}`)
			case sim.VerbPatch:
				r.PatchType, r.Patch = types.MergePatchType, []byte(body)
			}
			return r
		}
	}
	const name, invalid = "widgets.example.com", "422 Invalid"
	for i, step := range []struct {
		request func() sim.Request
		outcome string
	}{
		{on(sim.VerbGet, widgets, "a", ""), "404 NotFound"},
		{define(`"plural":"widgets"`, `"plural":"other"`), invalid},
		{define(`"scope":"Namespaced"`, `"scope":"Odd"`), invalid},
		{define(`"storage":false`, `"storage":true`), invalid},
		{define(`"name":"v2"`, `"name":"v1"`), invalid},
		{define(`"limit":{"type":"integer"}`, `"limit":{}`), invalid},
		{define(`"default":1`, `"default":11`), invalid},
		{define(`self.limit"`, `self.nothing"`), invalid},
		{define(`"scope"`, `"conversion":{"strategy":"Webhook"},"scope"`), invalid},
		{define("", ""), ""},
		{define("", ""), "409 AlreadyExists"},
		{on(sim.VerbPatch, kind.Definition, name, `{"spec":{"scope":"Cluster"}}`), invalid},
		{on(sim.VerbCreate, widgets, "a", `{"spec":{"colour":"red"}}`), ""},
		{on(sim.VerbCreate, widgets, "b", `{"metadata":{"finalizers":["example.com/hold"]},"spec":{"colour":"red"}}`), ""},
		{on(sim.VerbDelete, kind.Definition, name, ""), ""},
		{on(sim.VerbGet, widgets, "a", ""), "404 NotFound"},
		{on(sim.VerbGet, widgets, "b", ""), ""},
	} {
		ours, ourMessage := simulated.send(step.request)
		theirs, theirMessage := actual.send(step.request)
		for _, f := range []fields{ours, theirs} {
			f.dropDefinitionSteps()
			// The real server's steps take versions of their own.
			f.hide(regexp.MustCompile(`resourceVersion$`), regexp.MustCompile(`.+`))
		}
		if differences := ours.differences(theirs); len(differences) > 0 || ours["error"] != step.outcome {
			t.Errorf("step %d, %s: %q, want %q\n%s\nsimulated: %s\nreal: %s", i, step.request(), ours["error"], step.outcome, strings.Join(differences, "\n"), ourMessage, theirMessage)
		}
	}
	for _, s := range []*side{simulated, actual} {
		if s.Objects().Count(kind.Definition) != 1 {
			t.Error("the definition went before its last object")
		}
		must(s.Do(tester, on(sim.VerbPatch, widgets, "b", `{"metadata":{"finalizers":null}}`)()))
	}
	if simulated.Objects().Count(kind.Definition) != 0 {
		t.Error("the definition outlived its last object")
	}
}

// dropDefinitionSteps leaves out a known difference: the real server establishes and deletes a definition in several steps.
func (f fields) dropDefinitionSteps() {
	deletion := f["event[0].modified.spec.group"] != ""
	for path := range f {
		if (deletion && strings.HasPrefix(path, "event")) || (f["answer.spec.group"] != "" && strings.HasPrefix(path, "answer.status")) {
			delete(f, path)
		}
	}
}
