package crd

import (
	"context"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
)

var (
	specPath     = field.NewPath("spec")
	versionsPath = specPath.Child("versions")
)

// Check returns what is wrong with a defaulted definition. old is nil for a new one.
func Check(d, old *apiextensionsv1.CustomResourceDefinition) field.ErrorList {
	spec := &d.Spec
	problems := slices.Clone(compile(spec).problems)
	require := func(holds bool, path *field.Path, value, rule string) {
		if !holds {
			problems = append(problems, field.Invalid(path, value, rule))
		}
	}
	label := func(path *field.Path, value string) {
		messages := validation.IsDNS1035Label(value)
		require(len(messages) == 0, path, value, strings.Join(messages, "; "))
	}
	require(d.Name == spec.Names.Plural+"."+spec.Group, field.NewPath("metadata", "name"), d.Name, `must be spec.names.plural+"."+spec.group`)
	require(strings.Contains(spec.Group, "."), specPath.Child("group"), spec.Group, "should be a domain with at least one dot")
	require(spec.Scope == apiextensionsv1.NamespaceScoped || spec.Scope == apiextensionsv1.ClusterScoped, specPath.Child("scope"), string(spec.Scope), "must be Cluster or Namespaced")
	label(specPath.Child("names", "plural"), spec.Names.Plural)
	label(specPath.Child("names", "kind"), strings.ToLower(spec.Names.Kind))
	var names []string
	stored := 0
	for i, v := range spec.Versions {
		label(versionsPath.Index(i).Child("name"), v.Name)
		require(!slices.Contains(names, v.Name), versionsPath, v.Name, "must contain unique version names")
		if names = append(names, v.Name); v.Storage {
			stored++
		}
	}
	require(stored == 1, versionsPath, strings.Join(names, ","), "must have exactly one version marked as storage version")
	for _, name := range d.Status.StoredVersions {
		require(slices.Contains(names, name), field.NewPath("status", "storedVersions"), name, "must appear in spec.versions")
	}
	conversion := spec.Conversion
	byWebhook := conversion.Strategy == apiextensionsv1.WebhookConverter
	require(byWebhook == (conversion.Webhook != nil && conversion.Webhook.ClientConfig != nil), specPath.Child("conversion", "strategy"),
		string(conversion.Strategy), "must be Webhook if, and only if, a webhook's clientConfig is given")
	if old != nil {
		problems = append(problems, apivalidation.ValidateImmutableField(spec.Scope, old.Spec.Scope, specPath.Child("scope"))...)
		problems = append(problems, apivalidation.ValidateImmutableField(spec.Names.Kind, old.Spec.Names.Kind, specPath.Child("names", "kind"))...)
	}
	return problems
}

func checkSchema(s *structuralschema.Structural, path *field.Path) field.ErrorList {
	if problems := structuralschema.ValidateStructural(path, s); len(problems) > 0 {
		return problems
	}
	problems, err := defaulting.ValidateDefaults(context.Background(), path, s, true, true)
	if err != nil {
		problems = append(problems, field.Invalid(path, "", err.Error()))
	}
	return append(problems, checkRules(s, path, true)...)
}

// checkRules compiles each CEL rule. What a rule may cost is checked when it runs, and not estimated here.
func checkRules(s *structuralschema.Structural, path *field.Path, isRoot bool) (problems field.ErrorList) {
	if len(s.XValidations) > 0 {
		results, err := cel.Compile(s, model.SchemaDeclType(s, isRoot || s.XEmbeddedResource), celconfig.PerCallLimit,
			environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()), cel.NewExpressionsEnvLoader())
		if err != nil {
			problems = append(problems, field.Invalid(path.Child("x-kubernetes-validations"), "", err.Error()))
		}
		for i, result := range results {
			if result.Error != nil {
				problems = append(problems, field.Invalid(path.Child("x-kubernetes-validations").Index(i).Child("rule"), s.XValidations[i].Rule, result.Error.Detail))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		problems = append(problems, checkRules(new(s.Properties[name]), path.Child("properties").Key(name), false)...)
	}
	if s.Items != nil {
		problems = append(problems, checkRules(s.Items, path.Child("items"), false)...)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil {
		problems = append(problems, checkRules(s.AdditionalProperties.Structural, path.Child("additionalProperties"), false)...)
	}
	return problems
}
