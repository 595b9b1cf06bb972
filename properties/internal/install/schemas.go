package install

import (
	"reflect"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Schema returns that of a custom kind's version, with its descriptions. It is nil if that version is not served.
func (s *Set) Schema(name schema.GroupVersionKind) *apiextensionsv1.JSONSchemaProps {
	_, v := served(s.described, name)
	if v == nil || v.Schema == nil {
		return nil
	}
	return v.Schema.OpenAPIV3Schema
}

// Converts reports whether an object of a custom kind's version can be stored with nothing lost.
func (s *Set) Converts(name schema.GroupVersionKind) bool {
	var definitions []*apiextensionsv1.CustomResourceDefinition
	for _, o := range s.objects {
		if d, ok := o.(*apiextensionsv1.CustomResourceDefinition); ok {
			definitions = append(definitions, d)
		}
	}
	d, own := served(definitions, name)
	if own == nil {
		return false
	}
	for _, v := range d.Spec.Versions {
		if v.Storage && reflect.DeepEqual(v.Schema, own.Schema) {
			return true
		}
	}
	return d.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

func served(definitions []*apiextensionsv1.CustomResourceDefinition, name schema.GroupVersionKind) (
	*apiextensionsv1.CustomResourceDefinition, *apiextensionsv1.CustomResourceDefinitionVersion,
) {
	for _, d := range definitions {
		for i, v := range d.Spec.Versions {
			if d.Spec.Group == name.Group && d.Spec.Names.Kind == name.Kind && v.Name == name.Version && v.Served {
				return d, &d.Spec.Versions[i]
			}
		}
	}
	return nil, nil
}
