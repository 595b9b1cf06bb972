package crd

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/squall/squall/sim/kind"
)

// Version is one version of a custom kind.
type Version struct {
	schema.GroupVersionKind
	APIVersion        string
	Served, HasStatus bool
	// Scale is nil for a version with no such subresource.
	Scale *Scale
	// Selectable holds the fields that a field selector may name, besides the name and the namespace.
	Selectable []string

	schema    *structuralschema.Structural
	validator validation.SchemaValidator
	rules     *cel.Validator
	types     func() (managedfields.TypeConverter, error)
	parts     parts
}

// tree is decoded JSON, which is what Kubernetes' schema libraries work on.
type tree = map[string]any

func compileVersion(spec *apiextensionsv1.CustomResourceDefinitionSpec, given *apiextensionsv1.CustomResourceDefinitionVersion, path *field.Path) (*Version, field.ErrorList) {
	v := &Version{GroupVersionKind: schema.GroupVersionKind{Group: spec.Group, Version: given.Name, Kind: spec.Names.Kind}, Served: given.Served}
	v.APIVersion, v.types = v.GroupVersion().String(), sync.OnceValues(func() (managedfields.TypeConverter, error) { return typesOf(spec) })
	if sub := given.Subresources; sub != nil {
		v.HasStatus, v.Scale = sub.Status != nil, (*Scale)(sub.Scale)
	}
	for _, selectable := range given.SelectableFields {
		v.Selectable = append(v.Selectable, strings.TrimPrefix(selectable.JSONPath, "."))
	}
	path = path.Child("schema", "openAPIV3Schema")
	if given.Schema == nil || given.Schema.OpenAPIV3Schema == nil {
		return v, field.ErrorList{field.Required(path, "schemas are required")}
	}
	props, structural, err := structure(given)
	if v.schema = structural; err == nil {
		v.validator, _, err = validation.NewSchemaValidator(props)
	}
	if err != nil {
		return v, field.ErrorList{field.Invalid(path, "", err.Error())}
	}
	problems := checkSchema(v.schema, path)
	if len(problems) == 0 {
		v.rules = cel.NewValidator(v.schema, true, celconfig.PerCallLimit)
		v.splitSchema(*props)
	}
	return v, problems
}

func structure(v *apiextensionsv1.CustomResourceDefinitionVersion) (*apiextensions.JSONSchemaProps, *structuralschema.Structural, error) {
	props := &apiextensions.JSONSchemaProps{}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(v.Schema.OpenAPIV3Schema, props, nil); err != nil {
		return nil, nil, err
	}
	structural, err := structuralschema.NewStructural(props)
	return props, structural, err
}

// open decodes an object. Of the metadata, a schema can see only the names.
func open(o *kind.Custom) tree {
	if o == nil {
		return nil
	}
	metadata := tree{"name": o.Name}
	if o.GenerateName != "" {
		metadata["generateName"] = o.GenerateName
	}
	t := tree{"apiVersion": o.APIVersion, "kind": o.Kind, "metadata": metadata}
	for name, raw := range o.Content {
		var value any
		_ = kjson.Unmarshal(raw, &value) // It was cut out of valid JSON.
		t[name] = value
	}
	return t
}

// store sets an object's content from a tree, which it uses up.
func store(o *kind.Custom, t tree) {
	delete(t, "apiVersion")
	delete(t, "kind")
	delete(t, "metadata")
	o.Content = make(map[string]json.RawMessage, len(t))
	for name, value := range t {
		o.Content[name], _ = json.Marshal(value) // It was decoded from JSON.
	}
}

// Coerce drops an object's unknown fields, or refuses them if strict, and fills in its defaults.
func (v *Version) Coerce(o *kind.Custom, strict bool) error {
	if v.coerceParts(o, strict) {
		return nil
	}
	return v.coerceWhole(o, strict)
}

func (v *Version) coerceWhole(o *kind.Custom, strict bool) error {
	t := open(o)
	unknown := pruning.PruneWithOptions(t, v.schema, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: strict})
	defaulting.PruneNonNullableNullsWithoutDefaults(t, v.schema)
	problem, inMetadata := objectmeta.CoerceWithOptions(nil, t, v.schema, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: strict})
	if problem != nil {
		return apierrors.NewBadRequest(problem.Error())
	}
	if unknown = slices.Sorted(slices.Values(append(unknown, inMetadata...))); len(unknown) > 0 {
		return apierrors.NewBadRequest(`strict decoding error: unknown field "` + strings.Join(unknown, `", "`) + `"`)
	}
	defaulting.Default(t, v.schema)
	o.APIVersion, o.Kind = v.APIVersion, v.Kind
	store(o, t)
	return nil
}

// DefaultsStatus reports whether an object with no status is given one.
func (v *Version) DefaultsStatus() bool { return v.schema.Properties["status"].Default.Object != nil }

// Validate checks an object against the schema and its CEL rules. old is nil for a new object. As in
// Kubernetes, an update is not refused for a value that it leaves as it was.
func (v *Version) Validate(o, old *kind.Custom) field.ErrorList {
	if !v.fitsSchema(o) {
		if problems := v.validateSchema(o, old); len(problems) > 0 {
			return problems
		}
	}
	// Rules are written for values that fit the schema.
	return v.validateRules(o, old)
}

func (v *Version) correlate(now, before tree) *common.CorrelatedObject {
	return common.NewCorrelatedObject(now, before, &model.Structural{Structural: v.schema})
}

func (v *Version) validateSchema(o, old *kind.Custom) (problems field.ErrorList) {
	now, before := open(o), open(old)
	if old == nil {
		problems = validation.ValidateCustomResource(nil, now, v.validator)
	} else {
		ratcheting := validation.WithRatcheting(v.correlate(now, before))
		problems = validation.ValidateCustomResourceUpdate(nil, now, before, v.validator, ratcheting)
	}
	problems = slices.Concat(problems, v.Scale.validate(now), objectmeta.Validate(context.Background(), nil, now, v.schema, false))
	if repeats := listtype.ValidateListSetsAndMaps(nil, v.schema, now); len(repeats) > 0 && len(listtype.ValidateListSetsAndMaps(nil, v.schema, before)) == 0 {
		problems = append(problems, repeats...)
	}
	return problems
}

func (v *Version) validateRules(o, old *kind.Custom) field.ErrorList {
	if v.rules == nil {
		return nil
	}
	key := changeKey(o, old)
	if _, known := v.parts.obeyed.get(key); known {
		return nil
	}
	now := open(o)
	var options []cel.Option
	var oldSelf any // A nil map would count as an old object.
	if old != nil {
		before := open(old)
		oldSelf, options = before, []cel.Option{cel.WithRatcheting(v.correlate(now, before))}
	}
	problems, _ := v.rules.Validate(context.Background(), nil, v.schema, now, oldSelf, celconfig.RuntimeCELCostBudget, options...)
	if len(problems) == 0 {
		v.parts.obeyed.put(key, struct{}{})
	}
	return problems
}
