package memory

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var quotaRules = typedRules[*corev1.ResourceQuota]{
	defaults: func(quota *corev1.ResourceQuota) { roundUp(quota.Spec.Hard) },
	validate: validateQuota,
	admitStatus: func(_ *Server, quota, _ *corev1.ResourceQuota) field.ErrorList {
		var p problems
		roundUp(quota.Status.Hard, quota.Status.Used)
		p.quotaAmounts(statusPath.Child("hard"), quota.Status.Hard)
		p.quotaAmounts(statusPath.Child("used"), quota.Status.Used)
		return p.list()
	},
}

// scopeResources are the standard resources that a quota with each scope may limit.
var scopeResources = func() map[corev1.ResourceQuotaScope][]corev1.ResourceName {
	ofPods := append(slices.Clone(computeQuotas), corev1.ResourcePods)
	return map[corev1.ResourceQuotaScope][]corev1.ResourceName{
		corev1.ResourceQuotaScopeTerminating:               ofPods,
		corev1.ResourceQuotaScopeNotTerminating:            ofPods,
		corev1.ResourceQuotaScopeNotBestEffort:             ofPods,
		corev1.ResourceQuotaScopePriorityClass:             ofPods,
		corev1.ResourceQuotaScopeCrossNamespacePodAffinity: ofPods,
		corev1.ResourceQuotaScopeBestEffort:                {corev1.ResourcePods},
		corev1.ResourceQuotaScopeVolumeAttributesClass:     {corev1.ResourcePersistentVolumeClaims, corev1.ResourceRequestsStorage},
	}
}()

func (p *problems) quotaAmounts(path *field.Path, list corev1.ResourceList) {
	p.resourceNames(path, list, quotaResourceName)
	p.quantities(path, list)
}

func validateQuota(quota, old *corev1.ResourceQuota) field.ErrorList {
	var p problems
	spec := &quota.Spec
	p.quotaAmounts(specPath.Child("hard"), spec.Hard)
	p.scopes(specPath.Child("scopes"), spec.Scopes, spec.Hard)
	if old != nil && !sets.New(spec.Scopes...).Equal(sets.New(old.Spec.Scopes...)) {
		p.add(field.Invalid(specPath.Child("scopes"), spec.Scopes, "field is immutable"))
	}
	if spec.ScopeSelector == nil {
		return p.list()
	}
	path := specPath.Child("scopeSelector", "matchExpressions")
	var scopes []corev1.ResourceQuotaScope
	for _, e := range spec.ScopeSelector.MatchExpressions {
		scopes = append(scopes, e.ScopeName)
		if e.ScopeName != corev1.ResourceQuotaScopePriorityClass && e.ScopeName != corev1.ResourceQuotaScopeVolumeAttributesClass {
			oneOf(&p, path.Child("operator"), e.Operator, corev1.ScopeSelectorOpExists)
		}
		p.setOperator(path, string(e.Operator), e.Values)
	}
	p.scopes(path, scopes, spec.Hard)
	return p.list()
}

// setOperator checks a requirement with one of the four operators that all selectors have.
func (p *problems) setOperator(path *field.Path, operator string, values []string) {
	switch operator {
	case "In", "NotIn":
		if len(values) == 0 {
			p.add(field.Required(path.Child("values"), "must be specified when `operator` is 'In' or 'NotIn'"))
		}
	case "Exists", "DoesNotExist":
		if len(values) > 0 {
			p.add(field.Forbidden(path.Child("values"), "may not be specified when `operator` is 'Exists' or 'DoesNotExist'"))
		}
	default:
		p.add(field.Invalid(path.Child("operator"), operator, "not a valid selector operator"))
	}
}

func (p *problems) scopes(path *field.Path, scopes []corev1.ResourceQuotaScope, hard corev1.ResourceList) {
	for _, scope := range scopes {
		allowed, known := scopeResources[scope]
		if !known {
			p.add(field.Invalid(path, scopes, "unsupported scope"))
			continue
		}
		for name := range hard {
			if isQuotaResource(name) && !slices.Contains(allowed, name) {
				p.add(field.Invalid(path, scopes, "unsupported scope applied to resource"))
			}
		}
		if slices.Contains(scopes, "Not"+scope) {
			p.add(field.Invalid(path, scopes, "conflicting scopes"))
		}
	}
}
