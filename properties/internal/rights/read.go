package rights

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/squall/squall/properties/internal/folder"
	"github.com/squall/squall/sim/document"
)

// role is a Role or a ClusterRole. place is empty unless it is from a file.
type role struct {
	*rbacv1.ClusterRole
	kind, place string
}

// binding is a RoleBinding or a ClusterRoleBinding.
type binding struct {
	*rbacv1.RoleBinding
	clusterWide bool
	place       string
}

// account is a ServiceAccount.
type account struct{ namespace, name string }

// shipped is what the files hold.
type shipped struct {
	roles    []role
	bindings []binding
	// declared holds the ServiceAccounts, and running those that a Deployment or the like runs under.
	declared, running []account
	warnings          []string
}

func (s *shipped) add(other shipped) {
	// As with kubectl apply, the last of two namesakes counts.
	for _, r := range other.roles {
		s.roles = append(slices.DeleteFunc(s.roles, func(old role) bool { return old.is(r.kind, r.Namespace, r.Name) }), r)
	}
	s.bindings = append(s.bindings, other.bindings...)
	s.declared, s.running = append(s.declared, other.declared...), append(s.running, other.running...)
	s.warnings = append(s.warnings, other.warnings...)
}

func (r role) is(kind, namespace, name string) bool {
	return r.kind == kind && r.Name == name && (kind == clusterRoleKind || r.Namespace == namespace)
}

// readAll reads the paths that the user gave. Each must hold something of use.
func readAll(paths []string) (all shipped, err error) {
	var errs []error
	for _, path := range paths {
		one, err := readPath(path, nil)
		if err == nil && len(one.roles)+len(one.bindings)+len(one.declared)+len(one.running) == 0 {
			err = &document.Error{File: path, Cause: "it holds no Role, ClusterRole, binding or ServiceAccount"}
		}
		if err == nil {
			err = one.placeAsDeployed(path)
		}
		all.add(one)
		errs = append(errs, err)
	}
	return all, errors.Join(errs...)
}

// readPath reads a file, a kustomization, or the files of a folder. within holds the kustomizations that led to it.
func readPath(path string, within []string) (s shipped, err error) {
	if file := folder.KustomizationFile(path); file != "" {
		return readKustomization(file, within)
	}
	entries, notFolder := os.ReadDir(path)
	if notFolder != nil {
		return readFile(path)
	}
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		if entry.IsDir() || !slices.Contains([]string{".yaml", ".yml", ".json"}, extension) {
			continue
		}
		one, fileErr := readFile(filepath.Join(path, entry.Name()))
		s.add(one)
		err = errors.Join(err, fileErr)
	}
	return s, err
}

func readFile(path string) (s shipped, err error) {
	file, err := document.Read(path)
	if err != nil {
		return s, err
	}
	for _, n := range file.Documents {
		s.readObject(n)
	}
	return s, file.Err()
}

func (s *shipped) readObject(n document.Node) {
	kind, namespace := n.TextAt("kind"), n.TextAt("metadata", "namespace")
	group, _, _ := strings.Cut(n.TextAt("apiVersion"), "/")
	switch {
	case strings.HasSuffix(kind, "List") && n.Has("items"):
		for _, item := range n.Get("items").Items() {
			s.readObject(item)
		}
	case group == "v1" && kind == rbacv1.ServiceAccountKind:
		s.declared = append(s.declared, account{namespace, n.TextAt("metadata", "name")})
	case group == "apps" && n.Has("spec"):
		pod := func(field string) string { return n.TextAt("spec", "template", "spec", field) }
		s.running = append(s.running, account{namespace, cmp.Or(pod("serviceAccountName"), pod("serviceAccount"), "default")})
	case group != rbacv1.GroupName:
	case kind == roleKind || kind == clusterRoleKind:
		s.add(shipped{roles: []role{readRole(n, kind)}})
	case kind == "RoleBinding" || kind == "ClusterRoleBinding":
		s.bindings = append(s.bindings, readBinding(n, kind == "ClusterRoleBinding"))
	default:
		n.Errorf("%s", document.Unknown("kind", kind, []string{roleKind, clusterRoleKind, "RoleBinding", "ClusterRoleBinding"}))
	}
}

func readRole(n document.Node, kind string) role {
	r := role{ClusterRole: &rbacv1.ClusterRole{}, kind: kind, place: n.Place()}
	n.Get("metadata").Get("name").Required()
	n.Decode(r.ClusterRole)
	for i, rule := range r.Rules {
		namesResources := len(rule.APIGroups) > 0 && len(rule.Resources) > 0
		if len(rule.Verbs) == 0 || (!namesResources && len(rule.NonResourceURLs) == 0) {
			n.Get("rules").Items()[i].Errorf("a rule needs verbs, and either apiGroups and resources, or nonResourceURLs")
		}
	}
	return r
}

func readBinding(n document.Node, clusterWide bool) binding {
	b := binding{RoleBinding: &rbacv1.RoleBinding{}, clusterWide: clusterWide, place: n.Place()}
	n.Get("roleRef").Get("name").Required()
	n.Get("roleRef").Get("kind").Required()
	if clusterWide {
		n.Get("roleRef").Get("kind").OneOf(clusterRoleKind)
	} else {
		n.Get("roleRef").Get("kind").OneOf(roleKind, clusterRoleKind)
	}
	n.Decode(b.RoleBinding)
	return b
}

func (s *shipped) warn(place, format string, args ...any) {
	s.warnings = append(s.warnings, place+": "+fmt.Sprintf(format, args...))
}
