// Package admission calls the admission webhooks that a cluster's configurations name.
package admission

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/crd"
	"github.com/squall/squall/sim/kind"
)

// Write is a request as webhooks see it.
type Write struct {
	sim.Request
	World     *sim.World
	Operation admissionv1.Operation
	// New is nil for a deletion, and Old for a creation.
	New, Old kind.Object
	// Version is the one that the request was made in. Definition is nil for a built-in kind.
	Version    string
	Definition *crd.Definition
}

// Mutate returns what the mutating webhooks make of the new object, or nil if they leave it as it is.
func (w Write) Mutate() (kind.Object, error) {
	sent, hooks := w.New, w.hooks(kind.MutatingWebhooks)
	// changes counts those made before each webhook last ran, for one that asks to see later ones.
	changes, seen := 0, make([]int, len(hooks))
	for round := range 2 {
		for i, h := range hooks {
			if round > 0 && (!h.reinvoked || seen[i] == changes) {
				continue
			}
			mutated, err := w.call(h)
			if err != nil {
				return nil, err
			}
			if mutated != nil {
				w.New = mutated
				changes++
			}
			seen[i] = changes
		}
	}
	if w.New == sent {
		return nil, nil
	}
	return w.New, nil
}

// Validate returns the first refusal of a validating webhook.
func (w Write) Validate() error {
	for _, h := range w.hooks(kind.ValidatingWebhooks) {
		if _, err := w.call(h); err != nil {
			return err
		}
	}
	return nil
}

// call returns the object as a webhook changed it, or nil.
func (w Write) call(h hook) (kind.Object, error) {
	version, err := w.match(h)
	if version == "" {
		return nil, err
	}
	request, err := w.review(version)
	if err != nil {
		return nil, err
	}
	answer, err := w.send(h, request)
	switch {
	case err != nil && h.FailurePolicy != nil && *h.FailurePolicy == registrationv1.Ignore:
		return nil, nil
	case err != nil:
		return nil, apierrors.NewInternalError(fmt.Errorf("failed calling webhook %q: %w", h.Name, err))
	case !answer.Allowed:
		status := *cmp.Or(answer.Result, &metav1.Status{})
		status.Status, status.Code = metav1.StatusFailure, max(status.Code, http.StatusBadRequest)
		status.Message = fmt.Sprintf("admission webhook %q denied the request: %s", h.Name, cmp.Or(status.Message, string(status.Reason), "without explanation"))
		return nil, &apierrors.StatusError{ErrStatus: status}
	case len(answer.Patch) == 0 || w.New == nil:
		return nil, nil
	}
	mutated, err := w.patched(request.Object.Raw, answer.Patch)
	if err != nil {
		return nil, apierrors.NewInternalError(fmt.Errorf("the patch of webhook %q: %w", h.Name, err))
	}
	return mutated, nil
}

func (w Write) review(version string) (*admissionv1.AdmissionRequest, error) {
	resource := metav1.GroupVersionResource{Group: w.Kind.Group, Version: version, Resource: w.Kind.Resource}
	name := metav1.GroupVersionKind{Group: w.Kind.Group, Version: version, Kind: w.Kind.Kind}
	askedResource, askedName := resource, name
	if askedResource.Version, askedName.Version = w.Version, w.Version; w.Subresource == "scale" {
		name = metav1.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"}
		askedName = name
	}
	encode := func(o kind.Object) (raw runtime.RawExtension, err error) {
		if o == nil {
			return raw, nil
		}
		if o, err = w.convert(o, version); err != nil {
			return raw, err
		}
		o = kind.ShallowCopy(o)
		o.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind(name))
		raw.Raw, err = json.Marshal(o)
		return raw, err
	}
	object, objectErr := encode(w.New)
	old, oldErr := encode(w.Old)
	return &admissionv1.AdmissionRequest{
		UID: w.World.Rand("admission").UID(), Kind: name, Resource: resource, SubResource: w.Subresource,
		RequestKind: &askedName, RequestResource: &askedResource, RequestSubResource: w.Subresource,
		Name: w.Name, Namespace: w.Namespace, Operation: w.Operation, Object: object, OldObject: old, DryRun: &w.DryRun,
		UserInfo: authenticationv1.UserInfo{Username: w.Manager, Groups: []string{"system:masters", "system:authenticated"}},
	}, cmp.Or(objectErr, oldErr)
}

func (w Write) convert(o kind.Object, version string) (kind.Object, error) {
	if w.Definition == nil {
		return o, nil
	}
	return w.Definition.Convert(o, w.Kind.Group+"/"+version)
}

func (w Write) send(h hook, request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	review := admissionv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"}, Request: request}
	data, err := json.Marshal(review)
	if err != nil {
		return nil, err
	}
	if data, err = w.World.CallWebhook(pathOf(h.ClientConfig), data); err != nil {
		return nil, err
	}
	var answer admissionv1.AdmissionReview
	if err := json.Unmarshal(data, &answer); err != nil {
		return nil, err
	}
	if answer.Response == nil || answer.Response.UID != request.UID {
		return nil, errors.New("the response is missing, or answers another request")
	}
	return answer.Response, nil
}

func (w Write) patched(document, patch []byte) (kind.Object, error) {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil || len(operations) == 0 {
		return nil, err
	}
	if document, err = operations.Apply(document); err != nil {
		return nil, err
	}
	o := w.Kind.New()
	if kind.Of(w.New) != w.Kind {
		o = reflect.New(reflect.TypeOf(w.New).Elem()).Interface().(kind.Object)
	}
	if err := kjson.Unmarshal(document, o); err != nil {
		return nil, err
	}
	return w.convert(o, w.Version)
}
