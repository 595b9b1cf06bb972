package crd

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// metadataSchema says how the parts of metadata merge, which no definition says itself.
const metadataSchema = `{"type":"object","properties":{
"name":{"type":"string"},"generateName":{"type":"string"},"namespace":{"type":"string"},"selfLink":{"type":"string"},"uid":{"type":"string"},
"resourceVersion":{"type":"string"},"generation":{"type":"integer"},"deletionGracePeriodSeconds":{"type":"integer"},
"creationTimestamp":{"type":"string","nullable":true},"deletionTimestamp":{"type":"string","nullable":true},
"managedFields":{"type":"array","items":{"type":"object","x-kubernetes-preserve-unknown-fields":true}},
"labels":{"type":"object","additionalProperties":{"type":"string"}},
"annotations":{"type":"object","additionalProperties":{"type":"string"}},
"finalizers":{"type":"array","x-kubernetes-list-type":"set","items":{"type":"string"}},
"ownerReferences":{"type":"array","x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":["uid"],"items":
	{"type":"object","x-kubernetes-map-type":"atomic","x-kubernetes-preserve-unknown-fields":true,"properties":{"uid":{"type":"string"}}}}}}`

// Types returns the shapes of all the kind's versions, by which server-side apply merges.
func (v *Version) Types() (managedfields.TypeConverter, error) { return v.types() }

func typesOf(definition *apiextensionsv1.CustomResourceDefinitionSpec) (managedfields.TypeConverter, error) {
	var metadata spec.Schema
	if err := metadata.UnmarshalJSON([]byte(metadataSchema)); err != nil {
		return nil, err
	}
	models := map[string]*spec.Schema{"ObjectMeta": &metadata}
	for i := range definition.Versions {
		version := &definition.Versions[i]
		_, structural, err := structure(version)
		if err != nil {
			return nil, err
		}
		model := structural.Unfold().ToKubeOpenAPI()
		addObjectFields(model, true)
		model.AddExtension("x-kubernetes-group-version-kind", []any{tree{"group": definition.Group, "version": version.Name, "kind": definition.Names.Kind}})
		models[version.Name] = model
	}
	return managedfields.NewTypeConverter(models, false)
}

// addObjectFields declares the fields that the root, and every embedded resource, has without saying.
func addObjectFields(s *spec.Schema, isRoot bool) {
	for name, property := range s.Properties {
		addObjectFields(&property, false)
		s.Properties[name] = property
	}
	if s.Items != nil && s.Items.Schema != nil {
		addObjectFields(s.Items.Schema, false)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		addObjectFields(s.AdditionalProperties.Schema, false)
	}
	if embedded, _ := s.Extensions.GetBool("x-kubernetes-embedded-resource"); embedded || isRoot {
		s.SetProperty("apiVersion", *spec.StringProperty()).SetProperty("kind", *spec.StringProperty()).SetProperty("metadata", *spec.RefSchema("#/components/schemas/ObjectMeta"))
	}
}
