package rights

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

func (a account) user() string { return "system:serviceaccount:" + a.namespace + ":" + a.name }

func (a account) groups() []string {
	return []string{"system:serviceaccounts", "system:serviceaccounts:" + a.namespace, "system:authenticated"}
}

// ruleSet is the roles and bindings of a cluster.
type ruleSet struct {
	roles    []role
	bindings []binding
}

// with returns the set and what a cluster holds besides.
func (s ruleSet) with(objects *sim.Cache) ruleSet {
	s.roles, s.bindings = slices.Clip(s.roles), slices.Clip(s.bindings)
	for _, k := range []*kind.Kind{kind.Role, kind.ClusterRole, kind.RoleBinding, kind.ClusterRoleBinding} {
		for _, o := range objects.List(k) {
			if r, ok := asRole(o); ok {
				s.roles = append(s.roles, r)
			} else {
				s.bindings = append(s.bindings, asBinding(o))
			}
		}
	}
	return s
}

func asRole(o kind.Object) (r role, ok bool) {
	switch o := o.(type) {
	case *rbacv1.Role:
		return role{ClusterRole: &rbacv1.ClusterRole{ObjectMeta: o.ObjectMeta, Rules: o.Rules}, kind: roleKind}, true
	case *rbacv1.ClusterRole:
		return role{ClusterRole: o, kind: clusterRoleKind}, true
	}
	return r, false
}

func asBinding(o kind.Object) binding {
	if b, ok := o.(*rbacv1.ClusterRoleBinding); ok {
		alike := &rbacv1.RoleBinding{ObjectMeta: b.ObjectMeta, RoleRef: b.RoleRef, Subjects: b.Subjects}
		return binding{RoleBinding: alike, clusterWide: true}
	}
	return binding{RoleBinding: o.(*rbacv1.RoleBinding)}
}

// grant is what one binding gives. Its role is the zero one if that does not exist.
type grant struct {
	by   binding
	role role
	// namespace is empty for a grant that holds everywhere.
	namespace string
	rules     []rbacv1.PolicyRule
}

func (s ruleSet) grantsTo(a account) []grant {
	grants := []grant{{by: binding{RoleBinding: &rbacv1.RoleBinding{}}, role: role{ClusterRole: everyone}, rules: everyone.Rules}}
	for _, b := range s.bindings {
		if b.binds(a) {
			grants = append(grants, s.grantOf(b))
		}
	}
	return grants
}

func (b binding) binds(a account) bool {
	return slices.ContainsFunc(b.Subjects, func(s rbacv1.Subject) bool {
		switch s.Kind {
		case rbacv1.UserKind:
			return s.Name == a.user()
		case rbacv1.GroupKind:
			return slices.Contains(a.groups(), s.Name)
		}
		return s.Name == a.name && (s.Namespace == a.namespace || (s.Namespace == "" && b.Namespace == a.namespace))
	})
}

func (s ruleSet) grantOf(b binding) grant {
	g := grant{by: b}
	if !b.clusterWide {
		g.namespace = b.Namespace
	}
	i := slices.IndexFunc(s.roles, func(r role) bool { return r.is(b.RoleRef.Kind, b.Namespace, b.RoleRef.Name) })
	if i >= 0 {
		g.role, g.rules = s.roles[i], s.rulesOf(s.roles[i], map[string]bool{})
	}
	return g
}

// rulesOf returns a role's rules. Those of an aggregated ClusterRole are replaced by those of the ones it selects.
func (s ruleSet) rulesOf(r role, seen map[string]bool) (rules []rbacv1.PolicyRule) {
	if r.AggregationRule == nil {
		return r.Rules
	}
	seen[r.Name] = true
	for _, other := range s.roles {
		if other.kind == clusterRoleKind && !seen[other.Name] && r.selects(other) {
			rules = append(rules, s.rulesOf(other, seen)...)
		}
	}
	return rules
}

func (r role) selects(other role) bool {
	return r.AggregationRule != nil && slices.ContainsFunc(r.AggregationRule.ClusterRoleSelectors, func(s metav1.LabelSelector) bool {
		selector, err := metav1.LabelSelectorAsSelector(&s)
		return err == nil && selector.Matches(labels.Set(other.Labels))
	})
}

// access is what a request asks for. It has a path if it is for no resource.
type access struct{ verb, group, resource, subresource, namespace, name, path string }

func (a access) fullResource() string {
	if a.subresource == "" {
		return a.resource
	}
	return a.resource + "/" + a.subresource
}

func (g grant) holdsIn(namespace string) bool { return g.namespace == "" || g.namespace == namespace }

func (g grant) allows(a access) bool {
	return g.holdsIn(a.namespace) && slices.ContainsFunc(g.rules, a.isAllowedBy)
}

func allow(grants []grant, a access) bool {
	return slices.ContainsFunc(grants, func(g grant) bool { return g.allows(a) })
}

func (a access) isAllowedBy(rule rbacv1.PolicyRule) bool {
	has := func(all []string, one string) bool { return slices.Contains(all, one) || slices.Contains(all, "*") }
	switch {
	case !has(rule.Verbs, a.verb):
		return false
	case a.path != "":
		return slices.ContainsFunc(rule.NonResourceURLs, func(url string) bool {
			return url == a.path || (strings.HasSuffix(url, "*") && strings.HasPrefix(a.path, strings.TrimRight(url, "*")))
		})
	case !has(rule.APIGroups, a.group), len(rule.ResourceNames) > 0 && !slices.Contains(rule.ResourceNames, a.name):
		return false
	}
	return has(rule.Resources, a.fullResource()) || (a.subresource != "" && slices.Contains(rule.Resources, "*/"+a.subresource))
}
