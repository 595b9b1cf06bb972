package crd

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"

	"github.com/squall/squall/sim/kind"
)

// mostRemembered is the size in bytes at which a memo starts afresh.
const mostRemembered = 2 << 20

// parts remembers what has come of each top-level field, such as spec and status. Most writes leave one of them as
// it was, and the runs of a search send the same again and again. It knows only of what went well.
type parts struct {
	// validator takes one field at a time. It is nil if the schema ties them to each other.
	validator validation.SchemaValidator
	required  []string
	// defaults holds the fields that an empty object is given.
	defaults map[string]json.RawMessage

	coerced memo[json.RawMessage]
	valid   memo[struct{}]
	// obeyed holds the changes that have passed the CEL rules.
	obeyed memo[struct{}]
}

// memo is shared by all worlds.
type memo[V any] struct {
	mutex  sync.Mutex
	values map[string]V
	size   int
}

func (m *memo[V]) get(key string) (value V, known bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	value, known = m.values[key]
	return value, known
}

func (m *memo[V]) put(key string, value V) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.values == nil || m.size > mostRemembered {
		m.values, m.size = map[string]V{}, 0
	}
	m.values[key], m.size = value, m.size+len(key)
}

// splitSchema prepares to take objects field by field.
func (v *Version) splitSchema(root apiextensions.JSONSchemaProps) {
	empty := &kind.Custom{}
	if v.coerceWhole(empty, false) != nil {
		return
	}
	v.parts.defaults, v.parts.required = empty.Content, root.Required
	root.Required = nil
	apart := apiextensions.JSONSchemaProps{
		Type: root.Type, Description: root.Description, Properties: root.Properties,
		XPreserveUnknownFields: root.XPreserveUnknownFields, XValidations: root.XValidations,
	}
	if reflect.DeepEqual(root, apart) {
		v.parts.validator, _, _ = validation.NewSchemaValidator(&root) // The whole has compiled.
	}
}

func onlyField(name string, value json.RawMessage) *kind.Custom {
	return &kind.Custom{Content: map[string]json.RawMessage{name: value}}
}

func fieldKey(name string, value json.RawMessage) string { return name + "\x00" + string(value) }

// coerceParts does what coerceWhole does, or else reports false and has done nothing.
func (v *Version) coerceParts(o *kind.Custom, strict bool) bool {
	if v.parts.validator == nil {
		return false
	}
	content := make(map[string]json.RawMessage, len(o.Content))
	maps.Copy(content, v.parts.defaults)
	for name, value := range o.Content {
		key := fieldKey(name, value)
		if strict {
			key += "\x00strict"
		}
		coerced, known := v.parts.coerced.get(key)
		if !known {
			alone := onlyField(name, value)
			if v.coerceWhole(alone, strict) != nil {
				return false
			}
			coerced = alone.Content[name]
			v.parts.coerced.put(key, coerced)
		}
		if coerced != nil {
			content[name] = coerced
		}
	}
	o.APIVersion, o.Kind, o.Content = v.APIVersion, v.Kind, content
	return true
}

// fitsSchema is true only of an object that is valid with no ratcheting. It leaves out the CEL rules.
func (v *Version) fitsSchema(o *kind.Custom) bool {
	lacks := func(name string) bool { return o.Content[name] == nil && name != "metadata" }
	if v.parts.validator == nil || slices.ContainsFunc(v.parts.required, lacks) {
		return false
	}
	fits := func(key string, content map[string]json.RawMessage) bool {
		if _, known := v.parts.valid.get(key); known {
			return true
		}
		alone := *o
		alone.Content = content
		t := open(&alone)
		problems := len(validation.ValidateCustomResource(nil, t, v.parts.validator)) + len(v.Scale.validate(t)) +
			len(objectmeta.Validate(context.Background(), nil, t, v.schema, false)) +
			len(listtype.ValidateListSetsAndMaps(nil, v.schema, t))
		if problems == 0 {
			v.parts.valid.put(key, struct{}{})
		}
		return problems == 0
	}
	for name, value := range o.Content {
		if !fits(fieldKey(name, value), map[string]json.RawMessage{name: value}) {
			return false
		}
	}
	return fits(namesKey(o), nil)
}

// namesKey holds all that a schema can see of an object besides its content.
func namesKey(o *kind.Custom) string {
	return "\x00" + o.APIVersion + "\x00" + o.Kind + "\x00" + o.Name + "\x00" + o.GenerateName + "\x00"
}

// changeKey holds all that the CEL rules can see of a write.
func changeKey(o, old *kind.Custom) (key string) {
	for _, state := range []*kind.Custom{o, old} {
		if state != nil {
			key += namesKey(state) + string(kind.Encode(nil, &kind.Custom{Content: state.Content}))
		}
	}
	return key
}
