package memory

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// patched returns a new object: the current one with the request's patch applied.
func patched(r sim.Request, current kind.Object) (kind.Object, error) {
	before, err := json.Marshal(current)
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	after, err := applyPatch(r, before, current)
	if err != nil {
		return nil, err
	}
	result := reflect.New(reflect.TypeOf(current).Elem()).Interface().(kind.Object)
	if err := kjson.Unmarshal(after, result); err != nil {
		return nil, apierrors.NewInvalid(schema.GroupKind{}, "", field.ErrorList{field.Invalid(field.NewPath("patch"), string(r.Patch), err.Error())})
	}
	return result, adoptNamespace(sim.Request{Kind: r.Kind, Namespace: r.Namespace, Object: result})
}

func applyPatch(r sim.Request, document []byte, shape kind.Object) (result []byte, err error) {
	switch r.PatchType {
	case types.MergePatchType:
		result, err = jsonpatch.MergePatch(document, r.Patch)
	case types.StrategicMergePatchType:
		result, err = strategicpatch.StrategicMergePatch(document, r.Patch, shape)
	case types.JSONPatchType:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(r.Patch); err != nil {
			break
		}
		if result, err = operations.Apply(document); err != nil {
			return nil, apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
		}
	default:
		return nil, sim.NotImplemented(fmt.Sprintf("patches of type %q", r.PatchType))
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return result, nil
}
