package memory

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/crd"
	"github.com/squall/squall/sim/kind"
)

// findRules looks up a built-in kind's rules, or makes them from a custom kind's definition.
func (s *Server) findRules(r *request) (err error) {
	if !r.Kind.IsCustom() {
		r.rules = rulesOf(r.Kind)
		return nil
	}
	if body, ok := r.Object.(*kind.Custom); ok && r.APIVersion == "" {
		r.APIVersion = body.APIVersion
	}
	if r.definition, err = s.definitions.Of(r.Kind); err != nil {
		return err
	}
	if r.version, err = r.definition.Version(r.APIVersion); err == nil {
		r.rules = customRules(r.version)
	}
	return err
}

func customRules(v *crd.Version) *rules {
	r := typedRules[*kind.Custom]{
		outdates: func(o, old kind.Object) bool {
			return !maps.EqualFunc(o.(*kind.Custom).Content, old.(*kind.Custom).Content, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })
		},
		// The rest were filled in as the body was read, before its status was taken away.
		defaults: func(o *kind.Custom) {
			if o.Content["status"] == nil && v.DefaultsStatus() {
				_ = v.Coerce(o, false) // It has passed once.
			}
		},
		validate:     v.Validate,
		admitStatus:  func(_ *Server, o, old *kind.Custom) field.ErrorList { return v.Validate(o, old) },
		needsVersion: true,
	}.erase()
	r.hasStatus = v.HasStatus
	return r
}

// coerce does for a custom resource what decoding does for an object of a built-in kind.
func (r *request) coerce(body kind.Object) error {
	o, ok := body.(*kind.Custom)
	switch {
	case r.Strict && dropNewerFields(body):
		return apierrors.NewBadRequest("strict decoding error: " + errNewerField.Error())
	case !ok || r.version == nil:
		return nil
	case o.APIVersion != "" && o.APIVersion != r.version.APIVersion:
		return apierrors.NewBadRequest(fmt.Sprintf("the API version in the data (%s) does not match the expected API version (%s)", o.APIVersion, r.version.APIVersion))
	}
	return r.version.Coerce(o, r.Strict)
}

func (r *request) fromStorage(o kind.Object) (kind.Object, error) {
	if r.definition == nil {
		return o, nil
	}
	return r.definition.Read(o, r.version)
}

func (r *request) toStorage(o kind.Object) (kind.Object, error) {
	if r.definition == nil {
		return o, nil
	}
	return r.definition.Convert(o, r.definition.Storage.APIVersion)
}

func (s *Server) list(r *request) (sim.Response, error) {
	if r.version != nil && r.Fields != nil {
		for _, wanted := range r.Fields.Requirements() {
			if wanted.Field != "metadata.name" && wanted.Field != "metadata.namespace" && !slices.Contains(r.version.Selectable, wanted.Field) {
				return sim.Response{}, apierrors.NewBadRequest("field label not supported: " + wanted.Field)
			}
		}
	}
	response, err := s.List(r.Request)
	for i := 0; i < len(response.Items) && r.Kind == kind.Service; i++ {
		response.Items[i] = asAnswered(response.Items[i])
	}
	for i := 0; i < len(response.Items) && err == nil && r.version != nil; i++ {
		response.Items[i], err = r.fromStorage(response.Items[i])
	}
	return response, err
}

func customView(r *request) (view, error) {
	v, changesInPlace := r.version, r.Verb != sim.VerbCreate && r.Verb != sim.VerbDelete
	switch {
	case r.Subresource == "":
		return view{read: whole, writesSpec: true, write: func(_ *Server, r *request, body kind.Object) (kind.Object, error) {
			o, ok := body.(*kind.Custom)
			if !ok {
				return nil, wrongBody(r)
			}
			if v.HasStatus {
				o.SetField("status", r.old.(*kind.Custom).Content["status"])
			}
			return o, nil
		}}, nil
	case r.Subresource == "status" && v.HasStatus && changesInPlace:
		return view{read: whole, write: writeCustomStatus}, nil
	case r.Subresource == "scale" && v.Scale != nil && changesInPlace:
		return view{write: writeScale, writesSpec: true, read: func(o kind.Object) kind.Object {
			scale := &autoscalingv1.Scale{ObjectMeta: scaleMetadata(o)}
			scale.Spec, scale.Status = v.Scale.Read(o.(*kind.Custom))
			return scale
		}}, nil
	}
	return view{}, apierrors.NewNotFound(r.Kind.GroupResource(), r.Name)
}

// writeCustomStatus takes nothing but the status from the body, where a built-in kind takes its metadata too.
func writeCustomStatus(_ *Server, r *request, body kind.Object) (kind.Object, error) {
	sent, ok := body.(*kind.Custom)
	if !ok {
		return nil, wrongBody(r)
	}
	o := kind.ShallowCopy(r.old.(*kind.Custom))
	o.SetField("status", sent.Content["status"])
	return o, nil
}
