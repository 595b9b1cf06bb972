package suites_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/suites/internal/blame"
)

// variations returns a document with each of its values, at any depth, left out or replaced by one of every other shape.
func variations(value any) (all []any) {
	all = []any{nil, true, -1, 1.5, "No Such Thing", []any{}, []any{[]any{"x"}}, map[string]any{"unknown": []any{}}}
	switch value := value.(type) {
	case []any:
		for _, item := range variations(value[0]) {
			all = append(all, []any{item})
		}
		return append(all, value[0])
	case map[string]any:
		for key, inner := range value {
			without := maps.Clone(value)
			delete(without, key)
			all = append(all, without)
			for _, other := range variations(inner) {
				with := maps.Clone(value)
				with[key] = other
				all = append(all, with)
			}
		}
	case float64:
		quoted, _ := json.Marshal(value)
		return append(all, string(quoted), 70000)
	}
	return all
}

func TestEachSchemaAcceptsWhatItsReaderDoes(t *testing.T) {
	for name, c := range map[string]struct {
		whole, shipped string
		read           func([]byte) error
	}{
		"scenario": {
			"{version: 1, seed: 7, juju: 3.6, defects: [service-reset], kubernetes: 1.33, nodes: 3, max-events: 9, expect-violation: no-churn, trace: abc, steps: [settle]}", "../fixtures/regressions/*.yaml",
			func(data []byte) error {
				// Which words make a step is beyond a schema.
				_, err := juju.ParseScenario("s", bytes.ReplaceAll(data, []byte(`"steps":["No Such Thing"]`), []byte(`"steps":["settle"]`)), juju.Inputs{}, blame.CheckName)
				return err
			},
		},
		"squall": {
			"{patch-service: {type: NodePort, ports: [80], hooks: [install]}, missing-resources: [image], values: {a: b}, followers-wait: idle, " +
				"workload: {charm: {files: {/a: b}, exec: [{command: [a], stdout: b, code: 1}], http: [{port: 80, path: /a, status: 404, body: b}]}}, " +
				"urls: {'https://example.com': {body: a}}, partners: {db: {units: 2, app-data: {a: b}, secrets: {a: {key: b}}}}, " +
				"relation-data: {db: {unit-data: {a: b}}}, options: {colour: [red]}}", "../fixtures/charms/*/squall.yaml",
			func(data []byte) error {
				_, err := charm.Parse("c", charm.Files{"squall.yaml": data, "config.yaml": []byte("options: {colour: {}}"), "metadata.yaml": []byte("name: c\nrequires: {db: sql}\nresources: {image: {type: oci-image}, No Such Thing: {type: oci-image}}")})
				return err
			},
		},
	} {
		schema, err := jsonschema.NewCompiler().Compile("../docs/schemas/" + name + ".schema.json")
		if err != nil {
			t.Fatal(err)
		}
		var whole any
		_ = yaml.Unmarshal([]byte(c.whole), &whole)
		documents := append(variations(whole), whole)
		paths, _ := filepath.Glob(c.shipped)
		for _, path := range paths {
			var shipped any
			data, _ := os.ReadFile(path)
			_ = yaml.Unmarshal(data, &shipped)
			if documents = append(documents, shipped); schema.Validate(shipped) != nil {
				t.Errorf("%s: %v", path, schema.Validate(shipped))
			}
		}
		for _, document := range documents {
			data, _ := json.Marshal(document)
			instance, _ := jsonschema.UnmarshalJSON(bytes.NewReader(data))
			if bySchema, byReader := schema.Validate(instance), c.read(data); (bySchema == nil) != (byReader == nil) {
				t.Errorf("%s\nthe schema says: %v\nthe reader says: %v", data, bySchema, byReader)
			}
		}
	}
}
