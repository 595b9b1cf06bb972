package juju

import (
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

// wrongRights wants each declared rule granted, and no right to do everything unless that is declared.
func (l *ledger) wrongRights(app *application, account string, want declaredAccount) error {
	inModel, inCluster := l.rightsOf(app, account)
	for _, scope := range []struct {
		name         string
		wanted, have []rbacv1.PolicyRule
	}{{"the model", want.inModel, inModel}, {"the cluster", want.inCluster, inCluster}} {
		for _, rule := range scope.wanted {
			if !hasRule(scope.have, rule) {
				return fmt.Errorf("the account %s may not %v %v in %s", account, rule.Verbs, rule.Resources, scope.name)
			}
		}
		if hasRule(scope.have, everything[0]) && !hasRule(scope.wanted, everything[0]) {
			return fmt.Errorf("the account %s may do anything in %s", account, scope.name)
		}
	}
	return nil
}

func hasRule(rules []rbacv1.PolicyRule, rule rbacv1.PolicyRule) bool {
	return slices.ContainsFunc(rules, func(other rbacv1.PolicyRule) bool { return equality.Semantic.DeepEqual(other, rule) })
}

// rightsOf returns what an application's bindings grant to one of its accounts.
func (l *ledger) rightsOf(app *application, account string) (inModel, inCluster []rbacv1.PolicyRule) {
	binds := func(subjects []rbacv1.Subject) bool {
		return slices.Contains(subjects, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: status.ModelName, Name: account})
	}
	for _, o := range l.byApplication.Get(app.Name) {
		switch binding := o.(type) {
		case *rbacv1.RoleBinding:
			role := sim.Lookup[*rbacv1.Role](l.Objects, status.ModelName, binding.RoleRef.Name)
			if role != nil && binds(binding.Subjects) {
				inModel = append(inModel, role.Rules...)
			}
		case *rbacv1.ClusterRoleBinding:
			role := sim.Lookup[*rbacv1.ClusterRole](l.Objects, "", binding.RoleRef.Name)
			if role != nil && binds(binding.Subjects) {
				inCluster = append(inCluster, role.Rules...)
			}
		}
	}
	return inModel, inCluster
}
