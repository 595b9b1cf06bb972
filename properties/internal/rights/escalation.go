package rights

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// checkEscalation refuses a role or a binding that gives more than its writer holds.
func (p *Policy) checkEscalation(w *sim.World, r sim.Request) error {
	written, old := r.Object, w.Objects().Get(r.Key())
	if r.Verb != sim.VerbCreate {
		written = p.try(w, r).Object
		if written == nil || (old != nil && equality.Semantic.DeepEqual(withoutTies(old), withoutTies(written))) {
			return nil
		}
	}
	all, namespace := p.files.with(w.Objects()), r.Key().Namespace
	grants := all.grantsTo(p.account)
	// exemption is the right that lifts the check.
	exemption := access{verb: "escalate", group: rbacv1.GroupName, resource: r.Kind.Resource, namespace: namespace}
	given, isRole := asRole(written)
	if !isRole {
		b := *asBinding(written).RoleBinding
		b.Namespace = namespace
		exemption.verb, exemption.resource, exemption.name = "bind", strings.ToLower(b.RoleRef.Kind)+"s", b.RoleRef.Name
		g := all.grantOf(binding{RoleBinding: &b})
		given = role{ClusterRole: &rbacv1.ClusterRole{Rules: g.rules}}
		// Of Kubernetes' own roles, only some are known here.
		if g.role.ClusterRole == nil && !allow(grants, exemption) && !strings.HasPrefix(b.RoleRef.Name, "system:") {
			return apierrors.NewNotFound(r.Kind.GroupResource(), b.RoleRef.Name)
		}
	} else if r.Verb != sim.VerbCreate {
		exemption.name = r.Name
	}
	if allow(grants, exemption) {
		return nil
	}
	missing, cause := p.lacks(grants, namespace, given.Rules)
	before, _ := old.(*rbacv1.ClusterRole)
	if cause == nil && (given.AggregationRule != nil || (before != nil && before.AggregationRule != nil)) {
		missing, _ = p.lacks(grants, "", everything)
		cause = errors.New("must have cluster-admin privileges to use the aggregationRule")
	}
	if len(missing) == 0 {
		return nil
	}
	return &Denial{
		StatusError: apierrors.NewForbidden(r.Kind.GroupResource(), r.Name, cause),
		Right:       exemption.verb + " " + schema.GroupResource{Group: exemption.group, Resource: exemption.resource}.String(),
		Request:     fmt.Sprintf("%s %s%s, which grants more than it holds", r.Verb, r.Key(), scope(namespace)),
		Advice:      p.advise(namespace, missing) + ". Or allow it the verb " + exemption.verb + " on " + exemption.resource,
	}
}

// withoutTies leaves out what the garbage collector changes, which needs no more rights than the write itself.
func withoutTies(o kind.Object) kind.Object {
	o = kind.ShallowCopy(o)
	o.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	o.SetOwnerReferences(nil)
	o.SetFinalizers(nil)
	o.SetManagedFields(nil)
	o.SetResourceVersion("")
	return o
}

// lacks returns those of some rules that the account does not hold, and the server's words for that.
func (p *Policy) lacks(grants []grant, namespace string, wanted []rbacv1.PolicyRule) (missing []rbacv1.PolicyRule, cause error) {
	var held []rbacv1.PolicyRule
	for _, g := range grants {
		if g.holdsIn(namespace) {
			held = append(held, g.rules...)
		}
	}
	covered, singles := validation.Covers(held, wanted)
	if covered {
		return nil, nil
	}
	lines := map[string]rbacv1.PolicyRule{}
	for _, merged := range mergeVerbs(singles) {
		lines[describe(merged)] = merged
	}
	sorted := slices.Sorted(maps.Keys(lines))
	for _, line := range sorted {
		missing = append(missing, lines[line])
	}
	message := fmt.Sprintf("user %q (groups=%q) is attempting to grant RBAC permissions not currently held:\n%s",
		p.account.user(), p.account.groups(), strings.Join(sorted, "\n"))
	if unresolved := missingRoles(grants, namespace); unresolved != nil {
		message += fmt.Sprintf("; resolution errors: [%v]", unresolved)
	}
	return missing, errors.New(message)
}

// mergeVerbs joins the rules of one verb each that are about the same resource.
func mergeVerbs(singles []rbacv1.PolicyRule) (merged []rbacv1.PolicyRule) {
	for _, single := range singles {
		i := slices.IndexFunc(merged, func(r rbacv1.PolicyRule) bool {
			return len(r.NonResourceURLs) == 0 && slices.Equal(r.APIGroups, single.APIGroups) &&
				slices.Equal(r.Resources, single.Resources) && slices.Equal(r.ResourceNames, single.ResourceNames)
		})
		if i < 0 {
			merged = append(merged, single)
		} else {
			merged[i].Verbs = append(merged[i].Verbs, single.Verbs...)
		}
	}
	return merged
}

// describe writes a rule as the server does.
func describe(r rbacv1.PolicyRule) string {
	return "{" + joinFields(r, ", ", func(f field) string { return fmt.Sprintf("%s:%q", f.goName, f.values) }) + "}"
}
