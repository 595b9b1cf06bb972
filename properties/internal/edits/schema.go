package edits

import (
	"regexp"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/squall/squall/sim/document"
)

// Schema is that of a custom resource, or of a part of one. Nil allows anything.
type Schema = apiextensionsv1.JSONSchemaProps

// schemaOf returns the schema of a part. It is not ok if a server would drop that part.
func schemaOf(s *Schema, part segment) (inner *Schema, ok bool) {
	if s == nil {
		return nil, true
	}
	property, isProperty := s.Properties[part.key]
	switch {
	case part.isItem && s.Items != nil:
		return s.Items.Schema, true
	case part.isItem:
		return nil, s.Type == "" && keepsUnknown(s)
	case part.key == "metadata" && s.XEmbeddedResource:
		return nil, true
	case isProperty:
		return &property, true
	case s.AdditionalProperties != nil:
		return s.AdditionalProperties.Schema, true
	}
	return nil, keepsUnknown(s) || (s.XEmbeddedResource && (part.key == "apiVersion" || part.key == "kind"))
}

func keepsUnknown(s *Schema) bool {
	return s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields
}

// isPlainMap is true of a map whose values have no parts.
func isPlainMap(s *Schema) bool {
	if s == nil || s.AdditionalProperties == nil || s.AdditionalProperties.Schema == nil {
		return false
	}
	values := s.AdditionalProperties.Schema
	return values.XIntOrString || slices.Contains([]string{"string", "integer", "number", "boolean"}, values.Type)
}

// has reports whether an object's schema has all these properties.
func has(s *Schema, names ...string) bool {
	return s != nil && !slices.ContainsFunc(names, func(name string) bool {
		_, found := s.Properties[name]
		return !found
	})
}

func itemsOf(s *Schema) *Schema {
	if s.Items == nil {
		return nil
	}
	return s.Items.Schema
}

var unchanging = regexp.MustCompile(`^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$`)

func isImmutable(s *Schema) bool {
	return slices.ContainsFunc(s.XValidations, func(r apiextensionsv1.ValidationRule) bool {
		return unchanging.MatchString(r.Rule)
	})
}

// decode reads JSON as a server does, with whole numbers as int64. It returns nil for anything else.
func decode(data []byte) (value any) {
	_ = kjson.Unmarshal(data, &value)
	return value
}

// fits reports whether a server would keep all of a value, and accept it. Rules in CEL are left to the server.
func fits(s *Schema, value any) bool {
	if s == nil {
		return true
	}
	var internal apiextensions.JSONSchemaProps
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(s, &internal, nil)
	if err != nil || !isKept(s, value) {
		return false
	}
	validator, _, err := validation.NewSchemaValidator(&internal)
	return err == nil && validator.Validate(withDefaults(s, value)).IsValid()
}

func isKept(s *Schema, value any) bool {
	fields, _ := value.(map[string]any)
	for key, part := range fields {
		inner, ok := schemaOf(s, segment{key: key})
		if !ok || !isKept(inner, part) {
			return false
		}
	}
	list, _ := value.([]any)
	return s == nil || !slices.ContainsFunc(list, func(item any) bool { return !isKept(itemsOf(s), item) })
}

// withDefaults fills in an object's own defaults, since a required field may have one.
func withDefaults(s *Schema, value any) any {
	if _, isMap := value.(map[string]any); !isMap {
		return value
	}
	for name, property := range s.Properties {
		path := Path{{key: name}}
		if property.Default != nil && path.in(value) == nil {
			value, _ = path.put(value, nil, decode(property.Default.Raw)) // Only an item can be missing.
		}
	}
	return value
}

// Dropped returns the keys of a written object that a server drops, since the schema lacks them.
func Dropped(s *Schema, object document.Node) (dropped []document.Entry) {
	for _, entry := range object.Entries() {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata"}, entry.Key) {
			dropped = append(dropped, droppedOf(s, entry)...)
		}
	}
	return dropped
}

func droppedOf(parent *Schema, entry document.Entry) []document.Entry {
	s, ok := schemaOf(parent, segment{key: entry.Key})
	if !ok {
		return []document.Entry{entry}
	}
	return droppedIn(s, entry.Node)
}

func droppedIn(s *Schema, n document.Node) (dropped []document.Entry) {
	switch {
	case s == nil:
	case n.IsList():
		for _, item := range n.Items() {
			dropped = append(dropped, droppedIn(itemsOf(s), item)...)
		}
	case n.IsMap():
		for _, entry := range n.Entries() {
			dropped = append(dropped, droppedOf(s, entry)...)
		}
	}
	return dropped
}
