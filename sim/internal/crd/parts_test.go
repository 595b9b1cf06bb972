package crd

import (
	"fmt"
	"reflect"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim/kind"
)

const partsSpec = `
group: example.com
names: {kind: Thing, plural: things}
versions:
- name: v1
  storage: true
  schema:
    openAPIV3Schema:
      type: object
      required: [spec]
      %s
      properties:
        metadata: {type: object, properties: {name: {type: string, maxLength: 3}}}
        extra: {type: string, default: given}
        status: {type: object, properties: {names: {type: array, x-kubernetes-list-type: set, items: {type: string}}}}
        spec:
          type: object
          x-kubernetes-validations: [{rule: self.size >= oldSelf.size}]
          properties: {size: {type: integer, default: 1, maximum: 5}}
`

func TestWhatIsRememberedChangesNoAnswer(t *testing.T) {
	bodies := []string{
		`{}`, `{"spec":{}}`, `{"spec":null}`, `{"spec":{"size":3},"extra":null}`, `{"spec":{"size":9}}`,
		`{"spec":{"size":2,"unknown":1}}`, `{"spec":{},"unknown":1,"extra":"own"}`, `{"spec":{},"status":{"names":["a","b"]}}`,
		`{"spec":{},"status":{"names":["a","a"]}}`, `{"spec":{},"metadata":{"name":"too-long"}}`,
	}
	for _, tie := range []string{"", "anyOf: [{required: [status]}]"} {
		var spec apiextensionsv1.CustomResourceDefinitionSpec
		if err := yaml.Unmarshal(fmt.Appendf(nil, partsSpec, tie), &spec); err != nil {
			t.Fatal(err)
		}
		v := compile(&spec).Storage
		if (v.parts.validator == nil) != (tie != "") || v.rules == nil {
			t.Fatalf("with %q, the schema is split wrongly, or has not compiled: %v", tie, compile(&spec).problems)
		}
		olds := []*kind.Custom{nil}
		for _, body := range bodies {
			for _, strict := range []bool{false, true, false} {
				o, whole := &kind.Custom{}, &kind.Custom{}
				if o.UnmarshalJSON([]byte(body)) != nil || whole.UnmarshalJSON([]byte(body)) != nil {
					t.Fatal("cannot read ", body)
				}
				got, want := v.Coerce(o, strict), v.coerceWhole(whole, strict)
				if fmt.Sprint(got) != fmt.Sprint(want) || !reflect.DeepEqual(o, whole) {
					t.Errorf("%s became %s (%v), want %s (%v)", body, o.Content, got, whole.Content, want)
				}
				olds = append(olds, o)
			}
		}
		for _, o := range olds[1:] {
			for _, old := range olds {
				got := len(v.Validate(o, old))
				want := len(v.validateSchema(o, old))
				if want == 0 {
					want = len((&Version{schema: v.schema, rules: v.rules}).validateRules(o, old))
				}
				if got != want {
					t.Errorf("%s after %v has %d problems, want %d", o.Content, old, got, want)
				}
			}
		}
	}
}
