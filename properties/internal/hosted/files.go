package hosted

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties/internal/samples"
)

// files stands for the objects of some paths, until the subject is read.
type files struct {
	unstructured.Unstructured
	paths []string
}

// Files returns what stands for the objects of files and folders.
func Files(paths ...string) []client.Object {
	return []client.Object{&files{paths: slices.Clone(paths)}}
}

// DeepCopyObject implements runtime.Object.
func (f *files) DeepCopyObject() runtime.Object { return &files{paths: f.paths} }

// readFiles puts the objects of files in the place of what stands for them.
func (s *Subject) readFiles() error {
	s.written = map[client.Object]samples.Sample{}
	var supporting []client.Object
	var objectsErr, existingErr error
	s.Objects, objectsErr = s.expand("Objects", s.Objects, func(all []samples.Sample) ([]client.Object, error) {
		roles := samples.Sort(all, &s.installed)
		s.remarks.warn(roles.Warnings...)
		s.alternatives = append(s.alternatives, roles.Alternatives...)
		needed, neededErr := s.asGoTypes(roles.Supporting)
		supporting = append(supporting, needed...)
		objects, err := s.asGoTypes(roles.Main)
		return objects, errors.Join(neededErr, err)
	})
	s.Existing, existingErr = s.expand("Existing", s.Existing, s.asGoTypes)
	for _, o := range supporting {
		if !slices.ContainsFunc(s.Existing, func(other client.Object) bool { return s.isSame(o, other) }) {
			s.Existing = append(s.Existing, o)
		}
	}
	return errors.Join(objectsErr, existingErr)
}

func (s *Subject) isSame(a, b client.Object) bool {
	placed, err := s.place("Existing", []client.Object{a, b})
	return err == nil && placed[0].key == placed[1].key
}

func (s *Subject) expand(field string, given []client.Object, take func([]samples.Sample) ([]client.Object, error)) (
	objects []client.Object, _ error,
) {
	for _, o := range given {
		f, isFiles := o.(*files)
		if !isFiles {
			objects = append(objects, o)
			continue
		}
		all, warnings, err := samples.Read(f.paths, &s.installed)
		s.remarks.warn(warnings...)
		var read []client.Object
		if err == nil {
			read, err = take(all)
		}
		if err != nil {
			return nil, fmt.Errorf("the Files of %s: %w", field, err)
		}
		objects = append(objects, read...)
	}
	return objects, nil
}

// asGoTypes leaves an object unstructured if the scheme lacks its kind. Namespaces come first.
func (s *Subject) asGoTypes(all []samples.Sample) (objects []client.Object, err error) {
	for _, written := range all {
		var o client.Object = written.DeepCopy()
		known, _ := s.Scheme.New(written.GroupVersionKind())
		if typed, ok := known.(client.Object); ok {
			data, _ := json.Marshal(written.Object) // It was decoded from JSON.
			if misfit := json.Unmarshal(data, typed); misfit != nil {
				err = errors.Join(err, fmt.Errorf("%s: %s does not fit %T: %w", written.Place, written.Title(), typed, misfit))
			}
			o = typed
		}
		s.written[o] = written
		if written.GetKind() == "Namespace" {
			objects = slices.Insert(objects, 0, o)
		} else {
			objects = append(objects, o)
		}
	}
	return objects, err
}
