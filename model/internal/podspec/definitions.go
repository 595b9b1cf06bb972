package podspec

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
)

func (s *Spec) readDefinitions(n document.Node, entries func(document.Node, string) []declaration) {
	for _, d := range entries(n, "spec") {
		o := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: d.meta}
		if isBeta(d.body) {
			s.upgradeDefinition(d, &o.Spec)
		} else {
			d.body.Decode(&o.Spec)
		}
		o.Spec.Scope = apiextensionsv1.ResourceScope(cmp.Or(d.body.Field("scope").OneOf("Namespaced", "Cluster"), "Namespaced"))
		if want := o.Spec.Names.Plural + "." + o.Spec.Group; o.Name != want || o.Spec.Names.Kind == "" || len(o.Spec.Versions) == 0 {
			d.at.Errorf("the definition %q needs a kind and a version, and its plural and group must make its name, not %q", o.Name, want)
			continue
		}
		if o.Spec.Conversion != nil && o.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter {
			s.ignore(d.at, "the conversion webhook of "+o.Name+" is left out: containers run no code, so nothing would answer it")
		}
		o.Spec.Conversion = nil
		s.Objects = append(s.Objects, o)
	}
}

// isBeta tells the form that podspecs were written in, v1beta1, from the one that Juju accepted later.
func isBeta(spec document.Node) bool {
	given := func(key string) bool { return !spec.Field(key).Missing() }
	return slices.ContainsFunc([]string{"version", "validation", "subresources", "additionalPrinterColumns"}, given) || mentions(spec, "JSONPath") ||
		slices.ContainsFunc(spec.Field("versions").Items(), func(v document.Node) bool { return v.Field("schema").Missing() })
}

func (s *Spec) upgradeDefinition(d declaration, into *apiextensionsv1.CustomResourceDefinitionSpec) {
	var old apiextensionsv1beta1.CustomResourceDefinitionSpec
	var internal apiextensions.CustomResourceDefinitionSpec
	d.body.Decode(&old)
	apiextensionsv1beta1.SetDefaults_CustomResourceDefinitionSpec(&old)
	if err := errors.Join(
		apiextensionsv1beta1.Convert_v1beta1_CustomResourceDefinitionSpec_To_apiextensions_CustomResourceDefinitionSpec(&old, &internal, nil),
		apiextensionsv1.Convert_apiextensions_CustomResourceDefinitionSpec_To_v1_CustomResourceDefinitionSpec(&internal, into, nil),
	); err != nil {
		d.at.Errorf("%v", err)
	}
	// v1 says in each schema what v1beta1 said for the whole definition, and wants a type for every field.
	keeps := into.PreserveUnknownFields
	into.PreserveUnknownFields = false
	for i := range into.Versions {
		v := &into.Versions[i]
		if v.Schema != nil && v.Schema.OpenAPIV3Schema != nil {
			schema := v.Schema.OpenAPIV3Schema.DeepCopy()
			if schema.Type = cmp.Or(schema.Type, "object"); keeps {
				schema.XPreserveUnknownFields = new(true)
			}
			if v.Schema = (&apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: schema}); isStructural(schema) {
				continue
			}
			s.ignore(d.at, "the schema of "+d.meta.Name+" "+v.Name+" is left out: Kubernetes now takes only structural ones")
		}
		v.Schema = &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}}
	}
}

func isStructural(schema *apiextensionsv1.JSONSchemaProps) bool {
	var internal apiextensions.JSONSchemaProps
	if apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(schema, &internal, nil) != nil {
		return false
	}
	s, err := structural.NewStructural(&internal)
	return err == nil && len(structural.ValidateStructural(nil, s)) == 0
}

func (s *Spec) readCustomResources(n document.Node, version int) {
	for _, entry := range n.Entries() {
		if version == 3 && len(entry.Items()) == 0 {
			entry.Errorf("%s needs at least one resource", entry.Key)
		}
		i := slices.IndexFunc(s.Objects, func(o kind.Object) bool { return kind.Of(o) == kind.Definition && o.GetName() == entry.Key })
		if i < 0 {
			s.ignore(entry.Node, "the resources of "+entry.Key+" are left out, since this spec does not define their kind")
			continue
		}
		k := kind.Defined(s.Objects[i].(*apiextensionsv1.CustomResourceDefinition))
		for _, item := range entry.Items() {
			o := k.New()
			item.Decode(o)
			if checkObjectName(item, o.GetName()); o.GetObjectKind().GroupVersionKind().GroupKind() != k.GroupKind() {
				item.Errorf("a resource of %s needs the kind %s, and an apiVersion in the group %s", entry.Key, k.Kind, k.Group)
			}
			s.Objects = append(s.Objects, o)
		}
	}
}
