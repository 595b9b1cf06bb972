// Package install reads the definitions and webhook configurations that an outside controller needs, and puts them into a cluster.
package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

// Installer is who makes what exists before a run's first step.
var Installer = sim.Identity{Name: "installer", Role: sim.Cluster}

// Set is what is installed before each run.
type Set struct {
	objects []kind.Object
	places  map[kind.Object]string
	// described holds the definitions as they were written.
	described []*apiextensionsv1.CustomResourceDefinition
	// patches counts those that have been applied to the definitions.
	patches int
	// Custom holds the kinds that it defines.
	Custom kind.Set
}

// Read adds the objects of some kinds from files, and from the YAML and JSON files of folders. Each path must give at least one.
func (s *Set) Read(paths []string, kinds ...*kind.Kind) error {
	var errs []error
	for _, path := range paths {
		before, files := len(s.objects)+s.patches, []string{path}
		entries, notFolder := os.ReadDir(path)
		if notFolder == nil {
			files = nil
		}
		for _, entry := range entries {
			if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
		var err error
		for _, file := range files {
			err = errors.Join(err, s.readFile(file, kinds))
		}
		if err == nil && len(s.objects)+s.patches == before {
			err = &document.Error{File: path, Cause: "it holds no " + kinds[0].Kind}
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (s *Set) readFile(path string, kinds kind.Set) error {
	file, err := document.Read(path)
	if err != nil {
		return err
	}
	// kubebuilder keeps kustomize's files, and Services, in the same folders.
	file.Documents = slices.DeleteFunc(file.Documents, func(n document.Node) bool {
		return !n.IsMap() || !slices.ContainsFunc(kinds, func(k *kind.Kind) bool { return n.Get("kind").Text() == k.Kind })
	})
	if len(file.Documents) == 1 && isConversionPatch(file.Documents[0]) {
		s.patchConversion(file.Documents[0])
		return file.Err()
	}
	if len(file.Documents) == 0 {
		return nil
	}
	content, err := manifest.Read(file)
	if err == nil && len(content.Warnings) > 0 {
		err = errors.New(content.Warnings[0])
	}
	if s.places == nil {
		s.places = map[kind.Object]string{}
	}
	for _, o := range content.Objects {
		if d, ok := o.(*apiextensionsv1.CustomResourceDefinition); ok {
			s.described = append(s.described, d.DeepCopy())
			prepare(d)
		}
		s.objects, s.places[o] = append(s.objects, o), fmt.Sprintf("%s:%d", path, content.Lines[o])
	}
	s.Custom = append(s.Custom, content.Custom...)
	return err
}

// prepare does once what would otherwise be done in every run. Descriptions are most of a definition's size, and change nothing.
func prepare(d *apiextensionsv1.CustomResourceDefinition) {
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(d)
	for _, v := range d.Spec.Versions {
		if v.Schema != nil {
			dropDescriptions(v.Schema.OpenAPIV3Schema)
		}
	}
}

func dropDescriptions(s *apiextensionsv1.JSONSchemaProps) {
	if s == nil {
		return
	}
	s.Description = ""
	for name, property := range s.Properties {
		dropDescriptions(&property)
		s.Properties[name] = property
	}
	if s.Items != nil {
		dropDescriptions(s.Items.Schema)
	}
	if s.AdditionalProperties != nil {
		dropDescriptions(s.AdditionalProperties.Schema)
	}
}

// Into creates the objects of one sort: the definitions, or the rest. served is nil for the API server in memory.
func (s *Set) Into(w *sim.World, definitions bool, served *Served) error {
	for _, o := range s.objects {
		if (kind.Of(o) == kind.Definition) != definitions {
			continue
		}
		if _, err := w.Do(Installer, sim.Write(sim.VerbCreate, served.redirect(o))); err != nil {
			return fmt.Errorf("%s: %w", s.places[o], err)
		}
	}
	return nil
}

// Over puts the set in the place of an earlier one. Definitions that it lacks stay, since their objects would go with them.
func (s *Set) Over(earlier *Set, w *sim.World, served *Served) error {
	for _, o := range s.objects {
		request := sim.Write(sim.VerbCreate, served.redirect(o))
		if stored := w.Objects().Get(sim.KeyOf(o)); stored != nil {
			request.Verb = sim.VerbUpdate
			request.Object.SetResourceVersion(stored.GetResourceVersion())
		}
		if _, err := w.Do(Installer, request); err != nil {
			return fmt.Errorf("%s: %w", s.places[o], err)
		}
	}
	for _, o := range earlier.objects {
		stored := w.Objects().Get(sim.KeyOf(o))
		stays := slices.ContainsFunc(s.objects, func(other kind.Object) bool { return sim.KeyOf(other) == sim.KeyOf(o) })
		if stays || stored == nil || kind.Of(o) == kind.Definition {
			continue
		}
		if _, err := w.Do(Installer, sim.Deletion(stored)); err != nil {
			return fmt.Errorf("%s: %w", earlier.places[o], err)
		}
	}
	return nil
}
