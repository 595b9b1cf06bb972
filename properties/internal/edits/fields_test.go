package edits

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"
)

func fromYAML[T any](t *testing.T, text string) (value T) {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func withSpec(spec Schema) *Schema {
	return &Schema{Type: "object", Properties: map[string]Schema{"spec": spec}}
}

func object(t *testing.T, spec string) map[string]any {
	t.Helper()
	return map[string]any{"spec": decode(fromYAML[json.RawMessage](t, "{"+spec+"}"))}
}

// describe has a line for each field, with its values. A dash is a removal.
func describe(fields []Field) string {
	var lines []string
	for _, f := range fields {
		line := strings.TrimPrefix(f.Path.String(), ".spec.")
		for _, e := range f.Edits {
			word := e.Word()
			if e.Removes() {
				word = "-"
			}
			line += " " + word
		}
		if f.Grows {
			line += " (grows)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

const (
	quantity = `{x-kubernetes-int-or-string: true, pattern: '^[0-9.]+[a-zA-Z]*$'}`
	text     = `{type: string}`
)

func TestFind(t *testing.T) {
	for _, c := range []struct{ schema, sample, other, want string }{
		{`replicas: {type: integer, minimum: 1, maximum: 5000}`, `replicas: 3`, ``, "replicas 1 2 3 4"},
		{`size: {type: integer, minimum: 0}`, `size: 1`, ``, "size 1 2 3 0"},
		{`replicas: {type: integer, minimum: 3, maximum: 4}`, `replicas: 3`, ``, "replicas 3 4"},
		{`slices: {type: integer, minimum: 1, maximum: 100}`, `slices: 2`, ``, "slices 1 3 2"},
		{`retries: {type: integer, minimum: 0, maximum: 8}`, `retries: 4`, ``, "retries 3 5 0 8 4"},
		{`maxReplicas: {type: integer}, minReplicas: {type: integer}`, `maxReplicas: 2, minReplicas: 2`, ``, "maxReplicas 3 2; minReplicas 1 2"},
		{`storageGiB: {type: integer, default: 1}`, ``, ``, "storageGiB - 2 3 (grows)"},
		{`ratio: {type: number}`, `ratio: 0.5`, ``, "ratio 0.25 1 0.5"},
		{`debug: {type: boolean}, enableTLS: {type: boolean}`, ``, ``, "debug true false"},
		{`pullPolicy: {type: string, enum: [Always, Never]}`, ``, ``, "pullPolicy Always -"},
		{`disk: ` + quantity + `, memory: ` + quantity, `disk: 1Gi, memory: 1Gi`, ``, "disk 1Gi 2Gi 3Gi (grows); memory 512Mi 768Mi 1Gi"},
		{`maxUnavailable: {x-kubernetes-int-or-string: true}, minAvailable: {x-kubernetes-int-or-string: true}`, `minAvailable: 1`, ``, "minAvailable 1 50%"},
		{`wait: ` + text, `wait: 30s`, ``, "wait 1m0s 15s 30s"},
		{`when: ` + text, `when: "0 */5 * * * *"`, ``, "when 0 0 22 * * * 0 30 4 * * 1 0 */5 * * * *"},
		{`when: ` + text, `when: "TZ="`, ``, ""},
		{`image: ` + text, `image: "reg:5000/db:v1.9-slim"`, ``, "image reg:5000/db:v1.10-slim reg:5000/db:v1.11-slim reg:5000/db:v1.9-slim"},
		{`version: ` + text, `version: "2.0"`, ``, "version 2.0 2.1 2.2 (grows)"},
		{`port: {type: integer}, probePort: {type: integer}`, `port: 80, probePort: 80`, ``, ""},
		{`motto: ` + text + `, className: ` + text + `, password: ` + text, `motto: a, className: a, password: a`, `motto: b, className: b, password: b`, "motto b a"},
		{`a: {type: boolean, description: It cannot be changed.}, b: {type: boolean, x-kubernetes-validations: [{rule: self == oldSelf}]}`, ``, ``, ""},
		{`labels: {type: object, additionalProperties: ` + text + `}, selector: {type: object, additionalProperties: ` + text + `}`, ``, ``, "labels.squall a b -"},
		{`cache: {type: object, required: [mode], properties: {mode: {type: string, enum: [lru]}}}`, ``, ``, `cache {"mode":"lru"} -`},
		{`cache: {type: object, required: [owner], properties: {owner: ` + text + `, warm: {type: boolean}}}`, ``, ``, ""},
		{`leader: {type: object, properties: {metadata: {}, debug: {type: boolean}, spec: {required: [containers]}}}`, ``, ``, ""},
		{`sink: {type: object, properties: {url: ` + text + `, enabled: {type: boolean}}}`, ``, ``, ""},
		{`cache: {type: object, properties: {owner: ` + text + `}}`, `cache: {owner: me}`, ``, `cache {"owner":"me"} -`},
		{`type: {type: string, enum: [Disk, Bucket, None]}, bucket: {type: object, required: [a]}`, `type: Disk`, `type: Disk`, "type Disk None"},
		{`modes: {type: array, items: {type: string, enum: [a, b]}}`, `modes: [a]`, `modes: [a]`, `modes ["a"] ["a","b"]`},
		{
			`pools: {type: array, items: {type: object, properties: {name: ` + text + `, count: {type: integer, maximum: 2}}}}`,
			`pools: [{name: a, count: 1}, {name: b}]`, `pools: [{name: a, count: 1}, {name: b}]`,
			`pools[a].count 1 2; pools[b].count 1 2; pools [{"count":1,"name":"a"},{"name":"b"}] [{"count":1,"name":"a"}]`,
		},
	} {
		s := withSpec(fromYAML[Schema](t, "{type: object, properties: {"+c.schema+"}}"))
		var others []map[string]any
		// The one case with a part and no other value is about a sample that lacks that part.
		if c.other != "" || strings.HasPrefix(c.sample, "cache") {
			others = append(others, object(t, c.other))
		}
		fields, skipped, err := Find(s, object(t, c.sample), others, Options{})
		if got := describe(fields); got != c.want || err != nil {
			t.Errorf("%s with %s:\n got %s (%v)\nwant %s", c.schema, c.sample, got, err, c.want)
		}
		if len(fields)+len(skipped) == 0 {
			t.Errorf("nothing is said of %s", c.schema)
		}
	}
}

// schemaOfType makes what controller-gen would, less what is required.
func schemaOfType(t reflect.Type) Schema {
	switch {
	case t == reflect.TypeFor[resource.Quantity]():
		return Schema{XIntOrString: true, Pattern: ".*"}
	case t == reflect.TypeFor[intstr.IntOrString]():
		return Schema{XIntOrString: true}
	}
	var s Schema
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOfType(t.Elem())
	case reflect.Slice, reflect.Map:
		inner, _ := json.Marshal(schemaOfType(t.Elem()))
		form := map[reflect.Kind]string{
			reflect.Slice: `{"type":"array","items":%s}`, reflect.Map: `{"type":"object","additionalProperties":%s}`,
		}
		_ = json.Unmarshal(fmt.Appendf(nil, form[t.Kind()], inner), &s)
	case reflect.Struct:
		s.Type, s.Properties = "object", map[string]Schema{}
		for _, f := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" && isInline(t, f) {
				s.Properties[name] = schemaOfType(f.Type)
			}
		}
	case reflect.String:
		s.Type = "string"
	case reflect.Bool:
		s.Type = "boolean"
	default:
		s.Type = "integer"
	}
	return s
}

// isInline is false of a field of an embedded struct that has a key of its own.
func isInline(t reflect.Type, f reflect.StructField) bool {
	return len(f.Index) == 1 || strings.HasPrefix(t.Field(f.Index[0]).Tag.Get("json")+",", ",")
}

func TestFind_KnowsKubernetesTypes(t *testing.T) {
	type spec struct {
		Replicas int                              `json:"replicas"`
		Debug    bool                             `json:"debug"`
		Template corev1.PodTemplateSpec           `json:"template"`
		Claim    corev1.PersistentVolumeClaimSpec `json:"claim"`
		Strategy appsv1.DeploymentStrategy        `json:"strategy"`
	}
	s := withSpec(schemaOfType(reflect.TypeFor[spec]()))
	sample := object(t, `replicas: 2, claim: {storageClassName: fast, resources: {requests: {storage: 1Gi}}},
		template: {spec: {containers: [{name: app, image: app, env: [{name: PASSWORD, value: hunter2}],
		resources: {requests: {cpu: 1}, limits: {cpu: 1}}}]}}`)
	fields, _, err := Find(s, sample, nil, Options{LeaveOut: []string{".spec.template.spec.containers[*].ports"}})
	if err != nil {
		t.Fatal(err)
	}
	all := describe(fields)
	for _, want := range []string{
		"claim.resources.requests.storage 1Gi 2Gi 3Gi (grows)", "template.metadata.labels.squall a b -",
		"containers[app].env[SQUALL] {", "containers[app].image app:1.1", "containers[app].readinessProbe {",
		`resources {"limits":{"cpu":1},"requests":{"cpu":"500m"}} {"limits":{"cpu":"2"},"requests":{"cpu":1}}`,
		"initContainers[squall] {", "spec.affinity {", "spec.tolerations [", "nodeSelector.kubernetes.io/os linux -",
		"securityContext.fsGroup 1000", "strategy.rollingUpdate.maxSurge 1",
	} {
		if !strings.Contains(all, want) {
			t.Errorf("no %s in %s", want, all)
		}
	}
	for _, unwanted := range []string{"hunter2", "storageClassName", "hostNetwork", "serviceAccount", "ports", "spec.resources", "runAs"} {
		if strings.Contains(all, unwanted) {
			t.Errorf("%s is in %s", unwanted, all)
		}
	}

	var ofTemplate float64
	for _, f := range fields {
		if strings.HasPrefix(f.Path.String(), ".spec.template") {
			ofTemplate += f.Weight
		}
		for _, e := range f.Edits {
			checkEdit(t, s, sample, f, e)
		}
	}
	if ofTemplate > partWeight+0.01 {
		t.Errorf("the template weighs %v", ofTemplate)
	}
}

// checkEdit wants an edit to survive as text, to give a valid object, and to be undone by the field's start.
func checkEdit(t *testing.T, s *Schema, sample map[string]any, f Field, e Edit) {
	t.Helper()
	word := new(e.Word())
	if e.Removes() {
		word = nil
	}
	read, err := Parse(s, e.Path.String(), word)
	if err != nil || !reflect.DeepEqual(read.Path, e.Path) || !reflect.DeepEqual(read.value, e.value) {
		t.Fatalf("%s %s is read as %v: %v", e.Path, e.Word(), read, err)
	}
	changed, err := read.Apply(sample, sample)
	if err != nil || !fits(s, changed) || reflect.DeepEqual(changed, sample) != e.Restores(sample) {
		t.Fatalf("%s %s gives %v: %v", e.Path, e.Word(), changed, err)
	}
	if f.Start < 0 {
		return
	}
	if back, _ := f.Edits[f.Start].Apply(changed, sample); !reflect.DeepEqual(back, sample) {
		t.Errorf("after %s %s and back, it is %v", e.Path, e.Word(), back)
	}
}
