package memory

import (
	"encoding/json"
	"errors"
	"net/http"
	"reflect"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

func checkPatchOptions(r *request) error {
	if r.Verb != sim.VerbPatch {
		return nil
	}
	if err := r.CheckPatchType(); err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: r.Manager}
	if r.Force {
		options.Force = &r.Force
	}
	if errs := metavalidation.ValidatePatchOptions(&options, r.PatchType); len(errs) > 0 {
		return apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "PatchOptions"}, "", errs)
	}
	return nil
}

// patch gives the request a body: the current object with the patch applied.
func (r *request) patch(current kind.Object) error {
	if r.version == nil && !r.Strict {
		r.Object = mergeDirectly(current, r.PatchType, r.Patch)
		if r.Object != nil {
			return r.adoptNamespace()
		}
	}
	if !r.patchesOnlyMetadata(current) {
		return r.patchWhole(current)
	}
	// The rest of the object is spared the trip through JSON.
	shell := r.Kind.New()
	copyPart(shell, current, metadataPart)
	if err := r.patchWhole(shell); err != nil {
		return err
	}
	patched := kind.ShallowCopy(current)
	copyPart(patched, r.Object, metadataPart)
	r.Object = patched
	return nil
}

func (r *request) patchesOnlyMetadata(current kind.Object) bool {
	var parts map[string]json.RawMessage
	return r.PatchType != types.JSONPatchType && r.version == nil && kind.Of(current) == r.Kind &&
		json.Unmarshal(r.Patch, &parts) == nil && len(parts) == 1 && parts["metadata"] != nil
}

func (r *request) patchWhole(current kind.Object) error {
	before, err := json.Marshal(current)
	if err != nil {
		return apierrors.NewInternalError(err)
	}
	after, err := applyPatch(r, before, current)
	if err != nil {
		return err
	}
	if kind.Of(current) == r.Kind {
		return r.decode(after, r.Kind.New())
	}
	return r.decode(after, reflect.New(reflect.TypeOf(current).Elem()).Interface().(kind.Object))
}

// decode makes the outcome of a patch the request's body.
func (r *request) decode(document []byte, into kind.Object) error {
	unknown, err := strictjson.UnmarshalStrict(document, into, strictjson.DisallowUnknownFields)
	if r.Object = into; err == nil && r.Strict {
		err = errors.Join(unknown...)
	}
	if err == nil {
		err = r.coerce(into)
	}
	if err != nil {
		return apierrors.NewInvalid(schema.GroupKind{}, "", field.ErrorList{field.Invalid(field.NewPath("patch"), field.OmitValueType{}, err.Error())})
	}
	return r.adoptNamespace()
}

func applyPatch(r *request, document []byte, shape kind.Object) (result []byte, err error) {
	switch r.PatchType {
	case types.MergePatchType:
		result, err = jsonpatch.MergePatch(document, r.Patch)
	case types.StrategicMergePatchType:
		result, err = strategicpatch.StrategicMergePatch(document, r.Patch, shape)
	default:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(r.Patch); err != nil {
			break
		}
		if result, err = operations.Apply(document); err != nil {
			return nil, apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
		}
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return result, nil
}
