package memory

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var serviceAccountRules = typedRules[*corev1.ServiceAccount]{}

var roleRules = typedRules[*rbacv1.Role]{
	name:            pathSegmentName,
	createsOnUpdate: true,
	validate:        func(role, _ *rbacv1.Role) field.ErrorList { return validateRules(role.Rules, true) },
}

var clusterRoleRules = typedRules[*rbacv1.ClusterRole]{
	name:            pathSegmentName,
	createsOnUpdate: true,
	validate:        func(role, _ *rbacv1.ClusterRole) field.ErrorList { return validateRules(role.Rules, false) },
}

var roleBindingRules = typedRules[*rbacv1.RoleBinding]{
	name:            pathSegmentName,
	createsOnUpdate: true,
	defaults:        func(b *rbacv1.RoleBinding) { defaultBinding(&b.RoleRef, b.Subjects) },
	validate: func(b, old *rbacv1.RoleBinding) field.ErrorList {
		return validateBinding(b.RoleRef, old != nil && old.RoleRef != b.RoleRef, b.Subjects, "Role", "ClusterRole")
	},
}

var clusterRoleBindingRules = typedRules[*rbacv1.ClusterRoleBinding]{
	name:            pathSegmentName,
	createsOnUpdate: true,
	defaults:        func(b *rbacv1.ClusterRoleBinding) { defaultBinding(&b.RoleRef, b.Subjects) },
	validate: func(b, old *rbacv1.ClusterRoleBinding) field.ErrorList {
		return validateBinding(b.RoleRef, old != nil && old.RoleRef != b.RoleRef, b.Subjects, "ClusterRole")
	},
}

func validateRules(rules []rbacv1.PolicyRule, namespaced bool) field.ErrorList {
	var p problems
	for i, rule := range rules {
		at := field.NewPath("rules").Index(i)
		if len(rule.Verbs) == 0 {
			p.add(field.Required(at.Child("verbs"), "verbs must contain at least one value"))
		}
		if len(rule.NonResourceURLs) > 0 {
			if namespaced {
				p.add(field.Invalid(at.Child("nonResourceURLs"), rule.NonResourceURLs, "namespaced rules cannot apply to non-resource URLs"))
			}
			p.forbid(at, "nonResourceURLs", len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0,
				"rules cannot apply to both regular resources and non-resource URLs")
			continue
		}
		if len(rule.APIGroups) == 0 {
			p.add(field.Required(at.Child("apiGroups"), "resource rules must supply at least one api group"))
		}
		if len(rule.Resources) == 0 {
			p.add(field.Required(at.Child("resources"), "resource rules must supply at least one resource"))
		}
	}
	return p.list()
}

func defaultBinding(role *rbacv1.RoleRef, subjects []rbacv1.Subject) {
	orDefault(&role.APIGroup, rbacv1.GroupName)
	for i := range subjects {
		if subjects[i].Kind == rbacv1.UserKind || subjects[i].Kind == rbacv1.GroupKind {
			orDefault(&subjects[i].APIGroup, rbacv1.GroupName)
		}
	}
}

func validateBinding(role rbacv1.RoleRef, roleChanged bool, subjects []rbacv1.Subject, roleKinds ...string) field.ErrorList {
	var p problems
	path := field.NewPath("roleRef")
	oneOf(&p, path.Child("kind"), role.Kind, roleKinds...)
	oneOf(&p, path.Child("apiGroup"), role.APIGroup, rbacv1.GroupName)
	p.formatOf(path, "name", role.Name, content.IsPathSegmentName)
	if roleChanged {
		p.add(field.Invalid(path, role, "cannot change roleRef"))
	}
	for i, subject := range subjects {
		at := field.NewPath("subjects").Index(i)
		p.required(at.Child("name"), subject.Name)
		if subject.Kind == rbacv1.ServiceAccountKind {
			p.formatIfSet(at, "name", subject.Name, isDNSSubdomain)
			oneOfIfSet(&p, at, "apiGroup", &subject.APIGroup, "")
		} else {
			oneOfIfSet(&p, at, "apiGroup", &subject.APIGroup, rbacv1.GroupName)
		}
		// A RoleBinding, which alone may name a Role, lends its own namespace.
		if subject.Kind == rbacv1.ServiceAccountKind && !slices.Contains(roleKinds, "Role") {
			p.required(at.Child("namespace"), subject.Namespace)
		}
		oneOf(&p, at.Child("kind"), subject.Kind, rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind)
	}
	return p.list()
}
