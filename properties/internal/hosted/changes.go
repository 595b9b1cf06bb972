package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties/internal/edits"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/scenario"
)

// The steps that ChangesFromCRD brings.
const (
	setVerb   = "set"
	unsetVerb = "unset"
)

// FieldOption narrows or widens the changes from the CRDs.
type FieldOption struct {
	options edits.Options
	err     error
}

// LeaveOut returns an option that keeps some paths as they are.
func LeaveOut(paths ...string) FieldOption {
	return FieldOption{options: edits.Options{LeaveOut: paths}}
}

// Values returns an option that gives a path its values.
func Values[V any](path string, values ...V) FieldOption {
	given := edits.Given{Path: path}
	for _, value := range values {
		data, err := json.Marshal(value)
		if err != nil {
			return FieldOption{err: fmt.Errorf("a value of %s: %w", path, err)}
		}
		given.Values = append(given.Values, data)
	}
	if len(values) == 0 {
		return FieldOption{err: fmt.Errorf("%s is given no values", path)}
	}
	return FieldOption{options: edits.Options{Values: []edits.Given{given}}}
}

// ChangesFromCRD returns what stands for the steps set and unset, until the subject is read.
func ChangesFromCRD(options ...FieldOption) Step { return Step{fromCRD: &options} }

// editable is what the CRD says of one of the user's objects.
type editable struct {
	schema *edits.Schema
	// content is the object as it is created.
	content map[string]any
	fields  []edits.Field
	// leftAlone says why, for each other part.
	leftAlone map[string]string
}

// findChanges takes ChangesFromCRD out of the steps, and finds each object's fields.
func (s *Subject) findChanges() error {
	var all edits.Options
	var errs []error
	isFromCRD := func(step Step) bool { return step.fromCRD != nil }
	for _, step := range s.Steps {
		if !isFromCRD(step) {
			continue
		}
		for _, o := range *step.fromCRD {
			all.LeaveOut, all.Values = append(all.LeaveOut, o.options.LeaveOut...), append(all.Values, o.options.Values...)
			errs = append(errs, o.err)
		}
	}
	if !slices.ContainsFunc(s.Steps, isFromCRD) {
		return nil
	}
	s.Steps, s.hasEdits = slices.DeleteFunc(slices.Clone(s.Steps), isFromCRD), true
	for i := range s.objects {
		errs = append(errs, s.findFields(&s.objects[i], all))
	}
	if err := errors.Join(append(errs, s.checkPaths(all))...); err != nil {
		return fmt.Errorf("ChangesFromCRD: %w", err)
	}
	return nil
}

func (s *Subject) findFields(o *sample, options edits.Options) error {
	schema := s.installed.Schema(o.version)
	if schema == nil {
		return nil
	}
	var others []map[string]any
	for _, other := range s.objects {
		if other.version == o.version && other.key != o.key {
			others = append(others, other.decoded())
		}
	}
	for _, other := range s.alternatives {
		if other.GroupVersionKind() == o.version {
			others = append(others, other.Object)
		}
	}
	content := o.decoded()
	fields, leftAlone, err := edits.Find(schema, content, others, options)
	o.editable = &editable{schema: schema, content: content, fields: fields, leftAlone: leftAlone}
	return err
}

// checkPaths wants each of the user's paths to be in the CRD of at least one object.
func (s *Subject) checkPaths(options edits.Options) error {
	objects := slices.DeleteFunc(slices.Clone(s.objects), func(o sample) bool { return o.editable == nil })
	if len(objects) == 0 {
		return errors.New("none of the Subject's Objects is of a kind in its CRDs")
	}
	paths := slices.Clone(options.LeaveOut)
	for _, given := range options.Values {
		paths = append(paths, given.Path)
	}
	var errs []error
	for _, path := range paths {
		if !slices.ContainsFunc(objects, func(o sample) bool { return edits.CheckPath(o.schema, path) == nil }) {
			errs = append(errs, edits.CheckPath(objects[0].schema, path))
		}
	}
	return errors.Join(errs...)
}

// edit returns the step that sets or removes a field.
func (o sample) edit(e edits.Edit) play.Step {
	step := o.step(nil, setVerb, e.Path.String(), e.Word())
	if e.Removes() {
		step = o.step(nil, unsetVerb, e.Path.String())
	}
	step.IsEdit = true
	step.Do = func(r *play.Run) error { return r.Instance.(*instance).edit(o, e) }
	step.Simpler = func() (simpler []play.Step) {
		for _, f := range o.fields {
			if f.Path.String() != e.Path.String() || f.Grows {
				continue
			}
			own := slices.IndexFunc(f.Edits, func(other edits.Edit) bool { return other.Word() == e.Word() })
			for _, earlier := range f.Edits[:max(0, own)] {
				simpler = append(simpler, o.edit(earlier))
			}
		}
		return simpler
	}
	return step
}

// everyEdit returns the steps that a search may draw for an object.
func (o sample) everyEdit() (steps []string) {
	if o.editable == nil {
		return nil
	}
	for _, f := range o.fields {
		for _, e := range f.Edits {
			steps = append(steps, o.edit(e).String())
		}
	}
	return steps
}

// edit patches an object in its sample's version.
func (h *instance) edit(o sample, e edits.Edit) error {
	before := &unstructured.Unstructured{}
	before.SetGroupVersionKind(o.version)
	if err := h.Get(context.Background(), client.ObjectKeyFromObject(o.object), before); err != nil {
		return err
	}
	content, err := e.Apply(before.Object, o.content)
	if err != nil {
		return err
	}
	after := (&unstructured.Unstructured{Object: content}).DeepCopy()
	atRest := h.fields.isAtRest(h.world.Now())
	if err := h.Patch(context.Background(), after, client.MergeFrom(before)); err != nil {
		h.fields.noteRefusal(o, e, err)
		return err
	}
	if after.GetResourceVersion() != before.GetResourceVersion() {
		h.fields.noteChange(o, e, before.Object, atRest)
	}
	return nil
}

// parseEdit reads "set KIND/NAME PATH VALUE" and "unset KIND/NAME PATH". It takes any path of the schema.
func (s *Subject) parseEdit(written scenario.Step) ([]play.Step, error) {
	verb, args := written.Words[0], written.Words[1:]
	var value *string
	switch {
	case verb == setVerb && len(args) == 3:
		value = &args[2]
	case verb == setVerb:
		return nil, errors.New("the step is set KIND/NAME PATH VALUE")
	case len(args) != 2:
		return nil, errors.New("the step is unset KIND/NAME PATH")
	}
	step, err := s.aboutObject(1, func(o sample, path string) (play.Step, error) {
		if o.editable == nil {
			return play.Step{}, fmt.Errorf("%s is not of a kind in the Subject's CRDs", o.key)
		}
		e, err := edits.Parse(o.schema, path, value)
		return o.edit(e), err
	})(args[:2])
	if err != nil {
		return nil, err
	}
	return []play.Step{step}, nil
}
