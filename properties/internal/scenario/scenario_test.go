package scenario_test

import (
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/sim/document"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func TestRead(t *testing.T) {
	path := filepath.Join(check.Folder(t, map[string]string{"s.yaml": `version: 1
seed: 18446744073709551615
defects: one
expect-violation: broken
steps:
  - juju deploy web && settle
  - wait 90s # a comment
`}), "s.yaml")
	got, err := scenario.Read(path)
	check.OK(t, err)
	at := func(line int) scenario.Place { return scenario.Place{File: path, Line: line} }
	check.Equal(t, got, &scenario.Scenario{
		Seed: new(uint64(1<<64 - 1)), Defects: []scenario.Word{{Text: "one", Place: at(3)}}, ExpectViolation: scenario.Word{Text: "broken", Place: at(4)},
		Steps: []scenario.Step{
			{Words: []string{"juju", "deploy", "web"}, Place: at(6)}, {Words: []string{"settle"}, Place: at(6)}, {Words: []string{"wait", "90s"}, Place: at(7)},
		},
	})
}

func TestProblems(t *testing.T) {
	for text, want := range map[string][]string{
		"":                          {"s.yaml:1: not a scenario"},
		"steps: []":                 {"s.yaml:1: version is required"},
		"version: 2\nsteps: []\nx:": {"s.yaml:1: this Squall reads scenarios of version 1, not 2"},
		"version: 1\nsteps: settle": {"s.yaml:2: steps must be a list"},
		"version: 1\nseed: -1\ndefect: a\nsteps:\n- a: b\n-\n- a 'b\n- [a]": {
			"s.yaml:2: seed must be", `s.yaml:3: unknown key "defect"; did you mean "defects"?`, "s.yaml:5: a step must be one line",
			"s.yaml:6: the step is empty", "s.yaml:7: the step has an open quote", "s.yaml:8: expected a single value",
		},
		"version: 1\nsteps:\n- " + strings.Repeat("a;", 100_001): {"s.yaml:3: the scenario is over the limit of 100000 steps"},
	} {
		t.Run(want[0], func(t *testing.T) {
			_, err := scenario.Parse("s.yaml", []byte(text))
			check.Problems(t, err, want...)
		})
	}
}

func TestParseReadsWhatMarshalWrites(t *testing.T) {
	name := rapid.StringMatching(`null|[a-z0-9][a-z0-9-]{0,8}`)
	rapid.Check(t, func(t *rapid.T) {
		want := &scenario.Scenario{
			Seed: rapid.Ptr(rapid.Uint64(), true).Draw(t, "seed"), Trace: name.Draw(t, "trace"),
			ExpectViolation: scenario.Word{Text: name.Draw(t, "violation")}, Defects: []scenario.Word{{Text: name.Draw(t, "defect")}},
		}
		for _, words := range rapid.SliceOf(anyWords()).Draw(t, "steps") {
			want.Steps = append(want.Steps, scenario.Step{Words: words})
		}
		got, err := scenario.Parse("s.yaml", want.Marshal())
		check.OK(t, err)
		got.ExpectViolation.Place, got.Defects[0].Place = scenario.Place{}, scenario.Place{}
		for i := range got.Steps {
			got.Steps[i].Place = scenario.Place{}
		}
		check.Equal(t, got, want)
	})
}

func TestWrapKeepsTheNearerPlace(t *testing.T) {
	at := scenario.Place{File: "s.yaml", Line: 4}
	check.OK(t, at.Wrap(nil))
	check.Equal(t, at.Wrap(&document.Error{File: "b.yaml", Cause: "absent"}).Error(), "s.yaml:4: b.yaml: absent")
	check.Equal(t, at.Wrap(&document.Error{File: "b.yaml", Line: 2, Cause: "bad"}).Error(), "b.yaml:2: bad")
}
