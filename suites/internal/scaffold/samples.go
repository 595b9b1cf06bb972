package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
)

// samples is what has been found in config/samples. properties.Files sorts them out when the test runs, so init
// only leaves out what the cluster is sure to refuse.
type samples struct {
	*project
	definitions []document.Node
	// usable holds files, and kinds the kinds of their objects that a run can create.
	usable, kinds []string
	// flaws are of files that are left out. unknown are of objects that properties.Files passes over by itself.
	flaws, unknown []error
	files          int
}

func (p *project) readSamples(t *test, definitions []document.Node) error {
	s := &samples{project: p, definitions: definitions}
	var err error
	_ = fs.WalkDir(os.DirFS(p.root), samplesFolder, func(within string, entry fs.DirEntry, missing error) error {
		if missing == nil && entry.IsDir() {
			for _, file := range p.manifestsIn(within) {
				err = errors.Join(err, s.read(file))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(s.kinds) == 0 {
		return errors.Join(slices.Concat([]error{s.whyNone()}, s.flaws, s.unknown)...)
	}
	t.objects = s.usable
	if len(s.flaws) == 0 {
		t.objects = []string{samplesFolder}
	}
	for _, definition := range definitions {
		if name := definition.TextAt("spec", "names", "kind"); !slices.Contains(s.kinds, name) {
			p.note(definition.Place(), "no %s is ever created, since the test has no sample of one", name)
		}
	}
	return nil
}

func (s *samples) whyNone() error {
	switch {
	case len(s.definitions) == 0:
		return fmt.Errorf("%s/bases has no CRD, and %s no sample of a built-in kind: run make manifests, or add one",
			crdFolder, samplesFolder)
	case s.files == 0:
		return fmt.Errorf("%s has no sample, and the test needs an object to create: add one there", samplesFolder)
	}
	return fmt.Errorf("%s has no usable sample of the project's kinds, and the test needs an object to create", samplesFolder)
}

func (s *samples) read(file string) error {
	s.files++
	objects, err := s.documents(file)
	if err != nil {
		return err
	}
	if len(objects) == 0 {
		s.leaveOut(file, "the file holds no object")
		return nil
	}
	var kinds []string
	for _, o := range objects {
		for _, item := range append(o.At("items").Items(), o) {
			of := schema.FromAPIVersionAndKind(item.TextAt("apiVersion"), item.TextAt("kind"))
			version := s.versionOf(of)
			if flaw := cmp.Or(s.misspelling(of), flawOf(item, version)); flaw != "" {
				s.leaveOut(item.Place(), flaw)
				return nil
			}
			if version.Missing() && !isBuiltIn(item) && !item.Has("items") {
				s.unknown = append(s.unknown, fmt.Errorf("%s: no CRD of the project serves the kind %q of the apiVersion %q",
					item.Place(), of.Kind, item.TextAt("apiVersion")))
			}
			if !version.Missing() || (len(s.definitions) == 0 && kind.All().ForGroupKind(of.GroupKind()) != nil) {
				kinds = append(kinds, of.Kind)
			}
			if !version.Missing() && item.Has("spec") && item.At("spec").Missing() {
				s.note(item.Place(), "this sample's spec is empty: a run checks more with one that is filled in")
			}
		}
	}
	if len(kinds) > 0 || slices.ContainsFunc(objects, isBuiltIn) {
		s.usable, s.kinds = append(s.usable, file), append(s.kinds, kinds...)
	}
	return nil
}

func isBuiltIn(o document.Node) bool {
	return kind.All().ForGroupKind(schema.FromAPIVersionAndKind(o.TextAt("apiVersion"), o.TextAt("kind")).GroupKind()) != nil
}

func (s *samples) leaveOut(place, flaw string) {
	s.note(place, "this sample is left out: %s", flaw)
	s.flaws = append(s.flaws, fmt.Errorf("%s: %s", place, flaw))
}

// versionOf returns what the project's CRDs say of a kind's version. It is missing if none serves that.
func (s *samples) versionOf(of schema.GroupVersionKind) document.Node {
	for _, definition := range s.definitions {
		isIt := definition.TextAt("spec", "group") == of.Group && definition.TextAt("spec", "names", "kind") == of.Kind
		for _, version := range definition.At("spec", "versions").Items() {
			if isIt && version.TextAt("name") == of.Version && version.TextAt("served") != "false" {
				return version
			}
		}
	}
	return document.Node{}
}

// misspelling is for a kind of the project's in another letter case, which properties.Files would refuse.
func (s *samples) misspelling(of schema.GroupVersionKind) string {
	for _, definition := range s.definitions {
		name := definition.TextAt("spec", "names", "kind")
		if definition.TextAt("spec", "group") == of.Group && name != of.Kind && strings.EqualFold(name, of.Kind) {
			return fmt.Sprintf("unknown kind %q; did you mean %q?", of.Kind, name)
		}
	}
	return ""
}

// flawOf is for a sample as kubebuilder leaves it, with nothing but a comment in its spec.
func flawOf(o, version document.Node) string {
	root := version.At("schema", "openAPIV3Schema")
	spec := root.At("properties", "spec")
	if !o.At("spec").Missing() || (!o.Has("spec") && spec.Has("default")) {
		return ""
	}
	if !o.Has("spec") && slices.Contains(root.At("required").Texts(), "spec") {
		return "it has no spec, which its CRD requires"
	}
	needed := slices.DeleteFunc(spec.At("required").Texts(), func(field string) bool {
		return spec.At("properties", field).Has("default")
	})
	if len(needed) == 0 || !o.Has("spec") {
		return ""
	}
	return "its spec is empty, and its CRD requires " + strings.Join(needed, ", ")
}
