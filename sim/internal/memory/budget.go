package memory

import (
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var budgetRules = typedRules[*policyv1.PodDisruptionBudget]{
	needsVersion: true,
	name:         pathSegmentName,
	outdates:     specChanged,
	validate: func(budget, _ *policyv1.PodDisruptionBudget) field.ErrorList {
		var p problems
		spec := &budget.Spec
		if spec.MinAvailable != nil && spec.MaxUnavailable != nil {
			p.add(field.Invalid(specPath, field.OmitValueType{}, "minAvailable and maxUnavailable cannot be both set"))
		}
		p.portion(specPath.Child("minAvailable"), spec.MinAvailable)
		p.portion(specPath.Child("maxUnavailable"), spec.MaxUnavailable)
		p.add(metavalidation.ValidateLabelSelector(spec.Selector, metavalidation.LabelSelectorValidationOptions{}, specPath.Child("selector"))...)
		if policy := spec.UnhealthyPodEvictionPolicy; policy != nil {
			oneOf(&p, specPath.Child("unhealthyPodEvictionPolicy"), *policy, policyv1.AlwaysAllow, policyv1.IfHealthyBudget)
		}
		return p.list()
	},
	admitStatus: func(_ *Server, budget, _ *policyv1.PodDisruptionBudget) field.ErrorList {
		s := &budget.Status
		p := problems(metavalidation.ValidateConditions(s.Conditions, statusPath.Child("conditions")))
		p.notNegatives(statusPath, map[string]*int32{
			"disruptionsAllowed": &s.DisruptionsAllowed, "currentHealthy": &s.CurrentHealthy, "desiredHealthy": &s.DesiredHealthy, "expectedPods": &s.ExpectedPods,
		})
		return p.list()
	},
}

// portion checks a number of pods, or a percentage of them, that may be unset.
func (p *problems) portion(path *field.Path, value *intstr.IntOrString) {
	if value == nil {
		return
	}
	n, err := intstr.GetScaledValueFromIntOrPercent(value, 100, true)
	if err != nil || n < 0 || strings.ContainsAny(value.StrVal, "+-") || (value.Type == intstr.String && n > 100) {
		p.add(field.Invalid(path, value.String(), "must be a number that is not negative, or a percentage up to 100%"))
	}
}
