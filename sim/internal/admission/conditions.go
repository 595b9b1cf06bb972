package admission

import (
	"context"
	"errors"
	"sync"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/cel/environment"
)

var compiler = sync.OnceValue(func() cel.Compiler {
	return cel.NewCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
})

// compiledConditions is shared by all worlds: an expression takes longer to compile than a whole run takes.
var compiledConditions sync.Map

func compile(condition registrationv1.MatchCondition) cel.CompilationResult {
	if known, ok := compiledConditions.Load(condition); ok {
		return known.(cel.CompilationResult)
	}
	result := compiler().CompileCELExpression((*matchconditions.MatchCondition)(&condition),
		cel.OptionalVariableDeclarations{HasAuthorizer: true}, environment.StoredExpressions)
	compiledConditions.Store(condition, result)
	return result
}

// CheckCondition is an error unless a condition's expression compiles.
func CheckCondition(condition registrationv1.MatchCondition) error {
	if failure := compile(condition).Error; failure != nil {
		return failure
	}
	return nil
}

// allowAll is the cluster's authorizer.
func allowAll(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
	return authorizer.DecisionAllow, "", nil
}

// meetsConditions evaluates a webhook's matchConditions on the objects in some version.
func (w Write) meetsConditions(h hook, version string) (bool, error) {
	if len(h.MatchConditions) == 0 {
		return true, nil
	}
	object, objectErr := w.encode(w.New, version)
	old, oldErr := w.encode(w.Old, version)
	who := User(w.World, w.Request)
	input := &admission.VersionedAttributes{
		Attributes:    w.attributesOf(&user.DefaultInfo{Name: who.Username, Groups: who.Groups}),
		VersionedKind: w.bodyKind(version),
	}
	err := errors.Join(objectErr, oldErr, decodeInto(&input.VersionedObject, object), decodeInto(&input.VersionedOldObject, old))
	if err != nil {
		return false, apierrors.NewInternalError(err)
	}
	var compiled []cel.CompilationResult
	for _, condition := range h.MatchConditions {
		compiled = append(compiled, compile(condition))
	}
	matcher := matchconditions.NewMatcher(cel.NewCondition(compiled), h.FailurePolicy, "webhook", "validate", h.Name)
	result := matcher.Match(context.Background(), input, nil, authorizer.AuthorizerFunc(allowAll))
	if result.Error != nil {
		return false, apierrors.NewForbidden(w.Kind.GroupResource(), w.Name, result.Error)
	}
	return result.Matches, nil
}

func decodeInto(variable *admission.LazyObject, data []byte) error {
	if data == nil {
		return nil
	}
	o := &unstructured.Unstructured{}
	variable.Set(o)
	return o.UnmarshalJSON(data)
}
