// Package rights holds a controller to the RBAC files that it ships, as the API server's authorizer does.
package rights

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim/document"
)

const (
	roleKind, clusterRoleKind = "Role", "ClusterRole"
	// placeholder is the namespace that kubebuilder writes, for kustomize to replace.
	placeholder = "system"
)

// forUsers matches the roles that kubebuilder writes for others than the controller.
var forUsers = regexp.MustCompile(`(-(admin|editor|viewer)(-role)?|metrics-reader)$`)

// Controller is what is known of the program that the files are for.
type Controller struct {
	// Account is the name of its ServiceAccount, or empty.
	Account string
	// Namespace is where its users' objects are, and Watches holds their resources.
	Namespace string
	Watches   []schema.GroupResource
}

// Policy is what one ServiceAccount may do. It implements host.Authorizer, and is never changed.
type Policy struct {
	// Confined holds the namespaces of a controller that may watch its objects only there. It is mostly empty.
	Confined []string
	// Warnings name what the files hold, and that has no effect.
	Warnings []string

	account account
	files   ruleSet
	// granted is what the files give the account. What the cluster holds can only add to it.
	granted []grant
	// partial says that the files hold no binding, and so are not all that is shipped.
	partial bool
}

// Read returns the policy of some files and folders.
func Read(paths []string, c Controller) (*Policy, error) {
	s, err := readAll(paths)
	if err != nil {
		return nil, err
	}
	name, err := s.chooseAccount(c)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(paths, ", "), err)
	}
	p := s.policyOf(name, "")
	if p.confinedTo(c.Watches) != nil && !slices.Contains(p.confinedTo(c.Watches), c.Namespace) {
		// Such a controller is installed beside its objects.
		p = s.policyOf(name, c.Namespace)
	}
	p.Confined = p.confinedTo(c.Watches)
	for _, g := range p.granted {
		if g.role.ClusterRole == nil {
			s.warn(g.by.place, "the %s %s is not in the Subject's RBAC, and grants nothing unless the cluster has it",
				g.by.RoleRef.Kind, g.by.RoleRef.Name)
		}
	}
	p.Warnings = s.warnings
	return p, nil
}

// Namespace returns the one that the controller is installed in.
func (p *Policy) Namespace() string { return p.account.namespace }

// boundAccounts returns the ServiceAccounts that the bindings name.
func (s *shipped) boundAccounts() (all []account) {
	for _, b := range s.bindings {
		for _, subject := range b.Subjects {
			if subject.Kind == rbacv1.ServiceAccountKind {
				all = append(all, account{cmp.Or(subject.Namespace, b.Namespace), subject.Name})
			}
		}
	}
	return all
}

func namesOf(accounts []account) (names []string) {
	for _, a := range accounts {
		names = append(names, a.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// chooseAccount finds the controller's own among those that the files name.
func (s *shipped) chooseAccount(c Controller) (string, error) {
	names, all := namesOf(s.boundAccounts()), namesOf(slices.Concat(s.boundAccounts(), s.running, s.declared))
	if len(names) == 0 {
		names = all
	}
	switch {
	case len(names) == 0:
		return cmp.Or(c.Account, "controller"), nil
	case slices.Contains(all, c.Account):
		return c.Account, nil
	case c.Account != "":
		return "", errors.New(document.Unknown("ServiceAccount", c.Account, all))
	}
	runs := func(name string) bool { return slices.Contains(namesOf(s.running), name) }
	watches := func(name string) bool { return len(s.policyOf(name, "").watching(c.Watches)) > 0 }
	isDeclared := func(name string) bool { return slices.Contains(namesOf(s.declared), name) }
	for _, suits := range []func(string) bool{runs, watches, isDeclared} {
		if slices.ContainsFunc(names, suits) {
			names = slices.DeleteFunc(names, func(name string) bool { return !suits(name) })
		}
	}
	if len(names) > 1 {
		return "", fmt.Errorf("set the Subject's ServiceAccount to the controller's own, one of %s", strings.Join(names, ", "))
	}
	return names[0], nil
}

// policyOf installs the files in a namespace or, given none, in the account's own.
func (s *shipped) policyOf(name, namespace string) *Policy {
	written := ""
	for _, a := range slices.Concat(s.running, s.boundAccounts(), s.declared) {
		if a.name == name {
			written = cmp.Or(written, a.namespace)
		}
	}
	p := &Policy{account: account{cmp.Or(namespace, written, placeholder), name}, partial: len(s.bindings) == 0}
	place := func(namespace *string) {
		if *namespace == "" || *namespace == placeholder || *namespace == written {
			*namespace = p.account.namespace
		}
	}
	for _, r := range s.roles {
		r.ClusterRole = r.DeepCopy()
		place(&r.Namespace)
		p.files.roles = append(p.files.roles, r)
	}
	for _, b := range s.bindings {
		b.RoleBinding = b.DeepCopy()
		place(&b.Namespace)
		for i := range b.Subjects {
			b.Subjects[i].Namespace = cmp.Or(b.Subjects[i].Namespace, b.Namespace)
			place(&b.Subjects[i].Namespace)
		}
		p.files.bindings = append(p.files.bindings, b)
	}
	p.bindLoneRoles()
	p.files.roles = append(p.files.roles, builtInRoles()...)
	p.granted = p.files.grantsTo(p.account)
	return p
}

// bindLoneRoles gives the account the roles of files that have no binding at all.
func (p *Policy) bindLoneRoles() {
	if !p.partial {
		return
	}
	for _, r := range p.files.roles {
		if forUsers.MatchString(r.Name) && len(p.files.roles) > 1 {
			continue
		}
		p.files.bindings = append(p.files.bindings, binding{clusterWide: r.kind == clusterRoleKind, RoleBinding: &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace},
			RoleRef:    rbacv1.RoleRef{Kind: r.kind, Name: r.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: p.account.user()}},
		}})
	}
}

// watching returns the namespaces in which the account may watch any of some resources, with "" for all. The right to
// watch ConfigMaps that comes with leader election does not count.
func (p *Policy) watching(resources []schema.GroupResource) (namespaces []string) {
	for _, g := range p.granted {
		watches := func(r schema.GroupResource) bool {
			return g.allows(access{verb: "watch", group: r.Group, resource: r.Resource, namespace: g.namespace})
		}
		if slices.ContainsFunc(resources, watches) && !strings.Contains(g.by.RoleRef.Name, "leader-election") {
			namespaces = append(namespaces, g.namespace)
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// confinedTo is nil unless the account may watch the resources in some namespaces, and not in all.
func (p *Policy) confinedTo(resources []schema.GroupResource) []string {
	if namespaces := p.watching(resources); !slices.Contains(namespaces, "") {
		return namespaces
	}
	return nil
}
