package crd

import (
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

func TestAFingerprintFollowsTheWholeSpec(t *testing.T) {
	of := func(group, schemaType string) fingerprint {
		schema := &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: schemaType}}
		spec := &apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1", Schema: schema}},
		}
		first := fingerprintOf(spec)
		if spec.Versions[0].Schema != schema || fingerprintOf(spec) != first {
			t.Error("taking a fingerprint changed the spec")
		}
		return first
	}
	base := of("a.example", "object")
	if base != of("a.example", "object") {
		t.Error("equal specs differ")
	}
	if base == of("b.example", "object") || base == of("a.example", "string") {
		t.Error("different specs are alike")
	}
}
