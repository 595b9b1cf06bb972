package rights

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/squall/squall/properties/internal/folder"
	"github.com/squall/squall/sim/document"
)

// A kustomization is followed here, and not built: a report must name the file to edit, which kustomize forgets.

// edits are the keys of a kustomization that can change a role, and that are not followed.
var edits = slices.Concat(folder.PatchKeys, []string{"replacements", "transformers", "components"})

func readKustomization(path string, within []string) (s shipped, err error) {
	if slices.ContainsFunc(within, func(outer string) bool { return isSameFile(outer, path) }) {
		return s, &document.Error{File: path, Cause: "it is among its own resources"}
	}
	file, err := document.Read(path)
	if err != nil {
		return s, err
	}
	root := file.Root()
	for _, resource := range folder.Resources(root) {
		if strings.Contains(resource.Text(), ":") || strings.HasPrefix(resource.Text(), "github.com/") {
			s.warn(resource.Place(), "a remote resource is left out of the Subject's RBAC")
			continue
		}
		one, resourceErr := readPath(filepath.Join(filepath.Dir(path), resource.Text()), append(within, path))
		s.add(one)
		err = errors.Join(err, resourceErr)
	}
	for _, key := range edits {
		if len(s.roles) > 0 && !root.Get(key).Missing() {
			s.warn(root.Get(key).Place(), "%s are not applied to the Subject's RBAC: give it what kustomize builds", key)
		}
	}
	s.transform(root)
	return s, errors.Join(err, file.Err())
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// placeAsDeployed gives kubebuilder's config/rbac the namespace and the names that config/default does.
func (s *shipped) placeAsDeployed(path string) error {
	own := folder.KustomizationFile(path)
	if own == "" {
		return nil
	}
	outer := folder.KustomizationFile(filepath.Join(filepath.Dir(own), "..", "default"))
	if outer == "" {
		return nil
	}
	file, err := document.Read(outer)
	if err != nil {
		return err
	}
	isOwn := func(resource document.Node) bool {
		return isSameFile(filepath.Join(filepath.Dir(outer), resource.Text()), filepath.Dir(own))
	}
	if slices.ContainsFunc(folder.Resources(file.Root()), isOwn) {
		s.transform(file.Root())
	}
	return file.Err()
}

// transform applies a kustomization's namespace, namePrefix and nameSuffix. References to others' objects stay.
func (s *shipped) transform(root document.Node) {
	namespace := root.TextAt("namespace")
	rename := func(name string) string { return root.TextAt("namePrefix") + name + root.TextAt("nameSuffix") }
	move := func(a account) account {
		isOwn := slices.ContainsFunc(s.declared, func(declared account) bool { return declared.name == a.name })
		if isOwn || a.name == "default" || a.namespace == placeholder {
			a.namespace = cmp.Or(namespace, a.namespace)
		}
		if isOwn {
			a.name = rename(a.name)
		}
		return a
	}
	for _, b := range s.bindings {
		b.Namespace = cmp.Or(namespace, b.Namespace)
		if slices.ContainsFunc(s.roles, func(r role) bool { return r.kind == b.RoleRef.Kind && r.Name == b.RoleRef.Name }) {
			b.RoleRef.Name = rename(b.RoleRef.Name)
		}
		for i, subject := range b.Subjects {
			if subject.Kind == rbacv1.ServiceAccountKind {
				moved := move(account{subject.Namespace, subject.Name})
				b.Subjects[i].Namespace, b.Subjects[i].Name = moved.namespace, moved.name
			}
		}
	}
	for _, r := range s.roles {
		r.Namespace, r.Name = cmp.Or(namespace, r.Namespace), rename(r.Name)
	}
	for i, a := range s.running {
		s.running[i] = move(a)
	}
	for i, a := range s.declared {
		s.declared[i] = account{cmp.Or(namespace, a.namespace), rename(a.name)}
	}
}
